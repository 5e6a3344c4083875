// Getting a person's attention: the count in the tab's title, notifications and the chime.

import { noteEvent, sessionInView } from "./badges.js";
import { isRouted, KINDS } from "./routes.js";
import { url } from "./server.js";
import { recall, remember } from "./storage.js";

const FRESH_MS = 60000; // an event that waited longer for this tab only leaves its badge
const CHIME_HZ = [880, 1175];

const panel = document.getElementById("alerts");
const isOn = (name) => recall(`alerts.${name}`) === "on";
const mayNotify = () => isOn("notifications") && window.Notification?.permission === "granted";

export const lastEvent = () => Number(recall("lastEvent") ?? 0);

/** Every tab hears each event. The first to claim it acts for all. */
export function onEvents({ events, last }) {
  for (const event of events) {
    if (event.id > lastEvent()) {
      remember("lastEvent", event.id);
      noteEvent(event);
      alertOf(event);
    }
  }
  if (!events.length) remember("lastEvent", last);
}

function alertOf({ event, sessionId, session, entry }) {
  const fresh = Date.now() - Date.parse(entry.at) < FRESH_MS;
  const watched = sessionId === sessionInView() && document.hasFocus();
  if (!fresh || watched || !isRouted(event, "notify")) return;
  if (isOn("chime")) chime();
  if (!mayNotify()) return;
  try {
    const title = `${session.name}: ${KINDS[event].title.toLowerCase()}`;
    const options = { body: entry.message, tag: sessionId, icon: url("/static/mark.svg") };
    new Notification(title, options).onclick = () => {
      focus();
      document.querySelector(`#row-${sessionId} a`)?.click();
    };
  } catch {
    // Chrome on Android lets only a service worker notify.
  }
}

function chime() {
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

function showSwitches() {
  panel.querySelector("[name=notifications]").checked = mayNotify();
  panel.querySelector("[name=chime]").checked = isOn("chime");
}

async function onSwitch({ target: { name, checked } }) {
  remember(`alerts.${name}`, checked ? "on" : "off");
  if (checked && name === "chime") chime();
  if (name !== "notifications") return;
  if (checked) await window.Notification?.requestPermission();
  const problem = panel.querySelector(".problem");
  problem.hidden = !checked || mayNotify();
  problem.textContent = isSecureContext
    ? "The browser does not allow this site to notify. Allow it in the site's settings."
    : "Browsers notify only on HTTPS or localhost.";
  showSwitches();
}

showCount();
document.addEventListener("htmx:after:swap", showCount);
document.addEventListener("htmx:finally:request", showCount);
panel.addEventListener("beforetoggle", showSwitches);
panel.addEventListener("change", onSwitch);
