// Conductor writes this file, and replaces it. It reports for DeepSeek Harness.

import { send } from "./common/send.js";

const working = () => ({ state: "working" });
const ask = (message) => ({ state: "needs_input", modal: true, message });

function endingOf({ reason }) {
  if (reason?.kind === "error") return { state: "error", message: reason.error?.message };
  return { state: reason?.kind === "aborted" ? "idle" : "done" };
}

export const name = "conductor";

export function apply(context) {
  if (!process.env.CONDUCTOR_NOTIFY_TOKEN) return;
  const asking = new Set(); // the sessions whose running tool is a question

  const forAnySession = {
    "approval/asked": ({ toolName, reason }) => ask([toolName, reason].filter(Boolean).join(": ")),
    "approval/decided": working,
    "tool/call": ({ name }, id) => name === "ask_user_question" && asking.add(id) && ask(""),
    "tool/result": (_, id) => asking.delete(id) && working(),
  };
  const forMainSession = {
    ...forAnySession,
    "turn/start": () => ({ state: "working", prompted: true }),
    "turn/end": endingOf,
  };

  context.on("session/event", ({ header }, { type, data }) => {
    const meanings = header.origin === "subagent" ? forAnySession : forMainSession;
    const report = meanings[type]?.(data ?? {}, header.id);
    if (report) send(report);
  });
}
