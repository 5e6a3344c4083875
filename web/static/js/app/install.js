// The workbench as an installed app: its service worker, and the browser's offer to install it.

import htmx from "../../../vendor/htmx/htmx.esm.min.js";
import { url } from "../server.js";

export const IS_INSTALLED = matchMedia("(display-mode: standalone)").matches;
export const IS_IOS = "standalone" in navigator && navigator.maxTouchPoints > 1;

let offer = null;

/** The registration once its worker runs, or null where there can be none, as on plain HTTP. */
export const worker = register();

async function register() {
  // A first visit has better things to load.
  if (document.readyState !== "complete") {
    await new Promise((resolve) => addEventListener("load", resolve));
  }
  try {
    const registration = await navigator.serviceWorker.register(url("/service-worker.js"));
    return registration ? await navigator.serviceWorker.ready : null;
  } catch {
    return null;
  }
}

export const shownNotifications = async (tag) => (await worker)?.getNotifications?.({ tag }) ?? [];

/** Go to one of our pages, within the shell. */
export function visit(address) {
  if (new URL(address, location).href === location.href) return;
  const main = { target: "#main", select: "#main", swap: "outerHTML" };
  htmx.ajax("GET", address, { ...main, push: "true" });
}

function way() {
  if (IS_INSTALLED) return "installed";
  if (offer) return "offered";
  if (IS_IOS) return "ios";
  return isSecureContext ? "menu" : "insecure";
}

function showWay() {
  for (const each of document.querySelectorAll("[data-install]")) {
    each.hidden = each.dataset.install !== way();
  }
}

function keepOffer(event) {
  event?.preventDefault();
  offer = event;
  showWay();
}

showWay();
document.addEventListener("htmx:after:swap", showWay);
addEventListener("beforeinstallprompt", keepOffer);
addEventListener("appinstalled", () => keepOffer(null));
document.addEventListener("click", ({ target }) => {
  if (target.closest("button[data-install]")) offer.prompt().finally(() => keepOffer(null));
});
if (navigator.serviceWorker) navigator.serviceWorker.onmessage = ({ data }) => visit(data.show);
