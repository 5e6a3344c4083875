// Plays terminal output into xterm.js, and says where two terminals differ.
// It reads some private state, which is safe while the vendored version is pinned.

import { Terminal } from "/vendor/xterm/xterm.mjs";
import { Unicode11Addon } from "/vendor/xterm-unicode11/addon-unicode11.mjs";

const LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l";
const ATTRIBUTES = [
  "isBold",
  "isDim",
  "isItalic",
  "isBlink",
  "isInverse",
  "isInvisible",
  "isStrikethrough",
  "isOverline",
];

const fromBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

class Viewer {
  replies = [];
  title = "";
  colours = new Map();

  /** `kind` is that of the snapshots it gets, "full" or "screen"; `cut` is where it joined. */
  constructor([cols, rows], kind, cut) {
    this.kind = kind;
    this.cut = cut;
    this.terminal = new Terminal({ cols, rows, allowProposedApi: true, scrollback: 10000 });
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = "11";
    this.terminal.onData((reply) => {
      // A focus report answers nothing, and the page lets only one window's through.
      if (reply !== "\x1b[O") this.replies.push(reply);
    });
    this.terminal.onTitleChange((title) => (this.title = title));
    this.core = this.terminal._core;
    const input = this.core._inputHandler;
    input.onColor((requests) => {
      for (const request of requests) this.#noteColour(request);
    });

    // xterm.js lets a saved cursor drift up as the screen scrolls, which other terminals do not.
    // Note the row at which it was saved, and compare that.
    for (const method of ["saveCursor", "softReset"]) {
      const original = input[method].bind(input);
      input[method] = () => {
        const { buffer } = this.core;
        const handled = original();
        buffer.savedAtRow = buffer.savedY - buffer.ybase;
        return handled;
      };
    }
  }

  write(data) {
    this.core._inputHandler.parse(data);
  }

  resize(cols, rows) {
    const { normal, alt } = this.core.buffers;
    const before = [normal, alt].map((buffer) => buffer.savedY - buffer.ybase);
    this.terminal.resize(cols, rows);
    [normal, alt].forEach((buffer, i) => {
      if ("savedAtRow" in buffer) buffer.savedAtRow += buffer.savedY - buffer.ybase - before[i];
    });
  }

  #noteColour({ type, index, color }) {
    const [SET, RESTORE] = [1, 2];
    if (type === SET) this.colours.set(index, color);
    if (type !== RESTORE) return;
    for (const key of this.colours.keys()) {
      if (index === undefined ? key < 256 : key === index) this.colours.delete(key);
    }
  }

  /** Everything but the cells. */
  state() {
    const { buffer, coreService, coreMouseService, _charsetService: charsets } = this.core;
    const { cursorStyle, cursorBlink } = coreService.decPrivateModes;
    const lastColumn = this.terminal.cols - 1;
    const savedRow = Math.min(buffer.savedAtRow ?? 0, this.terminal.rows - 1);
    return {
      ...this.terminal.modes,
      mouseEncoding: coreMouseService.activeEncoding,
      newlineMode: this.terminal.options.convertEol,
      screen: this.terminal.buffer.active.type,
      cursor: [buffer.x, buffer.y], // x is one past the last column while a wrap is pending
      cursorHidden: coreService.isCursorHidden,
      cursorShape: [cursorStyle, cursorBlink],
      cursorBlink: this.terminal.options.cursorBlink,
      pen: this.look(this.core._inputHandler.getAttrData()),
      savedCursor: [Math.min(buffer.savedX, lastColumn), savedRow],
      savedPen: this.look(buffer.savedCurAttrData),
      scrollRegion: [buffer.scrollTop, buffer.scrollBottom],
      tabStops: Object.keys(buffer.tabs).filter((x) => x > 0 && x < lastColumn),
      charsets: [charsets.glevel, ...[0, 1, 2, 3].map((g) => charsets._charsets[g]?.q)],
      colours: [...this.colours].sort(),
      title: this.title,
    };
  }

  /** How a cell or a pen looks. SGR 31 and SGR 38;5;1 name the same colour. */
  look(cell) {
    const colour = (isRgb, value) => (isRgb ? `#${value.toString(16)}` : value);
    const link = cell.hasExtendedAttrs() && cell.extended.urlId;
    return [
      colour(cell.isFgRGB(), cell.getFgColor()),
      colour(cell.isBgRGB(), cell.getBgColor()),
      ...ATTRIBUTES.filter((attribute) => cell[attribute]()),
      cell.isUnderline() ? `underline ${cell.getUnderlineStyle()} ${cell.getUnderlineColor()}` : "",
      link ? this.core._oscLinkService.getLinkData(link)?.uri : "",
    ].join(" ");
  }
}

/** The first cell of a row in which two viewers differ, if any. */
function rowDifference(viewers, lines) {
  const [want, got] = viewers.map((viewer) => viewer.terminal.buffer.active.getNullCell());
  for (let x = 0; x < viewers[0].terminal.cols; x++) {
    lines[0].getCell(x, want);
    lines[1].getCell(x, got);
    const sameBits = want.content === got.content && want.fg === got.fg && want.bg === got.bg;
    if (sameBits && !want.isCombined() && !want.hasExtendedAttrs()) continue;
    const [expected, actual] = [want, got].map(
      (cell, i) => `"${cell.getChars()}" width ${cell.getWidth()} ${viewers[i].look(cell)}`,
    );
    if (expected !== actual) return `column ${x} is ${actual}, not ${expected}`;
  }
  return null;
}

/** Rows are numbered from the top of the screen, so those of the scrollback are negative. */
function* differences(reference, viewer) {
  const [expected, actual] = [reference.state(), viewer.state()];
  for (const aspect of Object.keys(expected)) {
    const [want, got] = [expected, actual].map((state) => JSON.stringify(state[aspect]));
    if (want !== got) yield [aspect, `${got}, not ${want}`];
  }
  if (viewer.replies.length) yield ["replies", JSON.stringify(viewer.replies)];
  const buffers = [reference, viewer].map(({ terminal }) => terminal.buffer.active);
  const [wantHistory, history] = buffers.map((buffer) => buffer.baseY);
  if (viewer.kind === "full" ? history !== wantHistory : history > wantHistory) {
    yield ["scrollback", `${history} rows, not ${wantHistory}`];
  }
  const first = -Math.min(history, wantHistory);
  for (let y = first; y < viewer.terminal.rows; y++) {
    const lines = buffers.map((buffer) => buffer.getLine(buffer.baseY + y));
    const cell = rowDifference([reference, viewer], lines);
    if (cell) yield ["cells", `row ${y}, ${cell}`];
    // The very first row has no row above it to be joined to.
    if (y > first && lines[0].isWrapped !== lines[1].isWrapped) {
      yield ["wraps", `row ${y} is ${lines[1].isWrapped}`];
    }
  }
}

/**
 * Play the original output to one terminal, and what was forwarded to viewers that join on the way.
 * Each is compared with the first as it joins, at the end, and off the alternate screen.
 */
export function compare({ size, steps, stale }) {
  const reference = new Viewer(size);
  const decoder = new TextDecoder();
  const viewers = [];
  const found = [];
  const check = (viewer, moment) => {
    for (const [aspect, detail] of differences(reference, viewer)) {
      found.push({ cut: viewer.cut, kind: viewer.kind, moment, aspect, detail });
    }
  };

  for (const step of steps) {
    if (step.resize) {
      size = step.resize;
      for (const viewer of [reference, ...viewers]) viewer.resize(...size);
      for (const viewer of step.snapshots ? viewers : []) {
        viewer.write(fromBase64(step.snapshots[viewer.kind]));
      }
    } else if ("cut" in step) {
      for (const [kind, snapshot] of Object.entries(step.snapshots)) {
        const viewer = new Viewer(size, kind, step.cut);
        viewer.write(stale);
        viewer.write(fromBase64(snapshot));
        viewers.push(viewer);
        check(viewer, "on joining");
      }
    } else {
      // Its own decoder can lose a character that is cut in two, so the reference is given text.
      reference.write(decoder.decode(fromBase64(step.original), { stream: true }));
      const forwarded = fromBase64(step.forwarded);
      for (const viewer of viewers) viewer.write(forwarded);
    }
  }

  for (const viewer of viewers) check(viewer, "at the end");
  if (reference.terminal.buffer.active.type === "alternate") {
    for (const viewer of [reference, ...viewers]) viewer.write(LEAVE_ALTERNATE_SCREEN);
    for (const viewer of viewers) check(viewer, "on the primary screen");
  }
  for (const { terminal } of [reference, ...viewers]) terminal.dispose();
  return found;
}

/** What a terminal that is on the page, with every report turned on, says back to this output. */
export async function replies(output) {
  const viewer = new Viewer([80, 24]);
  viewer.terminal.options.windowOptions = {
    getWinSizePixels: true,
    getCellSizePixels: true,
    getWinSizeChars: true,
  };
  viewer.terminal.open(document.body);
  await new Promise((resolve) => viewer.terminal.write(fromBase64(output), resolve));
  viewer.terminal.dispose();
  return viewer.replies;
}
