// Doing something again and again, but only while someone can see the result.

/**
 * Runs never overlap. Returns a way to have one now, or as soon as the one under way has ended.
 *
 * @param {Element} element  What shows the result.
 * @param {() => Promise<void>} work
 */
export function whileSeen(element, everyMs, signal, work) {
  let [onScreen, running, again, timer] = [false, false, false, 0];

  async function run() {
    clearTimeout(timer);
    again = running;
    if (running || !onScreen || document.hidden || signal.aborted) return;
    running = true;
    try {
      await work();
    } finally {
      running = false;
      timer = setTimeout(run, again ? 0 : everyMs);
    }
  }

  const sight = new IntersectionObserver((entries) => {
    onScreen = entries.at(-1).isIntersecting;
    run();
  });
  sight.observe(element);
  signal.addEventListener("abort", () => sight.disconnect());
  document.addEventListener("visibilitychange", run, { signal });
  return run;
}
