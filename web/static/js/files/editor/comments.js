// Commenting on lines: the bar that a selection brings up, and the field for the words.

import { wroteInChat } from "../../chat/unread.js";
import { copy } from "../../clipboard.js";
import { say, toast } from "../../feedback.js";
import { isComposing } from "../../keys.js";
import { legible, span } from "../words.js";
import { deliveryWords } from "./review.js";

const MAX_QUOTED_LINES = 80;
const MAX_QUOTED_CHARS = 240;
const MAX_TEXT_BYTES = 2048;

export class Comments {
  #editor;
  #parts;
  #quote = null; // what the open field is about
  #way; // "comment", "review" or "ask": what Enter does

  constructor(editor, parts) {
    [this.#editor, this.#parts] = [editor, parts];
    const { selection, composer, words } = parts;
    selection.onmousedown = (event) => event.preventDefault(); // the selection stays in sight
    selection.onclick = ({ target }) => {
      const name = target.closest("button")?.name;
      if (name === "copy") this.#copy();
      else if (name) this.begin(name);
    };
    composer.onsubmit = (event) => {
      event.preventDefault();
      this.#send(event.submitter?.name ?? this.#way);
    };
    composer.onreset = () => this.#end();
    composer.onkeydown = (event) => {
      if (isComposing(event)) return;
      if (event.key === "Escape") composer.reset();
      if (event.key !== "Enter" || event.shiftKey || event.target !== words) return;
      event.preventDefault();
      composer.requestSubmit();
    };
  }

  /** The `path` and `revision` of the text that has the cursor. */
  get target() {
    const model = this.#editor.stage.editor?.getModel();
    return model && this.#editor.front.originOf(model);
  }

  draw() {
    const { selection, root } = this.#parts;
    const selected = this.target && !this.#editor.stage.editor.getSelection().isEmpty();
    selection.hidden = !selected || Boolean(this.#quote);
    root.dataset.access = this.#editor.files.mayControl ? "control" : "view";
  }

  /** About the selected lines, or else the cursor's. */
  begin(way) {
    if (way !== "comment" && !this.#editor.files.mayControl) {
      toast("A view link cannot ask the agent. Ask for a control link.", { problem: true });
    } else if (this.target) {
      this.#open(way, { ...this.target, ...this.#selectedLines() });
      this.#parts.words.focus();
    }
  }

  remembered() {
    const text = this.#parts.words.value;
    return this.#quote && text ? { way: this.#way, quote: this.#quote, text } : null;
  }

  restore(kept) {
    if (!kept) return;
    this.#open(kept.way, kept.quote);
    this.#parts.words.value = kept.text;
  }

  #selectedLines() {
    const { editor } = this.#editor.stage;
    const whole = editor.getSelections().reduce((all, one) => all.plusRange(one));
    const { startLineNumber: start, endLineNumber, endColumn } = whole;
    const end = endColumn === 1 && endLineNumber > start ? endLineNumber - 1 : endLineNumber;
    const lines = Array.from({ length: Math.min(end - start + 1, MAX_QUOTED_LINES) }, (_, n) =>
      editor
        .getModel()
        .getLineContent(start + n)
        .slice(0, MAX_QUOTED_CHARS),
    );
    return { start, end, lines };
  }

  #open(way, quote) {
    const { composer, about, composerProblem } = this.#parts;
    [this.#way, this.#quote] = [way, quote];
    about.textContent = `${legible(quote.path)}:${span(quote)}`;
    for (const button of composer.querySelectorAll("[type=submit]")) {
      button.classList.toggle("primary", button.name === way);
    }
    say(composerProblem, "");
    composer.hidden = false;
    this.draw();
  }

  #end() {
    this.#quote = null;
    this.#parts.composer.hidden = true;
    const { editor } = this.#editor.stage;
    if (editor && !this.#editor.front.heldByNeovim) editor.setPosition(editor.getPosition());
    this.draw();
    this.#editor.focus();
  }

  async #copy() {
    const { editor } = this.#editor.stage;
    if (await copy(editor.getModel().getValueInRange(editor.getSelection()))) toast("Copied");
  }

  async #send(way) {
    const { composer, words, composerProblem } = this.#parts;
    if (composer.ariaBusy === "true" || !words.value.trim()) return;
    composer.ariaBusy = words.readOnly = true;
    try {
      await this.#deliver(way, { ...this.#quote, text: words.value.trim() });
      composer.reset();
    } catch (error) {
      say(composerProblem, error.message);
    } finally {
      composer.ariaBusy = words.readOnly = false;
    }
  }

  async #deliver(way, comment) {
    if (new TextEncoder().encode(comment.text).length > MAX_TEXT_BYTES) {
      throw new Error(`A comment is at most ${MAX_TEXT_BYTES} bytes.`);
    }
    if (way === "review") {
      this.#editor.review.add(comment);
      return;
    }
    const fields = { ...comment, ask: way === "ask" };
    const { outcome } = await this.#editor.files.line.ask("comment", fields);
    wroteInChat(this.#editor.files.column, 1);
    toast(outcome ? deliveryWords(outcome) : "Added to the session's chat");
  }
}
