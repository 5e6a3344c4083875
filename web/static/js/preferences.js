// Choices that the browser remembers: <button data-prefer="direction" value="down">, a select or
// a checkbox. Each is on the root element, as data-direction="down", for the style sheets.

import { recall, remember } from "./storage.js";

const DEFAULTS = {
  members: "table",
  direction: "across",
  handoffs: "on",
  runsState: "all",
  runsDays: "all",
  turnSeconds: "10",
  rotates: matchMedia("(prefers-reduced-motion: reduce)").matches ? "off" : "on",
  follows: "on",
};

export const preferred = document.documentElement.dataset;

function showPreferences() {
  for (const control of document.querySelectorAll("[data-prefer]")) {
    const value = preferred[control.dataset.prefer];
    if (control.matches("button")) control.ariaPressed = control.value === value;
    else if (control.matches("select")) control.value = value;
    else control.checked = value === "on";
  }
  document.dispatchEvent(new Event("preferences:shown"));
}

function choose(control) {
  if (!control) return;
  const switched = control.checked ? "on" : "off";
  preferred[control.dataset.prefer] = control.matches("input") ? switched : control.value;
  remember(control.dataset.prefer, preferred[control.dataset.prefer]);
  showPreferences();
}

for (const [name, value] of Object.entries(DEFAULTS)) preferred[name] = recall(name) ?? value;
showPreferences();
document.addEventListener("htmx:after:swap", showPreferences);
document.addEventListener("click", ({ target }) => choose(target.closest("button[data-prefer]")));
document.addEventListener("change", ({ target }) => choose(target.closest("[data-prefer]")));
