// The Touched section: every file that was read, edited, written or deleted in this session.

import { say } from "../feedback.js";
import { drawRows, setIcon, setPath, stamp } from "./drawing.js";
import { age, clock } from "./words.js";

const OPS = {
  read: ["eye", "read"],
  edit: ["pencil", "edited"],
  write: ["pencil", "written"],
  delete: ["trash", "deleted"],
};
const SETTLE_MS = 250;

export class Touched {
  #files;
  #parts;
  #loaded;
  #list = { files: [] };
  #paths = new Set();
  #soon;

  constructor(files, parts, loaded) {
    [this.#files, this.#parts, this.#loaded] = [files, parts, loaded];
    const onNews = ({ detail }) => {
      if (detail.news !== "touched" || !parts.root.checkVisibility()) return;
      this.#soon ??= setTimeout(() => this.load(), SETTLE_MS);
    };
    files.line.addEventListener("news", onNews, { signal: files.signal });
    parts.touched.ontoggle = loaded;
  }

  has(path) {
    return this.#paths.has(path);
  }

  async load(fresh) {
    this.#soon = null;
    const unless = fresh ? undefined : this.#list.version;
    const list = await this.#files.line.ask("touched", { unless }).catch(() => null);
    if (!list || list.unchanged) return;
    this.#list = list;
    this.#paths = new Set(list.files.map(({ path }) => path));
    this.#loaded();
  }

  draw(matches) {
    const { files } = this.#list;
    const { touched, touchedList, touchedCount, touchedNote } = this.#parts;
    const shown = touched.open ? files.filter(({ path }) => matches(path)) : [];
    const items = shown.map((file) => ({ key: file.path, ...file, age: age(file.at) }));
    drawRows(touchedList, items, (file) => this.#row(file));
    say(touchedCount, files.length ? `· ${files.length.toLocaleString()}` : "");
    touchedNote.hidden = files.length > 0;
  }

  #row({ path, op, tool, by, at, count, outside }) {
    const row = stamp("touch");
    const [icon, done] = OPS[op] ?? OPS.edit;
    setPath(row, path);
    setIcon(row.root, icon);
    row.op.ariaLabel = done;
    row.root.title += `\n${done} at ${clock(at)}${outside ? ", outside the directory" : ""}`;
    row.facts.textContent = [tool, by, age(at)].filter(Boolean).join(" · ");
    say(row.count, count > 1 ? `×${count}` : "");
    row.root.dataset.op = op;
    row.button.disabled = Boolean(outside);
    row.button.onclick = () => this.#files.open({ kind: "file", path });
    return row.root;
  }
}
