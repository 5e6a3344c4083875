// Filling templates. What comes from a session only ever becomes text.

import { say } from "../feedback.js";
import { baseName, folderOf, legible } from "./words.js";

const STATUSES = { M: "Modified", A: "Added", D: "Deleted", R: "Renamed", U: "In conflict" };

/** The elements inside that have a data-part, by that name. */
function partsOf(root) {
  const found = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(found.map((element) => [element.dataset.part, element]));
}

/** A new copy of one of the templates in files/, with its parts. */
export function stamp(name) {
  const root = document.getElementById(`files-${name}`).content.firstElementChild.cloneNode(true);
  return { ...partsOf(root), root };
}

export function setIcon(within, name) {
  const use = within.querySelector("use");
  use.setAttribute("href", use.getAttribute("href").replace(/#.*/, `#${name}`));
}

export function setPath({ root, name, folder }, path) {
  root.title = legible(path);
  name.textContent = legible(baseName(path));
  folder.textContent = legible(folderOf(path));
}

export function setStatus(element, status) {
  say(element, status);
  Object.assign(element, { title: STATUSES[status] ?? "" }).dataset.status = status ?? "";
}

export function setLines(element, { added, removed }) {
  element.hidden = typeof added !== "number";
  say(element.querySelector("ins"), `+${added}`);
  say(element.querySelector("del"), `−${removed}`);
}

/**
 * Make `list` show `items`, each of which is plain data with a `key`, and becomes its row's `item`.
 * A row whose item is as it was is left alone, and one that is drawn anew keeps the focus.
 */
export function drawRows(list, items, draw) {
  const before = new Map([...list.children].map((row) => [row.item.key, row]));
  const focused = [...before.values()].find((row) => row.contains(document.activeElement));
  const rows = items.map((item) => {
    const known = before.get(item.key);
    const same = known && JSON.stringify(known.item) === JSON.stringify(item);
    return same ? known : Object.assign(draw(item), { item });
  });
  const staying = new Set(rows);
  for (const row of before.values()) if (!staying.has(row)) row.remove();
  let next = list.firstElementChild;
  for (const row of rows) {
    if (row === next) next = next.nextElementSibling;
    else list.insertBefore(row, next);
  }
  const heir = focused && rows.find((row) => row.item.key === focused.item.key);
  if (heir && !heir.contains(document.activeElement)) {
    (heir.querySelector("button") ?? heir).focus({ preventScroll: true });
  }
}
