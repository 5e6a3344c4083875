// Where each kind of event goes in this browser, and the Events page's view of that.

import { recall, remember } from "./storage.js";

const DESTINATIONS = { badge: "Badge", notify: "Notification", jump: "Roundhouse", feed: "Feed" };

/** Each event's title and default routes, as the server lists them. */
export const KINDS = JSON.parse(document.querySelector("[data-kinds]").dataset.kinds);

export function isRouted(event, destination) {
  const chosen = recall(`route.${event}.${destination}`);
  return chosen ? chosen === "on" : Boolean(KINDS[event]?.routes.includes(destination));
}

function showRoutes() {
  for (const input of document.querySelectorAll("[data-route]")) {
    input.checked = isRouted(...input.dataset.route.split(" "));
  }
  for (const line of document.querySelectorAll("[data-event]")) {
    line.hidden = !isRouted(line.dataset.event, "feed");
  }
  for (const summary of document.querySelectorAll("[data-routes-of]")) {
    const titles = Object.entries(DESTINATIONS)
      .filter(([destination]) => isRouted(summary.dataset.routesOf, destination))
      .map(([, title]) => title);
    if ("webhook" in summary.dataset) titles.push("Webhook");
    summary.textContent = titles.join(", ") || "Nowhere";
  }
}

showRoutes();
addEventListener("storage", showRoutes);
document.addEventListener("htmx:after:swap", showRoutes);
document.addEventListener("change", ({ target }) => {
  const route = target.dataset.route?.replace(" ", ".");
  if (route) remember(`route.${route}`, target.checked ? "on" : "off");
});
