"""The edit hooks. Whatever happens they succeed, so that nothing blocks an edit."""

import json
import os

from conductor.agents.tool_calls import files_report
from conductor.cli.commons.caller import Caller
from conductor.cli.payload import standard_input
from conductor.errors import ConductorError
from conductor.protocol import MISREADINGS
from conductor.reports import KINDS_OF_OPS

EVENTS = {"pre-edit": "PreToolUse", "post-edit": "PostToolUse"}


def run(moment: str, session: str = "", data_dir: str | None = None) -> int:
    """The payload and the answer are in Claude Code's form, which Codex shares."""
    try:
        notices = _notices(moment, standard_input(), session, data_dir)
    except (ConductorError, OSError, *MISREADINGS):
        return 0
    if notices:
        told = {"hookEventName": EVENTS[moment], "additionalContext": "\n".join(notices)}
        print(json.dumps({"hookSpecificOutput": told}))
    return 0


def _notices(moment: str, payload: bytes, session: str, data_dir: str | None) -> list[str]:
    call = json.loads(payload)
    uses = files_report(call["tool_name"], call["tool_input"], call.get("cwd"))["files"]
    files = [
        {"path": use["path"], "kind": KINDS_OF_OPS[use["op"]]}
        for use in uses
        if use["op"] != "read"
    ]
    if not files:
        return []
    caller = Caller(
        "",
        session,
        data_dir,
        cwd=os.path.dirname(files[0]["path"]),  # which may be another checkout than the agent's
        native=call.get("session_id", ""),
        harness=call.get("harness") or ("codex" if "turn_id" in call else "claude"),
    )
    return list((caller.post_quickly(moment, files=files) or {}).get("notices", ()))
