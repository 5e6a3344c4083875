// What a guest sees once they have joined: a session's terminal, or a run's tiles, and the chat.

import "../chat/sheet.js";
import "../chat/thread.js";
import { GuestRun } from "../crews/guest.js";
import "../files/element.js";
import "../people.js";
import "../tabs.js";
import "../terminal/element.js";

export function fill(root, invitation) {
  for (const element of root.querySelectorAll("[data-fill]")) {
    element.textContent = invitation[element.dataset.fill];
  }
  for (const element of root.querySelectorAll("[data-role]")) {
    element.hidden = element.dataset.role !== invitation.role;
  }
}

/**
 * Put it in the place of `entry`, which comes back when they leave or are put out.
 *
 * @param {{guest: object, route: object}} access
 * @param {(problem?: string) => void} left
 * @returns {() => void} A way to leave.
 */
export function enter(entry, invitation, access, left) {
  const page = document.getElementById("joined").content.firstElementChild.cloneNode(true);
  fill(page, invitation);
  for (const part of page.querySelectorAll(`[data-of=${invitation.runId ? "session" : "run"}]`)) {
    part.remove();
  }
  const thread = page.querySelector("chat-thread");
  thread.setAttribute("thread", invitation.runId ?? invitation.sessionId);
  thread.dataset.about = invitation.runId ? "run" : "session";

  let run;
  const leave = (problem) => {
    run?.close();
    page.replaceWith(entry);
    left(problem);
  };
  const refused = ({ code, message }) => {
    // After an end, the last screens are worth keeping.
    if (code !== "session_ended") leave(message);
    else if (run)
      Object.assign(page.querySelector(".banner"), { textContent: message, hidden: false });
  };

  if (invitation.runId) {
    run = new GuestRun(page.querySelector("tile-grid"), invitation.runId, access, refused);
  } else {
    const terminal = Object.assign(page.querySelector("session-terminal"), access);
    terminal.setAttribute("session", invitation.sessionId);
    page.addEventListener("session:refused", ({ detail }) => refused(detail));
  }
  page.querySelector("[name=leave]").addEventListener("click", () => leave());
  entry.replaceWith(page);
  return leave;
}
