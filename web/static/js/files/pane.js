// The inspector's Files tab: the filter, and the sections beneath it.

import { say } from "../feedback.js";
import { recall, remember } from "../storage.js";
import { Changes } from "./changes.js";
import { Commits } from "./commits.js";
import { stamp } from "./drawing.js";
import { Explorer } from "./explorer.js";
import { placeIn } from "./mentions.js";
import { whileSeen } from "./polling.js";
import { Touched } from "./touched.js";
import { legible, matcher } from "./words.js";

const REFRESH_EVERY_MS = 3000;
const ROWS = "summary, .file-row";

export class Pane {
  #files;
  #parts;
  #changes;
  #touched;
  #commits;
  #explorer;
  #wantsFresh = false;
  #poll;

  constructor(files, panel) {
    const parts = stamp("pane");
    [this.#files, this.#parts, this.root] = [files, parts, parts.root];
    panel.append(this.root);
    const redraw = () => this.#draw();
    this.#changes = new Changes(files, parts, redraw);
    this.#touched = new Touched(files, parts, redraw);
    this.#commits = new Commits(files, parts);
    this.#explorer = new Explorer(files, parts, (path) => ({
      status: this.#changes.statusOf(path),
      touched: this.#touched.has(path),
    }));
    this.#poll = whileSeen(this.root, REFRESH_EVERY_MS, files.signal, () => this.#load());
    files.line.addEventListener("down", this.#poll, { signal: files.signal });

    for (const section of this.root.querySelectorAll("details")) {
      const name = `files.${section.dataset.part}`;
      section.open = (recall(name) ?? String(section.open)) === "true";
      section.firstElementChild.onclick = () => remember(name, !section.open);
    }
    parts.refresh.onclick = () => this.refresh();
    parts.filter.oninput = redraw;
    parts.form.onsubmit = (event) => {
      event.preventDefault();
      this.#openTyped();
    };
    this.root.onkeydown = (event) => this.#onKey(event);
  }

  look() {
    this.#poll();
  }

  /** With all that has happened up to now. */
  refresh() {
    this.#wantsFresh = true;
    this.#poll();
  }

  async reveal(path, focus) {
    this.#parts.filter.value = "";
    this.#parts.explorer.open = true;
    this.#draw();
    await this.#explorer.reveal(path, focus);
  }

  /** Mark the file that the editor shows. */
  showCurrent(path) {
    this.#explorer.current = path;
    this.#explorer.draw();
  }

  async #load() {
    const fresh = this.#wantsFresh;
    this.#wantsFresh = false;
    const { problem, sections, root, filter } = this.#parts;
    const others = [this.#changes, this.#touched, this.#commits].map((each) => each.load(fresh));
    const failure = await this.#explorer.load().catch((error) => error);
    say(problem, failure?.message);
    sections.hidden = filter.disabled = Boolean(failure);
    say(this.#parts.where, legible(this.#files.about.root));
    root.ariaBusy = false;
    await Promise.all(others);
  }

  #draw() {
    const query = placeIn(this.#parts.filter.value).path;
    const matches = matcher(query);
    this.#changes.draw(matches);
    this.#touched.draw(matches);
    this.#parts.commits.classList.toggle("filtered", Boolean(query));
    if (query) this.#parts.explorer.open = true;
    this.#explorer.query = query;
  }

  /** A path as it was typed, or else the best match. Failing both, the tab says what is wrong. */
  async #openTyped() {
    const typed = this.#parts.filter.value.trim();
    if (!typed) return;
    this.#parts.filter.value = "";
    this.#draw();
    const { path, line, column } = placeIn(typed);
    const ask = (op, fields) => this.#files.line.ask(op, fields).catch(() => ({}));
    const [whole, named] = (await ask("locate", { paths: [typed, path] })).found ?? [];
    const folder = !(whole ?? named) && (await ask("list", { path })).entries;
    if (folder) {
      const root = `${this.#files.about.root}/`;
      const relative = `${path}/`.replace(root, "").replace(/^\.\/|\/+$/g, "");
      await this.reveal(relative, true);
      return;
    }
    const best = whole ?? named ?? (await ask("find", { query: path })).paths?.[0] ?? path;
    this.#files.open({ kind: "file", path: best, ...(whole ? {} : { line, column }) });
  }

  #onKey(event) {
    const { filter } = this.#parts;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Escape" && filter.value) {
      filter.value = "";
      filter.focus();
      this.#draw();
    } else if (step) {
      const rows = [...this.root.querySelectorAll(filter.value ? ".file-row" : ROWS)];
      const stops = [filter, ...rows.filter((row) => row.checkVisibility())];
      stops[stops.indexOf(event.target) + step]?.focus();
    } else {
      return;
    }
    event.preventDefault();
  }
}
