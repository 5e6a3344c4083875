"""An answer for each request that a stopping server breaks off."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conductor.errors import Unavailable
from conductor.serving.problems import problem_for


class Farewell:
    """uvicorn cancels a request only at its end, and would call that an internal error."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        may_answer = scope["type"] == "http"

        async def sending(message: Message) -> None:
            nonlocal may_answer
            may_answer = False
            await send(message)

        try:
            await self._app(scope, receive, sending if may_answer else send)
        except asyncio.CancelledError:
            if may_answer:
                words = "The server is stopping, and this may be only half done. Ask the next."
                problem = problem_for(scope, Unavailable("server_stopping", words))
                await problem(scope, receive, send)
