// This browser's Web Push subscription. It ends with the sign-in, so the server has the last word.

import { isRouted, KINDS } from "../routes.js";
import { KEY_HEADER, request, signInKey } from "../server.js";
import { recall, remember } from "../storage.js";
import { IS_INSTALLED, IS_IOS, worker } from "./install.js";

const SUBSCRIBE_TIMEOUT_MS = 20000;
const NO_SERVICE =
  "The browser did not reach its push service. It may be offline, in a private window, or have " +
  "push messaging switched off in its own settings.";

const isPushOn = () => recall("alerts.push") === "on";

/** Why this browser can have no push, or "". */
export function pushObstacle() {
  if (!isSecureContext) {
    return "Push is off: browsers allow it only on HTTPS or localhost, and this page is plain HTTP.";
  }
  if (IS_IOS && !IS_INSTALLED) {
    return "On iPhone and iPad, push works only in the app. Add it to the Home Screen first.";
  }
  return "PushManager" in window ? "" : "This browser has no Web Push.";
}

function ask(method, path, body) {
  const headers = { [KEY_HEADER]: signInKey(), "Content-Type": "application/json" };
  return request(`/push${path}`, { method, headers, body: JSON.stringify(body) });
}

/** For a request that is answered with whether push is on. */
async function tell(...asked) {
  const { on } = await ask(...asked);
  remember("alerts.push", on ? "on" : "off");
}

const held = async () => (await worker)?.pushManager.getSubscription();

async function subscribe() {
  const registration = await worker;
  if (!registration) throw new Error("The browser does not let this site have a service worker.");
  const { key } = await ask("POST", "/key");
  const options = { userVisibleOnly: true, applicationServerKey: key };
  const late = new Promise((_, reject) => setTimeout(reject, SUBSCRIBE_TIMEOUT_MS));
  return Promise.race([registration.pushManager.subscribe(options), late]).catch(() => {
    throw new Error(NO_SERVICE);
  });
}

function hand(subscription) {
  const events = Object.keys(KINDS).filter((event) => isRouted(event, "notify"));
  return tell("PUT", "", { ...subscription.toJSON(), events });
}

async function turnOn() {
  await (await held())?.unsubscribe(); // it may have ended, or be for a key that is gone
  await hand(await subscribe());
}

async function turnOff() {
  await tell("DELETE", "");
  await (await held())?.unsubscribe();
}

/** Catch up with what changed on either side: the routing, the permission, the subscription. */
async function refresh() {
  if (isPushOn()) await tell("GET", "");
  if (!isPushOn()) return;
  if (Notification.permission !== "granted") await turnOff();
  else await hand((await held()) ?? (await subscribe()));
}

let previous = Promise.resolve();

/** One at a time, or a refresh could bring back what has just been turned off. */
function inTurn(step) {
  const result = previous.then(step);
  previous = result.catch(() => {});
  return result;
}

export const turnPush = (on) => inTurn(on ? turnOn : turnOff);
export const refreshPush = () => inTurn(refresh).catch(() => {}); // the next visit tries again
export const sendTest = () => tell("POST", "/test");

document.addEventListener("change", ({ target }) => {
  if (target.dataset.route?.endsWith(" notify")) refreshPush();
});
