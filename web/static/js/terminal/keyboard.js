// Noticing an on-screen keyboard, and telling the style sheets how much of the page it leaves.
//
// Android makes the window smaller. iOS keeps its size, and slides a smaller view over it.

const MIN_KEYBOARD_PX = 120; // more than a browser's own bars come and go by

const root = document.documentElement;
const touch = matchMedia("(pointer: coarse)");
let whole = { width: 0, height: 0 };

export const keyboardIsUp = () => root.hasAttribute("data-keyboard");

function measure() {
  const { height, offsetTop, scale } = visualViewport;
  const { clientWidth, clientHeight } = root;
  const typing = document.activeElement?.matches("input, textarea");
  const sameWay = clientWidth === whole.width;
  whole = { width: clientWidth, height: Math.max(clientHeight, sameWay ? whole.height : 0) };
  // Zooming in also leaves less to see, and the page must then stay where it is.
  const visible = height * scale;
  const covered = touch.matches && whole.height - visible >= MIN_KEYBOARD_PX;
  root.toggleAttribute("data-keyboard", covered && (typing || keyboardIsUp()));
  if (!keyboardIsUp()) return;
  root.style.setProperty("--visible-height", `${visible}px`);
  root.style.setProperty("--visible-top", `${scale > 1.01 ? 0 : offsetTop}px`);
}

measure();
visualViewport.addEventListener("resize", measure);
visualViewport.addEventListener("scroll", measure);
