import subprocess

import pytest

from conductor.errors import Forbidden, Invalid
from conductor.settings import Settings
from conductor.workspace import git
from conductor.workspace.roots import Roots


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("code/api", "code/app", "code/.hidden", "code/web", "code-other", "private"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "code/a-file").touch()
    (tmp_path / "code/away").symlink_to(tmp_path / "private")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def roots(**settings):
    return Roots(Settings.model_validate({"allowedRoots": ["~/code"], **settings}))


def run_git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", directory, *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("", ["~/code"]),
        ("~/co", ["~/code"]),
        ("~/code/", ["~/code/api", "~/code/app", "~/code/web"]),
        ("~/code/a", ["~/code/api", "~/code/app"]),
        ("~/code/.", ["~/code/.hidden"]),
        ("w", ["~/code/web"]),
        ("~/code/missing/", []),
    ],
)
def test_completion_stays_inside_the_roots(home, typed, offered):
    assert [found.path for found in roots().complete(typed)] == offered


@pytest.mark.parametrize(
    "path", ["~/private/", "~/code-other/", "~/code/away/", "~/code/../private/"]
)
def test_other_places_are_refused_with_the_roots(home, path):
    for ask in (roots().complete, roots().directory):
        with pytest.raises(Forbidden, match=f"allowed roots .{home}/code."):
            ask(path)


def test_browsing_anywhere_does_not_allow_launching_there(home):
    anywhere = roots(paths={"browse": "any"})
    assert [found.path for found in anywhere.complete("~/p")] == ["~/private"]
    with pytest.raises(Forbidden):
        anywhere.directory("~/private")


def test_completion_is_limited(home):
    for number in range(60):
        (home / f"code/web/{number}").mkdir()
    assert len(roots().complete("web/")) == 50


def test_the_default_directory_must_be_inside(home):
    assert roots().directory("") == home / "code"
    with pytest.raises(Invalid, match="defaultCwd"):
        roots(defaultCwd="~/private")


def test_a_service_started_in_the_root_directory_does_not_open_the_machine(home, monkeypatch):
    monkeypatch.chdir("/")
    assert roots(allowedRoots=[]).roots == [home]


def test_repositories_are_marked_and_their_branch_is_known(home):
    for name in ("api", "app"):
        run_git(home / "code" / name, "init", "-b", "feature/users")
    run_git(home / "code/api", "commit", "--allow-empty", "-m", "First")
    assert [found.git for found in roots().complete("~/code/")] == ["repository", "empty", None]
    assert git.branch(home / "code/api") == "feature/users"
    assert git.branch(home / "code/web") is None
