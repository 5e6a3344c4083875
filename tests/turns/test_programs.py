"""Which program a turn runs, and what is known of its version."""

import json

import pytest

# It answers with its arguments.
OPENCODE_2 = """#!/bin/sh
[ "$1" = --version ] && exec echo 2.0.0
echo '{"type": "text", "sessionID": "ses_1", "part": {"text": "'"$*"'"}}'
"""


def install(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)


@pytest.mark.full
@pytest.mark.parametrize("named_by", ["command", "PATH"])
def test_the_version_is_that_of_the_program_which_the_catalog_names(new_shell, tmp_path, named_by):
    shell = new_shell()
    install(program := shell.server.home / "tools/opencode", OPENCODE_2)
    install(tmp_path / "stubs/opencode", "#!/bin/sh\necho 1.0.0\n")
    entry = {"id": "opencode", "adapter": "opencode"} | {
        "command": {"command": ["~/tools/opencode"]},
        "PATH": {"command": ["opencode"], "env": {"PATH": f"{program.parent}:/usr/bin:/bin"}},
    }[named_by]
    shell.server.config.write_text(json.dumps({"catalog": {"agents": [entry]}}))
    shell.server.start()
    assert "--standalone" in shell.answer(shell.spawn("hello", harness="opencode")).split()
