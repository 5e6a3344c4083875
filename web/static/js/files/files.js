// One session's files in this window: the Files tab, the editor, and all that leads to it.

import { makeRoom, showPanel } from "../actions.js";
import { toast } from "../feedback.js";
import { Cards } from "./cards.js";
import { kept } from "./kept.js";
import { TerminalLinks } from "./links.js";
import { Pane } from "./pane.js";
import { Underlines } from "./underlines.js";
import { Whereabouts } from "./whereabouts.js";

export class Files {
  /** The session's latest answer to `about`. */
  about = { root: "", readOnly: "" };
  attention = { state: "idle" };
  shown = false;
  editor = null;

  #leaving = new AbortController();
  #loading;
  #underlines;

  constructor(terminal, column) {
    const workspace = column.closest(".workspace");
    this.terminal = terminal;
    this.column = column;
    this.session = terminal.getAttribute("session");
    this.line = terminal.files;
    this.signal = this.#leaving.signal;
    this.whereabouts = new Whereabouts(this.line);
    this.pane = new Pane(this, workspace.querySelector("#files-panel"));
    new TerminalLinks(this);
    this.#underlines = new Underlines(this);
    new Cards(this, workspace.querySelector("chat-thread"));
    terminal.addEventListener("session:attention", ({ detail }) => {
      this.attention = detail;
      this.editor?.showAgent();
    });
    this.whenUp(() => this.#onUp());
    if (kept(this.session)) this.#loadEditor();
  }

  get mayControl() {
    return this.line.welcome?.role === "control";
  }

  /** After each welcome, and now if there has been one. */
  whenUp(action) {
    this.line.addEventListener("up", action, { signal: this.signal });
    if (this.line.welcome && !this.line.problem) action();
  }

  setShown(shown) {
    this.shown = shown;
    this.pane.root.hidden = !shown;
    this.#underlines.refresh();
    this.editor?.arrange();
  }

  /** @param {{kind: string, path?: string, line?: number}} wanted  See editor/editor.js. */
  async open(wanted) {
    makeRoom();
    (await this.#loadEditor())?.open(wanted);
  }

  /** Bring the tree back, opened down to this file or folder. */
  reveal(path, { focus = true } = {}) {
    showPanel("files-panel");
    this.pane.reveal(path, focus);
  }

  close() {
    this.editor?.close();
    this.#leaving.abort();
  }

  async #onUp() {
    this.about = await this.line.ask("about").catch(() => this.about);
    this.pane.look();
    this.editor?.drawHead();
  }

  #loadEditor() {
    this.column.ariaBusy = !this.editor;
    this.#loading ??= this.#importEditor()
      .catch(() => {
        this.#loading = null;
        toast("The editor could not be loaded. Try again, or reload the page.", { problem: true });
      })
      .finally(() => this.column.removeAttribute("aria-busy"));
    return this.#loading;
  }

  async #importEditor() {
    const { Editor } = await import("./editor/editor.js");
    if (!this.signal.aborted) this.editor = new Editor(this);
    return this.editor;
  }
}
