"""An embedded Neovim, and calls to it that never block the event loop.

pynvim speaks the protocol. Its own transports want an event loop to themselves, and cannot give
a child an environment, so this class stands in for one: a thread reads, and our loop writes.
"""

import asyncio
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from conductor.errors import Conflict, Unavailable

KILL_AFTER_S = 2.0

Listener = Callable[[str, list[Any]], None]


class Process:
    def __init__(self, command: list[str], cwd: Path, env: Mapping[str, str]) -> None:
        """This blocks. Nothing else here does, apart from `run`."""
        from pynvim.msgpack_rpc import AsyncSession, MsgpackStream  # 70 ms that few servers need

        try:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable("no_neovim", f"Neovim did not start: {error}.") from None
        self._session = AsyncSession(MsgpackStream(self))
        self._calls: set[asyncio.Future[Any]] = set()
        # Not a timer of the loop's, since a server that is leaving must wait for it.
        self._killer = threading.Timer(KILL_AFTER_S, self._kill)

    async def connect(self, listener: Listener) -> None:
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[int] = self._loop.create_future()
        self._input, _ = await self._loop.connect_write_pipe(asyncio.Protocol, self._child.stdin)
        threading.Thread(target=self._listen, args=[listener], name="neovim", daemon=True).start()

    def call(self, method: str, *arguments: object) -> asyncio.Future[Any]:
        """Most are answered only once Neovim has run out of keys, and asks no question."""
        answer: asyncio.Future[Any] = self._loop.create_future()
        if self.ended.done():
            answer.set_exception(_gone())
        else:
            self._calls.add(answer)
            self._session.request(method, arguments, partial(self._post, self._settle, answer))
        return answer

    def notify(self, method: str, *arguments: object) -> None:
        self._session.notify(method, arguments)

    def terminate(self) -> None:
        """Neovim takes this as its cue to leave a swap file for whatever is unsaved."""
        if self._child.returncode is None and not self._killer.ident:
            self._child.terminate()
            self._killer.daemon = False
            self._killer.start()

    # What pynvim asks of a transport

    def send(self, data: bytes) -> None:
        """A moment later: pynvim notes whose request it was only after it has sent it."""
        self._post(self._write, data)

    def run(self, on_data: Callable[[bytes], None]) -> None:
        assert self._child.stdout
        with self._child.stdout as output:
            while data := output.read(1 << 16):
                on_data(data)

    # On other threads

    def _listen(self, listener: Listener) -> None:
        try:
            self._session.run(partial(self._post, _decline), partial(self._post, listener))
        finally:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(KILL_AFTER_S)
            self._kill()
            self._killer.cancel()
            self._post(self._on_exit, self._child.wait())

    def _kill(self) -> None:
        if self._child.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)

    def _post(self, callback: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, *arguments)

    # Back on the loop

    def _write(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    def _settle(self, answer: asyncio.Future[Any], error: list[Any] | None, result: Any) -> None:
        self._calls.discard(answer)
        if answer.cancelled():
            return
        if error:
            answer.set_exception(Conflict("neovim_refused", f"Neovim says: {error[1]}"))
        else:
            answer.set_result(result)

    def _on_exit(self, code: int) -> None:
        self._input.close()
        for answer in self._calls:
            if not answer.cancelled():
                answer.set_exception(_gone())
        self.ended.set_result(code)


def _decline(method: str, _arguments: list[Any], response: Any) -> None:
    """A plugin that asks its GUI for something would otherwise wait for ever."""
    response.send(f"Conductor has no {method}", error=True)


def _gone() -> Unavailable:
    return Unavailable("neovim_gone", "Neovim has ended.")
