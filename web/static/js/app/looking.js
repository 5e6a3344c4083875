// Which session has this person's attention, so that the server pushes nothing about it.

import { sessionInView } from "../badges.js";
import { worker } from "./install.js";

const REPORT_EVERY_MS = 1000; // while they type, point or scroll

/** Its id, or "" on a page of no session, or null if this tab is not in front. */
export const sessionLookedAt = () =>
  document.hasFocus() && !document.hidden ? sessionInView() : null;

/** Calls `report` with that. Returns a way to have it do so at once. */
export function followLooking(report) {
  let last = { session: null, at: 0 };

  function tell() {
    const session = sessionLookedAt();
    if (session && session !== last.session) dismissNotification(session);
    last = { session, at: performance.now() };
    report(session);
  }

  function stir() {
    if (last.session && performance.now() - last.at > REPORT_EVERY_MS) tell();
  }

  for (const type of ["focus", "blur", "visibilitychange"]) addEventListener(type, tell);
  for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(type, stir, { capture: true, passive: true });
  }
  return tell;
}

async function dismissNotification(tag) {
  for (const shown of (await (await worker)?.getNotifications?.({ tag })) ?? []) shown.close();
}
