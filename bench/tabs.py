"""What a browser's tab says on /ws/page."""

from conductor import protocol


def greeting(token: str, view: dict[str, str]) -> list[bytes]:
    return [
        protocol.control("hello", protocol=1, token=token, cols=0, rows=0),
        protocol.control("watch", view=view, serial=1, lastEvent=0, pieces=True),
    ]
