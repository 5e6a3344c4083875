// An element with data-key="n" is pressed by N, or by Alt+N in a terminal or the editor.
// One with data-key="g c" is pressed by G and then C.
// Within data-own-keys="j k", those keys are left to whatever has the focus.

import { isComposing, keyOf, TAKES_KEYS } from "./keys.js";

const SEQUENCE_MS = 1500;
const FIELDS = "input:not([type=checkbox]), select, textarea";

let previous = { key: "", at: 0 };

/** The element that this key press is a shortcut for, if any. */
function shortcutFor(event) {
  if (event.ctrlKey || event.metaKey || isComposing(event)) return null;
  if (document.querySelector("dialog[open], [popover]:popover-open:not(#toast, #view-link)"))
    return null;
  const takesKeys = event.target.closest(TAKES_KEYS);
  if (takesKeys ? !event.altKey : event.target.matches(FIELDS)) return null;
  const key = keyOf(event);
  if (event.target.closest(`[data-own-keys~="${CSS.escape(key)}" i]`)) return null;
  const sequence = event.timeStamp - previous.at < SEQUENCE_MS ? `${previous.key} ${key}` : key;
  previous = { key, at: event.timeStamp };
  const elements = [...document.querySelectorAll("[data-key]:not([inert] *)")];
  const pressedBy = (keys) => elements.find(({ dataset }) => dataset.key.toLowerCase() === keys);
  return pressedBy(sequence) ?? pressedBy(key);
}

// In the capture phase, so that a terminal never sees the key.
document.addEventListener(
  "keydown",
  (event) => {
    const element = shortcutFor(event);
    if (!element) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat && /^\d$/.test(keyOf(event))) return; // it would answer the next question too
    if (element.matches("input")) element.focus();
    else element.click();
  },
  true,
);
