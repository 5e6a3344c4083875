// The Changes section: the working directory against its last commit.

import { say } from "../feedback.js";
import { drawRows, setLines, setPath, setStatus, stamp } from "./drawing.js";
import { counted, foldersTo } from "./words.js";

/** A changed file's row, here or in a commit. `revisions` are those of a diff tab. */
export function changeRow(files, change, revisions) {
  const row = stamp("change");
  setPath(row, change.path);
  setStatus(row.status, change.status);
  setLines(row.lines, change);
  const { path, from, type } = change;
  row.button.onclick = () => files.open({ kind: "diff", path, from, type, ...revisions() });
  return row.root;
}

export class Changes {
  #files;
  #parts;
  #loaded;
  #status = { files: [] };
  #byPath = new Map();

  constructor(files, parts, loaded) {
    [this.#files, this.#parts, this.#loaded] = [files, parts, loaded];
  }

  /** Its letter, or for a folder with a change inside, "". */
  statusOf(path) {
    return this.#byPath.get(path);
  }

  async load(fresh) {
    const failed = ({ message }) => ({ files: [], note: message });
    this.#status = await this.#files.line.ask("status", { fresh }).catch(failed);
    const { files } = this.#status;
    const folders = files.flatMap(({ path }) => foldersTo(path)).map((path) => [path, ""]);
    this.#byPath = new Map([...folders, ...files.map(({ path, status }) => [path, status])]);
    this.#loaded();
  }

  draw(matches) {
    const { files, total, note, repository, listed } = this.#status;
    const parts = this.#parts;
    const items = files.filter(({ path }) => matches(path)).map((f) => ({ key: f.path, ...f }));
    const revisions = () => ({ base: this.#status.base });
    drawRows(parts.changeList, items, (change) => changeRow(this.#files, change, revisions));
    say(parts.changeCount, total ? `· ${total.toLocaleString()}` : "");
    say(parts.changeNote, note || (listed && !total ? "Nothing has changed." : ""));
    parts.totals.hidden = !total;
    const some = files.length < total ? `${files.length.toLocaleString()} of ` : "";
    say(parts.totalFiles, some + counted(total ?? 0, "file"));
    setLines(parts.totalLines, this.#status);
    parts.commits.hidden = repository === false;
  }
}
