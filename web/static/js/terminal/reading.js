// The reading view: a terminal's text and colours, wrapped to this window at a readable size.
//
// Rows in the scrollback no longer change, so their paragraphs are drawn once and called settled.
// Only what follows them is read again.

import { paragraphsOf, shapeOf } from "./paragraphs.js";
import { cursorShows } from "./xterm.js";

const REDRAW_EVERY_MS = 80; // at most
const PAGE_ROWS = 200; // how much of the scrollback is drawn at first, and added at a time
const NEAR_THE_END_PX = 30;
const NEAR_THE_TOP_PX = 600;
const CELL_EM = 0.6;
const ADDRESS = /\bhttps?:\/\/[^\s"'<>`▮]*[^\s"'<>`▮.,:;!?)\]}]/g;

export class Reading {
  #terminal;
  #scroller;
  #text;
  #goingBack;
  #shown = false;
  #following = true;
  #timer = null;
  #drawnAt = -Infinity;
  #columns = 0;
  #settled = []; // {node, rows}
  #live = []; // {node, key}
  #lastSettled = null; // a marker, which follows its row as the scrollback is trimmed
  #stale = true;
  #repainting = false;

  /** @param {() => void} goingBack  Called when the reader scrolls up. */
  constructor(terminal, scroller, goingBack) {
    this.#terminal = terminal;
    this.#scroller = scroller;
    this.#text = scroller.firstElementChild;
    this.#goingBack = goingBack;
    terminal.onWriteParsed(() => this.#schedule());
    terminal.onResize(() => this.#startAnew());
    terminal.buffer.onBufferChange(() => this.#startAnew());
    scroller.addEventListener("scroll", () => this.#onScroll());
    new ResizeObserver(() => this.#draw()).observe(scroller);
  }

  set shown(shown) {
    this.#shown = shown;
    this.#scroller.hidden = !shown;
    this.#following = true;
    this.#startAnew();
  }

  beforeSnapshot() {
    this.#repainting = true;
  }

  afterSnapshot() {
    this.#repainting = false;
    this.#startAnew();
  }

  toEnd() {
    this.#following = true;
    this.#schedule();
  }

  /** The paragraph under a click, and how far into its text that was. */
  textAt({ target, clientX, clientY }) {
    const paragraph = target.closest("p");
    const caret = document.caretPositionFromPoint?.(clientX, clientY);
    if (!paragraph?.contains(caret?.offsetNode ?? null)) return null;
    const before = new Range();
    before.setStart(paragraph, 0);
    before.setEnd(caret.offsetNode, caret.offset);
    return { text: paragraph.textContent, index: before.toString().length };
  }

  get hasSelection() {
    const selection = getSelection();
    return !selection.isCollapsed && this.#scroller.contains(selection.anchorNode);
  }

  get #settledRows() {
    return this.#settled.reduce((sum, { rows }) => sum + rows, 0);
  }

  get #below() {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - clientHeight;
  }

  #startAnew() {
    this.#stale = true;
    this.#schedule();
  }

  #schedule() {
    if (!this.#shown) return;
    const draw = (now) => {
      [this.#timer, this.#drawnAt] = [null, now];
      this.#draw();
    };
    const wait = this.#drawnAt + REDRAW_EVERY_MS - performance.now();
    this.#timer ??= setTimeout(() => requestAnimationFrame(draw), wait);
  }

  #onScroll() {
    const following = this.#below < NEAR_THE_END_PX;
    if (this.#following && !following) this.#goingBack();
    this.#following = following;
    if (!following && this.#scroller.scrollTop < NEAR_THE_TOP_PX) this.#schedule();
  }

  #draw() {
    if (!this.#shown || this.#repainting || !this.#scroller.clientWidth) return;
    // A redraw would take the selection away, or show half of a program's frame.
    if (this.hasSelection || this.#terminal.modes.synchronizedOutputMode) {
      this.#schedule();
      return;
    }
    const fontPx = parseFloat(getComputedStyle(this.#text).fontSize);
    const columns = Math.floor(this.#text.clientWidth / (fontPx * CELL_EM));
    const { baseY } = this.#terminal.buffer.active;
    const next = (this.#lastSettled?.line ?? -1) + 1;
    const lost = this.#lastSettled?.isDisposed || next > baseY;
    const farBehind = this.#following && baseY - next > PAGE_ROWS;
    if (this.#stale || lost || farBehind || columns !== this.#columns) {
      this.#columns = columns;
      this.#inPlace(() => this.#drawAll());
    } else {
      this.#drawFrom(next);
    }
    if (this.#following) this.#forgetEarlier();
    else if (this.#scroller.scrollTop < NEAR_THE_TOP_PX) this.#inPlace(() => this.#drawEarlier());
    if (this.#following) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  /** Changes what is above the reader without moving what they read. */
  #inPlace(change) {
    const below = this.#below;
    change();
    const moved = this.#below - below;
    if (moved) this.#scroller.scrollTop += moved;
  }

  #drawAll() {
    const rows = Math.max(this.#following ? 0 : this.#settledRows, PAGE_ROWS);
    this.#stale = false;
    this.#lastSettled?.dispose();
    this.#lastSettled = null;
    this.#settled = [];
    this.#live = [];
    this.#text.replaceChildren();
    this.#drawFrom(this.#startOfLine(this.#terminal.buffer.active.baseY - rows));
  }

  #drawFrom(from) {
    const { length, baseY, cursorX, cursorY } = this.#terminal.buffer.active;
    const cursor = cursorShows(this.#terminal) ? { x: cursorX, y: baseY + cursorY } : null;
    const wanted = { from, to: length, columns: this.#columns, cursor };
    const paragraphs = paragraphsOf(this.#terminal, wanted);
    const last = paragraphs.at(-1);
    if (!last.cells.length && last.rule === undefined) paragraphs.pop();

    const before = this.#live;
    this.#live = paragraphs.map((paragraph, index) => {
      const key = JSON.stringify({ ...paragraph, cells: runsOf(paragraph.cells) });
      if (before[index]?.key === key) return before[index];
      const node = nodeFor(paragraph);
      if (before[index]) before[index].node.replaceWith(node);
      else this.#text.append(node);
      return { node, key, rows: paragraph.rows };
    });
    for (const { node } of before.slice(paragraphs.length)) node.remove();

    let row = from;
    while (this.#live.length && row + this.#live[0].rows < baseY) {
      row += this.#live[0].rows;
      this.#settled.push(this.#live.shift());
    }
    if (row === from) return;
    this.#lastSettled?.dispose();
    this.#lastSettled = this.#terminal.registerMarker(row - 1 - (baseY + cursorY));
  }

  #drawEarlier() {
    const to = (this.#lastSettled?.line ?? -1) + 1 - this.#settledRows;
    if (to <= 0) return;
    const wanted = { from: this.#startOfLine(to - PAGE_ROWS), to, columns: this.#columns };
    const earlier = paragraphsOf(this.#terminal, wanted).map((paragraph) => ({
      node: nodeFor(paragraph),
      rows: paragraph.rows,
    }));
    this.#text.prepend(...earlier.map(({ node }) => node));
    this.#settled.unshift(...earlier);
  }

  #forgetEarlier() {
    for (const { node } of this.#settled.splice(0, this.#settled.length - PAGE_ROWS)) node.remove();
  }

  #startOfLine(row) {
    const { active } = this.#terminal.buffer;
    let start = Math.max(row, 0);
    while (start > Math.max(row - PAGE_ROWS, 0) && active.getLine(start).isWrapped) start -= 1;
    return start;
  }
}

/** Neighbouring cells that look alike, as one. */
function runsOf(cells) {
  const runs = [];
  for (const { text, look } of cells) {
    const last = runs.at(-1);
    if (last && alike(last.look, look)) last.text += text;
    else runs.push({ text, look });
  }
  return runs;
}

const alike = (a, b) => a === b || Object.keys({ ...a, ...b }).every((key) => a[key] === b[key]);

function nodeFor({ cells, hang, background, bar, rule }) {
  const node = document.createElement(rule === undefined ? "p" : "hr");
  Object.assign(node.style, { background, borderColor: bar ?? rule });
  node.style.setProperty("--hang", hang);
  node.classList.toggle("barred", bar !== undefined);
  let done = 0;
  for (const { index, 0: address } of shapeOf(cells).matchAll(ADDRESS)) {
    const link = document.createElement("a");
    link.append(...spansFor(cells.slice(index, index + address.length)));
    Object.assign(link, { href: link.textContent, target: "_blank", rel: "noreferrer" });
    node.append(...spansFor(cells.slice(done, index)), link);
    done = index + address.length;
  }
  node.append(...spansFor(cells.slice(done)));
  return node;
}

function spansFor(cells) {
  return runsOf(cells).map(({ text, look }) => {
    const span = document.createElement("span");
    span.textContent = text;
    Object.assign(span.style, look);
    return span;
  });
}
