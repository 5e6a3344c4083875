"""A chat completion as an HTTP answer, whole or streamed. A client that hangs up cancels it."""

import asyncio
import json
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from conductor.errors import ConductorError
from conductor.gateway.answers import Shapes
from conductor.gateway.completion import Completion
from conductor.gateway.errors import envelope
from conductor.protocol import Message
from conductor.serving.openai import IGNORED_HEADER, SESSION_HEADER, openai_problem
from conductor.transport.channel import Disconnected, until_one_ends

KEEP_ALIVE_S = 10


class Answering(Response):
    """A stream begins with its first text, so that a failure until then still has its status."""

    def __init__(self, completion: Completion) -> None:
        super().__init__()
        self._completion = completion
        self._request = completion.ask.request
        self._shapes = Shapes(completion.ask.route.name)
        self._begun = self._ended = False
        self._writing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        beside = [self._keep_alive()] if self._request.stream else []
        with suppress(Disconnected):
            await until_one_ends(None, self._answer(scope, receive), _hang_up(receive), *beside)

    async def _answer(self, scope: Scope, receive: Receive) -> None:
        completion = self._completion
        try:
            await completion.run(self._tell)
        except ConductorError as error:
            if self._begun:
                await self._write(_event(envelope(error)), last=True)
                return
            response = openai_problem(error)
        else:
            if self._request.stream:
                await self._write(self._ending(), last=True)
                return
            response = JSONResponse(self._shapes.whole(completion.text, completion.usage))
        self._ended = True
        response.headers.update(self._facts())
        await response(scope, receive, self._send)

    async def _tell(self, piece: str) -> None:
        if self._request.stream:
            await self._write(_event(self._shapes.chunk(content=piece)))

    async def _keep_alive(self) -> None:
        """An agent may work for longer than a proxy waits."""
        while True:
            await asyncio.sleep(KEEP_ALIVE_S)
            await self._write(": working\n\n")

    def _ending(self) -> str:
        chunks = [self._shapes.chunk(finished=True)]
        if self._request.stream_options.include_usage:
            chunks.append(self._shapes.usage_chunk(self._completion.usage))
        return "".join(map(_event, chunks)) + "data: [DONE]\n\n"

    def _facts(self) -> dict[str, str]:
        session, ignored = self._completion.session_id, ", ".join(self._completion.ask.ignored)
        return {k: v for k, v in {SESSION_HEADER: session, IGNORED_HEADER: ignored}.items() if v}

    async def _write(self, text: str, *, last: bool = False) -> None:
        async with self._writing:
            if self._ended:
                return
            self._ended = last
            if not self._begun:
                self._begun = True
                kind = {"Content-Type": "text/event-stream; charset=utf-8"}
                headers = Headers(kind | {"X-Accel-Buffering": "no"} | self._facts()).raw
                await self._send({"type": "http.response.start", "status": 200, "headers": headers})
                text = _event(self._shapes.chunk(role="assistant", content="")) + text
            body = {"body": text.encode(), "more_body": not last}
            await self._send({"type": "http.response.body", **body})


def _event(message: Message) -> str:
    return f"data: {json.dumps(message)}\n\n"


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
