// Reading a key press the same way in every part of the page.

import { IS_MAC } from "./clipboard.js";

export const TAKES_KEYS = ".xterm, .monaco-editor";

const TAKEN_BY_INPUT_METHOD = 229;

/** The key is an input method's. Safari ends a composition before the Enter that commits it. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === TAKEN_BY_INPUT_METHOD;
}

/** The Enter that sends what a field holds. With Shift it is a new line. */
export const isSend = (event) => event.key === "Enter" && !event.shiftKey && !isComposing(event);

/** Such as "Ctrl+Shift+M". On a layout with another alphabet, with the Latin letter of that key. */
export function chordOf({ ctrlKey, altKey, metaKey, shiftKey, key, code }) {
  const letter = /^[ -~]$/.test(key) ? key.toUpperCase() : code.replace("Key", "");
  const modifiers = [ctrlKey && "Ctrl", altKey && "Alt", metaKey && "Meta", shiftKey && "Shift"];
  return [...modifiers, key.length > 1 ? key : letter].filter(Boolean).join("+");
}

/** By its place if it gives a sign, as with Option on a Mac, or a letter of another alphabet. */
export function keyOf({ key, code }) {
  const printed = /^[ -~À-ž]+$/.test(key); // accents and dead keys are needed for writing
  return (printed ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
}

/** Ctrl and a letter, or ⌘ on a Mac. A terminal or the editor keeps Ctrl unless it is `insisted`. */
export function isChord({ key, ctrlKey, metaKey, target }, letter, insisted) {
  if (key?.toLowerCase() !== letter) return false;
  return IS_MAC ? metaKey : ctrlKey && (insisted || !target.closest(TAKES_KEYS));
}
