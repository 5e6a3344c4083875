// An element with data-key="n" is pressed by N, or by Alt+N while typing in a terminal.

/** The element that this key press is a shortcut for, if any. */
function shortcutFor(event) {
  if (event.ctrlKey || event.metaKey || event.isComposing) return null;
  if (document.querySelector("dialog[open], [popover]:popover-open:not(#toast)")) return null;
  const inTerminal = event.target.closest(".xterm");
  if (inTerminal ? !event.altKey : event.target.matches("input, select, textarea")) return null;
  const matches = (element) => element.dataset.key.toLowerCase() === event.key.toLowerCase();
  return [...document.querySelectorAll("[data-key]")].find(matches);
}

// In the capture phase, so that a terminal never sees the key.
document.addEventListener(
  "keydown",
  (event) => {
    const element = shortcutFor(event);
    if (!element) return;
    event.preventDefault();
    event.stopPropagation();
    if (element.matches("input")) element.focus();
    else element.click();
  },
  true,
);
