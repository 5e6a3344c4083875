// The Yard keeps a person's place: nothing moves under their typing, and the way back from an
// expanded tile ends on that tile.

import { watchView } from "../live.js";
import { currentView, onNewPage } from "../page.js";

const TYPING_MS = 2000;

let typing = null; // a timer, until the keys in a tile have rested
let behind = false; // an update was turned away

const shownTiles = (root) => [...root.querySelectorAll(".tile:not(.filtered)")].map(({ id }) => id);
const isOpen = (queue) => Boolean(queue.querySelector(".waiter, .answered"));

/** By region: whether showing `next` in place of `now` would disturb. */
const DISTURBS = {
  "yard-tiles": (now, next) => typing && `${shownTiles(now)}` !== `${shownTiles(next)}`,
  "yard-queue"(now, next) {
    const field = now.querySelector("textarea:focus:not(:placeholder-shown)");
    return field ? !next.getElementById(field.id) : typing && isOpen(now) !== isOpen(next);
  },
};

function catchUp() {
  clearTimeout(typing);
  typing = null;
  if (behind) watchView(); // which has every region sent again
  behind = false;
}

document.addEventListener(
  "keydown",
  ({ target }) => {
    if (!target.closest(".yard .xterm")) return;
    clearTimeout(typing);
    typing = setTimeout(catchUp, TYPING_MS);
  },
  true,
);
document.addEventListener("focusout", catchUp);

document.addEventListener("htmx:before:swap", (event) => {
  const { target, detail } = event;
  if (!DISTURBS[target.id]?.(target, detail.tasks[0].fragment)) return;
  event.preventDefault();
  behind = true;
});

function expandedSession() {
  const { page, session } = currentView();
  return page === "focus" ? session : null;
}

let expanded = expandedSession();

onNewPage(() => {
  if (expanded) document.querySelector(`.yard #tile-${expanded}`)?.focus();
  expanded = expandedSession();
});
