"""The file policy against an oracle: each file says whose it is, and the kernel follows paths."""

import os
import random
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest

from conductor.errors import ConductorError
from conductor.workspace.files import listing, saving
from tests.support.trees import plant, verdict

KINDS = {
    "open": ["x", "é", "-n\n", "\udcfe", ".env.example"],
    "secret": [".env", ".Env.local", ".ssh/x", "id_rsa~", ".git-credentials"],
    "git": [".git/config", ".Git/x", "bare/HEAD", "bare/objects/x"],
}
READABLE = {False: {b"open", b"secret", b"git"}, True: {b"open"}}  # by view_only


def kind(content):
    return content.split()[0]


def grow(chance, home, root):
    """Returns every path that it made."""
    folders, files, links = [root], [], []
    for number in range(5):
        folders.append(chance.choice(folders) / f"d{number}")
    wanted = [
        (what, folder / name) for folder in folders for what in KINDS for name in KINDS[what]
        if name.startswith("bare") or chance.random() < 0.4
    ]  # fmt: skip
    wanted += [("own", root / "data/token"), ("own", root / "data/sessions/x")]
    wanted += [("outside", home / "x"), ("outside", home / "project-2/x")]
    for number, (what, path) in enumerate(wanted):
        plant(home, path, content=f"{what} {number}".encode())
        files.append(path)
    for number in range(25):
        link = chance.choice(folders) / f"link{number}"
        target = chance.choice([*files, *(file.parent for file in files), *links, link])
        link.symlink_to(chance.choice([target, os.path.relpath(target, link.parent)]))
        links.append(link)
    for number, file in enumerate([*chance.sample(files[:-4], 3), chance.choice(files[-4:-2])]):
        os.link(file, twin := chance.choice(folders) / f"twin{number}")
        links.append(twin)
    return files + links * 2


def spell(chance, root, paths):
    parts = os.path.relpath(chance.choice(paths), root).split("/")
    for _ in range(chance.randrange(3)):
        detour = chance.choice(paths).name
        extra = chance.choice([["."], [""], [detour, ".."], [".."], [detour], ["..", "project"]])
        at = chance.randint(1, len(parts))
        parts[at:at] = extra
    path = chance.choice(["", "", "./", f"{root}/"]) + "/".join(parts)
    return path.swapcase() if chance.random() < 0.05 else path


def by_the_kernel(root, path):
    with suppress(OSError), open(os.path.join(root, path), "rb") as file:  # noqa: PTH118, PTH123
        return file.read(), os.fstat(file.fileno()).st_nlink
    return None, 0


def listed(policy, folder=""):
    for entry in listing.entries(policy, folder)["entries"]:
        path = f"{folder}/{entry['name']}".lstrip("/")
        if entry["kind"] == "file":
            yield path
        elif entry["kind"] == "folder" and not entry["link"]:
            yield from listed(policy, path)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(4, 100))]
)
def test_random_trees(home, root, controller, guest, seed):
    chance, seen = random.Random(seed), Counter()
    paths = grow(chance, home, root)
    for policy in (controller, guest):
        readable = READABLE[policy.view_only]
        for path in (spell(chance, root, paths) for _ in range(150)):
            (truth, names), got = by_the_kernel(root, path), verdict(policy, path)
            if isinstance(got, bytes):
                assert kind(got) in readable, path
                assert truth in (got, None), path
                assert by_the_kernel(root, policy.resolve(path))[0] == got
            elif names == 1:
                assert kind(truth) not in readable, (path, got)
                with pytest.raises(ConductorError):
                    policy.resolve(path)
            if truth and kind(truth) not in (b"open", b"secret"):
                with pytest.raises(ConductorError):
                    policy.resolve(path, writing=True)
            seen[type(got)] += bool(truth)

        truths = {os.path.relpath(path, root): by_the_kernel(root, path) for path in paths}
        plain = {path for path, (_, names) in truths.items() if names == 1}
        allowed = {path for path in plain if kind(truths[path][0]) in readable}
        assert set(listed(policy)) & plain == allowed
        found = set(listing.find(policy, "x", float("inf"))["paths"])
        assert found & plain == {path for path in allowed if "x" in path}
        no_links = {path for path in plain if "link" not in path}
        assert policy.shown(no_links) == allowed & no_links
    assert min(seen[bytes], seen[str]) > 20


def swap_folder(root):
    (root / "a").rename(root / "aside")
    (root / "a").symlink_to(root.parent / "outside")


def swap_file(root):
    (root / "a/x").unlink()
    (root / "a/x").symlink_to("../data/x")


def swap_in_a_hard_link(root):
    (root / "a/x").unlink()
    os.link(root / "data/x", root / "a/x")


def swap_in_a_pipe(root):
    (root / "a/x").unlink()
    os.mkfifo(root / "a/x")


@pytest.mark.parametrize("swap", [swap_folder, swap_file, swap_in_a_hard_link, swap_in_a_pipe])
@pytest.mark.parametrize("action", ["open", "list", "find", "save"])
def test_a_swap_between_any_two_system_calls_gains_nothing(
    root, controller, monkeypatch, swap, action
):
    plant(root.parent, "outside/x", "outside/x-denied", "project/data/x", content=b"denied")
    act = {
        "open": lambda: verdict(controller, "a/x"),
        "list": lambda: listing.entries(controller, "a"),
        "find": lambda: listing.find(controller, "x", float("inf")),
        "save": lambda: saving.save(controller, "a/x", "saved", "", force=True),
    }[action]

    def interrupted(call):
        def system_call(path, *arguments, **options):
            if str(path).rpartition("/")[2] in ("a", "x", ".") and next(calls) == moment:
                swap(root)
            return call(path, *arguments, **options)

        return system_call

    for moment in count():
        plant(root, "a/x")
        calls = count()
        with monkeypatch.context() as patch, suppress(ConductorError):
            for name in ("open", "lstat", "stat"):
                patch.setattr(os, name, interrupted(getattr(os, name)))
            assert "denied" not in str(act())
        for denied in (root / "../outside/x", root / "data/x"):
            assert denied.read_bytes() == b"denied"
        if next(calls) <= moment:
            break
        if (root / "aside").exists():
            (root / "a").unlink()
            (root / "aside").rename(root / "a")
        (root / "a/x").unlink()
    assert moment > 1


def test_a_hard_link_that_is_removed_once_opened_is_still_refused(root, controller, monkeypatch):
    plant(root, "data/x", content=b"denied")
    os.link(root / "data/x", root / "x")
    real_open = os.open

    def open_and_replace(path, *arguments, **options):
        fd = real_open(path, *arguments, **options)
        if path == "x" and os.fstat(fd).st_nlink > 1:
            (root / "x").unlink()
            plant(root, "x")
        return fd

    monkeypatch.setattr(os, "open", open_and_replace)
    assert verdict(controller, "x") == b"text\n"
