"""A save changes the text and nothing else, or else nothing at all."""

import errno
import os
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from conductor.errors import Forbidden, Invalid, TooLarge
from conductor.workspace.files.contents import MAX_TEXT_BYTES, examine
from conductor.workspace.files.reading import read
from conductor.workspace.files.saving import Changed, Saved, save
from tests.support.trees import plant

FORMS = [("utf-8", ""), ("cp1252", "")] + [(e, "\ufeff") for e in ("utf-8", "utf-16le", "utf-16be")]


def version_of(policy, path):
    return read(policy, path)[0]["version"]


def test_an_edit_keeps_the_form_and_the_mode(root, controller):
    chance = random.Random(1)
    for number in range(100):
        (encoding, bom), eol = chance.choice(FORMS), chance.choice(["\n", "\r\n"])
        words = ["a", "\n", "\t", "né", "5 €"] + (["😀", "\u2028", "語"] * (encoding != "cp1252"))
        before, after = ("é\n" + " ".join(chance.choices(words, k=12)) for _ in range(2))
        file, mode = root / str(number), chance.choice([0o600, 0o644, 0o755, 0o664])
        file.write_bytes((bom + before.replace("\n", eol)).encode(encoding))
        file.chmod(mode)
        fields, body = read(controller, file.name)
        assert (body.decode(), fields["readOnly"]) == (before, "")
        if gone := chance.random() < 0.3:
            file.unlink()
        saved = save(controller, file.name, after, fields["version"], force=gone)
        assert file.read_bytes() == (bom + after.replace("\n", eol)).encode(encoding)
        assert (file.stat().st_mode & 0o777, file.stat().st_size) == (mode, saved.size)
        assert saved.version == version_of(controller, file.name)
    assert len(list(root.iterdir())) == 100


def test_any_bytes_come_back_the_same_or_are_read_only():
    chance, editable = random.Random(2), 0
    pieces = [b"a", b"\n", b"\r\n", b"\r", b"\0", b"\xe9", b"\x81", b"\xc3\xa9", b"\xd8", b"a\0"]
    pieces += [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\n\0", b"\xed\xa0\x80"]
    for _ in range(10_000):
        data = b"".join(chance.choices(pieces, k=chance.randrange(6)))
        if not (contents := examine("a", data, len(data))).flaw:
            editable += 1
            as_a_browser_reads_it = contents.body.decode("utf-8-sig")
            assert contents.form.encode(as_a_browser_reads_it) == data
    assert 1000 < editable < 9000


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"a\r\nb\n", "mixes CRLF and LF"),
        (b"a\rb", "carriage returns"),
        ("é".encode() + b"\xff", "not UTF-8"),
        ("привет".encode("cp1251"), "not UTF-8"),
        (b"\xff\xfea", "not UTF-16LE"),
        (b"\0", "binary"),
        pytest.param(b"a" * (MAX_TEXT_BYTES + 1), "only its start", id="large"),
        (b"protected", "write-protected"),
        (b"linked", "hard links"),
    ],
)
def test_what_cannot_be_saved_faithfully_says_why(root, controller, content, words):
    (file := root / "a").write_bytes(content)
    if content == b"protected":
        file.chmod(0o444)
    if content == b"linked":
        os.link(file, root / "b")
    fields, _ = read(controller, "a")
    assert words in fields["readOnly"]
    for force in (False, True):
        with pytest.raises(Forbidden, match=words):
            save(controller, "a", "new", fields["version"], force=force)
    assert file.read_bytes() == content


def test_the_form_outlasts_a_text_that_does_not_show_it(root, controller):
    (file := root / "a").write_bytes(b"caf\xe9\r\n")
    version = save(controller, "a", "tea", version_of(controller, "a")).version
    assert read(controller, "a", version)[0] == {"unchanged": True}
    with pytest.raises(Invalid, match=r'Windows-1252, which has no "語" \(U\+8A9E, line 2\)'):
        save(controller, "a", "a\n語", version)
    assert file.read_bytes() == b"tea"
    save(controller, "a", "thé\n", version)
    assert file.read_bytes() == b"th\xe9\r\n"


def test_a_link_stays_a_link_and_its_target_keeps_its_attributes(root, controller):
    plant(root, "real/a")
    (link := root / "link").symlink_to(file := root / "real/a")
    with suppress(PermissionError):
        os.chown(file, 1234, 5678)
    if sys.platform == "linux":
        os.setxattr(file, "user.note", b"kept")
    before = file.stat()
    with file.open() as reader:
        assert save(controller, "link", "new", version_of(controller, "link")).path == "real/a"
        assert reader.read() == "text\n"  # never half of each
    assert (link.is_symlink(), file.read_text()) == (True, "new")
    assert (file.stat().st_uid, file.stat().st_gid) == (before.st_uid, before.st_gid)
    assert sys.platform != "linux" or os.getxattr(file, "user.note") == b"kept"


def test_of_many_savers_one_wins(root, controller, monkeypatch):
    plant(root, "a")
    rename = os.rename
    monkeypatch.setattr(os, "rename", lambda *a, **k: time.sleep(0.05) or rename(*a, **k))
    version = version_of(controller, "a")
    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(lambda n: save(controller, "a", str(n), version), range(8)))
    winners = [str(n) for n, outcome in enumerate(outcomes) if isinstance(outcome, Saved)]
    assert winners == [(root / "a").read_text()]
    assert [path.name for path in root.iterdir()] == ["a"]


def test_an_edit_made_while_the_draft_is_written_is_kept(root, controller, monkeypatch):
    plant(root, "a")
    version = version_of(controller, "a")
    monkeypatch.setattr(os, "fsync", lambda _: (root / "a").write_text("TEXT\n"))
    assert isinstance(save(controller, "a", "mine", version), Changed)
    assert (root / "a").read_text() == "TEXT\n"
    assert isinstance(save(controller, "a", "mine", version, force=True), Saved)
    assert (root / "a").read_text() == "mine"


def test_a_save_whose_answer_was_lost_can_be_made_again(root, controller):
    (file := root / "a").write_bytes(b"one\r\n")
    version = version_of(controller, "a")
    first = save(controller, "a", "two", version)
    assert save(controller, "a", "two", version) == first
    save(controller, "a", "two\n", first.version)
    assert file.read_bytes() == b"two\r\n"


def test_saving_anyway_replaces_a_text_that_has_lost_its_form_but_no_other_file(root, controller):
    (file := root / "a").write_bytes(b"one\r\n")
    version = version_of(controller, "a")
    for theirs in (b"\0", b"a" * (MAX_TEXT_BYTES + 1)):
        file.write_bytes(theirs)
        with pytest.raises(Forbidden):
            save(controller, "a", "mine\n", version, force=True)
    file.write_bytes(b"one\r\nappended\nlines\n")
    assert isinstance(save(controller, "a", "mine\n", version), Changed)
    save(controller, "a", "mine\n", version, force=True)
    assert file.read_bytes() == b"mine\r\n"


def test_a_text_is_not_saved_at_a_size_that_would_lock_it(root, controller):
    (file := root / "a").write_bytes(b"\r\n")
    version = version_of(controller, "a")
    with pytest.raises(TooLarge, match="960 KiB"):
        save(controller, "a", "a" * (MAX_TEXT_BYTES - 1) + "\n", version)
    assert file.read_bytes() == b"\r\n"
    save(controller, "a", "a" * MAX_TEXT_BYTES, version)
    assert read(controller, "a")[0]["readOnly"] == ""


def test_a_full_disk_loses_nothing(root, controller, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    plant(root, "a")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Invalid, match="No space left"):
        save(controller, "a", "mine", version_of(controller, "a"))
    assert {path.name: path.read_text() for path in root.iterdir()} == {"a": "text\n"}


def test_force_remakes_folders_but_only_where_one_may_write(root, controller, guest):
    plant(root, "a/b/c")
    version = version_of(controller, "a/b/c")
    shutil.rmtree(root / "a")
    assert save(controller, "a/b/c", "mine", version).gone
    refused = [(guest, "a/b/c"), (controller, "n/.git/hooks/x"), (controller, "data/x")]
    for policy, path in (*refused, (controller, "../x/y")):
        with pytest.raises(Forbidden):
            save(policy, path, "mine", version, force=True)
    assert list(root.parent.rglob("*")) == [root]
    save(controller, "a/b/c", "mine", version, force=True)
    assert (root / "a/b/c").read_text() == "mine"
