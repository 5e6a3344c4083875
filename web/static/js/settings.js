// The choices on the Settings page. Each input is named for what the browser remembers it as.
// Radio buttons have their values, and a switch has data-off beside its own.

import { onNewPage } from "./page.js";
import { recall, remember } from "./storage.js";

function showChoices() {
  for (const input of document.querySelectorAll("input[data-choice]")) {
    const chosen = recall(input.name);
    input.checked = chosen ? chosen === input.value : input.defaultChecked;
  }
}

showChoices();
addEventListener("storage", showChoices);
addEventListener("theme:shown", showChoices);
onNewPage(showChoices);
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  // The button that revoked a browser goes with it.
  if (ctx.sourceElement.closest("#browsers")) document.getElementById("pair").focus();
});
document.addEventListener("change", ({ target }) => {
  if (!target.matches("input[data-choice]")) return;
  remember(target.name, target.checked ? target.value : target.dataset.off);
  // The browser itself tells only the other tabs.
  dispatchEvent(new StorageEvent("storage", { key: `conductor.${target.name}` }));
});
