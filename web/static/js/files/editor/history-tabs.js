// Tabs that look back: a change as a diff, and a file as a commit has it.

import { textOf } from "../../net/parcels.js";
import { phone } from "../../screens.js";
import { recall, remember } from "../../storage.js";
import { legible, size } from "../words.js";
import { newModel, setText } from "./monaco.js";
import { picture } from "./pictures.js";
import { Tab } from "./tab.js";

const ABSENT = { kind: "absent", size: 0, body: new Uint8Array() };
const CUT = ["truncated", "Only the beginning of this large file is shown."];

const isText = ({ kind }) => kind === "text" || kind === "absent";

/** `base` beside `commit`, or beside the disk, which it then follows. */
export class DiffTab extends Tab {
  #old;
  #new;
  #models;

  constructor(editor, wanted) {
    super(editor, wanted);
    this.suffix = wanted.commit ? wanted.short : "diff";
  }

  get actions() {
    const choose = (layout) => () => {
      remember("diffLayout", layout);
      this.redraw();
    };
    return {
      inline: this.#models && this.#sideBySide && choose("inline"),
      beside: this.#models && !this.#sideBySide && !phone.matches && choose("beside"),
      file: this.#new?.kind !== "absent" && (() => this.#openFile()),
    };
  }

  get #sideBySide() {
    return (
      !phone.matches && (recall("diffLayout") ?? (this.editor.isWide && "beside")) === "beside"
    );
  }

  update(wanted) {
    if (wanted.base !== this.wanted.base) [this.wanted, this.#old] = [wanted, null];
  }

  async load() {
    const { path, from, base, commit } = this.wanted;
    if (commit && this.#new) return;
    const [old, fresh] = await Promise.all([
      this.#old ?? (base ? this.line.ask("show", { path: from || path, revision: base }) : ABSENT),
      commit ? this.line.ask("show", { path, revision: commit }) : this.#readDisk(),
    ]);
    if (this.closed || (old === this.#old && fresh === this.#new)) return;
    [this.#old, this.#new] = [old, fresh];
    this.#take();
  }

  failed(error) {
    if (this.#new) super.failed(error);
    else this.notice("ban", "Not opened", error.message);
  }

  draw(stage) {
    const readOnly = "A diff is for reading. Open the file to edit it.";
    if (this.#models) stage.showDiff(...this.#models, { readOnly, sideBySide: this.#sideBySide });
    else stage.clear();
  }

  originOf(model) {
    const { path, from, base, commit = "" } = this.wanted;
    const isOld = model === this.#models[0];
    return isOld ? { path: from || path, revision: base } : { path, revision: commit };
  }

  dispose() {
    super.dispose();
    for (const model of this.#models ?? []) model.dispose();
  }

  async #readDisk() {
    const { path, type = "file" } = this.wanted;
    if (type !== "file") return this.line.ask("show", { path, onDisk: true });
    try {
      const file = await this.line.ask("read", { path, unless: this.#new?.version });
      return file.unchanged ? this.#new : file;
    } catch (error) {
      if (error.code === "file_not_found") return ABSENT;
      throw error;
    }
  }

  #take() {
    const sides = [this.#old, this.#new];
    const { from } = this.wanted;
    const same = sides.every(isText) && textOf(this.#old) === textOf(this.#new);
    this.remarks = [
      sides.some(({ truncated }) => truncated) && CUT,
      from && ["renamed", `It was ${legible(from)}.`],
      this.#old.kind === "absent" && ["new", "The base has no such file."],
      this.#new.kind === "absent" && ["deleted", "The file is gone."],
      same && ["same text", "At most its mode, line endings, encoding or name differ."],
    ];
    const labelled = (side, label) => (side.kind === "image" ? [picture(side, label)] : []);
    const pictures = [...labelled(this.#old, "Before"), ...labelled(this.#new, "After")];
    this.parts.pictures.replaceChildren(...pictures);
    const binary = sides.every(isText) || pictures.length ? "" : "A binary file";
    this.notice("file", binary, `${size(this.#old.size)} before, ${size(this.#new.size)} after.`);

    if (!sides.every(isText)) {
      if (this.inFront) this.editor.stage.clear();
      for (const model of this.#models ?? []) model.dispose();
      this.#models = null;
    } else if (this.#models) {
      for (const [index, side] of sides.entries()) setText(this.#models[index], textOf(side));
    } else {
      this.#models = sides.map((side) => newModel(this.path, textOf(side)));
    }
  }

  #openFile() {
    const line = this.editor.stage.editors[0]?.getPosition().lineNumber;
    this.editor.open({ kind: "file", path: this.path, line: line > 1 ? line : undefined });
  }
}

/** Where a comment on a commit's lines leads. */
export class PastTab extends Tab {
  #model;

  constructor(editor, wanted) {
    super(editor, wanted);
    this.suffix = `at ${wanted.revision.slice(0, 7)}`;
  }

  get actions() {
    return { file: () => this.editor.open({ kind: "file", path: this.path }) };
  }

  async load() {
    if (this.#model) return;
    const file = await this.line.ask("show", { path: this.path, revision: this.wanted.revision });
    if (file.kind !== "text") throw new Error("That commit has no such text file.");
    this.remarks = [file.truncated && CUT];
    if (!this.closed) this.#model = newModel(this.path, textOf(file));
  }

  draw(stage) {
    if (this.#model) stage.showCode(this.#model, "This is the file as a commit has it.");
    else stage.clear();
  }

  originOf() {
    return { path: this.path, revision: this.wanted.revision };
  }

  dispose() {
    super.dispose();
    this.#model?.dispose();
  }
}
