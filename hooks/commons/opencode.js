// Conductor writes this file, and replaces it. It joins OpenCode 1 to its repository's commons.

import { warningsAfter } from "../common/warnings.js";

export const ConductorCommons = async ({ directory }) => ({
  async "shell.env"({ sessionID }, { env }) {
    if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
  },
  async "tool.execute.after"({ tool, args, sessionID }, result) {
    const warnings = await warningsAfter(tool, args, sessionID, directory);
    if (warnings) result.output += `\n\n${warnings}`;
  },
});
