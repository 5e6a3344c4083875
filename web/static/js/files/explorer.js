// The Explorer section: the tree, filtered, and matches in the folders that are not open.

import { say } from "../feedback.js";
import { drawRows, setIcon, setPath, setStatus, stamp } from "./drawing.js";
import { folderOf, foldersTo, inside, legible, matcher, size } from "./words.js";

const FIND_AFTER_MS = 150;
const FOLDERS_REFRESHED = 8; // at a time, in turn

export class Explorer {
  current = "";

  #files;
  #parts;
  #marksOf;
  #listings = new Map(); // by folder: the answer to `list`, or a problem
  #open = new Set([""]);
  #query = "";
  #found = null;
  #finding;

  /** @param {(path: string) => {status: ?string, touched: boolean}} marksOf */
  constructor(files, parts, marksOf) {
    [this.#files, this.#parts, this.#marksOf] = [files, parts, marksOf];
    for (const list of [parts.tree, parts.foundList]) {
      list.onclick = ({ target }) => this.#choose(target.closest("li")?.item);
    }
    parts.tree.onkeydown = (event) => this.#onKey(event);
    parts.tree.addEventListener("focusin", ({ target }) => this.#makeTabStop(target));
  }

  set query(query) {
    if (query !== this.#query) {
      [this.#query, this.#found] = [query, null];
      clearTimeout(this.#finding);
      if (query) this.#finding = setTimeout(() => this.#find(query), FIND_AFTER_MS);
    }
    this.draw();
  }

  /** The top, and the open folders that were read longest ago. Fails if the top cannot be read. */
  async load() {
    const inView = (folder) => [folder, ...foldersTo(folder)].every((f) => this.#open.has(f));
    const due = [...this.#listings].filter(([f, { more }]) => f && !more && inView(f));
    await Promise.all(["", ...due.slice(0, FOLDERS_REFRESHED).map(([f]) => f)].map(this.#list));
    const { problem } = this.#listings.get("");
    if (problem) throw new Error(problem);
  }

  async reveal(path, focus) {
    for (const folder of ["", ...foldersTo(path)]) await this.#expand(folder);
    if (this.#rowOf(path)?.item.kind === "folder") await this.#expand(path);
    const row = this.#rowOf(path) ?? this.#parts.tree.firstElementChild;
    row?.scrollIntoView({ block: "center" });
    if (focus) row?.focus();
  }

  draw() {
    const { tree, treeNote, found, foundList, foundNote } = this.#parts;
    const items = this.#items("", 1, matcher(this.#query));
    drawRows(tree, items, (item) => this.#row(item));
    if (!tree.querySelector("[tabindex='0']")) this.#makeTabStop(tree.firstElementChild);

    const listed = new Set(items.map(({ key }) => key));
    const others = (this.#found?.paths ?? []).filter((path) => !listed.has(path));
    const elsewhere = others.map((path) => ({ key: path, path, kind: "file" }));
    drawRows(foundList, elsewhere, ({ path }) => {
      const row = stamp("found");
      setPath(row, path);
      return row.root;
    });
    found.hidden = !others.length;
    say(foundNote, this.#found?.more ? "There may be more. Type more of the name." : "");
    say(treeNote, items.length || others.length ? "" : this.#whyEmpty);
  }

  get #whyEmpty() {
    if (!this.#query) return this.#listings.has("") ? "This folder is empty." : "";
    if (!this.#found) return "Searching…";
    return this.#found.problem ?? (this.#found.more ? "No match so far." : "No file matches.");
  }

  /** A folder's rows, and beneath each open one its own. */
  #items(folder, level, matches) {
    const { entries = [], more, problem } = this.#listings.get(folder) ?? {};
    const items = entries.flatMap(({ name, ...entry }) => {
      const path = inside(folder, name);
      const open = entry.kind === "folder" && this.#open.has(path);
      const within = open ? this.#items(path, level + 1, matches) : [];
      if (!within.length && !matches(path)) return [];
      const facts = { ...this.#marksOf(path), current: path === this.current };
      return [{ key: path, path, name, level, open, ...entry, ...facts }, ...within];
    });
    const empty = folder && this.#listings.has(folder) && !entries.length && "Empty";
    const cut = more && `The first ${entries.length.toLocaleString()}. The filter finds others.`;
    const note = !this.#query && (problem || cut || empty);
    return note ? [...items, { key: `${folder}/`, level, note }] : items;
  }

  #row({ path, name, note, level, kind, open, link, status, touched, current, ...entry }) {
    const row = stamp(note ? "tree-note" : "entry");
    row.root.style.setProperty("--level", level);
    row.root.ariaLevel = level;
    if (note) return Object.assign(row.root, { textContent: note });
    const icons = { folder: open ? "folder-open" : "folder", other: "file-question-mark" };
    setIcon(row.root, icons[kind] ?? (link ? "file-symlink" : "file"));
    row.name.textContent = legible(name);
    row.size.textContent = kind === "file" ? size(entry.size) : "";
    row.touched.hidden = !touched;
    setStatus(row.status, status);
    row.root.toggleAttribute("data-changed", status !== undefined);
    if (kind === "folder") row.root.ariaExpanded = open;
    return Object.assign(row.root, { title: legible(path), ariaSelected: current });
  }

  #rowOf(path) {
    return [...this.#parts.tree.children].find(({ item }) => item.key === path);
  }

  #makeTabStop(row) {
    this.#parts.tree.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    row?.setAttribute("tabindex", 0);
  }

  #choose({ path, kind } = {}) {
    if (!kind) return;
    if (kind !== "folder") this.#files.open({ kind: "file", path });
    else if (this.#open.delete(path)) this.draw();
    else this.#expand(path);
  }

  #onKey(event) {
    const { item } = event.target;
    const folds = item.kind === "folder" && event.key === (item.open ? "ArrowLeft" : "ArrowRight");
    if (folds || event.key === "Enter" || event.key === " ") this.#choose(item);
    else if (event.key === "ArrowLeft") this.#rowOf(folderOf(item.key))?.focus();
    else return;
    event.preventDefault();
  }

  #expand(folder) {
    this.#open.add(folder);
    return this.#list(folder);
  }

  #list = async (path) => {
    const failed = ({ message }) => ({ problem: message });
    const listing = await this.#files.line.ask("list", { path }).catch(failed);
    this.#listings.delete(path); // so that it is the last in turn
    this.#listings.set(path, listing);
    this.draw();
  };

  async #find(query) {
    const failed = ({ message }) => ({ problem: message });
    const found = await this.#files.line.ask("find", { query }).catch(failed);
    if (query !== this.#query) return;
    this.#found = found;
    this.draw();
  }
}
