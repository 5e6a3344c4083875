"""Keys and echoes that take a WebSocket's express way keep their place among other frames."""

import random

from websockets.frames import Frame, Opcode


def test_whole_fragmented_and_bunched_keys_arrive_in_the_order_sent(server):
    viewer, rng = server.view(server.sh("stty raw -echo; echo READY; exec cat")), random.Random(1)
    viewer.sees("READY")
    start, words = len(viewer.output), [f"<{n}>".encode() for n in range(600)]
    unsent = iter(words)
    for word in unsent:
        frames = [Frame(Opcode.BINARY, b"\x02" + word)]
        if rng.random() < 0.3:  # these go by the queue, and the key behind them must wait
            frames = [Frame(Opcode.BINARY, b"\x02", fin=False), Frame(Opcode.CONT, word)]
            frames += [Frame(Opcode.BINARY, b"\x02" + next(unsent, b""))]
        viewer.socket.socket.sendall(b"".join(frame.serialize(mask=True) for frame in frames))
        if rng.random() < 0.5:
            viewer.sees(word.decode())
    viewer.sees(words[-1].decode())
    assert viewer.output[start:] == b"".join(words)
