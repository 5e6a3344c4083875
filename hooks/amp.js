// Conductor writes this file, and replaces it. It reports Amp's state to its session.

import { send } from "./common/send.js";

function endingOf({ status, messages = [] }) {
  if (status === "error") return { state: "error" };
  if (status !== "done") return { state: "idle" };
  const answer = messages.findLast(({ role }) => role === "assistant");
  const texts = (answer?.content ?? []).filter(({ type }) => type === "text");
  return { state: "done", message: texts.map(({ text }) => text).join("\n") };
}

// "tool.call" is left alone: its handler must decide whether the tool may run.
export default function (amp) {
  if (!process.env.CONDUCTOR_NOTIFY_TOKEN) return;
  amp.on("agent.start", ({ thread }) => {
    send({ state: "working", prompted: true, conversation: thread?.id });
    return {};
  });
  amp.on("tool.result", ({ tool, input, status }) => {
    const args = { command: input?.cmd ?? input?.command, path: input?.path };
    send({ tool, args, failed: status === "error" });
  });
  amp.on("agent.end", (event) => {
    send({ ...endingOf(event), conversation: event.thread?.id });
  });
}
