"""A viewer's file requests, written from docs/protocol.md."""

import json
from itertools import count


class Files:
    """Over a Viewer. An answer is its fields, with its bytes under "body"."""

    def __init__(self, viewer):
        self.viewer = viewer
        self.news = []
        self._numbers = count(1)
        self._parts = {}
        self._answers = {}
        self._taken = 0
        viewer.on_piece = self._on_piece

    def send(self, op, body=b"", **fields):
        number = next(self._numbers)
        packed = json.dumps({"op": op, **fields}).encode() + b"\n" + body
        for start in range(0, len(packed), 16384):
            head = b"\x06" + number.to_bytes(4) + bytes([start + 16384 >= len(packed)])
            self.viewer.socket.send(head + packed[start : start + 16384])
        return number

    def answer(self, number):
        while number not in self._answers:
            self.viewer.read()
        return self._answers.pop(number)

    def ask(self, op, body=b"", **fields):
        answer = self.answer(self.send(op, body, **fields))
        assert "error" not in answer, answer
        return answer

    def refusal(self, op, body=b"", **fields):
        answer = self.answer(self.send(op, body, **fields))
        assert "error" in answer, answer
        return answer["error"]

    def hears(self, wanted):
        """Reads on to the first news for which `wanted` is true, and forgets all before it."""
        while True:
            while self.news:
                if wanted(news := self.news.pop(0)):
                    return news
            self.viewer.read()

    def _on_piece(self, frame):
        number = int.from_bytes(frame[1:5])
        self._parts.setdefault(number, bytearray()).extend(frame[6:])
        self._taken += len(frame) - 1
        self.viewer.control("pieceAck", bytes=self._taken)
        if frame[5]:
            line, _, body = bytes(self._parts.pop(number)).partition(b"\n")
            parcel = json.loads(line) | {"body": body}
            if number:
                self._answers[number] = parcel
            else:
                self.news.append(parcel)
