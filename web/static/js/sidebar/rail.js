// What the rail adds to the list: its counts, the number in each square's corner, and tooltips.

import { setOpen } from "./folds.js";
import { isRail, setMode } from "./mode.js";
import { itemOf, list, nameOf, onUpdate, rowOf } from "./rows.js";

const STATES = { "needs input": "needs you", working: "running" };

const sidebar = document.getElementById("sidebar");
const tip = document.getElementById("rail-tip");

const textOf = (element) => element?.textContent.replace(/\s+/g, " ").trim() ?? "";

function newsOf(row) {
  const event = textOf(row.querySelector("event-badge:not([asking])"));
  const unread = Number(textOf(row.querySelector("chat-count")));
  const words = [event && `new: ${event}`, unread && `${unread} unread in chat`];
  return { count: unread + (event ? 1 : 0), words };
}

function stateOf(item) {
  const state = rowOf(item).querySelector(".dot")?.ariaLabel ?? "exited";
  return STATES[state] ?? state;
}

function describe(row) {
  const item = itemOf(row);
  const facts = textOf(row.querySelector("small"));
  const members = [...item.querySelectorAll(":scope > .run-members > ul > li")];
  const states = members.map((member) => `${nameOf(member)} ${stateOf(member)}`);
  const middle = members.length
    ? [item.dataset.run ? `run ${facts}` : facts, ...states]
    : [row.querySelector(".dot") && stateOf(item), facts];
  return [nameOf(item), ...middle, ...newsOf(row).words].filter(Boolean).join(" · ");
}

/** Pressing a count opens the first of what it counts. */
function showCount(id, rows, one, several) {
  Object.assign(document.getElementById(id), {
    hidden: !rows.length,
    textContent: rows.length,
    ariaLabel: `${rows.length} ${rows.length === 1 ? one : several}`,
    onclick: () => rows[0].click(),
  });
}

function showCounts() {
  if (!isRail()) return;
  const withNews = [];
  for (const corner of list.querySelectorAll(".row-news")) {
    const { count } = newsOf(corner.parentElement);
    const text = count > 99 ? "99+" : String(count || "");
    if (corner.textContent !== text) corner.textContent = text;
    if (count) withNews.push(corner.parentElement);
  }
  const waiting = list.querySelectorAll("[data-session] > .row-line > .needs_input");
  showCount("rail-waiting", waiting, "needs you", "need you");
  showCount("rail-news", withNews, "has new events", "have new events");
}

function showTip({ target }) {
  const shape = isRail() && target.closest(".row, .run-block, [data-tip]");
  tip.hidden = !shape;
  if (!shape) return;
  const row = shape.matches(".run-block") ? rowOf(shape) : shape;
  tip.textContent = shape.matches("[data-tip]") ? shape.ariaLabel : describe(row);
  const { top, height } = row.getBoundingClientRect();
  tip.style.top = `${top + height / 2}px`;
}

function hideTip() {
  tip.hidden = true;
}

showCounts();
onUpdate(showCounts);
for (const change of ["sidebar:mode", "news"]) document.addEventListener(change, showCounts);
for (const arrival of ["pointerover", "focusin"]) sidebar.addEventListener(arrival, showTip);
for (const parting of ["pointerleave", "focusout"]) sidebar.addEventListener(parting, hideTip);
document.addEventListener("sidebar:mode", hideTip);
list.addEventListener("click", ({ target }) => {
  const section = target.closest(".rail-rest")?.closest("details");
  if (!section) return;
  setOpen(section, true);
  setMode("full");
  section.querySelector("summary").focus();
  section.scrollIntoView({ block: "start" });
});
