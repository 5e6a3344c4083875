// The filters of a crew's Runs tab, and the view link that a launch tells once.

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

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  const link = ctx.response.headers.get("X-Conductor-View-Link");
  if (!link) return;
  const notice = document.getElementById("view-link");
  notice.querySelector("input").value = link;
  notice.querySelector("[data-copy]").dataset.copy = link;
  notice.showPopover();
});
