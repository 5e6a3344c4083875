// The command palette. Each choice stands for a link or a button somewhere, which it presses.

import htmx from "../../vendor/htmx/htmx.esm.min.js";
import { isChord, isComposing } from "./keys.js";
import { url } from "./server.js";

const MAX_SHOWN = 50;
const ON_THIS_PAGE = "#main .page-header :is(button, a.button), #main [data-command]";

const dialog = document.getElementById("palette");
const places = document.getElementById("palette-places");
const [field, list, note] = ["input", "ul", "p"].map((tag) => dialog.querySelector(tag));

let arriving = Promise.resolve();

function command(element) {
  const { command: given, kind = "Action", details = "", state } = element.dataset;
  const label = element.querySelector(":scope > span:not(.dot)") ?? element;
  const name = (given || element.ariaLabel || label.textContent).trim();
  return { element, name, kind, details, state };
}

function commands() {
  const usable = (element) => !element.disabled && element.checkVisibility();
  const offered = (where) => [...document.querySelectorAll(where)].filter(usable).map(command);
  const heading = document.querySelector("#main h1")?.textContent.trim();
  const known = [...places.children].map(command);
  const current = ({ state }) => state !== "ended";
  return [
    ...known.filter(current),
    ...offered(ON_THIS_PAGE).map((each) => ({ ...each, details: heading })),
    ...[...document.getElementById("palette-commands").children].map(command),
    ...offered(".sidebar [data-command]"),
    ...known.filter((each) => !current(each)),
  ];
}

function hasInOrder(text, letters) {
  let next = 0;
  for (const letter of text) if (letters.startsWith(letter, next)) next += letter.length;
  return next === letters.length;
}

/** How badly a word fits: by the name's start, a word in it, any of it, the rest, its letters. */
function distance({ name, kind, details }, word) {
  const own = name.toLowerCase();
  const fits = [
    own.startsWith(word),
    own.split(/[^\p{L}\p{N}]+/u).some((each) => each.startsWith(word)),
    own.includes(word),
    `${kind} ${details}`.toLowerCase().includes(word),
    hasInOrder(own, word),
  ];
  return fits.includes(true) ? fits.indexOf(true) : Infinity;
}

function draw() {
  const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = commands()
    .map((each) => ({ ...each, far: words.reduce((sum, word) => sum + distance(each, word), 0) }))
    .filter(({ far }) => far < Infinity)
    .sort((one, other) => one.far - other.far);
  list.replaceChildren(...matches.slice(0, MAX_SHOWN).map(row));
  const more = matches.length > MAX_SHOWN ? `${matches.length - MAX_SHOWN} more. Type on.` : "";
  note.textContent = matches.length ? more : "Nothing matches.";
  select(list.firstElementChild);
}

function row({ element, state, ...words }, index) {
  const option = dialog.querySelector("template").content.firstElementChild.cloneNode(true);
  const part = (name) => option.querySelector(`[data-part=${name}]`);
  for (const name of ["name", "details", "kind"]) part(name).textContent = words[name];
  part("mark").className = state === undefined ? "" : `dot ${state}`;
  return Object.assign(option, { id: `palette-${index}`, ariaSelected: false, source: element });
}

const selected = () => list.querySelector("[aria-selected=true]");

function select(option) {
  selected()?.setAttribute("aria-selected", false);
  option?.setAttribute("aria-selected", true);
  option?.scrollIntoView({ block: "nearest" });
  field.setAttribute("aria-activedescendant", option?.id ?? "");
}

function choose(option) {
  if (!option || !dialog.open) return;
  dialog.close();
  option.source.click();
}

/** Each fetch makes the places anew, so they are known by their address. */
const isSame = (one, other) => one === other || (one.href && one.href === other.href);

async function fetchPlaces() {
  const answer = await fetch(url("/palette"), { redirect: "error" }).catch(() => null);
  if (!answer?.ok) return; // those of the last time will do
  const text = await answer.text();
  await htmx.swap({ sourceElement: places, target: places, text, swap: "innerHTML" });
  const picked = selected() !== list.firstElementChild && selected().source;
  draw();
  if (picked) select([...list.children].find(({ source }) => isSame(source, picked)));
}

function open() {
  if (document.querySelector("dialog[open]")) return;
  field.value = "";
  draw();
  dialog.showModal();
  arriving = fetchPlaces();
}

document.addEventListener(
  "keydown",
  (event) => {
    if (!isChord(event, "k", event.altKey || event.shiftKey)) return;
    event.preventDefault();
    event.stopPropagation();
    if (dialog.open) dialog.close();
    else open();
  },
  true,
);
document.addEventListener("action:palette", open);

field.oninput = draw;
field.onkeydown = async (event) => {
  if (isComposing(event)) return;
  const options = [...list.children];
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (step || event.key === "Enter") event.preventDefault();
  if (step) select(options.at((options.indexOf(selected()) + step) % options.length));
  if (event.key === "Enter") {
    await arriving; // quick fingers mean the list that is on its way
    choose(selected());
  }
};
list.onmousedown = (event) => event.preventDefault(); // the focus stays in the field
list.onclick = ({ target }) => choose(target.closest("li"));
dialog.onclick = ({ target }) => target === dialog && dialog.close();
