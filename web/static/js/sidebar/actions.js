// What can be done to a row: by its buttons, its menu, or a key. All of them press the menu's item.
// A part with data-if="live run" is there for the items whose data-is has all of those words.

import htmx from "../../../vendor/htmx/htmx.esm.min.js";
import { url } from "../server.js";
import { below, openMenu } from "./menu.js";
import { setMode } from "./mode.js";
import { itemOf, list, nameOf, rowOf } from "./rows.js";

const LONG_PRESS_MS = 500;
const SLIP_PX = 10; // a finger that moves further is scrolling

const menu = document.getElementById("row-menu");
let aimedAt = ""; // an item's id: an update may replace the element

const pathOf = (item) => rowOf(item).getAttribute("href");

function fit(parts, item) {
  const traits = item.dataset.is.split(" ");
  for (const part of parts.querySelectorAll("[data-if]"))
    part.hidden = !part.dataset.if.split(" ").every((trait) => traits.includes(trait));
}

function aimMenu(item) {
  aimedAt = item.id;
  fit(menu, item);
  menu.querySelector("strong").textContent = nameOf(item);
  for (const entry of menu.querySelectorAll("[data-path]")) {
    const attribute = ["href", "hx-get", "hx-post"].find((name) => entry.hasAttribute(name));
    entry.setAttribute(attribute, pathOf(item) + entry.dataset.path);
  }
  menu.querySelector("[data-name=run]").href = pathOf(item.closest("[data-run]") ?? item);
  menu.querySelector("[data-name=yard]").href = url(`/yard?focus=${item.dataset.session}`);
}

/** Press the item of this name in the row's menu, if it has one. */
export function act(name, item) {
  if (!item.dataset.is) return;
  aimMenu(item);
  menu.querySelector(`[data-name=${name}]:not([hidden])`)?.click();
}

function showMenu(item, point) {
  aimMenu(item);
  openMenu(menu, point);
}

function askToStop(item) {
  const slot = item?.querySelector(":scope > .row-stop");
  if (!slot) return; // it has ended while its menu was open
  list.querySelector(".row-stop form")?.remove();
  const form = document.getElementById("row-question").content.firstElementChild.cloneNode(true);
  const [words, stop] = [form.querySelector("p"), form.querySelector("[type=submit]")];
  fit(form, item);
  form.ariaLabel = form.querySelector("strong").textContent = `Stop ${nameOf(item)}?`;
  words.id = "row-question-words";
  stop.setAttribute("aria-describedby", words.id);
  form.setAttribute("hx-post", `${pathOf(item)}/stop`);
  form.setAttribute("hx-swap", "none");
  form.setAttribute("hx-sync", "this:drop");
  form.addEventListener("reset", () => {
    rowOf(item).focus();
    form.remove();
  });
  form.addEventListener("keydown", (event) => {
    if (event.repeat) event.preventDefault(); // the Enter that chose "Stop…" may still be down
    if (event.key === "Escape") form.reset();
  });
  setMode("full");
  slot.append(form);
  htmx.process(form);
  stop.focus();
  form.scrollIntoView({ block: "nearest" });
}

function itemWithMenu(target) {
  const item = target.closest(".row-line") && itemOf(target);
  return item?.dataset.is ? item : null;
}

menu.addEventListener("click", ({ target }) => {
  if (target.closest("[data-name=stop]")) askToStop(document.getElementById(aimedAt));
  // There Esc leads to the grid, and the list would take it.
  if (target.closest("[data-name=yard]")) document.activeElement.blur();
});

list.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  if (button.dataset.do !== "menu") return act(button.dataset.do, itemOf(button));
  const point = below(button);
  rowOf(itemOf(button)).focus(); // where the focus returns: the button shows only for a while
  showMenu(itemOf(button), point);
});

list.addEventListener("contextmenu", (event) => {
  const item = itemWithMenu(event.target);
  if (!item) return;
  event.preventDefault();
  showMenu(item, event);
});

// iOS has no contextmenu event.
let press = null;

list.addEventListener(
  "touchstart",
  ({ target, touches }) => {
    clearTimeout(press?.timer);
    const item = touches.length === 1 && itemWithMenu(target);
    const point = { x: touches[0].clientX, y: touches[0].clientY };
    press = item ? { point, timer: setTimeout(showMenu, LONG_PRESS_MS, item, point) } : null;
  },
  { passive: true },
);
list.addEventListener(
  "touchmove",
  ({ touches: [{ clientX, clientY }] }) => {
    if (press && Math.hypot(clientX - press.point.x, clientY - press.point.y) > SLIP_PX)
      clearTimeout(press.timer);
  },
  { passive: true },
);
list.addEventListener("touchcancel", () => clearTimeout(press?.timer));
list.addEventListener("touchend", (event) => {
  clearTimeout(press?.timer);
  if (menu.open) event.preventDefault(); // lifting the finger must not press what is now under it
});
