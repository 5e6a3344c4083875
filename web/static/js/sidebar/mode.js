// The full sidebar or the rail, and the full one's width. early.js applies both before the first
// paint. A change of mode is told as "sidebar:mode".

import { isChord } from "../keys.js";
import { remember } from "../storage.js";

const [MIN_PX, USUAL_PX, MAX_PX] = [232, 272, 480]; // as in shell.css
const STEPS_PX = { ArrowLeft: -16, ArrowRight: 16 };

const root = document.documentElement;
const sidebar = document.getElementById("sidebar");
const edge = document.getElementById("sidebar-edge");
const phone = matchMedia("(max-width: 760px)");

export const isRail = () => root.dataset.sidebar === "rail" && !phone.matches;

const announce = () => document.dispatchEvent(new Event("sidebar:mode"));

export function setMode(mode) {
  if (phone.matches || mode === root.dataset.sidebar) return;
  const focused = document.activeElement;
  root.dataset.sidebar = mode;
  remember("sidebar.mode", mode);
  announce();
  const inSight = focused.checkVisibility() && !(isRail() && focused.id === "filter");
  if (sidebar.contains(focused) && !inSight)
    sidebar.querySelector(`[data-sidebar-mode]:not([data-sidebar-mode=${mode}])`).focus();
}

function resize(px) {
  const size = Math.round(Math.min(Math.max(px, MIN_PX), MAX_PX));
  root.style.setProperty("--sidebar-size", `${size}px`);
  edge.ariaValueNow = size;
  remember("sidebar.size", size);
}

phone.addEventListener("change", announce);
sidebar.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-sidebar-mode]");
  if (button) setMode(button.dataset.sidebarMode);
});
document.addEventListener(
  "keydown",
  (event) => {
    if (!isChord(event, "b", event.altKey) || event.shiftKey) return;
    if (event.target.closest("dialog")) return;
    event.preventDefault();
    event.stopPropagation(); // before a terminal has it
    setMode(isRail() ? "full" : "rail");
  },
  true,
);

edge.ariaValueMin = MIN_PX;
edge.ariaValueMax = MAX_PX;
edge.ariaValueNow = parseInt(root.style.getPropertyValue("--sidebar-size"), 10) || USUAL_PX;
edge.addEventListener("pointerdown", (event) => {
  event.preventDefault(); // no text is selected, and the terminal keeps the focus
  edge.setPointerCapture(event.pointerId);
});
edge.addEventListener("pointermove", ({ pointerId, clientX }) => {
  if (edge.hasPointerCapture(pointerId)) resize(clientX);
});
edge.addEventListener("dblclick", () => resize(USUAL_PX));
edge.addEventListener("keydown", ({ key }) => {
  if (STEPS_PX[key]) resize(sidebar.offsetWidth + STEPS_PX[key]);
});
