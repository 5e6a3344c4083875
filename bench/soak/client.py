"""The server's HTTP API, as a careful program would use it."""

import asyncio
import json
from collections import Counter
from typing import Any

import aiohttp

from bench.soak.site import TOKEN, Site

RETRY_S = 0.5


class Unanswered(Exception):
    """The request may or may not have had its effect."""


class Refused(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


class Client:
    def __init__(self, site: Site) -> None:
        self._serving = site.serving
        self.refusals: Counter[str] = Counter()  # by their code
        self.unclear: list[str] = []  # the server's own failures, if they do not name a cause
        self.http = aiohttp.ClientSession(
            f"http://{site.address}",
            connector=aiohttp.TCPConnector(limit=0, force_close=True),
            timeout=aiohttp.ClientTimeout(),
        )

    async def once(self, method: str, path: str, body: object = None, token: str = TOKEN) -> Any:
        """The first line of the answer."""
        headers = {"Authorization": f"Bearer {token}"}
        try:
            async with self.http.request(method, path, json=body, headers=headers) as response:
                is_stream = response.content_length is None and response.status != 204
                text = await (response.content.readline() if is_stream else response.read())
        except aiohttp.ClientError as error:
            raise Unanswered from error
        if is_stream and not text:
            raise Unanswered
        if text and "json" not in response.content_type:
            self.unclear.append(f"{method} {path}: {response.status} {text!r}")
            raise Unanswered
        answer = json.loads(text or "{}")
        if not isinstance(error := answer.get("error"), dict):
            return answer
        self.refusals[code := error["code"]] += 1
        if code in ("server_stopping", "keeper_silent"):
            raise Unanswered
        if "disk is full" in error["message"]:  # a crew's launch gives it as its own reason
            code = "disk_full"
        elif response.status >= 500:
            self.unclear.append(f"{method} {path}: {error}")
        raise Refused(code, error["message"])

    async def surely(self, method: str, path: str, body: object = None, token: str = TOKEN) -> Any:
        """For what is safe to ask twice: until there is a server, and it has room."""
        while True:
            try:
                return await self.once(method, path, body, token)
            except Unanswered:
                pass
            except Refused as refusal:
                if refusal.code != "disk_full":
                    raise
            await self.pause()

    async def pause(self) -> None:
        """Before another try. Hundreds who knock at a closed port would only slow its start."""
        await asyncio.sleep(RETRY_S)
        await self._serving.wait()

    async def sessions(self) -> dict[str, dict[str, Any]]:
        return {
            each["id"]: each for each in (await self.surely("GET", "/api/sessions"))["sessions"]
        }
