// Conductor writes this file, and replaces it. It reports OpenCode 1's state to its session.

import { send } from "./common/send.js";

async function usageOf(client, id) {
  const { data: messages } = await client.session.messages({ path: { id } });
  const answers = messages.map(({ info }) => info).filter(({ tokens }) => tokens?.output);
  const read = ({ tokens }) => tokens.input + tokens.cache.read + tokens.cache.write;
  const sum = (figure) => answers.reduce((total, answer) => total + figure(answer), 0);
  const last = answers.at(-1);
  const { providers } = (await client.config.providers()).data;
  const provider = providers.find(({ id }) => id === last.providerID);
  const window = provider?.models[last.modelID]?.limit?.context;
  return {
    inputTokens: sum(read),
    outputTokens: sum(({ tokens }) => tokens.output + tokens.reasoning),
    costUsd: sum(({ cost }) => cost),
    contextPercent: window ? (100 * (read(last) + last.tokens.output)) / window : undefined,
  };
}

export const Conductor = async ({ client }) => {
  if (!process.env.CONDUCTOR_NOTIFY_TOKEN) return {};
  const subagents = new Set();
  let ending = null; // what to report when the running turn goes idle

  function onStatus({ sessionID: conversation, status }) {
    if (status.type === "idle") {
      if (!ending) return;
      send({ ...ending, conversation });
      send(usageOf(client, conversation).then((usage) => ({ usage })));
      ending = null;
    } else if (!ending || status.type === "retry") {
      ending = { state: "done" };
      send({ state: "working", conversation, message: status.message });
    }
  }

  function onError({ error }) {
    const aborted = error?.name === "MessageAbortedError";
    const outcome = aborted ? { state: "idle" } : { state: "error", message: error?.data?.message };
    if (ending) ending = outcome;
    else send(outcome);
  }

  function onAnswer(refused) {
    if (refused && ending) ending = { state: "idle" };
    send(refused ? { state: "working", event: "tool_denied" } : { state: "working" });
  }

  const ask = (message) => send({ state: "needs_input", modal: true, message });
  const forAnySession = {
    "session.created": ({ info }) => info.parentID && subagents.add(info.id),
    "permission.asked": ({ permission, patterns }) => ask(`${permission}: ${patterns.join(", ")}`),
    "permission.replied": ({ reply }) => onAnswer(reply === "reject"),
    "question.asked": ({ questions }) => ask(questions[0]?.question),
    "question.replied": () => onAnswer(false),
    "question.rejected": () => onAnswer(true),
  };
  const forMainSession = { "session.status": onStatus, "session.error": onError };

  return {
    async event({ event: { type, properties } }) {
      forAnySession[type]?.(properties);
      if (!subagents.has(properties?.sessionID)) forMainSession[type]?.(properties);
    },
    async "chat.message"({ sessionID: conversation }) {
      if (!subagents.has(conversation)) send({ state: "working", prompted: true, conversation });
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      if (ending && !subagents.has(sessionID)) ending = { state: "done", message: text };
    },
    async "tool.execute.after"({ tool, args }) {
      const { command, workdir, filePath, patchText } = args ?? {};
      send({ tool, args: { command, workdir, filePath, patchText } });
    },
  };
};
