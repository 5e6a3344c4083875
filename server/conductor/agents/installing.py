"""Installing our hooks and the skill in a home directory, on request. These calls block."""

import codecs
import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from conductor.agents import hook_files
from conductor.agents.adapters.base import Adapter
from conductor.agents.edits import Edit, MergedJson, OwnFile, OwnJson, TomlKey, Untouchable
from conductor.errors import Forbidden, Invalid
from conductor.paths import abbreviate, absolute, write_private

Status = Literal["installed", "outdated", "absent", "manual"]


class Plan:
    """What an adapter wants in a home directory. Paths are relative to it."""

    def __init__(self, adapter: Adapter, binary: str) -> None:
        self._adapter = adapter.name
        self._binary = binary
        self.edits: dict[str, Edit] = {}
        self.manual: tuple[str, str] | None = None  # an instruction, and its snippet
        adapter.plan(self)

    def hook_argv(self, event: str = "", *, unless_wired: bool = True) -> list[str]:
        return hook_files.hook_argv(self._binary, self._adapter, event, unless_wired=unless_wired)

    def hook(self, event: str = "", *, unless_wired: bool = True) -> str:
        return shlex.join(self.hook_argv(event, unless_wired=unless_wired))

    def shipped(self, name: str) -> str:
        return hook_files.filled(name, self.hook_argv())

    def own(self, path: str, text: str) -> None:
        self.edits[path] = OwnFile(text, self._binary)

    def merge(self, path: str, document: dict[str, Any]) -> None:
        self.edits[path] = MergedJson(document, self._binary)

    def own_json(self, path: str, document: dict[str, Any]) -> None:
        self.edits[path] = OwnJson(document, self._binary)

    def toml_key(self, path: str, key: str, command: list[str]) -> None:
        self.edits[path] = TomlKey(key, command)

    def by_hand(self, instruction: str, snippet: str) -> None:
        self.manual = instruction, snippet


@dataclass
class Result:
    changed: list[Path] = field(default_factory=list)
    left: list[tuple[str, str]] = field(default_factory=list)  # instructions, with any snippet


def own_home(named: str | None = None) -> Path:
    """What we wrote in another user's home would belong to us, and they could not change it."""
    home = absolute(named or "~")
    if not home.is_dir():
        raise Invalid("bad_home", f"{home} is not a directory.")
    # A container's home may belong to another uid. Under sudo, HOME may be the caller's.
    borrowed = os.geteuid() != 0 and home == absolute("~") and os.access(home, os.W_OK)
    if home.stat().st_uid != os.geteuid() and not borrowed:
        raise Forbidden("bad_home", f"{home} belongs to another user. Run this as that user.")
    return home


class Installer:
    def __init__(self, adapter: Adapter, binary: str, home: Path) -> None:
        self.adapter = adapter
        self.plan = Plan(adapter, binary)
        self.paths = {place(adapter, home, path): edit for path, edit in self.plan.edits.items()}
        skill = place(adapter, home, f"{adapter.skills}/conductor/SKILL.md")
        self.skill = skill if adapter.skills else None
        self._skill_edit = OwnFile(hook_files.skill_text(), binary)

    @property
    def snippets(self) -> list[tuple[str, str]]:
        """What to paste instead of installing, each with its instruction."""
        files = [
            (f"In {abbreviate(path)}, in place of your own:", shared)
            if (shared := _shared(path, edit))
            else (f"In {abbreviate(path)}:", edit.snippet)
            for path, edit in self.paths.items()
        ]
        return [self.plan.manual] if self.plan.manual else files

    def status(self) -> Status:
        if not self.paths:
            return "manual"
        if all(_is_current(path, edit) for path, edit in self.paths.items()):
            return "installed"
        return "outdated" if any(holds(*each) for each in self.paths.items()) else "absent"

    def install(self) -> Result:
        result = Result(left=[self.plan.manual] if self.plan.manual else [])
        for path, edit in self.paths.items():
            if problem := change_file(path, edit.added_to, result):
                shared = _shared(path, edit)
                advice = (
                    "Replace it with this, which runs both:" if shared else "Add this yourself:"
                )
                result.left.append((f"{problem} {advice}", shared or edit.snippet))
        self.install_skill(result)
        return result

    def install_skill(self, result: Result) -> None:
        if self.skill and (problem := change_file(self.skill, self._skill_edit.added_to, result)):
            result.left.append((f"{problem} `conductor skill` prints Conductor's.", ""))

    def uninstall(self, *, skill: bool) -> Result:
        result = Result()
        edits = self.paths | ({self.skill: self._skill_edit} if skill and self.skill else {})
        for path, edit in edits.items():
            if problem := take_out(path, edit, result):
                result.left.append((problem, ""))
        return result


def place(adapter: Adapter, home: Path, path: str) -> Path:
    """Our variables say where the agent looks, but only for the home that they belong to."""
    variable, folder = adapter.moved_by
    moved = home == absolute("~") and os.environ.get(variable)
    if moved and Path(path).is_relative_to(folder):
        return absolute(moved) / Path(path).relative_to(folder)
    return home / path


def remover(edit: Edit) -> Callable[[str | None], str | None]:
    return lambda text: text and edit.removed_from(text)


def take_out(path: Path, edit: Edit, result: Result) -> str | None:
    """As `change_file`. A link is the user's, so it stays even if only our part was behind it."""

    def without_ours(text: str | None) -> str | None:
        rest = remover(edit)(text)
        return edit.blank if text and rest is None and path.is_symlink() else rest

    return change_file(path, without_ours, result)


def _shared(path: Path, edit: Edit) -> str | None:
    """A key can be given only once, so ours cannot be pasted beside the user's."""
    try:
        return edit.shared_with(_read(path)[0] or "") if isinstance(edit, TomlKey) else None
    except Untouchable:
        return None


def _is_current(path: Path, edit: Edit) -> bool:
    try:
        return edit.added_to(text := _read(path)[0]) == text
    except Untouchable:
        return False


def holds(path: Path, edit: Edit) -> bool:
    """Whether the file has our part, in any version."""
    try:
        return remover(edit)(text := _read(path)[0]) != text
    except Untouchable:
        return False


def _read(path: Path) -> tuple[str | None, Callable[[str], bytes]]:
    """The text, and a function that saves text with the same byte order mark and line ends."""
    try:
        data = path.read_bytes()
        text = data.decode("utf-8-sig")
    except FileNotFoundError:
        return None, str.encode
    except UnicodeDecodeError:
        raise Untouchable("is not UTF-8") from None
    except OSError as error:
        raise Untouchable(f"cannot be read ({error.strerror})") from None
    encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    newline = "\r\n" if "\r\n" in text else "\n"
    return text.replace("\r\n", "\n"), lambda new: new.replace("\n", newline).encode(encoding)


def change_file(
    path: Path, change: Callable[[str | None], str | None], result: Result
) -> str | None:
    """Returns why the file was left as it is, if it should have changed."""
    try:
        text, encode = _read(path)
        if (changed := change(text)) == text:
            return None
        if changed is None:
            path.unlink()
        else:
            _replace(path.resolve(), encode(changed))  # a link into someone's dotfiles stays one
    except Untouchable as cause:
        return f"{path} {cause}, so it was left as it is."
    except OSError as error:
        return f"{path} cannot be written ({error.strerror})."
    result.changed.append(path)
    return None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.conductor")
    try:
        write_private(draft, content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
