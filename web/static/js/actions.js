// Buttons that only change how the page looks: <button data-action="theme">.

import { onNewPage } from "./page.js";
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
    // Only there can a page have Ctrl+W and Ctrl+Tab, for the editor's tabs.
    else root.requestFullscreen?.().then(() => navigator.keyboard?.lock(["KeyW", "Tab"]));
  },
  inspector() {
    root.dataset.inspector = root.dataset.inspector === "open" ? "closed" : "open";
    if (inspectorStays()) remember("inspector", root.dataset.inspector);
  },
  chat: () => togglePanel("chat-panel", "textarea"),
  files: () => togglePanel("files-panel", ":scope > :not([hidden]) input"),
  help: () => document.getElementById("shortcuts").click(),
  palette: () => document.dispatchEvent(new Event("action:palette")),
  drop: (button) => button.closest("li").remove(),
  close(button) {
    button.closest("dialog").close();
  },
};

/** An expanded tile has it only when it is asked for. */
const inspectorStays = () => roomForInspector.matches && !document.querySelector(".focus-page");

const tabOf = (panel) => document.querySelector(`[aria-controls=${panel}]`);

export function showPanel(panel) {
  if (root.dataset.inspector !== "open") ACTIONS.inspector();
  tabOf(panel).click();
}

/** For what is about to be shown beside the inspector. Returns whether both have room. */
export function makeRoom() {
  if (!roomForInspector.matches) root.dataset.inspector = "closed";
  return roomForInspector.matches;
}

function togglePanel(panel, field) {
  if (root.dataset.inspector === "open" && tabOf(panel).ariaSelected === "true") {
    ACTIONS.inspector();
    return;
  }
  showPanel(panel);
  if (roomForInspector.matches) document.getElementById(panel).querySelector(field)?.focus();
}

function placeInspector() {
  root.dataset.inspector = inspectorStays() ? (recall("inspector") ?? "open") : "closed";
}

root.toggleAttribute("data-no-fullscreen", !document.fullscreenEnabled); // as on an iPhone
placeInspector();
roomForInspector.addEventListener("change", placeInspector);
onNewPage(placeInspector);
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (button) ACTIONS[button.dataset.action](button);
});
