// The clipboard, also on plain HTTP, where navigator.clipboard does not exist.

import { toast } from "./feedback.js";

export const IS_MAC = /Mac|iPhone|iPad/.test(navigator.platform);

/** Copies, or says why it could not. Returns whether it did. */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    if (copyByCommand(text)) return true;
    toast("The browser did not let this page copy. Press Copy, or select the text and copy it.", {
      problem: true,
    });
    return false;
  }
}

function copyByCommand(text) {
  let copied = false;
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
    copied = true;
  };
  addEventListener("copy", fill, true);
  document.execCommand("copy");
  removeEventListener("copy", fill, true);
  return copied;
}

/** The clipboard's text, or "" after saying why it cannot be read. */
export async function readClipboard() {
  try {
    return await navigator.clipboard.readText();
  } catch {
    const why = isSecureContext ? "without your permission" : "over plain HTTP";
    const keys = IS_MAC ? "⌘V" : "Ctrl+V";
    toast(`This page cannot read the clipboard ${why}. Press ${keys}.`, { problem: true });
    return "";
  }
}
