"""Which files are Conductor's own."""

import json
import os

import pytest

from conductor import settings
from conductor.workspace.files.fence import IN_DOUBT, host_fence, server_fence
from conductor.workspace.files.policy import Policy
from tests.support.trees import plant, verdict

TEXT = b"text\n"


def write(path, **values):
    plant(path.parent, path.name, content=json.dumps(values).encode("utf-8-sig"))
    return path


def policy_of(fence, home, config=None, view_only=False, **environ):
    return Policy(home, fence(settings.load(config, {}, environ), environ), view_only)


@pytest.mark.parametrize("fence", [server_fence, host_fence])
def test_the_whole_list(home, fence):
    write(home / "dots/real.json", dataDir="~/state", catalogPath=f"{home}/etc/agents.json")
    write(home / "dots/app.json", dataDir=f"{home}/app-data")
    write(home / "windows/settings.json", dataDir="~/windows-data")
    own = [".conductor/x", "state/x", "etc/agents.json", "etc/old-Agents.json.1", "app-data/x"]
    own += [f"etc/{name}" for name in ("c.json.bak", "c.json~", ".c.json.swp", "#C.JSON#")]
    own += ["xdg/Conductor/x", "xdg/conductor-desktop/x", "windows/x", "windows-data/x"]
    own += [".local/share/conductor/data/x", "dots/real.json~"]
    others = ["etc/other.json", "etc/c.json.d/x", "elsewhere/c.json.bak", "state-2/x", "dots/x"]
    plant(home, *own, *others)
    (config := home / "etc/c.json").symlink_to("../dots/real.json")
    (home / "xdg/Conductor/settings.json").symlink_to(home / "dots/app.json")
    os.link(home / "etc/c.json.bak", home / "twin")
    environ = {"XDG_CONFIG_HOME": f"{home}/xdg", "CONDUCTOR_DESKTOP_DIR": f"{home}/windows"}
    policy = policy_of(fence, home, config, **environ)

    own += ["etc/c.json", "dots/real.json", "dots/app.json"]
    for path in (*own, "twin"):
        assert "its own data" in verdict(policy, path), path
    assert {verdict(policy, path) for path in others} == {TEXT}
    assert policy.shown(own + others) == set(others)


def test_a_host_follows_a_move_and_forgets_nothing(home):
    plant(home, "first/x", "second/x", "third/x", "notes", "agents.json")
    config = write(home / "c.json", dataDir="~/first")
    policy, guest = (policy_of(host_fence, home, config, view) for view in (False, True))
    assert verdict(policy, "second/x") == TEXT
    write(config, dataDir="~/second")
    assert policy.shown(["first/x", "second/x", "third/x"]) == {"third/x"}

    for spoil, words in [
        (lambda: write(config, catalogPath="agents.json"), "catalogPath is not an absolute path"),
        (lambda: config.write_text("{"), "not valid JSON"),
        (config.unlink, "Cannot read"),
        (lambda: os.mkfifo(config), "not a regular file"),
    ]:
        spoil()
        assert words in verdict(policy, "notes")
        assert verdict(guest, "notes") == IN_DOUBT
    config.unlink()
    write(config, dataDir="~/third")
    write(home / "first/conductor.json", catalogPath="~/agents.json")
    assert policy.shown(["first/x", "second/x", "third/x", "agents.json", "notes"]) == {"notes"}


@pytest.mark.parametrize("variable", ["CONDUCTOR_DATA_DIR", "CONDUCTOR_CATALOG_PATH"])
def test_only_a_server_knows_what_its_relative_paths_mean(home, monkeypatch, variable):
    monkeypatch.chdir(home)
    plant(home, "own", "notes")
    hosted, served = (policy_of(f, home, **{variable: "own"}) for f in (host_fence, server_fence))
    assert f"{variable} is not an absolute path" in verdict(hosted, "notes")
    assert served.shown(["own", "notes"]) == {"notes"}
