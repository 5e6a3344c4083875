// A popover of the class "anchored" opens beside its button, on whichever side has room.

const GAP_PX = 6;

function place(popover) {
  const button = document.querySelector(`[popovertarget="${CSS.escape(popover.id)}"]`);
  const { top, bottom, right } = button.getBoundingClientRect();
  const below = innerHeight - bottom > top;
  const px = (number) => `${Math.max(number, GAP_PX)}px`;
  Object.assign(popover.style, {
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

// An update of the page leaves an open one where it is.
document.addEventListener("htmx:before:morph:node", ({ detail: { oldNode, newNode } }) => {
  if (oldNode.matches?.(".anchored:popover-open")) newNode.style.cssText = oldNode.style.cssText;
});

document.addEventListener("click", ({ target }) => {
  const popover = target.closest(".anchored :is(button, a)")?.closest(":popover-open");
  popover?.hidePopover();
});
