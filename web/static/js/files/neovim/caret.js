// The cursor, which is also the text area that takes every key. Monaco itself gets none.

import { toast } from "../../feedback.js";
import { keysForPress } from "./notation.js";

const MAX_PASTE_BYTES = 1024 * 1024;

/** @param {{keys: Function, text: Function, paste: Function, copy: () => string}} on */
export function listenAt(area, on) {
  const commit = () => {
    const text = area.value;
    area.value = "";
    if (text) on.text(text);
  };
  area.onkeydown = (event) => {
    event.stopPropagation();
    const keys = keysForPress(event);
    if (!keys) return;
    event.preventDefault();
    on.keys(keys);
  };
  // A phone's keyboard names no keys.
  area.onbeforeinput = ({ inputType, isComposing }) => {
    if (inputType === "deleteContentBackward" && !isComposing && !area.value) on.keys("<BS>");
  };
  area.oninput = ({ isComposing }) => isComposing || commit();
  area.addEventListener("compositionend", commit);
  area.onpaste = (event) => {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData.getData("text/plain");
    if (new Blob([JSON.stringify(text)]).size <= MAX_PASTE_BYTES) on.paste(text);
    else toast("Neovim takes a paste of up to 1 MiB. Use :read for more.", { problem: true });
  };
  area.oncopy = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", on.copy());
  };
}
