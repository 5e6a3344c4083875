// A tab's file, held by the real Neovim on the session's machine.

import { toast } from "../../feedback.js";
import { Bar } from "./bar.js";
import { Link } from "./link.js";
import { Mirror } from "./mirror.js";
import { isCharacter, keysForText } from "./notation.js";
import { Surface } from "./surface.js";

const LEAVE_INSERT_MODE = ["<Esc>", "<C-[>", "<C-c>"];
const FORGOTTEN = "Neovim ended while the connection was away.";

/**
 * Fails with words to show. From then on `model` follows Neovim, and `bar` has its status line.
 *
 * @param {{changed: Function, written: Function, closed: (problem?: string) => void}} options.on
 */
export async function holdInNeovim(options) {
  const hold = new Hold(options);
  await hold.open();
  return hold;
}

class Hold {
  dirty = false;

  #options;
  #listening = new AbortController();
  #link;
  #mirror;
  #bar;
  #surface; // while the tab is in front
  #view;

  constructor(options) {
    this.#options = options;
  }

  async open() {
    const { line, path, model, bar, on } = this.#options;
    this.#view = {};
    this.#mirror = new Mirror(model, () => this.#draw());
    this.#link = new Link(line, {
      view: (changes) => this.#onView(changes),
      written: on.written,
      ended: (problem) => on.closed(problem || undefined),
      forgotten: (typed) => this.#onForgotten(typed),
    });
    await this.#link.open(path);
    if (this.#bar) return;
    this.#bar = new Bar(bar, (kind, value) => this.#choose(kind, value));
    const { signal } = this.#listening;
    for (const name of ["up", "down"]) line.addEventListener(name, () => this.#draw(), { signal });
    this.#draw();
  }

  attach(editor) {
    this.#surface = new Surface(editor, {
      keys: (keys) => this.#press(keys),
      text: (text) => this.#type(text),
      step: (kind, value) => this.#link.send(kind, value),
    });
    this.#draw();
  }

  detach() {
    this.#surface?.close();
    this.#surface = null;
  }

  goTo(line) {
    this.#link.send("show", line);
  }

  /** Fails unless it was written. */
  save() {
    this.#surface?.focus(); // for any question about it
    return this.#link.save();
  }

  /** Drops what is not written. */
  close() {
    this.detach();
    this.#listening.abort();
    this.#link.close();
  }

  #press(keys) {
    if (LEAVE_INSERT_MODE.includes(keys)) this.#mirror.guessAgain();
    this.#link.send("keys", keys);
  }

  #type(text) {
    const step = this.#link.send("keys", keysForText(text));
    if (!isCharacter(text) || text < " ") return;
    this.#mirror.guess(step, text);
    this.#draw();
  }

  #choose(kind, value) {
    this.#link.send(kind, value);
    this.#surface?.focus();
  }

  #onView({ edits, lines, ...changes }) {
    this.#view = { ...this.#view, ...changes };
    this.#mirror.follow(this.#view, { edits, lines });
    this.#draw();
  }

  /** With nothing to lose, as after a night's sleep or a new server, another takes its place. */
  async #onForgotten(typed) {
    const { on } = this.#options;
    if (this.dirty) {
      on.closed(FORGOTTEN);
      return;
    }
    if (typed) toast(`${FORGOTTEN} The keys typed meanwhile were dropped.`, { problem: true });
    const [editor, cursor] = [this.#surface?.editor, this.#view.cursor];
    this.detach();
    try {
      await this.open();
    } catch ({ message }) {
      on.closed(message);
      return;
    }
    if (this.#listening.signal.aborted) this.#link.close();
    else if (editor?.getModel() === this.#options.model) this.attach(editor);
    if (cursor) this.goTo(cursor[0]);
  }

  #draw() {
    const { guessed } = this.#mirror;
    const { line, on } = this.#options;
    this.#bar?.draw(this.#view, { away: Boolean(line.problem) });
    this.#surface?.draw(this.#view, guessed);
    const dirty = Boolean(this.#view.unsaved || guessed.length);
    if (dirty === this.dirty) return;
    this.dirty = dirty;
    on.changed();
  }
}
