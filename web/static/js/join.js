// A guest's page. Nothing connects to the terminal until they press Join.

import "./actions.js";
import { GuestRun } from "./crews/guest.js";
import { showProblem } from "./feedback.js";
import "./people.js";
import { request } from "./server.js";
import { recall, remember } from "./storage.js";
import "./terminal/element.js";

const form = document.getElementById("join");
const entry = form.closest("main");
const token = location.hash.slice(1);

function fill(root, invitation) {
  for (const element of root.querySelectorAll("[data-fill]")) {
    element.textContent = invitation[element.dataset.fill];
  }
  for (const element of root.querySelectorAll("[data-role]")) {
    element.hidden = element.dataset.role !== invitation.role;
  }
}

function join(invitation, name) {
  const page = document.getElementById("joined").content.firstElementChild.cloneNode(true);
  fill(page, invitation);
  for (const part of page.querySelectorAll(`[data-of=${invitation.runId ? "session" : "run"}]`)) {
    part.remove();
  }
  let run;
  const leave = () => {
    run?.close();
    page.replaceWith(entry);
  };
  const refused = ({ code, message }) => {
    if (code !== "session_ended") {
      leave();
      refuse(message);
    } else if (run) {
      Object.assign(page.querySelector(".banner"), { textContent: message, hidden: false });
    } // the last screens are worth keeping
  };

  if (invitation.runId) {
    run = new GuestRun(page.querySelector("tile-grid"), invitation.runId, { token, name }, refused);
  } else {
    const terminal = page.querySelector("session-terminal");
    terminal.setAttribute("session", invitation.sessionId);
    terminal.guest = { token, name };
    page.addEventListener("session:refused", ({ detail }) => refused(detail));
  }
  page.querySelector("[name=leave]").addEventListener("click", leave);
  entry.replaceWith(page);
}

function refuse(message) {
  form.querySelector("fieldset").hidden = true;
  showProblem(form, message);
}

async function invite() {
  if (!/^[\w-]+$/.test(token)) {
    throw new Error("This link is incomplete: the part after # is missing or damaged.");
  }
  const headers = { Authorization: `Bearer ${token}` };
  const invitation = await request(`/api/join/${encodeURIComponent(form.dataset.link)}`, {
    headers,
  });
  document.title = `${invitation.name} · Conductor`;
  fill(form, invitation);
  form.querySelector("fieldset").hidden = false;
  const { name } = form.elements;
  name.value = recall("name") ?? "";
  name.focus();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    remember("name", name.value.trim());
    join(invitation, name.value.trim());
  });
}

addEventListener("hashchange", () => location.reload());
invite().catch((error) => refuse(error.message));
