// <event-badge session="id">: the last routed event of a session that has not been looked at since.

import { currentView } from "./page.js";
import { isRouted, KINDS } from "./routes.js";
import { recall, remember } from "./storage.js";

const MAX_BADGES = 200;

const stored = () => new Map(JSON.parse(recall("badges") ?? "[]"));

function change(edit) {
  const badges = stored();
  edit(badges);
  remember("badges", JSON.stringify([...badges].slice(-MAX_BADGES)));
  showAll();
}

function showAll() {
  for (const badge of document.querySelectorAll("event-badge")) badge.show();
  document.dispatchEvent(new Event("news"));
}

/** The session, or other subject of events, whose page this tab has in front of its reader. */
export function sessionInView() {
  if (document.hidden) return "";
  const view = currentView();
  return view.session || view.council || view.study || view.repo;
}

export function noteEvent({ event, sessionId, entry }) {
  const id = entry.subject?.id ?? sessionId;
  change((badges) => {
    if (event === "working" || event === "needs_input") badges.delete(id);
    if (event === "conflict_cleared" && badges.get(id) === "conflict") badges.delete(id);
    // A question needs no badge of ours: the session is amber for as long as it is open.
    const badged = event !== "needs_input" && !entry.quiet && isRouted(event, "badge");
    if (badged && id !== sessionInView()) badges.set(id, event);
  });
}

function clearOpened() {
  if (stored().has(sessionInView())) change((badges) => badges.delete(sessionInView()));
}

class EventBadge extends HTMLElement {
  connectedCallback() {
    this.show();
  }

  show() {
    const asking = this.hasAttribute("asking") && isRouted("needs_input", "badge");
    const event = asking ? "needs_input" : stored().get(this.getAttribute("session"));
    const pill = Object.assign(document.createElement("span"), {
      className: `pill ${event}`,
      textContent: KINDS[event]?.title.toLowerCase(),
    });
    this.replaceChildren(...(KINDS[event] ? [pill] : []));
  }

  static observedAttributes = ["asking"];

  attributeChangedCallback() {
    this.show();
  }
}

customElements.define("event-badge", EventBadge);
clearOpened();
addEventListener("storage", showAll);
document.addEventListener("visibilitychange", clearOpened);
document.addEventListener("htmx:after:settle", clearOpened);
