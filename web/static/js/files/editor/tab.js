// What every tab of the editor has.

import { say } from "../../feedback.js";
import { setIcon, stamp } from "../drawing.js";
import { baseName, legible } from "../words.js";

export class Tab {
  /** Words after its name. */
  suffix = "";
  /** What its reader should know, as pills: each is [words, why]. */
  remarks = [];
  dirty = false;

  #loading;
  #closed = false;

  /** `wanted` is plain data, from which the same tab can be made again. */
  constructor(editor, wanted) {
    this.editor = editor;
    this.line = editor.files.line;
    this.wanted = wanted;
    this.path = wanted.path;
    this.parts = stamp("tab-page");
    this.parts.root.hidden = true;
  }

  get name() {
    return legible(baseName(this.path));
  }

  get inFront() {
    return this.editor.front === this;
  }

  get closed() {
    return this.#closed;
  }

  /** The names of the header's buttons that apply, each with what it does. */
  get actions() {
    return {};
  }

  /** Bring it up to date, unless that is under way. This is done every moment for the one in front. */
  refresh() {
    this.#loading ??= this.load()
      .then(() => this.complain(""))
      .catch((error) => this.failed(error))
      .finally(() => {
        this.#loading = null;
        this.redraw();
      });
    return this.#loading;
  }

  async load() {}

  failed({ message }) {
    this.complain(message);
  }

  /** It has come to the front, or has changed while there. */
  draw(stage) {
    stage.clear();
  }

  /** It is about to leave the front. */
  leave() {}

  goTo(place) {
    this.editor.stage.goTo(place);
  }

  /** The `path` and `revision` that a model's lines are in, if they can be commented on. */
  originOf(_model) {
    return null;
  }

  /** It is wanted again, perhaps a little differently. */
  update(_wanted) {}

  remembered() {
    return this.wanted;
  }

  dispose() {
    this.#closed = true;
    this.parts.root.remove();
  }

  // For its kinds

  redraw() {
    if (!this.#closed) this.editor.redraw(this);
  }

  complain(words) {
    say(this.parts.problem, words);
  }

  /** In the place of the text. With no title, nothing. */
  notice(icon, title, words, raw) {
    const { notice, noticeTitle, noticeWords, noticeRaw } = this.parts;
    notice.hidden = !title;
    if (icon) setIcon(notice, icon);
    say(noticeTitle, title);
    say(noticeWords, words);
    Object.assign(noticeRaw, { hidden: !raw, onclick: raw });
  }
}
