// A popover of the class "anchored" opens beside its button, on whichever side has room.

import htmx from "../../vendor/htmx/htmx.esm.min.js";

const GAP_PX = 6;

function place(popover) {
  const button = document.querySelector(`[popovertarget="${CSS.escape(popover.id)}"]`);
  const { top, bottom, right } = button.getBoundingClientRect();
  const below = innerHeight - bottom > top;
  const px = (number) => `${Math.max(number, GAP_PX)}px`;
  Object.assign(popover.style, {
    zoom: 1 / (button.currentCSSZoom ?? 1), // a graph is zoomed to fit
    top: below ? px(bottom + GAP_PX) : "auto",
    bottom: below ? "auto" : px(innerHeight - top + GAP_PX),
    // A question is wider than a phone has room for to the left of most buttons.
    right: px(innerWidth < 760 && !popover.matches(".menu") ? 0 : innerWidth - right),
    maxHeight: px((below ? innerHeight - bottom : top) - 2 * GAP_PX),
  });
}

document.addEventListener(
  "beforetoggle",
  ({ target, newState }) => newState === "open" && target.matches(".anchored") && place(target),
  true,
);

// An update of the page leaves an open one where it is, and the focus where it is inside it.
// htmx tells of a morph only to its extensions, and sends no event.
htmx.registerExtension("menus", {
  htmx_before_morph_node(oldNode, { newNode }) {
    if (!oldNode.matches?.(":popover-open")) return;
    newNode.style.cssText = oldNode.style.cssText;
    newNode.querySelector("[autofocus]")?.removeAttribute("autofocus");
  },
});

document.addEventListener("click", ({ target }) => {
  const popover = target.closest(".anchored :is(button, a)")?.closest(":popover-open");
  popover?.hidePopover();
});
