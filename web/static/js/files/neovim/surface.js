// Monaco as a window of Neovim's: it draws what Neovim has, and passes on keys, mouse and size.

import { stamp } from "../drawing.js";
import { monaco } from "../editor/monaco.js";
import { listenAt } from "./caret.js";
import { drawMenu, drawScreen } from "./drawing.js";

const { EditorOption, MouseTargetType, ScrollType } = monaco.editor;

const SETTLE_MS = 60; // after the wheel or the split bar has moved
const MAX_CELLS = 500;
const MIN_SIZE = [20, 3];
// Whatever would make a row differ from a line, or change the text behind Neovim's back.
const OPTIONS = {
  contextmenu: false,
  dragAndDrop: false,
  folding: false,
  occurrencesHighlight: "off",
  readOnly: true,
  renderLineHighlightOnlyWhenFocus: false,
  scrollBeyondLastLine: true,
  selectionHighlight: false,
  stickyScroll: { enabled: false },
  wordWrap: "off",
};
const ON_TEXT = [
  MouseTargetType.CONTENT_TEXT,
  MouseTargetType.CONTENT_EMPTY,
  MouseTargetType.GUTTER_LINE_NUMBERS,
];

export class Surface {
  #editor;
  #send;
  #parts = stamp("neovim-surface");
  #marks;
  #undo = [];
  #view = {};
  #place;
  #drawn; // the cursor, selection and top line
  #drawing = false;
  #pressed = false;
  #found = false;
  #ownStep = 0; // until Neovim has handled this one, the mouse's view is the newer
  #size;
  #settling;

  /** @param {{keys: Function, text: Function, step: (kind: string, value: any) => number}} send */
  constructor(editor, send) {
    [this.#editor, this.#send] = [editor, send];
    const { root, caret, screen } = this.#parts;
    const widget = { getId: () => "neovim", getDomNode: () => root, getPosition: () => null };
    const before = { ...editor.getRawOptions() };
    const hadFocus = editor.hasTextFocus();
    editor.addOverlayWidget(widget);
    editor.updateOptions(OPTIONS);
    this.#marks = editor.createDecorationsCollection();

    listenAt(caret, {
      keys: (keys) => this.#typed(() => send.keys(keys)),
      text: (text) => this.#typed(() => send.text(text)),
      paste: (text) => this.#typed(() => send.step("paste", text)),
      copy: () => editor.getModel().getValueInRange(editor.getSelection()),
    });
    screen.onclick = () => getSelection().isCollapsed && this.focus();
    const listeners = [
      editor.onDidFocusEditorText(() => this.#onFocus()),
      editor.onDidChangeCursorSelection(() => this.#onSelection()),
      editor.onMouseDown(({ target }) => this.#onPress(target)),
      editor.onMouseUp(() => this.#onRelease()),
      editor.onDidScrollChange((change) => this.#onScroll(change)),
      editor.onDidChangeConfiguration(() => this.#insist()),
      editor.onDidLayoutChange(() => this.#settleSoon()),
    ];
    this.#undo.push(
      ...listeners.map((listener) => () => listener.dispose()),
      () => editor.removeOverlayWidget(widget),
      () => editor.updateOptions(usualOptions(before)),
    );
    this.#tellSize();
    if (hadFocus) this.focus();
  }

  get editor() {
    return this.#editor;
  }

  focus() {
    this.#parts.caret.focus({ preventScroll: true });
  }

  close() {
    const hadFocus = this.#parts.root.contains(document.activeElement);
    clearTimeout(this.#settling);
    this.#marks.clear();
    for (const undo of this.#undo) undo();
    if (hadFocus) this.#editor.focus();
  }

  /** @param {{length: number, late: number}} guessed  Text at the cursor that Neovim has not yet. */
  draw(view, guessed) {
    const { root, screen, menu } = this.#parts;
    const changed = view.screen !== this.#view.screen;
    this.#view = view;
    root.dataset.cursor = shapeOf(view);
    if (changed) drawScreen(screen, view.screen);
    drawMenu(menu, view.commandLine ? [] : view.menu);
    if (!view.cursor) return;

    const [line, column, end] = view.cursor;
    const mark = (range, options) => ({ range: new monaco.Range(...range), options });
    const late = [line, column, line, column + guessed.late];
    this.#marks.set([
      ...view.matches.map((range) => mark(range, { className: "neovim-match" })),
      ...(guessed.late ? [mark(late, { inlineClassName: "neovim-late" })] : []),
    ]);
    this.#place = { line, column: column + guessed.length, end: end + guessed.length };
    if (!this.#pressed && !this.#found && view.handled >= this.#ownStep) this.#drawPosition();
    this.#drawCaret();
  }

  /** The editor is shared, and each drawing of the tab sets its options anew. */
  #insist() {
    if (!this.#editor.getOption(EditorOption.readOnly)) this.#editor.updateOptions(OPTIONS);
  }

  #drawPosition() {
    const [editor, { line, column }, { selection, top }] = [this.#editor, this.#place, this.#view];
    const ranges = selection.length ? selection : [[line, column, line, column]];
    const moved = this.#drawn !== String([line, column, selection, top]);
    this.#drawn = String([line, column, selection, top]);
    this.#drawing = true;
    editor.setSelections(ranges.map((range) => new monaco.Selection(...range)));
    if (moved) {
      editor.setScrollTop(this.#offsetOf(top), ScrollType.Immediate);
      this.#reveal(line, column);
    }
    this.#drawing = false;
  }

  /** Monaco's own revealing keeps a margin, and would then disagree about the top line. */
  #reveal(lineNumber, column) {
    const editor = this.#editor;
    const scrollTop = editor.getScrollTop();
    editor.revealPosition({ lineNumber, column }, ScrollType.Immediate);
    const lowest = editor.getBottomForLineNumber(lineNumber) - editor.getLayoutInfo().height;
    const highest = editor.getTopForLineNumber(lineNumber);
    editor.setScrollTop(Math.min(Math.max(scrollTop, lowest), highest), ScrollType.Immediate);
  }

  #offsetOf(line) {
    return line > 1 ? this.#editor.getTopForLineNumber(line) : 0;
  }

  #drawCaret() {
    if (!this.#place) return;
    const { line: lineNumber, column, end } = this.#place;
    const at = (column) => this.#editor.getScrolledVisiblePosition({ lineNumber, column });
    const [start, stop] = [at(column), at(end)];
    if (!start) return;
    const { root } = this.#parts;
    const { contentLeft, height } = this.#editor.getLayoutInfo();
    const width = (stop.left - start.left > 0 && stop.left - start.left) || this.#cell.width;
    const box = { x: start.left, y: start.top, width, row: start.height };
    for (const [name, px] of Object.entries(box)) root.style.setProperty(`--${name}`, `${px}px`);
    root.toggleAttribute("data-low", start.top > height / 2);
    root.toggleAttribute("data-hidden", start.left < contentLeft);
  }

  get #cell() {
    const font = this.#editor.getOption(EditorOption.fontInfo);
    return { width: font.typicalHalfwidthCharacterWidth, height: font.lineHeight };
  }

  // To Neovim

  /** A key acts on what is in view, and then brings the cursor back if it was left behind. */
  #typed(send) {
    if (this.#settling) this.#settle();
    [this.#drawn, this.#pressed] = [null, false];
    send();
  }

  #onSelection() {
    if (document.activeElement.closest(".find-widget")) this.#found = true;
  }

  /** Monaco's own Find leaves the cursor at its match. */
  #onFocus() {
    const { startLineNumber, startColumn } = this.#editor.getSelection();
    if (this.#found) this.#ownStep = this.#send.step("go", [startLineNumber, startColumn]);
    this.#found = false;
    this.focus();
  }

  #onPress({ type }) {
    this.#pressed = ON_TEXT.includes(type);
  }

  #onRelease() {
    this.focus();
    if (!this.#pressed) return;
    this.#pressed = false;
    const [model, selection] = [this.#editor.getModel(), this.#editor.getSelection()];
    const first = selection.getStartPosition();
    const last = model.modifyPosition(selection.getEndPosition(), -1);
    const backwards = selection.getDirection() === monaco.SelectionDirection.RTL;
    const numbers = (...places) => places.flatMap(({ lineNumber, column }) => [lineNumber, column]);
    if (this.#settling) this.#settle();
    this.#ownStep = selection.isEmpty()
      ? this.#send.step("go", numbers(first))
      : this.#send.step("select", backwards ? numbers(last, first) : numbers(first, last));
  }

  #onScroll({ scrollTopChanged }) {
    queueMicrotask(() => this.#drawCaret()); // Monaco cannot measure in the midst of a scroll
    if (scrollTopChanged && !this.#drawing) this.#settleSoon();
  }

  #settleSoon() {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.#settle(), SETTLE_MS);
  }

  #settle() {
    clearTimeout(this.#settling);
    this.#settling = null;
    this.#tellSize();
    this.#drawCaret();
    const top = this.#editor.getVisibleRanges()[0]?.startLineNumber;
    if (top && this.#view.top && top !== this.#view.top && this.#view.mode === "n") {
      this.#ownStep = this.#send.step("scroll", top);
    }
  }

  #tellSize() {
    const { width, height } = this.#editor.getLayoutInfo();
    const padding = this.#editor.getOption(EditorOption.padding).top;
    const cells = [width / this.#cell.width - 2, (height - padding) / this.#cell.height];
    const size = cells.map((n, axis) =>
      Math.min(Math.max(Math.floor(n), MIN_SIZE[axis]), MAX_CELLS),
    );
    if (height > 0 && String(size) !== this.#size) this.#send.step("size", size);
    this.#size = height > 0 && String(size);
  }
}

function usualOptions(given) {
  const usual = (name) => given[name] ?? monaco.editor.EditorOptions[name].defaultValue;
  return Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, usual(name)]));
}

function shapeOf({ mode = "", commandLine, screen }) {
  if (!mode || commandLine || screen) return "none";
  if (mode.startsWith("i")) return "bar";
  return /^(R|no)/.test(mode) ? "underline" : "block";
}
