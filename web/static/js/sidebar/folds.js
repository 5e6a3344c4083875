// Which sections are folded. The filter and the rail look into all of them, and change no choice.

import { recall, remember } from "../storage.js";
import { isRail } from "./mode.js";
import { list, onUpdate } from "./rows.js";

const filter = document.getElementById("filter");

// By a section's id: false if it was opened, or else the questions that were in it when folded.
let folds = stored();

function stored() {
  try {
    return { ...JSON.parse(recall("sidebar.folds")) };
  } catch {
    return {};
  }
}

const questionsIn = (section) =>
  [...section.querySelectorAll("[question]")].map((asking) => asking.getAttribute("question"));

export function setOpen(section, open) {
  folds[section.id] = !open && questionsIn(section);
  // A parent's fold of idle children is not worth keeping beyond this page.
  const lasting = Object.entries(folds).filter(([id]) => !id.startsWith("idle-"));
  remember("sidebar.folds", JSON.stringify(Object.fromEntries(lasting)));
  section.open = open;
}

export function showFolds() {
  const forced = isRail() || Boolean(filter.value.trim());
  for (const section of list.querySelectorAll("details")) {
    const known = folds[section.id];
    if (known && questionsIn(section).some((id) => !known.includes?.(id))) setOpen(section, true);
    section.open = forced || (section.id in folds ? !folds[section.id] : "open" in section.dataset);
  }
}

showFolds();
onUpdate(showFolds);
document.addEventListener("sidebar:mode", showFolds);
addEventListener("storage", ({ key }) => {
  if (key !== "conductor.sidebar.folds") return;
  folds = { ...folds, ...stored() };
  showFolds();
});
list.addEventListener("click", (event) => {
  const section = event.target.closest("summary")?.parentElement;
  if (!section) return;
  event.preventDefault();
  setOpen(section, !section.open);
});
