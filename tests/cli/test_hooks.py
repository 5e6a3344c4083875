"""`conductor hooks`, and the skill, in a scratch home."""

import codecs
import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from conductor.agents import adapters
from tests.support.server import CONDUCTOR

THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
THEIRS = {"model": "opus", "note": "é", "hooks": {"Stop": [THEIR_HOOK]}}


@pytest.fixture
def machine(new_server):
    """No server runs."""
    return new_server()


def saved(machine, name, content):
    path = machine.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def statuses(machine):
    return dict(line.split()[:2] for line in machine.run("hooks", "status").stdout.splitlines())


def test_all_are_installed_once_and_taken_out_again(machine):
    assert set(statuses(machine).values()) == {"absent", "manual"}
    first = machine.run("hooks", "install", "all")
    assert first.returncode == 0
    assert "No server has written hooks" in first.stderr
    written = files(machine.home)
    assert all(f"wrote {path}" in first.stdout for path in written)
    by_hand = {"aider": "manual", "dsh": "manual"}
    assert statuses(machine) == dict.fromkeys(adapters.NAMES, "installed") | by_hand

    assert "wrote" not in machine.run("hooks", "install", "all").stdout
    assert files(machine.home) == written
    assert machine.run("hooks", "uninstall", "all").returncode == 0
    assert not any(b"conductor" in content.lower() for content in files(machine.home).values())


def test_a_file_as_people_save_it_keeps_its_content_and_its_form(machine):
    text = json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    real = saved(machine, "dotfiles/claude.json", codecs.BOM_UTF8 + text.encode())
    real.chmod(0o640)
    before, link = real.read_bytes(), machine.home / ".claude/settings.json"
    link.parent.mkdir()
    link.symlink_to(real)

    machine.run("hooks", "install", "claude")
    theirs, ours = json.loads(real.read_bytes())["hooks"]["Stop"]
    assert (theirs, ours["hooks"][0]["command"].split()[0]) == (THEIR_HOOK, CONDUCTOR)
    machine.run("hooks", "uninstall", "claude")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (before, 0o640)
    assert link.is_symlink()


def test_codexs_key_goes_above_the_users_tables(machine):
    config = saved(machine, ".codex/config.toml", '# mine\n[tui]\ntheme = "dark"\n')
    machine.run("hooks", "install", "codex")
    parsed = tomllib.loads(config.read_text())
    assert (parsed["notify"][0], parsed["tui"]) == (CONDUCTOR, {"theme": "dark"})
    machine.run("hooks", "uninstall", "codex")
    assert config.read_text() == '# mine\n[tui]\ntheme = "dark"\n'


def test_what_codex_writes_between_our_marks_is_kept(machine):
    machine.run("hooks", "install", "codex")
    config, table = machine.home / ".codex/config.toml", '[mcp_servers.db]\ncommand = "db"\n'
    config.write_text(config.read_text().replace("# <<<", f"{table}# <<<"))
    assert statuses(machine)["codex"] == "installed"
    config.write_text(config.read_text().replace(CONDUCTOR, "/old/conductor"))
    machine.run("hooks", "install", "codex")
    assert tomllib.loads(config.read_text())["notify"][0] == CONDUCTOR
    machine.run("hooks", "uninstall", "codex")
    assert config.read_text() == table


def test_hooks_go_where_the_agent_is_told_to_look(machine):
    machine.run("hooks", "install", "codex", env={"CODEX_HOME": f"{machine.home}/elsewhere"})
    assert {path.relative_to(machine.home).parts[0] for path in files(machine.home)} == {
        "elsewhere"
    }


@pytest.mark.parametrize(
    ("adapter", "name", "content", "words"),
    [
        ("claude", ".claude/settings.json", '{"model": "opus",}', "is not valid JSON"),
        ("claude", ".claude/settings.json", '{"hooks": []}', '"hooks" of an unusual shape'),
        ("claude", ".claude/settings.json", b"\xff\xfe{\0}\0", "is not UTF-8"),
        ("codex", ".codex/config.toml", "model = ", "is not valid TOML"),
        ("codex", ".codex/config.toml", 'notify = "mine"', "has a notify of your own"),
        ("codex", ".codex/hooks.json", json.dumps(THEIRS), "is your own"),
    ],
)
def test_what_is_theirs_or_unreadable_is_left_with_a_snippet(
    machine, adapter, name, content, words
):
    path = saved(machine, name, content)
    before, result = path.read_bytes(), machine.run("hooks", "install", adapter)
    assert (result.returncode, path.read_bytes()) == (1, before)
    assert words in result.stdout
    assert CONDUCTOR in result.stdout.partition("Add this yourself")[2]


def test_codex_has_one_notify_so_the_line_that_is_offered_runs_the_users_too(machine):
    config = saved(machine, ".codex/config.toml", own := 'notify = ["echo", "mine é"]\n')
    refused = machine.run("hooks", "install", "codex")
    assert (refused.returncode, config.read_text()) == (1, own)
    assert "has a notify of your own, so it was left as it is. Replace it" in refused.stdout

    config.write_text(line := re.search("(?m)^notify = .*\n", refused.stdout)[0])
    command = [*tomllib.loads(line)["notify"], "{}"]
    assert command[0] == CONDUCTOR
    assert subprocess.check_output(command, env=machine.env, text=True) == "mine é {}\n"
    assert statuses(machine)["codex"] == "installed"
    for action in ("install", "uninstall"):
        assert (machine.run("hooks", action, "codex").returncode, config.read_text()) == (0, line)
    config.write_text(line.replace(CONDUCTOR, "/old/conductor"))
    assert line in machine.run("hooks", "install", "codex").stdout


def test_a_skill_of_the_users_own_stays_and_gets_no_snippet(machine):
    skill = saved(machine, ".claude/skills/conductor/SKILL.md", "mine")
    output = machine.run("hooks", "install", "claude").stdout
    assert "`conductor skill` prints" in output
    assert "notify" not in output
    machine.run("hooks", "uninstall", "claude")
    assert skill.read_text() == "mine"
    assert '"${CONDUCTOR_BIN:-conductor}" notify' in machine.run("skill").stdout


def test_an_older_binary_is_replaced_in_place_unless_it_has_another_name(machine):
    def entry(program):
        return {"hooks": [{"type": "command", "command": f"{program} notify --hook claude"}]}

    stop = [entry("/old/conductor"), THEIR_HOOK, entry("/old/conductor-dev")]
    path = saved(machine, ".claude/settings.json", json.dumps({"hooks": {"Stop": stop}}))
    assert statuses(machine)["claude"] == "outdated"
    machine.run("hooks", "install", "claude")
    ours, *others = json.loads(path.read_text())["hooks"]["Stop"]
    assert (ours["hooks"][0]["command"].split()[0], others) == (CONDUCTOR, stop[1:])


def test_a_hooks_folder_that_others_can_change_is_refused(machine):
    (machine.data / "hooks").mkdir(parents=True)
    (machine.data / "hooks").chmod(0o755)
    result = machine.run("hooks", "install", "claude")
    assert (result.returncode, files(machine.home)) == (1, {})
    assert "is not private" in result.stderr


def test_another_home_can_be_named(machine, tmp_path):
    assert "not a directory" in machine.run("hooks", "status", "--home", "/nonexistent").stderr
    machine.run("hooks", "install", "pi", "--home", str(tmp_path))
    assert (tmp_path / ".pi/agent/extensions/conductor.js").exists()
    assert files(machine.home) == {}


@pytest.mark.parametrize("switch", ["1", "0"])
def test_a_first_launch_brings_the_skill_and_nothing_else(new_server, switch):
    agent = {"id": "a", "command": ["sh", "-c", "sleep 99"], "adapter": "amp"}
    config, env = {"catalog": {"agents": [agent]}}, {"CONDUCTOR_AGENT_INSTALL_SKILL": switch}
    server = new_server(config=config, env=env).start()
    named = server.variables(server.launch("a"))["CONDUCTOR_SKILL"]
    outside = {p: c for p, c in files(server.home).items() if not p.is_relative_to(server.data)}
    skill = {server.home / ".agents/skills/conductor/SKILL.md": Path(named).read_bytes()}
    assert outside == (skill if switch == "1" else {})


@pytest.mark.full
def test_a_link_to_a_file_that_held_only_our_part_stays(machine):
    real, link = saved(machine, "dotfiles/codex.toml", ""), machine.home / ".codex/config.toml"
    link.parent.mkdir()
    link.symlink_to(real)
    machine.run("hooks", "install", "codex")
    assert "notify" in real.read_text()
    machine.run("hooks", "uninstall", "codex")
    assert (link.is_symlink(), real.read_text()) == (True, "")


@pytest.mark.full
def test_geminis_variable_stands_for_the_whole_home(machine):
    machine.run("hooks", "install", "gemini", env={"GEMINI_CLI_HOME": f"{machine.home}/work"})
    assert {str(path.relative_to(machine.home)) for path in files(machine.home)} == {
        "work/.gemini/settings.json",
        "work/.agents/skills/conductor/SKILL.md",
    }
