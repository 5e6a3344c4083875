// Key presses and text, in Vim's notation (:help key-notation).

import { IS_MAC } from "../../clipboard.js";
import { isComposing } from "../../keys.js";

const NAMES = {
  " ": "Space",
  "<": "lt",
  ArrowDown: "Down",
  ArrowLeft: "Left",
  ArrowRight: "Right",
  ArrowUp: "Up",
  Backspace: "BS",
  Delete: "Del",
  End: "End",
  Enter: "CR",
  Escape: "Esc",
  Home: "Home",
  Insert: "Insert",
  PageDown: "PageDown",
  PageUp: "PageUp",
  Tab: "Tab",
};

export const isCharacter = (text) => [...text].length === 1;

export const keysForText = (text) => text.replaceAll("<", "<lt>").replace(/\r?\n/g, "<CR>");

/** Nothing for a press that makes text, which arrives by itself, or that is the browser's. */
export function keysForPress(event) {
  const { key, code, ctrlKey, altKey, shiftKey, metaKey } = event;
  if (metaKey || isComposing(event)) return "";
  if (shiftKey && (key === "Insert" || (ctrlKey && code === "KeyV"))) return ""; // a paste
  const modifiers = `${ctrlKey ? "C-" : ""}${altKey ? "M-" : ""}`;
  if (!isCharacter(key)) {
    const name = NAMES[key] ?? key.match(/^F\d+$/)?.[0];
    return name ? `<${modifiers}${shiftKey ? "S-" : ""}${name}>` : "";
  }
  const makesText = event.getModifierState("AltGraph") || (IS_MAC && !ctrlKey);
  if (!modifiers || makesText) return "";
  // Ctrl-W is Ctrl-W on a Cyrillic or a Greek layout too.
  const latin = /[ -~]/.test(key) || !code.startsWith("Key") ? key : code.at(-1).toLowerCase();
  return `<${modifiers}${NAMES[latin] ?? latin}>`;
}
