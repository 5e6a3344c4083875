// Getting a person's attention: the count in the tab's title, notifications and the chime.

import { shownNotifications, visit, worker } from "./app/install.js";
import { sessionLookedAt } from "./app/looking.js";
import { noteEvent } from "./badges.js";
import { isRouted, KINDS } from "./routes.js";
import { url } from "./server.js";
import { recall, remember } from "./storage.js";

const FRESH_MS = 60000; // an event that waited longer for this tab only leaves its badge
const CHIME_HZ = [880, 1175];

export const isOn = (name) => recall(`alerts.${name}`) === "on";
export const isPermitted = () => window.Notification?.permission === "granted";

export const lastEvent = () => Number(recall("lastEvent") ?? 0);

/** Every tab hears each event. The first to claim it acts for all. */
export function onEvents({ events, last, pushed }) {
  for (const event of events) {
    document.dispatchEvent(new CustomEvent("events:heard", { detail: event }));
    if (event.id > lastEvent()) {
      remember("lastEvent", event.id);
      noteEvent(event);
      alertOf(event, pushed);
    }
  }
  if (events.length) withdrawQuestions(events);
  else remember("lastEvent", last);
}

/** Takes back the notification of each question that is over, wherever it was answered. */
async function withdrawQuestions(events) {
  const changes = events.filter(({ entry }) => ["attention", "status"].includes(entry.type));
  for (const [session, event] of new Map(changes.map((each) => [each.sessionId, each.event]))) {
    if (event === "needs_input") continue;
    for (const shown of await shownNotifications(session)) {
      if (shown.data?.event === "needs_input") shown.close();
    }
  }
}

/** `pushed` lists the events that reach this browser by push. It is empty while push fails. */
function alertOf({ event, sessionId, session, entry }, pushed) {
  const fresh = Date.now() - Date.parse(entry.at) < FRESH_MS;
  const subject = entry.subject ?? { id: sessionId, page: `/sessions/${sessionId}` };
  if (entry.quiet) return;
  if (!fresh || subject.id === sessionLookedAt() || !isRouted(event, "notify")) return;
  if (isOn("chime")) chime();
  const wanted = (isOn("notifications") || isOn("push")) && isPermitted();
  if (wanted && !pushed.includes(event)) {
    notify({ subject, name: session.name, event, message: entry.message });
  }
}

/** By way of the service worker, a tap works after this tab has closed, and on Android at all. */
async function notify(news) {
  const registration = await worker;
  if (registration) return registration.active.postMessage(news);
  const title = `${news.name}: ${KINDS[news.event].title.toLowerCase()}`;
  const options = { body: news.message, tag: news.subject.id, icon: url("/static/mark.svg") };
  new Notification(title, options).onclick = () => {
    focus();
    visit(url(news.subject.page));
  };
}

export function chime() {
  const audio = new AudioContext();
  CHIME_HZ.forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.12;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0.12, start).exponentialRampToValueAtTime(0.001, start + 0.4);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.4);
  });
  setTimeout(() => audio.close(), 1000);
}

function showCount() {
  const count = Number(document.querySelector("[data-waiting]").dataset.waiting);
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
}

showCount();
document.addEventListener("htmx:after:swap", showCount);
document.addEventListener("htmx:finally:request", showCount);
