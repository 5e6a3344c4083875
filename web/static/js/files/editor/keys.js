// The Keys button: Monaco's own keys, or Neovim's.

import { say } from "../../feedback.js";
import { recall, remember } from "../../storage.js";

const UNSAVED = "Save or close the unsaved tabs first.";

export class Keys {
  #editor;
  #parts;
  #unavailable; // why Neovim is, or ""
  #asking;

  constructor(editor, parts) {
    [this.#editor, this.#parts] = [editor, parts];
    parts.keys.popoverTargetElement = parts.keysMenu;
    parts.keysMenu.onbeforetoggle = ({ newState }) => newState === "open" && this.#onOpen();
    parts.keysMenu.onclick = ({ target }) => this.#choose(target.closest("button")?.value);
    editor.files.whenUp(() => this.#ask());
  }

  async areNeovims() {
    if (recall("keys") === "neovim") await (this.#asking ?? this.#ask());
    return this.#chosen === "neovim";
  }

  get #chosen() {
    return recall("keys") === "neovim" && this.#unavailable === "" ? "neovim" : "monaco";
  }

  draw() {
    const { keys, keysName, keysMenu, keysNote } = this.#parts;
    const unsaved = this.#editor.tabs.some((tab) => tab.dirty);
    keysName.textContent = keys.ariaLabel = this.#chosen === "neovim" ? "Keys: Neovim" : "Keys";
    keys.title = this.#unavailable || "The editor's keys";
    for (const item of keysMenu.querySelectorAll("button")) {
      item.ariaChecked = item.value === this.#chosen;
      const missing = item.value === "neovim" && this.#unavailable !== "";
      item.disabled = item.value !== this.#chosen && (unsaved || missing);
    }
    say(keysNote, this.#unavailable || (unsaved ? UNSAVED : ""));
  }

  #ask() {
    const failed = ({ message }) => ({ unavailable: message });
    const answer = this.#editor.files.line.ask("neovim").catch(failed);
    this.#asking = answer.then(({ unavailable }) => {
      this.#unavailable = unavailable;
      this.draw();
    });
    return this.#asking;
  }

  #onOpen() {
    const { right, bottom } = this.#parts.keys.getBoundingClientRect();
    const place = { top: `${bottom + 4}px`, right: `${innerWidth - right}px` };
    Object.assign(this.#parts.keysMenu.style, place);
    if (this.#unavailable) this.#ask(); // it may have been installed since
  }

  async #choose(keys) {
    if (!keys) return;
    this.#parts.keysMenu.hidePopover();
    remember("keys", keys);
    this.draw();
    const { tabs, front } = this.#editor;
    if (!front) return; // only a review is waiting
    await front.refresh(); // one that is under way may have looked already
    await Promise.all((keys === "neovim" ? [front] : tabs).map((tab) => tab.refresh()));
    this.#editor.focus();
  }
}
