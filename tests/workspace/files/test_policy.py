"""The file policy, case by case."""

import os
import socket
from dataclasses import replace

import pytest

from conductor.errors import Forbidden, Invalid
from conductor.workspace.files import survey
from conductor.workspace.files.fence import Fence
from tests.support.trees import plant, verdict

TEXT = b"text\n"
GITS, SECRET, OWN = "git's files are for controllers", "hold secrets", "its own data"


def test_guests_are_refused_by_name_whether_or_not_the_file_exists(root, controller, guest):
    secrets = [".env", "a/.ENV.production", ".env~", "#.env#", ".env.swp", "prod.env", ".env. "]
    secrets += ["id_ed25519", "tls.KEY", ".ssh/config", ".netrc", ".npmrc.bak", ".aws/credentials"]
    secrets += [".codex/auth.json", ".claude/.credentials.json", ".claude.json", "．ｅｎｖ"]
    gits = [".git/config", "a/.GIT/config", ".g\u200cit/config", "b/.git", ".git-credentials"]
    gits += [".gitconfig", "dots/.gitconfig-work", ".config/git/credentials"]
    harmless = [".env.example", "id_rsa.pub", "env.py", ".gitignore", ".github/ci.yml", "auth.json"]
    for planted in (False, True):
        for paths, words in ((secrets, SECRET), (gits, GITS)):
            for path in paths:
                assert words in verdict(guest, path), path
                assert (verdict(controller, path) == TEXT) == planted
                with pytest.raises(Forbidden, match=words):
                    guest.require_name(path)
        assert guest.shown(secrets + gits + harmless) == set(harmless)
        plant(root, *secrets, *gits, *harmless)
    assert {verdict(guest, path) for path in harmless} == {TEXT}


def test_a_private_key_is_known_by_what_it_holds(root, controller, guest):
    header = "-----BEGIN OPENSSH " + "PRIVATE KEY-----"
    plant(root, "deploy", content=f"{header}\n{'A' * 70}\n".encode())
    plant(root, "account.json", content=f'{{"key": "{header}\\n{"A" * 64}"}}'.encode())
    plant(root, "parser.py", content=f'HEADER = "{header}"\n'.encode())
    assert SECRET in verdict(guest, "deploy")
    assert SECRET in verdict(guest, "account.json")
    assert verdict(guest, "parser.py").startswith(b"HEADER")
    assert verdict(controller, "deploy").startswith(b"-----")


def test_dotfiles_are_refused_where_their_links_lead(home, root, guest):
    plant(root, "git/settings", "ssh/work", "vimrc", "settings.ini", ".git/HEAD")
    (home / ".gitconfig").symlink_to(root / "git/settings")
    (home / ".ssh").symlink_to(root / "ssh")
    (root / ".git/config").symlink_to("../settings.ini")
    assert GITS in verdict(guest, "git/settings")
    assert GITS in verdict(guest, "settings.ini")
    assert SECRET in verdict(guest, "ssh/work")
    assert guest.shown(["git/settings", "settings.ini", "ssh/gone", "vimrc"]) == {"vimrc"}


def test_a_repository_is_known_under_any_name(repository, controller, guest):
    root = repository.path
    repository.git("clone", "-q", "--bare", ".", "mirror")
    repository.git("init", "-q", "--separate-git-dir", "store", "apart")
    repository.git("-C", "mirror", "worktree", "add", "-q", "checkout", "main")
    os.link(root / ".git/config", root / "twin")
    controller, guest = replace(controller, root=root), replace(guest, root=root)
    for path in (".git/HEAD", "mirror/config", "store/config", "apart/.git", "twin"):
        assert GITS in verdict(guest, path)
        with controller.open(path) as file:
            assert "git's own" in file.read_only
        with pytest.raises(Forbidden):
            controller.resolve(path, writing=True)
    assert guest.shown(["mirror/packed-refs", "deleted.git/config"]) == set()
    assert verdict(replace(guest, root=root / "mirror/checkout"), "README.md") == b"Hello\n"
    assert GITS in verdict(replace(guest, root=root / ".git/refs"), "heads/main")


def test_a_crews_worktree_is_served_even_from_inside_a_data_directory(repository, guest):
    worktree = repository.worktree()
    guest = replace(guest, fence=Fence([repository.path / ".conductor"]), root=worktree.path)
    assert verdict(guest, "README.md") == b"Hello\n"
    assert GITS in verdict(guest, ".git")
    assert OWN in verdict(replace(guest, root=repository.path), ".conductor/workbench-token")


def test_hard_links(root, controller, guest, monkeypatch):
    plant(root, "data/sessions/1/environment.json", "package.js")
    os.link(root / "data/sessions/1/environment.json", root / "innocent")
    os.link(root / "package.js", root / "twin.js")
    assert OWN in verdict(controller, "innocent")
    assert verdict(controller, "twin.js") == TEXT
    assert "hard links" in verdict(guest, "twin.js")
    monkeypatch.setattr(survey, "MAX_SEARCHED_FOR_LINKS", 2)
    assert "may be Conductor's own" in verdict(controller, "twin.js")


def test_what_is_no_file_is_refused_at_once(root, controller, monkeypatch):
    monkeypatch.chdir(root)
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    (root / "loop").symlink_to("loop")
    (root / "out").symlink_to(root.parent)
    for path, words in {
        "pipe": "a named pipe",
        "socket": "a socket",
        "loop": "in a circle",
        "": "not a file",
        "x" * 300: "too long",
        "x/" * 201: "200 folders",
        "a\nb": '"a\ufffdb" does not exist',
        "../project-2/x": "leads out",
    }.items():
        assert words in verdict(controller, path)
    assert "a device" in verdict(replace(controller, root=root / "/dev"), "zero")
    with pytest.raises(Invalid, match="cannot be followed"):
        controller.resolve("loop/../out/x")


def test_spellings_of_a_path_inside(home, root, controller):
    plant(root, "a/b", "-rf", "new\nline", "\udcff")
    (home / "shortcut").symlink_to(root)
    for path in ("a//b", "./a/../a/b", "~/project/a/b", f"{home}/shortcut/a/b", "../project/a/b"):
        assert controller.resolve(path) == "a/b"
    assert {verdict(controller, path) for path in ("-rf", "new\nline", "\udcff")} == {TEXT}
    plant(root, "~/made-by-mistake")
    assert verdict(controller, "~/made-by-mistake") == TEXT
    odd = ["a/gone", "a/", "\ud800/x", "../x", "/etc/passwd", "a/../data/x", "..", "a\0"]
    assert controller.shown(odd) == {"a/gone", "a/", "\ud800/x"}
