"""One Neovim on one file: steps go in, in order, and views of it come out."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self

from conductor.background import spawn
from conductor.errors import ConductorError, Conflict
from conductor.protocol import Message
from conductor.workspace.neovim.console import Console
from conductor.workspace.neovim.grid import Grid
from conductor.workspace.neovim.process import Process
from conductor.workspace.neovim.steps import Step

QUIT_WITHIN_S = 2.0
INTERRUPT_AFTER_S = 0.25
MAX_UNREAD_BYTES = 2048

_HALF_DONE = ("c", "no")  # modes, by how their names begin
_ENDED_BY = {"paste": (), "select": (*_HALF_DONE, "i", "R")}
_INTERRUPT = Step("keys", "<C-c>")
_SOME_KEYS = re.compile(r"(?:<[^<>]{1,32}>|.){1,64}", re.DOTALL)
_SURFACES = dict.fromkeys(("ext_linegrid", "ext_cmdline", "ext_messages", "ext_popupmenu"), True)


class Owner(Protocol):
    def on_view(self, changes: Message) -> None: ...
    def on_written(self, path: str) -> None: ...
    def on_ended(self, problem: str) -> None: ...


def _scripts() -> list[str]:
    return [Path(__file__).with_name(name).read_text() for name in ("companion.lua", "places.lua")]


class Editor:
    def __init__(self, process: Process, path: Path, scripts: list[str], owner: Owner) -> None:
        self.taken = 0  # steps
        self._process, self._owner = process, owner
        self._console, self._grid = Console(), Grid()
        self._queue: asyncio.Queue[tuple[int, Step]] = asyncio.Queue()
        self._begun = 0  # the last step that Neovim was given
        self._unread = 0  # bytes of keys, at most
        self._report: Message = {}
        self._lines: list[str] = []
        self._edits: list[list[Any]] = []  # not yet shown
        self._shown: Message = {}
        self._problem: str | None = None  # "" once it has quit as it was told to
        self._life = spawn(self._live(path, *scripts))

    @classmethod
    async def start(
        cls, program: str, path: Path, cwd: Path, env: Mapping[str, str], owner: Owner
    ) -> Self:
        """Returns before the user's configuration has run, which may ask something, or hang."""
        scripts = await asyncio.to_thread(_scripts)
        command = [program, "--embed", "--cmd", "lua conductor.start()", "--", str(path)]
        return cls(await asyncio.to_thread(Process, command, cwd, env), path, scripts, owner)

    @property
    def unsaved(self) -> bool:
        return bool(self._report.get("unsaved"))

    @property
    def backlog(self) -> int:
        return self._queue.qsize()

    def take(self, step: Step) -> None:
        self.taken += 1
        self._queue.put_nowait((self.taken, step))
        if step == _INTERRUPT:
            asyncio.get_running_loop().call_later(INTERRUPT_AFTER_S, self._interrupt, self.taken)

    def whole_view(self) -> Message:
        """For a viewer that may have missed some changes."""
        self._edits = []
        return self._shown | ({"lines": list(self._lines)} if self._lines else {})

    async def save(self) -> None:
        """After the steps so far. It lasts as long as any question that Neovim has about it."""
        await self._queue.join()
        await self._dismiss()
        if problem := await self._lua("save"):
            raise Conflict("not_written", problem)

    async def discard(self) -> None:
        """Quits, and leaves no swap file."""
        with suppress(ConductorError, TimeoutError):
            async with asyncio.timeout(QUIT_WITHIN_S):
                await self._dismiss()
                await self._process.call("nvim_command", "qall!")
        self.abandon("")
        await self.ended()

    def abandon(self, why: str) -> None:
        """Ends it, and leaves a swap file if anything is unsaved."""
        if self._problem is None:
            self._problem = why
        self._process.terminate()

    async def ended(self) -> None:
        await asyncio.shield(self._life)

    # To Neovim

    async def _live(self, path: Path, companion: str, places: str) -> None:
        await self._process.connect(self._hear)
        try:
            channel, _ = await self._process.call("nvim_get_api_info")
            await self._process.call("nvim_exec_lua", companion, [channel, str(path), places])
            await self._process.call("nvim_ui_attach", 80, 24, _SURFACES)
        except ConductorError as error:
            self.abandon(f"Neovim did not start. It must be 0.7 or later. {error.message}")
        working = spawn(self._work())
        code = await self._process.ended
        await self._queue.join()  # each step fails at once now
        working.cancel()
        lost = f"Neovim ended unexpectedly, with status {code}."
        self._owner.on_ended(lost if self._problem is None else self._problem)

    async def _work(self) -> None:
        while True:
            self._begun, step = await self._queue.get()
            with suppress(ConductorError):
                await self._do(step)
            if self._queue.empty():  # Neovim gets to this once it has used up its keys
                self._process.notify("nvim_exec_lua", "conductor.handled(...)", [self._begun])
            self._queue.task_done()

    async def _do(self, step: Step) -> None:
        if step.kind == "keys":
            self._console.mark_seen()
            await self._type(step.value)
            return
        if step.kind not in ("size", "scroll"):
            await self._dismiss(_ENDED_BY.get(step.kind, _HALF_DONE))
        if step.kind == "size":
            self._process.notify("nvim_ui_try_resize", *step.value)
        else:
            self._process.notify("nvim_exec_lua", f"conductor.{step.kind}(...)", [step.value])
        await self._rest()  # keys overtake calls, so the next must wait for this one

    async def _type(self, keys: str) -> None:
        """Never up to the brim of Neovim's 16 KiB for keys, after which some take no more."""
        for some in _SOME_KEYS.findall(keys):
            if self._unread > MAX_UNREAD_BYTES:
                await self._rest()
            self._unread += await self._process.call("nvim_input", some)

    def _interrupt(self, number: int) -> None:
        """Ctrl-C must not wait its turn behind the very thing that it is meant to end."""
        if self._begun < number:
            self._process.notify("nvim_input", _INTERRUPT.value)

    async def _dismiss(self, modes: tuple[str, ...] = _HALF_DONE) -> None:
        """Ends these modes, and any question or half-typed command, which would hold a call up."""
        if (await self._rest()).startswith(("r", *modes)):
            await self._type("<Esc>")
            await self._rest()

    async def _rest(self) -> str:
        """Once Neovim has done all that it can, its mode: "r" if only a key lets it go on."""
        state = await self._process.call("nvim_get_mode")
        self._unread = 0
        return "r" if state["blocking"] else str(state["mode"])

    def _lua(self, function: str) -> asyncio.Future[Any]:
        return self._process.call("nvim_exec_lua", f"return conductor.{function}()", [])

    # From Neovim

    def _hear(self, method: str, arguments: list[Any]) -> None:
        match method, arguments:
            case "redraw", batches:
                self._on_redraw(batches)
            case "conductor.view", [report, edit]:
                self._on_report(report, edit)
            case "conductor.written", [path]:
                self._owner.on_written(path)
            case "conductor.quit", _ if self._problem is None:
                self._problem = ""

    def _on_redraw(self, batches: list[list[Any]]) -> None:
        for event, *calls in batches:
            part = self._grid if event.startswith(("grid_", "hl_")) else self._console
            for arguments in calls:
                part.hear(event, arguments)
            if event == "flush":
                self._show()

    def _on_report(self, report: Message, edit: list[Any] | None) -> None:
        if edit:
            first, end, lines = edit
            self._lines[first:end] = lines
            self._edits.append(edit)
        if report["handled"] > self._report.get("handled", 0):
            self._console.forget_seen()
        self._report = report
        self._show()

    def _show(self) -> None:
        view, report = self._console.view(), self._report
        # The browser guesses at typed text, so it must know just which keys the text includes.
        if report and (report["mode"][0] != "i" or report["handled"] == self._begun):
            view |= report
            if self._edits:
                view["edits"], self._edits = self._edits, []
        view["screen"] = None if report.get("elsewhere") is None else self._grid.picture()
        changes = {key: value for key, value in view.items() if self._shown.get(key, ...) != value}
        self._shown |= {key: value for key, value in changes.items() if key != "edits"}
        if changes:
            self._owner.on_view(changes)
