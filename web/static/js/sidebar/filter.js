// The sidebar's filter box.

import { isComposing } from "../keys.js";
import { showFolds } from "./folds.js";
import { isRail, setMode } from "./mode.js";
import { itemOf, list, onUpdate, shownRows } from "./rows.js";

const input = document.getElementById("filter");

function matches(item) {
  const words = input.value.toLowerCase().split(/\s+/);
  return words.every((word) => item.dataset.words.toLowerCase().includes(word));
}

function applyFilter() {
  for (const item of list.querySelectorAll("li"))
    item.hidden = ![item, ...item.querySelectorAll("li")].some(matches); // parents stay
  for (const section of list.querySelectorAll("details"))
    section.hidden = !section.querySelector("li:not([hidden])");
  const anyShown = list.querySelector("details:not([hidden])");
  document.getElementById("no-match").hidden = !input.value.trim() || Boolean(anyShown);
  showFolds();
}

function clear() {
  input.value = "";
  applyFilter();
}

const KEYS = {
  Enter() {
    const first = shownRows().find((row) => matches(itemOf(row)));
    first?.click();
  },
  ArrowDown: () => shownRows()[0]?.focus(),
  Escape() {
    clear();
    input.blur();
  },
};

// On the rail the box is out of sight, but its shortcut still finds it.
function placeInput() {
  input.tabIndex = isRail() ? -1 : 0;
  if (isRail()) clear();
}

placeInput();
document.addEventListener("sidebar:mode", placeInput);
document.getElementById("rail-search").addEventListener("click", () => input.focus());
input.addEventListener("focus", () => setMode("full"));
input.addEventListener("input", applyFilter);
onUpdate(() => input.value && applyFilter());
input.addEventListener("keydown", (event) => {
  if (isComposing(event) || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
