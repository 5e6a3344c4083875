// The list's own keys, and keeping the focus in it while rows come, move and go.
// R and S are not among its data-own-keys, so that "G then R" still reaches the page's shortcuts.

import { isComposing } from "../keys.js";
import { act } from "./actions.js";
import { isRail } from "./mode.js";
import { askingOf, itemOf, list, onUpdate, rowOf, shownRows } from "./rows.js";

const ACTIONS = { r: "run", s: "share", x: "stop" };
const STEPS = { arrowdown: 1, j: 1, arrowup: -1, k: -1 };

/** From a row, or from anything between rows. */
function move(from, step) {
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = shownRows().filter((row) => from.compareDocumentPosition(row) & side);
  const next = beyond.at(step > 0 ? 0 : -1);
  if (next) next.focus();
  else if (step < 0 && !isRail()) document.getElementById("filter").focus();
}

/** Returns whether the key was the list's. */
function take(key, { target, repeat }) {
  const item = itemOf(target);
  const isField = target.matches("textarea");
  if (key === "escape" && isField) rowOf(item).focus();
  else if (isField) return false;
  else if (key === "escape") target.blur();
  else if (STEPS[key]) move(item && !target.matches("summary") ? rowOf(item) : target, STEPS[key]);
  else if (!item || repeat) return false;
  else if (ACTIONS[key]) act(ACTIONS[key], item);
  // The rail does not show what would be answered.
  else if (/^[1-9]$/.test(key)) isRail() || askingOf(item)?.choose(Number(key));
  else return false;
  return true;
}

list.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return;
  const isStopQuestion = event.target.closest("form");
  if (!isStopQuestion && take(event.key.toLowerCase(), event)) event.preventDefault();
  if (isStopQuestion || event.defaultPrevented) event.stopPropagation();
});

list.addEventListener("asking:answered", ({ target }) => {
  if (target.contains(document.activeElement)) rowOf(itemOf(target)).focus();
});

let held = null; // where the focus was before an update

list.addEventListener("htmx:before:swap", () => {
  const element = document.activeElement;
  const item = itemOf(element);
  held = item && { element, id: item.id, index: shownRows().indexOf(rowOf(item)) };
});

onUpdate(() => {
  if (!held) return;
  const { element, id, index } = held;
  const item = document.getElementById(id);
  const rows = shownRows();
  const heirs = [element, item && rowOf(item), rows[index], rows.at(-1)];
  const heir = heirs.find((each) => each?.checkVisibility());
  if (!heir || heir === document.activeElement) return;
  heir.focus({ preventScroll: true });
  if (heir !== element) askingOf(itemOf(heir))?.hold();
});
