// "Shared with you": the links that the owner has joined, kept in this browser with their tokens.

import { showProblem } from "../feedback.js";
import { linkRoute } from "../net/routes.js";
import { initialsOf } from "../people.js";
import { url } from "../server.js";
import { recall, remember } from "../storage.js";
import { invitationOf } from "./invitation.js";
import { parseLink } from "./pasted-link.js";

const MAX_KEPT = 20;
const CHECK_EVERY_MS = 60000;
const STATES = { running: "Shared now", idle: "Not connected", ended: "Has ended" };

const section = document.getElementById("shared-with-you"); // a guest's page has none
const states = new Map();
let shown = "";

const kept = () => JSON.parse(recall("joined") ?? "[]");
const others = (link) => kept().filter(({ token }) => token !== link.token);

function pathOf({ id, server, token }) {
  const query = server ? `?${new URLSearchParams({ server })}` : "";
  return `${url(`/join/${encodeURIComponent(id)}`)}${query}#${token}`;
}

function store(links) {
  remember("joined", JSON.stringify(links.slice(0, MAX_KEPT)));
  show();
}

export const isKept = (link) => Boolean(section) && others(link).length < kept().length;

export function keep(link, { name, role }) {
  if (!section) return;
  states.set(link.token, "running");
  store([{ ...link, name, role }, ...others(link)]);
}

function row(link) {
  const item = document.getElementById("shared-row").content.firstElementChild.cloneNode(true);
  const [anchor, dot] = [item.querySelector("a"), item.querySelector(".dot")];
  const state = states.get(link.token) ?? "idle";
  item.id = `shared-${link.id}`;
  item.dataset.words = link.name;
  item.querySelector(".badge").textContent = initialsOf(link.name);
  anchor.href = pathOf(link);
  anchor.ariaCurrent = location.hash.slice(1) === link.token ? "page" : "false";
  item.querySelector("strong").textContent = link.name;
  item.querySelector("small").textContent =
    `${link.role} · ${new URL(link.server || location).host}`;
  dot.classList.add(state);
  dot.title = dot.ariaLabel = STATES[state];
  item.querySelector("button").ariaLabel = `Forget ${link.name}`;
  item.querySelector("button").onclick = () => store(others(link));
  return item;
}

function show() {
  const links = kept();
  const rows = links.map(row);
  const drawn = rows.map((item) => item.outerHTML).join();
  if (drawn === shown) return; // so that a check takes no row from under the focus
  shown = drawn;
  section.hidden = !links.length;
  section.querySelector(".section-title").textContent = `Shared with you · ${links.length}`;
  section.querySelector("summary small").textContent = links.map(({ name }) => name).join(", ");
  section.querySelector("ul").replaceChildren(...rows);
}

async function check(link) {
  try {
    await invitationOf(link, await linkRoute(link), () => false);
    states.set(link.token, "running");
  } catch (error) {
    states.set(link.token, error.final ? "ended" : "idle");
  }
  show();
}

function onSubmit(event) {
  if (!event.target.matches("[data-opens-invite]")) return;
  event.preventDefault();
  try {
    location.assign(pathOf(parseLink(event.target.elements.invite.value)));
  } catch (error) {
    showProblem(event.target, error.message);
  }
}

if (section) {
  const checkAll = () => kept().forEach(check);
  show();
  checkAll();
  setInterval(checkAll, CHECK_EVERY_MS);
  addEventListener("storage", ({ key }) => key === "conductor.joined" && show());
  document.addEventListener("htmx:after:history:push", show);
  document.addEventListener("submit", onSubmit);
}
