"""What a launch of each built-in agent runs, and that it displaces nothing of the user's."""

import json
import shlex
import tomllib
from itertools import pairwise
from types import SimpleNamespace

import pytest

from conductor.agents.catalog import Catalog
from conductor.agents.command_line import compose
from conductor.agents.hook_files import HookFiles
from conductor.agents.wiring import Wiring
from conductor.paths import DataDir
from conductor.settings import Settings

ID = "01234567-89ab-cdef-0123-456789abcdef"


@pytest.fixture
def launch(tmp_path):
    """The home and the directory are both `tmp_path`."""

    def launch(name, *args, resume="", yolo=False, version="", env=None, catalog=()):
        settings = {"dataDir": tmp_path / "data", "catalog": {"agents": catalog}}
        agent = Catalog(Settings.model_validate(settings)).get(name)
        wiring = Wiring(
            *(agent.adapter, HookFiles(DataDir(tmp_path / "data")), tmp_path / "session", tmp_path),
            *(version, yolo, True, {"HOME": str(tmp_path), "CONDUCTOR_AGENT": name} | (env or {})),
            *(list(agent.command), list(args)),
        )
        line = compose(agent, wiring, resume)
        return SimpleNamespace(
            **line._asdict(), env=wiring.env, files=wiring.files, notes=wiring.notes
        )

    return launch


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8-sig", newline="\r\n")


def then(command):
    words = shlex.split(command) if isinstance(command, str) else command
    return json.loads(words[words.index("--then") + 1])


def overrides(arguments):
    pairs = pairwise(arguments)
    return tomllib.loads("\n".join(value for flag, value in pairs if flag == "-c"))


@pytest.mark.parametrize("form", ["inline", "file", "equals"])
def test_claudes_one_settings_flag_holds_the_users_too(launch, tmp_path, form):
    theirs = json.dumps({"model": "opus", "hooks": {"Stop": [{"hooks": []}]}})
    write(tmp_path / "mine.json", theirs)
    given = {"inline": ["--settings", theirs], "file": ["--settings", "mine.json"]}
    line = launch("claude", *given.get(form, ["--settings=mine.json"]), "fix it", yolo=True)
    settings = json.loads(line.files["claude-settings.json"])
    assert sum(word.startswith("--settings") for word in line.arguments) == 1
    assert (settings["model"], len(settings["hooks"]["Stop"])) == ("opus", 2)
    assert settings["skipDangerousModePermissionPrompt"]
    assert line.arguments[-2:] == ["fix it", "--dangerously-skip-permissions"]


def test_claudes_status_line_runs_the_users(launch, tmp_path):
    theirs = {"statusLine": {"type": "command", "command": "my-line 'a b'", "padding": 2}}
    write(tmp_path / ".claude/settings.json", json.dumps(theirs, indent=2))
    ours = json.loads(launch("claude").files["claude-settings.json"])["statusLine"]
    assert (then(ours["command"])[-1], ours["padding"]) == ("my-line 'a b'", 2)


@pytest.mark.parametrize("settings", ["{broken", "missing.json", '{"hooks": 7}'])
def test_settings_that_cannot_be_read_go_to_the_agent_as_they_are(launch, settings):
    line = launch("claude", "--settings", settings)
    assert (line.arguments[-2:], line.files) == (["--settings", settings], {})
    assert line.notes[0].startswith("No hooks were added")


def test_codex_runs_the_users_notify_and_no_daemon(launch, tmp_path):
    config = 'notify = ["top"]\n[profiles.work]\nnotify = ["say", "é"]\n'
    write(tmp_path / ".codex/config.toml", config)
    for args, theirs in [
        ((), ["top"]),
        (("-p", "work"), ["say", "é"]),
        (("-c", 'notify = ["flag"]'), ["flag"]),
    ]:
        arguments = launch("codex", *args).arguments
        assert then(overrides(arguments)["notify"]) == theirs
        assert arguments.count("--no-daemon") == 1


def test_codex_is_trusted_for_a_yolo_launch_alone(launch, tmp_path):
    assert "projects" not in overrides(launch("codex").arguments)
    given = overrides(launch("codex", yolo=True).arguments)
    assert given["projects"] == {str(tmp_path): {"trust_level": "trusted"}}
    assert given["mcp_servers"]["conductor"]["env_vars"] == ["HOME", "CONDUCTOR_AGENT"]


def test_a_codex_without_an_adapter_still_gets_no_daemon(launch):
    line = launch("codex", catalog=[{"id": "codex", "command": ["/opt/codex"]}])
    assert line.arguments == ["--no-daemon"]


@pytest.mark.parametrize(
    ("version", "arguments", "plugins"), [("1.19.5", [], 3), ("2.2.5", ["--standalone"], 1)]
)
def test_each_opencode_gets_its_own_wiring_beside_the_users(launch, version, arguments, plugins):
    env = {"OPENCODE_CONFIG_CONTENT": '{"plugin": ["theirs"]}'}
    line = launch("opencode", version=version, env=env)
    config = json.loads(line.env["OPENCODE_CONFIG_CONTENT"])
    assert (line.arguments, len(config["plugin"])) == (arguments, plugins)
    assert (config["plugin"][0], list(config["mcp"])) == ("theirs", ["conductor"])


def test_aider_runs_the_users_command_only_if_they_had_it_on(launch, tmp_path):
    write(tmp_path / ".aider.conf.yml", "notifications-command: 'say ''hi''' # loud\n")
    assert "--then" not in launch("aider").env["AIDER_NOTIFICATIONS_COMMAND"]
    ours = launch("aider", "--notifications").env["AIDER_NOTIFICATIONS_COMMAND"]
    assert then(ours)[-1] == "say 'hi'"


def test_a_user_who_picks_the_conversation_is_not_contradicted(launch):
    line = launch("claude", "--continue")
    assert ("--session-id" in line.arguments, line.conversation) == (False, "")
    resumed = launch("claude", "--resume", ID[:-1] + "0", "--model", "opus", resume=ID).arguments
    assert (resumed[:2], resumed[-2:]) == (["--resume", ID], ["--model", "opus"])
    assert resumed.count("--resume") == 1


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("claude", ["--resume", "my-feature", "go"]),
        ("codex", ["resume", "--last", "go"]),
        ("pi", ["--session", "/a/b.jsonl", "go"]),
        ("pi", ["-c", "go"]),
    ],
)
def test_a_resume_drops_the_earlier_choice_with_its_value_and_no_more(launch, name, args):
    assert launch(name, *args, resume=ID).arguments == launch(name, "go", resume=ID).arguments


def test_a_status_line_from_an_excluded_source_is_not_run(launch, tmp_path):
    write(tmp_path / ".claude/settings.local.json", '{"statusLine": {"command": "theirs"}}')
    for sources, runs in {"user,local": True, "user": False, "": False}.items():
        files = launch("claude", "--setting-sources", sources).files
        assert ("theirs" in files["claude-settings.json"]) == runs


def test_an_opencode_of_unknown_version_gets_a_note(launch):
    assert "add --standalone" in launch("opencode").notes[0]


def test_yolo_stays_before_the_end_of_the_options(launch):
    assert launch("amp", "--", "-x", yolo=True).arguments == ["--dangerously-allow-all", "--", "-x"]


@pytest.mark.parametrize(
    ("name", "beginning"),
    [
        ("codex", ["resume", ID]),
        ("copilot", ["--session-id", ID]),
        ("agy", ["--conversation", ID]),
        ("goose", ["session", "--resume", "--name", ID]),
    ],
)
def test_a_resume_names_its_conversation_first(launch, name, beginning):
    assert launch(name, resume=ID).arguments[: len(beginning)] == beginning
