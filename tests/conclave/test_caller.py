import subprocess
import sys

import pytest

ASK = f"{sys.executable} -c 'from conductor.cli.conclave.caller import address; print(address())'"
ALL = {
    "CLAUDE_CODE_SESSION_ID": "c1",
    "CODEX_THREAD_ID": "t1",
    "OPENCODE_SESSION_ID": "ses_1",
    "OPENCODE_SERVER_URL": "http://127.0.0.1:1",
}


@pytest.mark.parametrize(
    ("outer", "inner", "address"),
    [
        ("claude", "codex", "codex:t1"),
        ("codex", "claude", "claude:c1"),
        ("claude", ".opencode", "opencode:ses_1@http://127.0.0.1:1"),
    ],
)
def test_the_nearest_of_nested_agents_is_the_caller(tmp_path, outer, inner, address):
    for name, command in {outer: f"./{inner}", inner: ASK}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{command}\nexit\n")
        (tmp_path / name).chmod(0o755)
    assert (
        subprocess.check_output([f"./{outer}"], cwd=tmp_path, env=ALL, text=True).strip() == address
    )
