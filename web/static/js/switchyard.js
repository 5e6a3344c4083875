// The landing page's part for the operator, whose token stays in this browser.

import { clearProblem, say, showProblem } from "./feedback.js";
import { size } from "./files/words.js";
import { request } from "./server.js";
import { forget, recall, remember } from "./storage.js";

const REFRESH_MS = 5000;

const form = document.getElementById("operator");
const panel = document.getElementById("status");
const problems = panel.querySelector(".problem");
const ask = (path, method) =>
  request(path, { method, headers: { Authorization: `Bearer ${recall("operatorToken")}` } });

function row({ id, name, agentName, machine, attention }) {
  const item = panel.querySelector("template").content.firstElementChild.cloneNode(true);
  item.querySelector("strong").textContent = name;
  const facts = [agentName, machine, attention.state.replace("_", " ")];
  item.querySelector("small").textContent = facts.filter(Boolean).join(" · ");
  item.querySelector("button").onclick = () =>
    ask(`/api/sessions/${id}`, "DELETE").then(refresh, refresh);
  return item;
}

let shownSessions;

async function refresh() {
  const signedIn = Boolean(recall("operatorToken"));
  if (!signedIn) {
    [form.hidden, panel.hidden] = [false, true];
    return;
  }
  try {
    const [status, { sessions }] = await Promise.all([
      ask("/api/switchyard/status"),
      ask("/api/sessions"),
    ]);
    const figures = { ...status, relayedBytes: size(status.relayedBytes) };
    for (const cell of panel.querySelectorAll("[data-figure]")) {
      cell.textContent = figures[cell.dataset.figure];
    }
    if (JSON.stringify(sessions) !== shownSessions) {
      panel.querySelector("ul").replaceChildren(...sessions.map(row));
    }
    shownSessions = JSON.stringify(sessions);
    [form.hidden, panel.hidden] = [true, false];
    say(problems, status.problems.join(" "));
    clearProblem(form);
  } catch (error) {
    if (error.final) forget("operatorToken");
    [form.hidden, panel.hidden] = [false, true];
    showProblem(form, error.message);
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  remember("operatorToken", form.elements.token.value.trim());
  form.reset();
  refresh();
});
panel.querySelector("[name=forget]").addEventListener("click", () => {
  forget("operatorToken");
  refresh();
});
refresh();
setInterval(refresh, REFRESH_MS);
