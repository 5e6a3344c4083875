// Fitting a terminal of the session's size into the room that this window has for it.

import { keyboardIsUp } from "./keyboard.js";
import { cursorShows, FONT_PX } from "./xterm.js";

const MAX_CELLS = 500;
const MIN_FONT_PX = 6;
const FONT_STEP_PX = 0.2;
const SCROLLBAR_PX = 14;
const MIN_SQUEEZE = 0.85; // beneath an editor, rows are cut off rather than made smaller than this

export class Scaling {
  #terminal;
  #stage;
  #naturalCell;
  #borrowed;
  #beforeKeyboard = null; // {height, borrowed}
  #shrink = 1; // by a transform, below the smallest font

  /** @param {() => number} borrowed  Height that something else has taken for a while. */
  constructor(terminal, stage, borrowed) {
    this.#borrowed = borrowed;
    this.#terminal = terminal;
    this.#stage = stage;
    this.remeasure();
    terminal.onRender(() => this.#crop());
  }

  /** After anything that changes a cell's size: the renderer, or the page's zoom. */
  remeasure() {
    this.#terminal.options.fontSize = FONT_PX;
    this.#naturalCell = { ...this.#cell };
  }

  /** How many cells this window holds at the natural font size. */
  get windowSize() {
    const { width, height, borrowed } = this.#room;
    const cells = (room, cell) => Math.min(Math.max(Math.floor(room / cell), 2), MAX_CELLS);
    return {
      cols: cells(width, this.#naturalCell.width),
      rows: cells(height + borrowed, this.#naturalCell.height),
    };
  }

  /** Whether it has less room for a while, which must not resize the session. */
  get isCramped() {
    return keyboardIsUp() || this.#borrowed() > 0;
  }

  /** As it looks. */
  get fontPx() {
    return this.#terminal.options.fontSize * this.#shrink;
  }

  /**
   * By font size as far as that goes, since xterm.js misplaces the mouse under a CSS transform.
   * @param {number} maxScale
   */
  fit(maxScale) {
    const { options, element } = this.#terminal;
    const wanted = FONT_PX * Math.min(maxScale, this.#scaleToFit(this.#naturalCell));
    options.fontSize = Math.max(wanted, MIN_FONT_PX);
    // Cells are whole pixels, so the first guess may be a little too large.
    while (this.#scaleToFit(this.#cell) < 1 && options.fontSize > MIN_FONT_PX) {
      options.fontSize -= FONT_STEP_PX;
    }
    this.#shrink = Math.min(this.#scaleToFit(this.#cell), 1);
    element.style.transform = this.#shrink < 1 ? `scale(${this.#shrink})` : "";
    this.#crop();
  }

  get #squeezed() {
    return Boolean(this.#stage.closest("[data-squeezed]"));
  }

  /** Of a screen that is too tall, show the last rows that hold anything, and the one being typed. */
  #crop() {
    const { element, rows, buffer } = this.#terminal;
    const rowPx = this.#cell.height * this.#shrink;
    let hidden = 0;
    if (this.#squeezed || keyboardIsUp()) {
      const { viewportY, cursorY } = buffer.active;
      const isBlank = (row) =>
        !buffer.active
          .getLine(viewportY + row)
          ?.translateToString()
          .trim();
      let used = rows;
      while (used > cursorY + 1 && isBlank(used - 1)) used -= 1;
      hidden = Math.max(used - Math.floor(this.#stage.clientHeight / rowPx), 0);
      if (keyboardIsUp() && cursorShows(this.#terminal)) hidden = Math.min(hidden, cursorY);
    }
    element.style.marginTop = hidden ? `${-hidden * rowPx}px` : "";
  }

  #scaleToFit(cell) {
    const { width, height } = this.#room;
    const { cols, rows } = this.#terminal;
    const least = this.#squeezed ? (MIN_SQUEEZE * this.#naturalCell.height) / cell.height : 0;
    return Math.min(width / (cols * cell.width), Math.max(height / (rows * cell.height), least));
  }

  /** A keyboard changes neither the session's size nor the font's. It only cuts rows off. */
  get #room() {
    const scrollbar = this.#terminal.options.scrollback ? SCROLLBAR_PX : 0;
    const { clientWidth, clientHeight } = this.#stage;
    if (!keyboardIsUp() || !this.#beforeKeyboard) {
      this.#beforeKeyboard = { height: Math.max(clientHeight, 1), borrowed: this.#borrowed() };
    }
    return { width: Math.max(clientWidth - scrollbar, 1), ...this.#beforeKeyboard };
  }

  /** xterm.js has no public name for this; its own fit add-on reads the same. */
  get #cell() {
    return this.#terminal._core._renderService.dimensions.css.cell;
  }
}
