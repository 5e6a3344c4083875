import pytest

from conductor import settings
from conductor.errors import Invalid
from conductor.workspace.files.fence import host_fence
from conductor_desktop import preferences
from conductor_desktop.preferences import Preferences


def test_the_server_reads_what_was_chosen_over_its_config_file(tmp_path):
    (root := tmp_path / "a, b: c").mkdir()
    (config := tmp_path / "conductor.json").write_text('{"yolo": true, "maxSessions": 3}')
    chosen = Preferences(
        allowedRoots=[str(root)],
        defaultCwd=str(root),
        yolo=False,
        reach="manual",
        publish=False,
        switchyard="https://yard.test",
        switchyardToken="token",
    )
    read = settings.load(config, {}, chosen.variables())
    assert (read.allowed_roots, read.default_cwd) == ([root], root)
    assert (read.yolo, read.reach.mode, read.max_sessions) == (False, "manual", 3)
    assert (read.rendezvous.enabled, read.rendezvous.server) == (False, "https://yard.test")
    assert read.rendezvous.token.get_secret_value() == "token"
    assert Preferences().variables() == {}


def test_they_are_private_and_no_session_serves_them_or_their_data(tmp_path, monkeypatch):
    environ = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / "xdg")}
    for name, value in environ.items():
        monkeypatch.setenv(name, value)
    (folder := preferences.own_folder()).mkdir(parents=True)
    preferences.save(folder, chosen := Preferences(dataDir="~/data", yolo=False))
    assert preferences.load(folder) == chosen
    assert (folder / "settings.json").stat().st_mode & 0o777 == 0o600
    fenced = {place.path for place in host_fence(settings.Settings(), environ).places()}
    assert {folder, tmp_path / "data"} <= fenced


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"dataDir": "data"}', '"dataDir" must be a path that begins with / or ~'),
        ('{"allowedRoots": ["C:\\\\code"]}', r'"allowedRoots\[0\]" must be a path'),
        ('{"yollo": true}', 'Did you mean "yolo"'),
        ("{", "not valid JSON"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, words):
    (tmp_path / "settings.json").write_text(text, "utf-8-sig")
    with pytest.raises(Invalid, match=words):
        preferences.load(tmp_path)
