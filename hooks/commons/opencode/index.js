// Conductor writes this file, and replaces it. It joins OpenCode 2 to its repository's commons.

import { warningsAfter } from "../../common/warnings.js";

export default {
  id: "conductor-commons",
  async setup(context) {
    await context.tool.hook("execute.after", async ({ tool, input, sessionID, result }) => {
      if (!Array.isArray(result?.content)) return;
      const text = await warningsAfter(tool, input, sessionID, context.location.directory);
      if (text) result.content = [...result.content, { type: "text", text }];
    });
  },
};
