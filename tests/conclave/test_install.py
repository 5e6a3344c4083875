import codecs
import json

import pytest

from conductor.paths import shipped


@pytest.fixture
def shell(new_shell, tmp_path):
    shell = new_shell()
    (tmp_path / "stubs/opencode").symlink_to("codex")
    return shell.having(PATH=str(tmp_path / "stubs"))


def test_it_links_the_skill_and_the_plugin_and_seeds_one_setting(shell):
    home = shell.server.home
    (home / ".claude").mkdir()
    settings = home / ".claude/settings.json"
    settings.write_bytes(codecs.BOM_UTF8 + b'{\r\n  "model": "opus"\r\n}\r\n')
    for _ in range(2):
        assert shell.says("install").splitlines() == [
            f"INSTALLED harness=claude skill={home}/.claude/skills/conclave "
            "crossSessionInbound=accept",
            f"INSTALLED harness=codex skill={home}/.agents/skills/conclave",
            f"INSTALLED harness=opencode skill={home}/.agents/skills/conclave "
            f"plugin={home}/.config/opencode/plugins/conclave.js",
        ]
    assert (home / ".claude/skills/conclave").readlink() == shipped("skills") / "conclave"
    assert (home / ".agents/skills/conclave/SKILL.md").is_file()
    assert (home / ".config/opencode/plugins/conclave.js").is_file()
    assert settings.read_bytes() == (
        codecs.BOM_UTF8 + b'{\r\n  "model": "opus",\r\n  "crossSessionInbound": "accept"\r\n}\r\n'
    )
    assert not shell.server.data.exists()


def test_it_follows_the_harnesss_variables_and_keeps_the_users_choice(shell, tmp_path):
    (tmp_path / "c").mkdir()
    (tmp_path / "c/settings.json").write_text('{"crossSessionInbound": "hold"}')
    moved = shell.having(CLAUDE_CONFIG_DIR=f"{tmp_path}/c", OPENCODE_CONFIG_DIR=f"{tmp_path}/o")
    claude, _, opencode = json.loads(moved.says("install", "--json"))["installed"]
    assert (claude["skill"], claude["crossSessionInbound"]) == (
        f"{tmp_path}/c/skills/conclave",
        "hold",
    )
    assert opencode["plugin"] == f"{tmp_path}/o/plugins/conclave.js"


def test_what_is_the_users_own_is_named_and_left(shell):
    home = shell.server.home
    for name, text in {
        ".claude/settings.json": "{oops",
        ".config/opencode/plugins/conclave.js": "mine",
    }.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    code, output, errors = shell.run("install")
    assert (code, output.split()[1], output.count("\n")) == (1, "harness=codex", 1)
    assert "settings.json is not valid JSON" in errors
    assert "conclave.js is your own" in errors
    assert (home / ".claude/settings.json").read_text() == "{oops"
    assert (home / ".config/opencode/plugins/conclave.js").read_text() == "mine"


def test_with_no_harness_it_says_so(shell):
    assert "no harness is on PATH" in shell.having(PATH="/nowhere").refuses("install")
