// Keys and clicks that are the page's business, not the program's: copy, paste and the menu.

import { copy, IS_MAC, readClipboard } from "../clipboard.js";
import { chordOf, isComposing } from "../keys.js";
import { phone } from "../screens.js";
import { recall, remember } from "../storage.js";
import { leave } from "./leaving.js";

// What the agents take as "new line, do not send".
const SHIFT_ENTER = "\x1b\r";

// An escape character in pasted text could end the bracketed paste and run the rest.
const NOT_PASTED = /(?![\t\n\r])\p{Cc}/gu;

const rightClickPastes = () => recall("rightClickPastes") !== "no";

export class TerminalInput {
  #terminal;
  #menu;
  #find;

  /** @param {?() => void} find  Opens the search bar, where there is one. */
  constructor(terminal, area, menu, find) {
    this.#terminal = terminal;
    this.#menu = menu;
    this.#find = find;
    terminal.attachCustomKeyEventHandler((event) => this.#isForProgram(event));
    area.addEventListener("paste", (event) => this.#onPaste(event), true);
    area.addEventListener("contextmenu", (event) => this.#onRightClick(event), true);
    menu.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
    menu.addEventListener("click", ({ target }) => this.#onMenu(target.closest("button")?.name));
    menu.addEventListener("keydown", (event) => this.#onMenuKey(event));
    menu.addEventListener("focusout", ({ relatedTarget }) => {
      if (!menu.contains(relatedTarget)) setTimeout(() => menu.hidePopover());
    });
  }

  /** In a view that lies over the terminal. A selection, a link and a phone keep the browser's menu. */
  takeRightClicksIn(view) {
    view.addEventListener("contextmenu", (event) => {
      const selected = !getSelection().isCollapsed && view.contains(getSelection().anchorNode);
      if (selected || phone.matches || event.pointerType === "touch" || event.target.closest("a"))
        return;
      this.#terminal.focus();
      this.#onRightClick(event, { reachesProgram: false });
    });
  }

  #isForProgram(event) {
    if (isComposing(event)) return true;
    const chord = chordOf(event);
    const pastes = ["Ctrl+Shift+V", "Shift+Insert", IS_MAC ? "Meta+V" : "Ctrl+V"];
    if (pastes.includes(chord)) return false; // the browser then fires "paste"

    const action = this.#actionFor(chord);
    if (!action) return true;
    event.preventDefault();
    if (event.type === "keydown") action();
    return false;
  }

  #actionFor(chord) {
    switch (chord) {
      case "Shift+Enter":
        return () => this.#terminal.input(SHIFT_ENTER);
      case "Ctrl+Shift+C":
      case "Ctrl+Insert":
        return () => this.#copy();
      case "Ctrl+C":
        return !IS_MAC && this.#terminal.hasSelection() ? () => this.#copyAndClear() : null;
      case "Ctrl+Shift+L":
        return () => leave(this.#terminal.textarea);
      case "Ctrl+Shift+F":
      case "Meta+F":
        return this.#find;
      default:
        return null;
    }
  }

  #copy() {
    if (this.#terminal.hasSelection()) copy(this.#terminal.getSelection());
  }

  #copyAndClear() {
    this.#copy();
    this.#terminal.clearSelection();
  }

  get #canType() {
    return !this.#terminal.options.disableStdin;
  }

  #paste(text) {
    if (text && this.#canType) this.#terminal.paste(text.replace(NOT_PASTED, ""));
  }

  #onPaste(event) {
    event.preventDefault();
    event.stopPropagation();
    this.#paste(event.clipboardData.getData("text/plain"));
  }

  async #onRightClick(event, { reachesProgram = true } = {}) {
    event.preventDefault();
    event.stopPropagation();
    const programHasMouse = this.#terminal.modes.mouseTrackingMode !== "none" && this.#canType;
    if (reachesProgram && programHasMouse && (IS_MAC || !event.shiftKey)) return;
    // A long press is no way to say "paste".
    if (event.shiftKey || event.pointerType === "touch" || !rightClickPastes())
      this.#openMenu(event);
    else if (this.#terminal.hasSelection()) this.#copyAndClear();
    else if (this.#canType) this.#paste(await readClipboard());
  }

  #openMenu({ clientX, clientY }) {
    const menu = this.#menu;
    const item = (name) => menu.querySelector(`[name=${name}]`);
    item("copy").disabled = !this.#terminal.hasSelection();
    item("paste").disabled = !this.#canType;
    item("toggle").ariaChecked = rightClickPastes();
    menu.showPopover();
    menu.style.left = `${Math.min(clientX, innerWidth - menu.offsetWidth)}px`;
    menu.style.top = `${Math.min(clientY, innerHeight - menu.offsetHeight)}px`;
    menu.querySelector(":enabled").focus();
  }

  #onMenuKey(event) {
    const items = [...this.#menu.querySelectorAll(":enabled")];
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) items.at((items.indexOf(event.target) + step) % items.length).focus();
    if (event.key === "Escape") this.#terminal.focus();
  }

  async #onMenu(name) {
    this.#terminal.focus();
    if (name === "copy") this.#copy();
    if (name === "paste") this.#paste(await readClipboard());
    if (name === "select") this.#terminal.selectAll();
    if (name === "toggle") remember("rightClickPastes", rightClickPastes() ? "no" : "yes");
  }
}
