// A file as it is on disk: read, followed as it changes, edited and saved.

import { say } from "../../feedback.js";
import { textOf } from "../../net/parcels.js";
import { clock, size } from "../words.js";
import { monaco, newModel, setText, textIn } from "./monaco.js";
import { picture } from "./pictures.js";
import { openRaw } from "./raw.js";
import { Tab } from "./tab.js";

const NEVER = -1;

export class FileTab extends Tab {
  #file; // the answer to `read` that the text came from
  #model;
  #savedAt; // the model's version that the disk has
  #saving;
  #disk; // while comparing, the disk's text
  #hold; // Neovim's, while that has the file
  #attached = false;
  #withoutNeovim = false; // it was tried, or typing has begun with the editor's own keys
  #showsPicture = false;

  constructor(editor, { draft, ...wanted }) {
    super(editor, wanted);
    if (draft) {
      this.#take(draft.file, draft.text);
      [this.#savedAt, this.dirty] = [NEVER, true];
    }
    const { compare, reload, force } = this.parts;
    compare.onclick = () => this.#try(() => this.#compare());
    reload.onclick = () => this.#try(() => this.#reload());
    force.onclick = () => this.save({ force: true });
  }

  get actions() {
    const isSvg = this.#model && /\.svg$/i.test(this.path);
    return {
      save: this.dirty && (() => this.save()),
      picture: isSvg && (() => this.#togglePicture()),
      raw: this.#file && this.#openRaw,
    };
  }

  get heldByNeovim() {
    return Boolean(this.#hold);
  }

  async load() {
    if (!this.dirty && !this.#hold) await this.#read();
    await this.#followKeys();
  }

  failed(error) {
    if (this.#file) super.failed(error);
    else this.notice(error.code === "away" ? "laptop" : "ban", "Not opened", error.message);
  }

  draw(stage) {
    if (!this.#model || this.#showsPicture) {
      stage.clear();
    } else if (this.#disk) {
      stage.showDiff(this.#disk, this.#model, { readOnly: "", sideBySide: true });
    } else {
      const code = stage.showCode(this.#model, this.#file.readOnly);
      if (this.#hold && !this.#attached) this.#hold.attach(code);
      this.#attached = Boolean(this.#hold);
    }
  }

  leave() {
    if (this.#attached) this.#hold.detach();
    this.#attached = false;
  }

  goTo(place) {
    if (this.#hold && place.line) this.#hold.goTo(place.line);
    else super.goTo(place);
  }

  originOf(model) {
    return model === this.#model ? { path: this.#file.path, revision: "" } : null;
  }

  remembered() {
    const draft = this.dirty && { file: this.#file, text: textIn(this.#model) };
    return { ...this.wanted, draft };
  }

  dispose() {
    this.#letGo();
    super.dispose();
    this.#model?.dispose();
    this.#disk?.dispose();
  }

  // Reading

  async #read() {
    const known = this.#file;
    const file = await this.line.ask("read", { path: this.path, unless: known?.version });
    const stillWanted = known === this.#file && !this.dirty && !this.#hold && !this.closed;
    if (!file.unchanged && stillWanted) this.#take(file, textOf(file));
  }

  #take({ body, ...file }, text) {
    this.#file = file;
    const cut = `It has ${size(file.size)}, and only its beginning is shown.`;
    this.remarks = [
      file.truncated && ["truncated", cut],
      file.kind === "text" && file.readOnly && ["read-only", file.readOnly],
    ];
    const ownReason = file.kind === "text" && file.readOnly !== this.editor.files.about.readOnly;
    say(this.parts.why, ownReason ? file.readOnly : "");
    const binary = file.kind === "binary" ? "A binary file" : "";
    this.notice("file", binary, `${size(file.size)}. It cannot be shown here.`, this.#openRaw);
    this.parts.pictures.replaceChildren(
      ...(file.kind === "image" ? [picture({ body, ...file })] : []),
    );
    this.#showsPicture = false;
    if (file.kind === "text") this.#takeText(text);
    else if (this.#model) this.#dropText();
  }

  #takeText(text) {
    if (this.#model) {
      setText(this.#model, text);
    } else {
      this.#model = newModel(this.path, text);
      this.#model.onDidChangeContent(() => this.#noteDirt());
    }
    this.#markSaved(this.#model.getAlternativeVersionId());
  }

  #dropText() {
    if (this.inFront) this.editor.stage.clear();
    this.#model.dispose();
    this.#model = null;
  }

  #openRaw = () => openRaw(this.line, this.path, this.#file);

  #togglePicture() {
    this.#showsPicture = !this.#showsPicture;
    const svg = { body: textIn(this.#model), mime: "image/svg+xml", size: this.#file.size };
    this.parts.pictures.replaceChildren(...(this.#showsPicture ? [picture(svg)] : []));
    this.leave();
    this.redraw();
  }

  // Saving

  #markSaved(version) {
    this.#savedAt = version;
    this.#noteDirt();
  }

  #noteDirt() {
    const dirty = this.#hold?.dirty ?? this.#model.getAlternativeVersionId() !== this.#savedAt;
    if (dirty === this.dirty) return;
    this.dirty = dirty;
    queueMicrotask(() => {
      if (!this.dirty) this.#settle();
      this.redraw();
    });
  }

  /** Resolves to whether all its text is saved. The tab shows a failure. One waits for another. */
  save({ force = false } = {}) {
    const write = () => (this.#hold ? this.#hold.save().then(() => true) : this.#write(force));
    this.#saving = Promise.resolve(this.#saving).then(() => !this.dirty || this.#try(write));
    return this.#saving;
  }

  async #write(force) {
    const sent = this.#model.getAlternativeVersionId();
    const fields = { path: this.path, version: this.#file.version, force };
    this.#model.pushStackElement(); // so that undoing can come back to just this text
    const answer = await this.line.ask("save", fields, textIn(this.#model));
    if (this.closed) return answer.saved;
    if (answer.saved) {
      this.#file = { ...this.#file, version: answer.version, size: answer.size };
      this.#settle();
      this.#markSaved(sent);
      this.editor.files.pane.refresh();
    } else {
      this.#showConflict(answer);
    }
    return answer.saved && !this.dirty; // more may have been typed meanwhile
  }

  #showConflict({ by, at, gone }) {
    const { conflict, conflictWords, compare, reload } = this.parts;
    const how = [by && `by ${by}`, at && `at ${clock(at)}`].filter(Boolean);
    const what = gone ? "was deleted" : "was changed on disk";
    conflictWords.textContent = `Not saved: it ${[what, ...how].join(" ")}, after you opened it.`;
    conflict.hidden = false;
    compare.hidden = reload.hidden = gone;
  }

  async #compare() {
    if (this.#disk) {
      this.#stopComparing();
      return;
    }
    const file = await this.line.ask("read", { path: this.path });
    if (file.kind !== "text") throw new Error("What is on disk now is not text.");
    if (this.closed || this.#disk) return;
    this.#disk = newModel(this.path, textOf(file));
    this.parts.compare.ariaPressed = true;
    this.parts.sides.hidden = false;
  }

  async #reload() {
    const file = await this.line.ask("read", { path: this.path });
    if (this.closed) return;
    this.#settle();
    this.#take(file, textOf(file));
    this.dirty = false;
  }

  #settle() {
    this.parts.conflict.hidden = true;
    say(this.parts.failure, "");
    this.#stopComparing();
  }

  #stopComparing() {
    if (!this.#disk) return;
    if (this.inFront) this.editor.stage.clear();
    this.#disk.dispose();
    this.#disk = null;
    this.parts.compare.ariaPressed = false;
    this.parts.sides.hidden = true;
  }

  async #try(action) {
    say(this.parts.failure, "");
    try {
      return await action();
    } catch (error) {
      say(this.parts.failure, error.message);
      return false;
    } finally {
      this.redraw();
    }
  }

  // Neovim

  /** Have it held by Neovim, or no longer, as the Keys button says. */
  async #followKeys() {
    const wanted = await this.editor.keys.areNeovims();
    this.#withoutNeovim = wanted && (this.#withoutNeovim || (this.dirty && !this.#hold));
    if (this.dirty || this.closed) return;
    if (this.#hold && !wanted) {
      this.#letGo();
      await this.#read();
    } else if (wanted && !this.#hold && !this.#withoutNeovim && this.#file.readOnly === "") {
      await this.#startNeovim().catch(({ message }) => this.#onNeovimLost(message));
    }
  }

  async #startNeovim() {
    const { holdInNeovim } = await import("../neovim/hold.js");
    const on = {
      changed: () => this.#noteDirt(),
      written: () => this.editor.files.pane.refresh(),
      closed: (problem) => (problem ? this.#onNeovimLost(problem) : this.editor.remove(this)),
    };
    const { line, path, parts } = this;
    const hold = await holdInNeovim({ monaco, line, path, model: this.#model, bar: parts.bar, on });
    this.#hold = hold;
    if (this.closed) hold.close();
    else this.#noteDirt();
  }

  #onNeovimLost(problem) {
    this.#withoutNeovim = true;
    this.#letGo();
    say(this.parts.failure, `${problem} This tab has the editor's own keys.`);
    this.redraw();
  }

  #letGo() {
    if (!this.#hold) return;
    this.leave();
    this.#hold.close();
    this.#hold = null;
    this.parts.bar.replaceChildren();
    this.#savedAt = this.dirty ? NEVER : this.#model.getAlternativeVersionId();
  }
}
