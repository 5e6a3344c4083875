// Conductor writes this file, and replaces it. It reports OpenCode 2's tool calls to its session.

import { send } from "../common/send.js";

export default {
  id: "conductor",
  async setup(context) {
    if (!process.env.CONDUCTOR_NOTIFY_TOKEN) return;
    await context.tool.hook("execute.after", ({ tool, input, status }) => {
      const { command, workdir, path, filePath, patchText } = input ?? {};
      send({
        tool,
        args: { command, workdir, path, filePath, patchText },
        failed: status === "error",
      });
    });
  },
};
