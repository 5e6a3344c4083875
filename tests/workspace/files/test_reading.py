"""What a file is taken to be, and when it counts as changed."""

import os

import pytest

from conductor.workspace.files import reading
from conductor.workspace.files.contents import MAX_IMAGE_BYTES, MAX_TEXT_BYTES, describe

PNG = b"\x89PNG\r\n\x1a\n\0"


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.txt", PNG, "image/png"),
        ("a", b"\xff\xd8\xff\xe0\0", "image/jpeg"),
        ("a", b"GIF89a\x01\0", "image/gif"),
        ("a", b"RIFF\n\0\0\0WEBPVP8 ", "image/webp"),
        ("a", b"\0\0\0\x1cftypavif", "image/avif"),
        ("a.ICO", b"\0\0\x01\0\x01", "image/x-icon"),
        ("a.bmp", b"BM\x36\0", "image/bmp"),
        ("cars.txt", b"BMW\n", "UTF-8"),
        ("a.png", b"<script></script>", "UTF-8"),
        ("a.svg", b"<svg/>", "UTF-8"),
        ("empty", b"", "UTF-8"),
        ("a", "café – naïve\n".encode("cp1252"), "Windows-1252"),
        ("a", "\ufeffhé".encode("utf-16-be"), "UTF-16BE"),
        ("a", "hé".encode("utf-32"), "binary"),
        ("a", b"\x7fELF\0", "binary"),
        ("a", bytes(range(1, 256)), "binary"),
    ],
)
def test_kinds(name, data, expected):
    fields, _ = describe(name, data, len(data))
    assert (fields.get("mime") or fields.get("encoding") or fields["kind"]) == expected


def test_large_files(root, controller):
    with (root / "log").open("wb") as file:
        file.write(b"x" + "é".encode() * (MAX_TEXT_BYTES // 2))
        file.truncate(2 << 30)
    fields, body = reading.read(controller, "log")
    assert (fields["kind"], fields["size"], fields["truncated"]) == ("text", 2 << 30, True)
    assert body.decode() == "x" + "é" * (MAX_TEXT_BYTES // 2 - 1)
    assert "only its start" in fields["readOnly"]
    assert reading.raw(controller, "log", (2 << 30) - 3)[1] == bytes(3)

    for size, kind in ((MAX_IMAGE_BYTES, "image"), (MAX_IMAGE_BYTES + 1, "binary")):
        (root / "photo").write_bytes(PNG.ljust(size))
        fields, body = reading.read(controller, "photo")
        assert (fields["kind"], len(body)) == (kind, size if kind == "image" else 0)


def test_a_poll_reads_nothing_once_the_file_has_settled(root, controller, monkeypatch):
    (file := root / "a").write_text("one")
    loads, load = [], reading.load
    monkeypatch.setattr(reading, "load", lambda opened: loads.append(1) or load(opened))
    version = reading.read(controller, "a")[0]["version"]
    for settled_s, expected in ((60, 2), (-1, 3), (-1, 3)):
        monkeypatch.setattr(reading, "SETTLED_S", settled_s)
        assert reading.read(controller, "a", version) == ({"unchanged": True}, b"")
        assert len(loads) == expected
    file.write_text("three")
    assert reading.read(controller, "a", version)[1] == b"three"


def test_an_edit_that_leaves_size_and_times_alike_is_noticed(root, controller, monkeypatch):
    (file := root / "a").write_text("one")
    before, lstat = file.stat(), os.lstat
    monkeypatch.setattr(os, "lstat", lambda p, **k: before if p == "a" else lstat(p, **k))
    version = reading.read(controller, "a")[0]["version"]
    file.write_text("two")
    assert reading.read(controller, "a", version)[1] == b"two"
