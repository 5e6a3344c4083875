// The Commits section. A commit opens in place, to its message and its files.

import { say } from "../feedback.js";
import { changeRow } from "./changes.js";
import { drawRows, stamp } from "./drawing.js";
import { age, counted, legible } from "./words.js";

export class Commits {
  #files;
  #parts;
  #log = { commits: [] };
  #opened = new Map(); // by id: the answer to `commit`, a problem, or null until then

  constructor(files, parts) {
    [this.#files, this.#parts] = [files, parts];
  }

  async load(fresh) {
    const failed = ({ message }) => ({ commits: [], note: message });
    this.#log = await this.#files.line.ask("log", { fresh }).catch(failed);
    this.#draw();
  }

  #draw() {
    const { commits, more, note } = this.#log;
    const items = commits.map((commit) => ({
      key: commit.id,
      ...commit,
      age: age(commit.at),
      open: this.#opened.has(commit.id),
      loaded: Boolean(this.#opened.get(commit.id)),
    }));
    drawRows(this.#parts.commitList, items, (commit) => this.#row(commit));
    say(this.#parts.commitCount, commits.length ? `· ${commits.length}${more ? "+" : ""}` : "");
    say(this.#parts.commitNote, note || (commits.length ? "" : "None since the session started."));
  }

  #row({ id, short, subject, author, age, open }) {
    const row = stamp("commit");
    row.subject.textContent = row.button.title = legible(subject);
    row.facts.textContent = [short, legible(author), age].join(" · ");
    row.button.ariaExpanded = open;
    row.button.onclick = () => this.#toggle(id);
    const commit = this.#opened.get(id);
    row.details.hidden = !commit;
    if (commit) this.#fill(row, commit);
    return row.root;
  }

  #fill(row, { id, short, parent, message = "", files = [], total = 0, problem }) {
    const revisions = () => ({ base: parent, commit: id, short });
    const left = total - files.length;
    say(row.message, message.replace(/^.*?(\n\n|$)/s, "").trim()); // the subject stands above it
    say(row.note, problem ?? (left > 0 ? `And ${counted(left, "more file")}.` : ""));
    row.files.append(...files.map((change) => changeRow(this.#files, change, revisions)));
  }

  async #toggle(id) {
    const opens = !this.#opened.delete(id);
    if (opens) this.#opened.set(id, null);
    this.#draw();
    if (!opens) return;
    const failed = ({ message }) => ({ problem: message });
    const commit = await this.#files.line.ask("commit", { id }).catch(failed);
    if (this.#opened.has(id)) this.#opened.set(id, commit);
    this.#draw();
  }
}
