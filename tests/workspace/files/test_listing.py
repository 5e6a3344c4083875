"""Listing a folder, and finding files."""

import os
import time

import pytest

from conductor.workspace.files import listing
from tests.support.trees import plant

NEVER = float("inf")


def test_entries(root, controller):
    plant(root, "b", "A", "z/x", "-\n\udcff", "data/token")
    os.mkfifo(root / "pipe")
    links = {"to-z": "z", "to-b": "b", "out": "..", "loop": "loop", "own": "data", "broken": "no"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    answer = listing.entries(controller, "")
    assert [tuple(entry.values()) for entry in answer["entries"] if entry["kind"] != "other"] == [
        ("to-z", "folder", 0, True),
        ("z", "folder", 0, False),
        ("-\n\udcff", "file", 5, False),
        ("A", "file", 5, False),
        ("b", "file", 5, False),
        ("to-b", "file", 5, True),
    ]
    others = {entry["name"] for entry in answer["entries"] if entry["kind"] == "other"}
    assert (others, answer["more"]) == ({"pipe", "out", "loop", "own", "broken"}, False)
    assert listing.entries(controller, "to-z")["entries"][0]["name"] == "x"


@pytest.mark.parametrize("number", [2001, pytest.param(100_000, marks=pytest.mark.full)])
def test_a_crowded_folder(root, guest, number):
    for name in range(number):
        os.close(os.open(f"{root}/{name:06}", os.O_CREAT))
    plant(root, "z/x")
    began = time.process_time()
    answer, found = listing.entries(guest, ""), listing.find(guest, "0", NEVER)
    assert time.process_time() - began < 3
    assert [entry["name"] for entry in answer["entries"]] == ["z"] + [
        f"{name:06}" for name in range(listing.MAX_ENTRIES - 1)
    ]
    assert (answer["more"], len(found["paths"]), found["more"]) == (True, listing.MAX_FOUND, True)


def test_find(root, controller, guest):
    best_first = ["deep/er/User.py", "users.py", "src/all_users.py", "user/index.py"]
    plant(root, *best_first, "node_modules/user.py", ".git/user", "data/user", "Cafe\u0301 au lait")
    plant(root, "user.env", ".ssh/user")
    (root / "again").symlink_to(".")
    assert listing.find(guest, "USER", NEVER) == {"paths": best_first, "more": False}
    assert len(listing.find(controller, "user", NEVER)["paths"]) == 6
    assert listing.find(guest, " py  src/ ", NEVER)["paths"] == ["src/all_users.py"]
    assert listing.find(guest, "CAFÉ", NEVER)["paths"] == ["Cafe\u0301 au lait"]
    assert listing.find(guest, " ", NEVER) == {"paths": [], "more": False}
    assert listing.find(guest, "user", deadline=0) == {"paths": [], "more": True}
