"""The files that were touched, as a viewer asks for them."""

import asyncio

from conductor import protocol
from conductor.protocol import Message
from conductor.session.files.reader import Operation, Reader
from conductor.session.files.threads import for_files
from conductor.session.touches import Touch
from conductor.transport.parcels import Parcel

NEWS_DELAY_S = 0.1  # a burst of touches is one piece of news


async def _touched(reader: Reader, request: Parcel) -> Parcel:
    policy, desk = reader.policy, reader.desk
    _subscribe(reader)
    if not (known := protocol.text(request.fields, "unless")):
        desk.spotter.on_request()
    if known == (version := desk.touched.version):
        return Parcel({"unchanged": True})
    touches = desk.touched.latest_first
    shown = await for_files.run(policy.shown, [t.path for t in touches if not t.outside])
    is_owner = desk.rules.is_own_window(reader.viewer.grant)
    files = [_row(t) for t in touches if (is_owner if t.outside else t.path in shown)]
    return Parcel({"version": version, "files": files})


def _row(touch: Touch) -> Message:
    row = {key: getattr(touch, key) for key in ("path", "op", "tool", "by", "at", "count")}
    return row | {"outside": True} if touch.outside else row


def _subscribe(reader: Reader) -> None:
    listeners, due = reader.desk.touched.listeners, None

    def tell() -> None:
        nonlocal due
        due = None
        if reader.viewer in listeners:
            reader.tell(Parcel({"news": "touched"}))

    def on_touch() -> None:
        nonlocal due
        due = due or asyncio.get_running_loop().call_later(NEWS_DELAY_S, tell)

    if reader.viewer not in listeners:
        listeners[reader.viewer] = on_touch
        reader.on_leaving.callback(listeners.pop, reader.viewer)


OPERATIONS: dict[str, Operation] = {"touched": _touched}
