// The signed-in workbench: htmx, the dialog, and everything that a page in the shell may hold.

import htmx from "../../vendor/htmx/htmx.esm.min.js";
import "./actions.js";
import "./asking.js";
import "./alert-switches.js";
import "./chat/sheet.js";
import "./chat/thread.js";
import "./crews/line.js";
import "./joining/link.js";
import "./crews/broadcast.js";
import "./crews/editor.js";
import "./crews/graph.js";
import "./crews/runs.js";
import { clearProblem, showProblem, toast } from "./feedback.js";
import "./files/element.js";
import "./launch.js";
import { watchView } from "./live.js";
import "./local-time.js";
import "./menus.js";
import "./pad-editor.js";
import "./palette.js";
import "./people.js";
import { goToSignIn, ownerHeaders, problemIn, UNREACHABLE } from "./server.js";
import "./settings.js";
import "./share.js";
import "./shortcuts.js";
import "./sidebar/sidebar.js";
import "./tabs.js";
import "./terminal/element.js";
import "./tiles.js";
import "./yard/queue.js";
import "./yard/roundhouse.js";
import "./yard/steady.js";

const dialog = document.getElementById("dialog");
const { edition } = document.querySelector(".shell").dataset;

htmx.config.noSwap.push("4xx", "5xx");
htmx.config.defaultSettleDelay = 0; // settling would undo what an element did as it arrived
htmx.config.defaultTimeout = 900000; // a launch checks out worktrees, and a merge runs hooks

// What was folded or filtered stays so. What is new comes as the server drew it.
htmx.registerExtension("shell", {
  htmx_before_morph_node(oldNode, { newNode }) {
    if (!oldNode.id || oldNode.id !== newNode.id) return;
    for (const name of ["open", "hidden"])
      newNode.toggleAttribute(name, oldNode.hasAttribute(name));
  },
});

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  Object.assign(ctx.request.headers, ownerHeaders(), { "X-Conductor-Edition": edition });
  // A new attempt clears the last one's problem. A check that runs as you type does not.
  const attempt = ctx.request.method !== "GET" && ctx.sourceElement.matches("form, button");
  if (attempt) clearProblem(ctx.sourceElement);
});

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  const words = ctx.response.headers.get("X-Conductor-Toast");
  if (words) toast(decodeURIComponent(words));
  const source = ctx.sourceElement;
  if (ctx.response.status < 300 && source.matches("[data-close-when-done]")) dialog.close();
  if (ctx.response.status < 300 && source.matches("[data-reset-when-done]")) source.reset();
  if (source.matches("[data-file-form]")) source.reset(); // so that the same file can be tried again
});

document.addEventListener("htmx:response:error", ({ detail: { ctx } }) => {
  if (ctx.response.status === 401) goToSignIn();
  else showProblem(ctx.sourceElement, problemIn(ctx.text));
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (ctx && !ctx.response) {
    showProblem(ctx.sourceElement, UNREACHABLE);
  }
});

// A failed navigation must not change the address either.
document.addEventListener("htmx:before:swap", (event) => {
  if (event.detail.ctx.response?.status >= 400) event.preventDefault();
});

document.addEventListener("htmx:after:settle", ({ target }) => {
  if (target === dialog) dialog.showModal();
  else if (target.id === "main") dialog.close();
  else return;
  dialog.querySelector("[data-select]")?.select();
  watchView();
});

// A session may have been renamed. What stands before the name is the count of those that wait.
document.addEventListener("htmx:after:swap", ({ target }) => {
  if (target.id !== "session-header") return;
  const count = /^\(\d+\) /.exec(document.title) ?? "";
  document.title = `${count}${target.querySelector("h1").textContent} · Conductor`;
});

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  dialog.replaceChildren();
  // In an expanded tile, a second Esc must lead back to the Yard, not interrupt the agent.
  document.querySelector("session-terminal:not([tile], [scaled], .focus-page *)")?.focus();
  watchView();
});

// A press on the backdrop has the dialog itself as its target, outside its box.
dialog.addEventListener("pointerdown", ({ clientX: x, clientY: y, target }) => {
  const box = dialog.getBoundingClientRect();
  const outside = x < box.left || x > box.right || y < box.top || y > box.bottom;
  if (target === dialog && outside) dialog.close();
});

htmx.process(document.body); // left to htmx it waits for a timer, and a first key can be lost
