import { execFile } from "node:child_process";

const [CONDUCTOR] = "@CONDUCTOR_COMMAND@";
const EDITING_TOOLS = /^(edit|multiedit|write|patch|apply_patch|bash|shell)$/;

/** Tells the commons of a finished tool call. Resolves to what its agent is to be told, if any. */
export function warningsAfter(tool, args, session, cwd) {
  if (!EDITING_TOOLS.test(tool)) return Promise.resolve("");
  const { command, workdir, path, filePath, patchText } = args ?? {};
  const input = { command, workdir, path, filePath, patchText };
  const call = {
    harness: "opencode",
    session_id: session,
    cwd,
    tool_name: tool,
    tool_input: input,
  };
  return new Promise((resolve) => {
    const hook = ["commons", "hook", "post-edit"];
    const child = execFile(CONDUCTOR, hook, { timeout: 5000 }, (_, output) => resolve(output));
    child.stdin.on("error", () => {}).end(JSON.stringify(call));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
    .catch(() => "");
}
