// Buttons that only change how the page looks: <button data-action="theme">.

import { recall, remember } from "./storage.js";

const root = document.documentElement;
const roomForInspector = matchMedia("(min-width: 1100px)");

const ACTIONS = {
  theme() {
    root.dataset.theme = root.dataset.theme === "light" ? "dark" : "light";
    remember("theme", root.dataset.theme);
  },
  fullscreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else root.requestFullscreen?.();
  },
  inspector() {
    root.dataset.inspector = root.dataset.inspector === "open" ? "closed" : "open";
    if (roomForInspector.matches) remember("inspector", root.dataset.inspector);
  },
  chat() {
    const tab = document.querySelector("[aria-controls=chat-panel]");
    if (root.dataset.inspector === "open" && tab.ariaSelected === "true") {
      ACTIONS.inspector();
      return;
    }
    if (root.dataset.inspector !== "open") ACTIONS.inspector();
    tab.click();
    if (roomForInspector.matches) document.querySelector("chat-thread textarea").focus();
  },
  close(button) {
    button.closest("dialog").close();
  },
};

function placeInspector() {
  root.dataset.inspector = roomForInspector.matches ? (recall("inspector") ?? "open") : "closed";
}

placeInspector();
roomForInspector.addEventListener("change", placeInspector);
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (button) ACTIONS[button.dataset.action](button);
});
