// The Share dialog: a new link goes straight to the clipboard, and its role is remembered.

import { copy } from "./clipboard.js";
import { toast } from "./feedback.js";
import { recall, remember } from "./storage.js";

async function copyText(text, words) {
  if (await copy(text)) toast(words);
}

document.addEventListener("htmx:config:request", ({ target, detail: { ctx } }) => {
  if (target.matches?.("[data-share]")) ctx.request.body.set("role", recall("shareRole") ?? "view");
  if (target.matches?.("[data-remember-role]")) remember("shareRole", target.value);
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const link = ctx.response?.headers.get("X-Conductor-Copy");
  if (!link) return;
  copyText(link, "Link copied");
  if (ctx.sourceElement.matches("[data-reset-when-done]")) ctx.sourceElement.reset();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (button)
    copyText(
      button.dataset.copy,
      button.dataset.copy.includes("/join/") ? "Link copied" : "Copied",
    );
  if (target.matches("[readonly]")) target.select();
});
