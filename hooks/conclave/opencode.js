// Tells an OpenCode 1 session's shell which session it is, and where messages for it are taken.
//
// A plain `opencode` listens on no port, although its plugins are told of one, at which another
// session may answer. So unless it was given a port, this plugin listens itself, on a socket that
// only its user can reach.

import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const NO_PORT = "http://localhost:4096"; // what a plugin is told when there is none
const ROUTE = /^\/session\/([\w.-]+)\/prompt_async$/;

function listen(client) {
  const folder = mkdtempSync(join(process.env.XDG_RUNTIME_DIR || tmpdir(), "conclave-"));
  const socket = join(folder, "inbox");
  const server = createServer(async (request, response) => {
    try {
      const path = { id: request.url.match(ROUTE)[1] };
      const { parts } = await json(request);
      const { error } = await client.session.get({ path });
      if (!error) await client.session.promptAsync({ path, body: { parts } });
      response.writeHead(error ? 404 : 204).end();
    } catch {
      response.writeHead(400).end();
    }
  });
  server.listen(socket).unref();
  const close = () => rmSync(folder, { recursive: true, force: true });
  process.on("exit", close);
  return { url: `unix:${socket}`, close };
}

export const Conclave = async ({ client, serverUrl }) => {
  let inbox = null;
  return {
    async "shell.env"({ sessionID }, { env }) {
      if (!sessionID) return;
      inbox ??= serverUrl.origin === NO_PORT ? listen(client) : { url: serverUrl.origin };
      env.OPENCODE_SESSION_ID = sessionID;
      env.OPENCODE_SERVER_URL = inbox.url;
    },
    async dispose() {
      inbox?.close?.();
    },
  };
};
