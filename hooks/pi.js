// Conductor writes this file, and replaces it. It reports for pi and for oh-my-pi.

import { send } from "./common/send.js";

function usageOf(context) {
  const usages = context.sessionManager
    .getEntries()
    .filter(({ message }) => message?.role === "assistant" && message.usage)
    .map(({ message }) => message.usage);
  const sum = (figure) => usages.reduce((total, usage) => total + (figure(usage) || 0), 0);
  return {
    inputTokens: sum(({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite),
    outputTokens: sum(({ output }) => output),
    costUsd: sum(({ cost }) => cost?.total),
    contextPercent: context.getContextUsage()?.percent,
  };
}

function endingOf(messages) {
  const answer = messages.findLast(({ role }) => role === "assistant");
  if (answer?.stopReason === "aborted") return { state: "idle" };
  if (answer?.stopReason === "error") return { state: "error", message: answer.errorMessage };
  const texts = (answer?.content ?? []).filter(({ type }) => type === "text");
  return { state: "done", message: texts.map(({ text }) => text).join("\n") };
}

export default function (pi) {
  if (!process.env.CONDUCTOR_NOTIFY_TOKEN) return;

  /** A sub-agent loads extensions too, and has no interface. */
  function on(name, reportOf) {
    pi.on(name, (event, context) => {
      const report = context.hasUI && reportOf(event, context);
      if (report) send({ ...report, conversation: context.sessionManager.getSessionId() });
    });
  }

  const opened = (_, { sessionManager }) => ({
    resumed: sessionManager.getEntries().some(({ message }) => message?.role === "user"),
  });
  on("session_start", opened);
  on("agent_start", () => ({ state: "working", prompted: true }));
  const running = new Map(); // only a call's start tells its arguments
  on("tool_execution_start", ({ toolCallId, args }) => {
    running.set(toolCallId, { command: args?.command, path: args?.path });
  });
  on("tool_execution_end", ({ toolCallId, toolName, isError }) => {
    const args = running.get(toolCallId);
    running.delete(toolCallId);
    return { tool: toolName, args, failed: isError };
  });
  on("agent_end", ({ messages, willContinue }, context) =>
    willContinue ? null : { ...endingOf(messages), usage: usageOf(context) },
  );

  // Only oh-my-pi has these.
  on("session_switch", opened);
  on("tool_approval_requested", ({ toolName }) => ({
    state: "needs_input",
    modal: true,
    message: `Allow ${toolName}?`,
  }));
  on("tool_approval_resolved", ({ toolName, approved }) =>
    approved ? { state: "working" } : { state: "working", event: "tool_denied", message: toolName },
  );
}
