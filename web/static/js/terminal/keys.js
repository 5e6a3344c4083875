// The row of keys that a phone's keyboard lacks. Pressing one leaves the focus where it is.

import { keyboardIsUp } from "./keyboard.js";

const KEYS = { escape: "\x1b", tab: "\t", backtab: "\x1b[Z", enter: "\r" };
const ARROWS = { up: "A", down: "B", right: "C", left: "D" };
const HOLD_MS = 400;
const REPEAT_MS = 60;

export class KeyRow {
  #terminal;
  #row;
  #ctrl;
  #composed = "";
  #repeating;
  #repeated = false;

  constructor(terminal, row) {
    this.#terminal = terminal;
    this.#row = row;
    this.#ctrl = row.querySelector("[name=ctrl]");
    for (const type of ["mousedown", "contextmenu"]) {
      row.addEventListener(type, (event) => event.preventDefault());
    }
    for (const button of row.children) {
      button.addEventListener("click", () => this.#onClick(button.name));
      button.addEventListener("pointerdown", () => this.#onHold(button.name));
      button.addEventListener("pointerleave", () => clearTimeout(this.#repeating));
    }
    for (const type of ["pointerup", "pointercancel"]) {
      row.addEventListener(type, () => clearTimeout(this.#repeating));
    }
    const { textarea } = terminal;
    textarea.addEventListener("compositionend", () => (this.#composed = ""));
    textarea.addEventListener("input", ({ isComposing, data }) => {
      if (!isComposing) return;
      this.#composed = data ?? "";
      if (this.#armed) this.#commit();
    });
    row.parentElement.addEventListener("beforeinput", (event) => this.#onOtherField(event));
  }

  set mayType(allowed) {
    this.#row.hidden = !allowed;
  }

  /** What was typed, with Ctrl if that was pressed first. It holds for one character. */
  modified(text) {
    if (!this.#armed || text.length !== 1) return text;
    this.#armed = false;
    if (!/[@-_a-z ]/.test(text)) return text;
    return String.fromCharCode(text.charCodeAt(0) & 0x1f);
  }

  get #armed() {
    return this.#ctrl.ariaPressed === "true";
  }

  set #armed(armed) {
    this.#ctrl.ariaPressed = armed;
  }

  #onClick(name) {
    this.#commit();
    if (name === "ctrl") this.#armed = !this.#armed;
    else if (name === "keyboard") this.#toggleKeyboard();
    else if (!this.#repeated) this.#press(name);
    this.#repeated = false;
  }

  #onHold(name) {
    const repeat = () => {
      if (!this.#row.checkVisibility()) return; // and so will never hear of the release
      this.#repeated = true;
      this.#commit();
      this.#press(name);
      this.#repeating = setTimeout(repeat, REPEAT_MS);
    };
    clearTimeout(this.#repeating);
    this.#repeated = false;
    if (name in ARROWS) this.#repeating = setTimeout(repeat, HOLD_MS);
  }

  #press(name) {
    const plain = this.#terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
    const arrow = this.#armed ? "\x1b[1;5" : plain;
    this.#armed = false;
    this.#terminal.input(KEYS[name] ?? arrow + ARROWS[name]);
  }

  /** Android's keyboards compose every word, and hold it back until a space. */
  #commit() {
    const text = this.#composed;
    if (!text) return;
    this.#terminal.textarea.value = "";
    this.#terminal.textarea.dispatchEvent(new CompositionEvent("compositionend"));
    this.#terminal.input(text);
  }

  /** Ctrl and then C must interrupt from the reply field too. */
  #onOtherField(event) {
    const elsewhere = event.target !== this.#terminal.textarea;
    if (!this.#armed || !elsewhere || event.inputType !== "insertText") return;
    event.preventDefault();
    this.#terminal.input(event.data);
  }

  #toggleKeyboard() {
    const wasUp = keyboardIsUp();
    // Also to raise it: Android's Back lowers the keyboard and leaves the focus.
    document.activeElement.blur();
    if (!wasUp) this.#terminal.focus();
  }
}
