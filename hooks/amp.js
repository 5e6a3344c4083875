// Conductor writes this file, and replaces it. It reports Amp's state to its session.

import { spawn } from "node:child_process";

const COMMAND = "@CONDUCTOR_COMMAND@";
const MAX_WAITING = 100;

let waiting = 0;
let delivered = Promise.resolve();

/** In order, and without ever holding the agent up. */
function send(report) {
  if (waiting >= MAX_WAITING) return;
  waiting += 1;
  delivered = delivered
    .then(() => run(JSON.stringify(report)))
    .catch(() => {})
    .finally(() => waiting--);
}

function run(payload) {
  return new Promise((resolve) => {
    const child = spawn(COMMAND[0], COMMAND.slice(1), { stdio: ["pipe", "ignore", "ignore"] });
    child.on("error", resolve).on("close", resolve);
    child.stdin.on("error", resolve).end(payload);
  });
}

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
  amp.on("tool.result", ({ tool, input }) => {
    send({ tool, args: { command: input?.cmd ?? input?.command, path: input?.path } });
  });
  amp.on("agent.end", (event) => {
    send({ ...endingOf(event), conversation: event.thread?.id });
  });
}
