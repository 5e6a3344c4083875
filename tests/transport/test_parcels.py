"""Parcels, by themselves and on a viewer's connection."""

import random

import pytest

from conductor.transport import parcels
from conductor.transport.parcels import PIECE_BYTES, WINDOW_BYTES, Arrivals, Departures, Parcel
from tests.support.files import Files


def piece(number, data, last=True):
    return b"\x06" + number.to_bytes(4) + bytes([last]) + data


@pytest.mark.parametrize("seed", range(5))
def test_parcels_arrive_whole_and_in_order_within_the_window(seed):
    chance, departures, arrivals = random.Random(seed), Departures(), Arrivals()
    put, got, gone, sent, acked = [], [], [], 0, 0
    while len(got) < 60:
        if len(put) < 60 and chance.random() < 0.2:
            size = chance.choice([0, 1, 3, 9]) * PIECE_BYTES + chance.randrange(-12, -6)
            parcel = Parcel({"n": "\n"}, chance.randbytes(max(size, 0)))
            put.append((number := chance.randrange(5), parcel))
            departures.put(number, parcel.packed(), lambda number=number: gone.append(number))
        elif chance.random() < 0.05:
            departures.acknowledge(total := chance.randint(0, sent + PIECE_BYTES))
            acked = max(acked, min(total, sent))
        elif frame := departures.take():
            assert sent - acked < WINDOW_BYTES
            assert len(frame) <= 6 + PIECE_BYTES
            sent += len(frame) - 1
            if whole := arrivals.add(frame):
                got.append((whole[0], Parcel.unpack(whole[1])))
        else:
            assert len(got) == len(put) or sent - acked >= WINDOW_BYTES
    assert sorted(got, key=lambda each: each[0]) == sorted(put, key=lambda each: each[0])
    assert (gone, departures.held_bytes) == ([number for number, _ in got], 0)


def test_a_small_parcel_overtakes_a_large_one():
    departures = Departures()
    departures.put(1, bytes(100 * PIECE_BYTES))
    departures.put(2, b"{}")
    assert [departures.take()[4] for _ in range(3)] == [1, 2, 1]


def test_fewer_pieces_are_ahead_of_a_viewer_while_it_types(monkeypatch):
    departures = Departures()
    departures.put(1, bytes(100 * PIECE_BYTES))
    monkeypatch.setattr(parcels, "monotonic", lambda: 10)
    departures.give_way()
    assert len(list(iter(departures.take, None))) == 2
    monkeypatch.setattr(parcels, "monotonic", lambda: 11)
    assert len(list(iter(departures.take, None))) == 6


def test_a_viewer_that_takes_no_pieces_still_has_its_terminal(server, folder):
    (folder / "large").write_bytes(content := random.Random(0).randbytes(200_000))
    viewer, held = server.view(server.sh("exec cat", cwd=str(folder))), []
    files = Files(viewer)
    take, viewer.on_piece = viewer.on_piece, held.append
    numbers = [files.send("raw", path="large")]
    while sum(len(frame) - 1 for frame in held) < WINDOW_BYTES:
        viewer.read()
    filled = len(held)
    numbers += [files.send("raw", path="large") for _ in range(16)]
    viewer.type("echo")
    viewer.sees("echo")
    viewer.sync()
    assert len(held) == filled

    viewer.on_piece = take
    for frame in held:
        take(frame)
    *answers, refused = map(files.answer, numbers)
    assert [answer["body"] for answer in answers] == [content] * 16
    assert refused["error"]["code"] == "too_many_requests"
    assert files.ask("about")["root"]


def test_bad_parcels(server):
    session = server.sh("exec cat")
    viewer = server.view(session)
    files = Files(viewer)
    for number, packed in enumerate([b"", b"[]", b"\xff", b"[" * 9000, b'{"op": "no"}'], 100):
        viewer.socket.send(piece(number, packed))
        assert files.answer(number)["error"]["code"] == "bad_frame"
    viewer.socket.send(b"\x06\0")
    viewer.expect("error", code="bad_frame")
    assert files.ask("about")["root"]

    too_many = [piece(number, b"{", last=False) for number in range(17)]
    too_much = [piece(1, bytes(PIECE_BYTES), last=False)] * 257
    for frames in (too_many, too_much):
        viewer = server.view(session)
        for frame in frames:
            viewer.socket.send(frame)
        assert viewer.closed() == (4413, "parcel_too_large")
