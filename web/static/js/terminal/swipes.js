// A finger that moves up or down, and the coasting after it has let go.

const SLOP_PX = 8;
const RECENT_MS = 100; // the speed at letting go is taken over this long
const DECAY_MS = 325; // as in iOS's own lists
const MIN_PX_A_MS = 0.05;
const MAX_PX_A_MS = 6;

/**
 * @param {object} handlers
 * @param {(direction: number, touch: Touch) => ?((px: number) => boolean)} handlers.begin
 *   Returns what moves towards the end by so many pixels and says whether it can go on,
 *   or nothing to leave this swipe to the browser.
 * @param {(event: TouchEvent) => void} [handlers.tap]
 */
export function onSwipe(area, { begin, tap }) {
  let coasting = null;

  function coast(move, speed, before) {
    coasting = null;
    if (Math.abs(speed) < MIN_PX_A_MS) return;
    coasting = requestAnimationFrame(() => {
      const now = performance.now();
      const slower = speed * Math.exp((before - now) / DECAY_MS);
      const goesOn = area.isConnected && move((speed - slower) * DECAY_MS);
      coast(move, goesOn ? slower : 0, now);
    });
  }

  function onStart({ target, touches, timeStamp }) {
    const stopsCoasting = coasting !== null;
    cancelAnimationFrame(coasting);
    coasting = null;
    if (touches.length > 1) return;
    const trail = [{ y: touches[0].clientY, at: timeStamp }];
    const lifted = new AbortController();
    let move; // undefined until it is a swipe

    const onMove = ({ touches, timeStamp }) => {
      const px = trail.at(-1).y - touches[0].clientY;
      if (touches.length > 1) move = null;
      if (move === undefined && Math.abs(px) < SLOP_PX) return;
      if (move === undefined) move = begin(Math.sign(px), touches[0]) ?? null;
      trail.push({ y: touches[0].clientY, at: timeStamp });
      move?.(px);
    };
    const onEnd = (event) => {
      lifted.abort();
      if (move) coast(move, speedOf(trail, event.timeStamp), performance.now());
      // Neither a short swipe nor the touch that stops one may end in a click.
      if ((move || stopsCoasting) && event.cancelable) event.preventDefault();
      else if (move === undefined) tap?.(event);
    };
    // On the target itself, whose events stop bubbling once a redraw has replaced it.
    const { signal } = lifted;
    target.addEventListener("touchmove", onMove, { signal, passive: true });
    target.addEventListener("touchend", onEnd, { signal });
    target.addEventListener("touchcancel", () => lifted.abort(), { signal });
  }

  area.addEventListener("touchstart", onStart, { passive: true });
}

function speedOf(trail, now) {
  const first = trail.find(({ at }) => now - at < RECENT_MS);
  const last = trail.at(-1);
  if (!first || first.at === last.at) return 0;
  const speed = (first.y - last.y) / (last.at - first.at);
  return Math.min(Math.max(speed, -MAX_PX_A_MS), MAX_PX_A_MS);
}
