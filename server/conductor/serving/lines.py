"""An answer that comes as lines of JSON, and whose making ends when its client hangs up."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from conductor.errors import ConductorError
from conductor.protocol import Message


class Lines(StreamingResponse):
    media_type = "application/x-ndjson"

    def __init__(self, messages: AsyncGenerator[Message], status_code: int = 200) -> None:
        self._messages = messages
        super().__init__(self._lines(), status_code, {"X-Accel-Buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._messages):  # now, not when it is collected
            await super().__call__(scope, receive, send)

    async def _lines(self) -> AsyncIterator[str]:
        try:
            async for message in self._messages:
                yield json.dumps(message, ensure_ascii=False) + "\n"
        except ConductorError as error:  # too late for a status
            yield json.dumps({"error": error.as_json()}) + "\n"
