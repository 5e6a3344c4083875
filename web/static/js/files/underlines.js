// Underlining the paths in view that name a file, in the terminal and in its reading view.
//
// A path is asked about once it has been in view for two looks, so a flood asks nothing. It is
// asked about again only if the view has changed since, so a session at rest costs nothing.

import { existing, lineAround, mentionsIn } from "./mentions.js";

const LOOK_EVERY_MS = 250; // at most
const ASK_AGAIN_MS = 3000; // at the soonest
const PATHS_AT_ONCE = 200;

export class Underlines {
  #files;
  #surfaces = null;
  #answers = new Map(); // for each path in view: {found, at}, or null until it is asked about
  #changedAt = 0;
  #timer = null;

  constructor(files) {
    this.#files = files;
    files.whenUp(() => {
      const changed = () => this.refresh();
      this.#surfaces ??= {
        screen: new Screen(files.terminal.terminal, changed),
        reading: new Paragraphs(files.terminal.querySelector("[data-part=reading]"), changed),
      };
      this.refresh();
    });
    files.signal.addEventListener("abort", () => this.#surfaces?.reading.draw([]));
  }

  refresh() {
    this.#changedAt = performance.now();
    this.#schedule();
  }

  #schedule() {
    if (this.#surfaces) this.#timer ??= setTimeout(() => this.#look(), LOOK_EVERY_MS);
  }

  async #look() {
    if (this.#files.signal.aborted) return;
    const before = this.#answers;
    const paths = this.#draw().flatMap(({ mentions }) => mentions.map(({ path }) => path));
    this.#answers = new Map(paths.map((path) => [path, before.get(path) ?? null]));
    const due = [...this.#answers.keys()].filter((path) => this.#isDue(before.get(path)));
    const changedAt = this.#changedAt;
    for (let first = 0; first < due.length; first += PATHS_AT_ONCE) {
      await this.#ask(due.slice(first, first + PATHS_AT_ONCE));
    }
    if (this.#files.signal.aborted) return;
    if (due.length) this.#draw();
    this.#timer = null;
    const doubted = [...this.#answers.values()].some((answer) => !answer || answer.at < changedAt);
    if (doubted || this.#changedAt > changedAt) this.#schedule();
  }

  #isDue(answer) {
    if (!answer) return answer === null;
    return answer.at < this.#changedAt && performance.now() > answer.at + ASK_AGAIN_MS;
  }

  async #ask(paths) {
    const at = performance.now();
    const { found } = await this.#files.line.ask("locate", { paths }).catch(() => ({ found: [] }));
    for (const [index, path] of paths.entries())
      this.#answers.set(path, { found: found[index], at });
  }

  /** Returns the lines in view, each with its mentions. */
  #draw() {
    const { shown, terminal } = this.#files;
    const surface = this.#surfaces[terminal.matches("[data-reading]") ? "reading" : "screen"];
    const lines = (shown ? surface.lines() : []).map((line) => {
      const mentions = mentionsIn(line.text);
      const found = mentions.map(({ path }) => this.#answers.get(path)?.found);
      return { ...line, mentions, files: existing(mentions, found) };
    });
    for (const each of Object.values(this.#surfaces)) each.draw(each === surface ? lines : []);
    return lines;
  }
}

/** A layer over xterm.js's rows, since its own decorations do not work on the alternate screen. */
class Screen {
  #terminal;
  #layer = document.createElement("div");
  #spans = new Map(); // by a row's text, so that they follow it at once when it moves
  #painted = "[]";

  constructor(terminal, changed) {
    this.#terminal = terminal;
    this.#layer.className = "path-underlines";
    terminal.element.querySelector(".xterm-screen").append(this.#layer);
    terminal.onRender(() => {
      if (this.#spans.size) this.#paint();
      changed();
    });
  }

  lines() {
    const { buffer, rows } = this.#terminal;
    const lines = [];
    for (let row = buffer.active.viewportY; row < buffer.active.viewportY + rows; ) {
      lines.push(lineAround(buffer.active, row));
      row = Math.max(lines.at(-1).cells.at(-1)?.y ?? 0, row + 1);
    }
    return lines;
  }

  draw(lines) {
    const byRow = new Map();
    for (const { cells, files } of lines) {
      for (const { start, end } of files) {
        const [first, last] = [cells[start], cells[end - 1]];
        for (let y = first.y; y <= last.y; y++) {
          const width = this.#row(y - 1)
            .getCell(last.x - 1)
            .getWidth();
          const span = {
            from: y === first.y ? first.x - 1 : 0,
            to: y === last.y ? last.x - 1 + width : this.#terminal.cols,
          };
          byRow.set(y - 1, [...(byRow.get(y - 1) ?? []), span]);
        }
      }
    }
    this.#spans = new Map([...byRow].map(([row, spans]) => [this.#textOf(row), spans]));
    this.#paint();
  }

  #row(number) {
    return this.#terminal.buffer.active.getLine(number);
  }

  #textOf(row) {
    return this.#row(row)?.translateToString(true);
  }

  #paint() {
    const { buffer, cols, rows } = this.#terminal;
    const share = (part, whole) => `${(100 * part) / whole}%`;
    const places = [];
    for (let row = 0; row < rows; row++) {
      for (const { from, to } of this.#spans.get(this.#textOf(buffer.active.viewportY + row)) ??
        []) {
        places.push({
          top: share(row, rows),
          left: share(from, cols),
          width: share(to - from, cols),
          height: share(1, rows),
        });
      }
    }
    const painted = JSON.stringify(places);
    if (painted === this.#painted) return;
    this.#painted = painted;
    this.#layer.replaceChildren(...places.map(underlineAt));
  }
}

function underlineAt(place) {
  const underline = document.createElement("span");
  Object.assign(underline.style, place);
  return underline;
}

// A highlight changes no node, so it disturbs neither a selection nor the view's own drawing.
const highlight = CSS.highlights ? new Highlight() : new Set();
CSS.highlights?.set("path", highlight);

class Paragraphs {
  #scroller;
  #ranges = [];

  constructor(scroller, changed) {
    this.#scroller = scroller;
    scroller.addEventListener("scroll", changed);
    new MutationObserver(changed).observe(scroller.firstElementChild, { childList: true });
  }

  lines() {
    const view = this.#scroller.getBoundingClientRect();
    return [...this.#scroller.querySelectorAll("p")]
      .filter((paragraph) => {
        const { top, bottom } = paragraph.getBoundingClientRect();
        return bottom > view.top && top < view.bottom;
      })
      .map((paragraph) => ({ paragraph, text: paragraph.textContent }));
  }

  draw(lines) {
    for (const range of this.#ranges) highlight.delete(range);
    this.#ranges = lines.flatMap(({ paragraph, files }) =>
      files.map(({ start, end }) => {
        const range = new Range();
        range.setStart(...pointIn(paragraph, start));
        range.setEnd(...pointIn(paragraph, end));
        return range;
      }),
    );
    for (const range of this.#ranges) highlight.add(range);
  }
}

/** The text node and the offset that lie so far into an element's text. */
function pointIn(element, index) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let offset = index;
  while (offset > texts.nextNode().length) offset -= texts.currentNode.length;
  return [texts.currentNode, offset];
}
