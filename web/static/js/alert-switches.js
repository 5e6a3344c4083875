// The switches for notifications, push and the chime: under the bell, and again in Settings.

import { chime, isOn, isPermitted } from "./alerts.js";
import { pushObstacle, refreshPush, sendTest, turnPush } from "./app/push.js";
import { clearProblem, showProblem, toast } from "./feedback.js";
import { onNewPage } from "./page.js";
import { remember } from "./storage.js";

const popover = document.getElementById("alerts");
let turning = null; // the name of the switch that is being acted on

const TURN = {
  async notifications(on) {
    if (on) await getPermission();
    remember("alerts.notifications", on ? "on" : "off");
  },
  async push(on) {
    if (on) await getPermission();
    await turnPush(on);
  },
  chime(on) {
    if (on) chime();
    remember("alerts.chime", on ? "on" : "off");
  },
};

async function getPermission() {
  if (!isSecureContext) throw new Error("Browsers notify only on HTTPS or localhost.");
  if (!window.Notification) throw new Error("This browser shows no notifications for a page.");
  await Notification.requestPermission();
  if (isPermitted()) return;
  throw new Error("The browser does not allow this site to notify. Allow it in its settings.");
}

function showSwitches() {
  const obstacle = pushObstacle();
  for (const group of document.querySelectorAll("[data-alerts]")) {
    for (const input of group.querySelectorAll("input")) {
      input.ariaBusy = input.name === turning;
      if (input.name === turning) continue;
      input.checked = isOn(input.name) && (input.name === "chime" || isPermitted());
    }
    const push = group.querySelector("[name=push]");
    push.disabled = Boolean(obstacle);
    group.querySelector("[data-test-push]").hidden = !isOn("push");
    const note = group.querySelector("[data-push-obstacle]");
    if (note.textContent !== obstacle) note.textContent = obstacle;
  }
}

async function attempt(source, action) {
  clearProblem(source);
  try {
    await action();
  } catch (error) {
    showProblem(source, error.message);
  }
}

const refresh = () => refreshPush().then(showSwitches);

document.addEventListener("change", async ({ target }) => {
  if (!target.closest("[data-alerts]")) return;
  if (!turning) {
    turning = target.name;
    showSwitches();
    await attempt(target, () => TURN[target.name](target.checked));
    turning = null;
  }
  showSwitches();
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-test-push]");
  if (!button) return;
  await attempt(button, () => sendTest().then(() => toast("The push service has taken it")));
  refresh();
});

showSwitches();
refresh();
addEventListener("storage", showSwitches);
onNewPage(showSwitches);
document.addEventListener("htmx:after:settle", ({ target }) => {
  if (target.id === "browsers") refresh(); // the server may have ended the subscription
});
popover.addEventListener("beforetoggle", showSwitches);
popover.addEventListener("click", ({ target }) => target.matches("a") && popover.hidePopover());
