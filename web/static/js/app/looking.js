// Which session has this person's attention, so that the server pushes nothing about it.

import { sessionInView } from "../badges.js";
import { shownNotifications } from "./install.js";

const STIR_EVERY_MS = 1000; // at most, while they type, point or scroll

export const sessionLookedAt = () => (document.hasFocus() ? sessionInView() : "");

/**
 * Reports the session, and whether the person has stirred: a page may also change by itself.
 * Returns the function to call when it does.
 */
export function followLooking(report) {
  let session = "";
  let stirredAt = -Infinity;

  function tell(stirred) {
    const before = session;
    session = sessionLookedAt();
    if (session && session !== before) dismissNotification(session);
    report({ session, stirred });
  }

  function stir({ type, timeStamp }) {
    if (!session || (type !== "pointerdown" && timeStamp - stirredAt < STIR_EVERY_MS)) return;
    stirredAt = timeStamp;
    tell(true);
  }

  for (const type of ["focus", "blur", "visibilitychange"]) {
    addEventListener(type, () => tell(false));
  }
  for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(type, stir, { capture: true, passive: true });
  }
  return () => tell(false);
}

async function dismissNotification(tag) {
  for (const shown of await shownNotifications(tag)) shown.close();
}
