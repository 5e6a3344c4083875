// The one code editor and the one diff editor, in which every tab takes its turn.

import { phone } from "../../screens.js";
import { monaco } from "./monaco.js";
import { selectByTapping } from "./tapping.js";

const OPTIONS = {
  automaticLayout: true,
  editContext: false, // a text area, as in the browsers that have nothing else
  fixedOverflowWidgets: true,
  fontFamily: '"JetBrains Mono", monospace',
  fontSize: 13,
  lineHeight: 20,
  lineNumbersMinChars: 4,
  overviewRulerBorder: false,
  padding: { top: 6, bottom: 48 }, // the bar for a selection floats there
  renderLineHighlightOnlyWhenFocus: true,
  scrollBeyondLastLine: false,
  scrollbar: { useShadows: false, verticalScrollbarSize: 10, horizontalScrollbarSize: 10 },
  unicodeHighlight: { ambiguousCharacters: false },
  unusualLineTerminators: "off",
};
const DIFF_OPTIONS = {
  hideUnchangedRegions: { enabled: true, contextLineCount: 4, minimumLineCount: 6 },
  ignoreTrimWhitespace: false,
  renderGutterMenu: false,
  renderMarginRevertIcon: false,
  renderOverviewRuler: false,
  useInlineViewWhenSpaceIsLimited: false,
};

const LABELS = { originalAriaLabel: "Before", modifiedAriaLabel: "After" }; // needed at each update

const forThisScreen = () => ({
  minimap: { enabled: !phone.matches },
  wordWrap: phone.matches ? "on" : "off",
  folding: !phone.matches,
});

export class Stage {
  #parts;
  #changed;
  #code;
  #diff;
  #lastUsed;
  #views = new WeakMap(); // by the model that was shown alone, or by a diff's original

  /** `changed` is called when the selection has, or what is shown. */
  constructor(parts, changed) {
    [this.#parts, this.#changed] = [parts, changed];
  }

  /** Those that show something. */
  get editors() {
    const all = [this.#code, this.#diff?.getModifiedEditor(), this.#diff?.getOriginalEditor()];
    return all.filter((editor) => editor?.getModel());
  }

  /** The one that a position or a selection means. */
  get editor() {
    const { editors } = this;
    return editors.includes(this.#lastUsed) ? this.#lastUsed : editors[0];
  }

  /** `readOnly` says why it is, or is empty. */
  showCode(model, readOnly) {
    this.#code ??= this.#watched(
      monaco.editor.create(this.#parts.code, { ...OPTIONS, model: null }),
    );
    this.#code.updateOptions(this.#options(readOnly));
    if (this.#code.getModel() !== model) this.#mount(this.#code, this.#parts.code, model, model);
    return this.#code;
  }

  showDiff(original, modified, { readOnly, sideBySide }) {
    if (!this.#diff) {
      this.#diff = monaco.editor.createDiffEditor(this.#parts.diff, {
        ...OPTIONS,
        ...DIFF_OPTIONS,
      });
      this.#watched(this.#diff.getOriginalEditor());
      this.#watched(this.#diff.getModifiedEditor());
    }
    const layout = { renderSideBySide: sideBySide, compactMode: phone.matches, ...LABELS };
    this.#diff.updateOptions({
      ...this.#options(readOnly),
      ...layout,
      minimap: { enabled: false },
    });
    if (this.#diff.getModel()?.original === original) return;
    this.#mount(this.#diff, this.#parts.diff, { original, modified }, original);
    if (!this.#views.has(original)) this.#diff.revealFirstDiff();
  }

  clear() {
    for (const editor of [this.#code, this.#diff]) {
      const model = editor?.getModel();
      if (!model) continue;
      this.#views.set(model.original ?? model, editor.saveViewState());
      editor.setModel(null);
    }
    this.#parts.code.hidden = this.#parts.diff.hidden = true;
  }

  goTo({ line, column = 1, end }) {
    const { editor } = this;
    const model = editor?.getModel();
    if (!model || !line) return;
    const { lineNumber: last } = model.validatePosition({ lineNumber: end ?? line, column });
    const range = end
      ? new monaco.Range(line, 1, last, model.getLineMaxColumn(last))
      : new monaco.Range(last, column, last, column);
    editor.setSelection(range);
    editor.revealRangeInCenter(range, monaco.editor.ScrollType.Immediate);
    const options = { isWholeLine: true, className: "line-sought" };
    const mark = editor.createDecorationsCollection([{ range, options }]);
    const moved = editor.onDidChangeCursorPosition(() => {
      mark.clear();
      moved.dispose();
    });
  }

  dispose() {
    this.clear();
    this.#code?.dispose();
    this.#diff?.dispose();
  }

  #options(readOnly) {
    // Monaco takes the words for Markdown.
    const readOnlyMessage = { value: readOnly.replace(/[\\`*_[\]<>!#]/g, "\\$&") };
    const domReadOnly = Boolean(readOnly) && phone.matches; // so that a tap raises no keyboard
    return { ...forThisScreen(), readOnly: Boolean(readOnly), domReadOnly, readOnlyMessage };
  }

  #mount(editor, host, model, key) {
    this.clear();
    host.hidden = false;
    this.#lastUsed = null;
    editor.setModel(model);
    editor.layout();
    if (this.#views.has(key)) editor.restoreViewState(this.#views.get(key));
    this.#changed();
  }

  #watched(editor) {
    editor.onDidFocusEditorText(() => {
      this.#lastUsed = editor;
      this.#changed();
    });
    selectByTapping(editor);
    editor.onDidChangeCursorSelection(() => this.#changed());
    return editor;
  }
}
