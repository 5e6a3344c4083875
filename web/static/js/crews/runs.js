// The filters of a crew's Runs tab, and what a launch does to the page.

import htmx from "../../../vendor/htmx/htmx.esm.min.js";
import { preferred } from "../preferences.js";

function earliest() {
  if (preferred.runsDays === "all") return 0;
  const days = Number(preferred.runsDays);
  return days ? Date.now() - days * 86400000 : new Date().setHours(0, 0, 0, 0);
}

function filterRuns() {
  for (const row of document.querySelectorAll("[data-run-state]")) {
    const inState = ["all", row.dataset.runState].includes(preferred.runsState);
    row.hidden = !inState || Date.parse(row.dataset.started) < earliest();
  }
}

filterRuns();
document.addEventListener("preferences:shown", filterRuns);

// A launch changes the region of its own button, which must not then take a second press.
htmx.registerExtension("busy-buttons", {
  htmx_before_morph_node(oldNode, { newNode }) {
    if (!oldNode.matches?.("button.htmx-request:disabled")) return;
    newNode.disabled = true;
    newNode.classList.add("htmx-request");
  },
});

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  const link = ctx.response.headers.get("X-Conductor-View-Link");
  if (!link) return;
  const notice = document.getElementById("view-link");
  notice.querySelector("input").value = link;
  notice.querySelector("[data-copy]").dataset.copy = link;
  notice.showPopover();
});
