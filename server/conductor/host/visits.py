"""What becomes of a circuit that a server has opened for a viewer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from conductor import protocol
from conductor.errors import Forbidden
from conductor.protocol import Hello, Message
from conductor.transport import ice, seal
from conductor.transport.channel import Channel, Serve, explaining, greeting
from conductor.transport.dialing import Dialer
from conductor.transport.keys import HostKey

INVITATION_PATH = "/ws/join"


class Admission(NamedTuple):
    serve: Serve
    dials: bool = True  # False if `serve` passes a dial on, to a host of its own


@dataclass
class Visits:
    key: HostKey
    dialer: Dialer
    own_servers: Callable[[], list[Message]]  # if there are any, in place of the server's

    async def sealed(
        self,
        circuit: Channel,
        opening: Message,
        admit: Callable[[Hello], Admission],
        *,
        relay: bool,
    ) -> None:
        """Through a switchyard, whose word counts for nothing: `admit` checks the link."""
        channel = await seal.accept(circuit, self.key)
        async with explaining(channel):
            hello = await greeting(channel)
            serve, dials = admit(hello)
            await channel.send(protocol.control("paths", direct=self.dialer.enabled, relay=relay))
            if hello.dial and dials:
                await self.dial(channel, opening, serve, hold=False)
            else:
                await serve(channel, hello)

    async def dial(self, line: Channel, opening: Message, serve: Serve, *, hold: bool) -> None:
        servers = self.own_servers() or ice.understood(opening.get("ice"))
        timeout_ms = protocol.whole_number(opening, "timeoutMs")
        await self.dialer.answer(line, servers, timeout_ms, serve, hold=hold)


def inviting(invitation: Message) -> Serve:
    async def serve(channel: Channel, _: Hello) -> None:
        await channel.send(protocol.control("invitation", **invitation))

    return serve


def wrong_link() -> Forbidden:
    return Forbidden("forbidden", "This link is for another session. Is it complete?")
