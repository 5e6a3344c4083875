"""What may come next on a command line, worked out from the commands' own parsers."""

from argparse import REMAINDER, SUPPRESS, Action, ArgumentParser, Namespace, _SubParsersAction
from pathlib import PurePath

from conductor.agents import adapters
from conductor.cli import conclave, crews, usage

FILES, FOLDERS = ":files", ":folders"  # as the only line, each asks the shell for its own

_PATHS = {"DIR": FOLDERS} | dict.fromkeys(("FILE", "GLOB", "COMMAND", "path", "glob"), FILES)


def lines(words: list[str]) -> list[str]:
    """Each is a word, a tab and a description. The last of `words` is the one being typed."""
    program, *typed, last = words if len(words) > 1 else ["", ""]
    line = _Line(conclave.parser() if PurePath(program).name == "conclave" else usage.parser())
    flag, equals, value = last.partition("=") if last.startswith("--") else ("", "", "")
    for word in typed + [flag] * bool(equals):
        line.read(word)
    last = value if equals else last
    offers = line.flags() if last.startswith("-") and line.takes_flags else line.values()
    if isinstance(offers, str):
        return [offers]
    lead = flag + equals if equals else ""
    return [f"{lead}{word}\t{about}" for word, about in offers.items() if word.startswith(last)]


class _Line:
    def __init__(self, parser: ArgumentParser) -> None:
        self._given = Namespace(server=None, token=None, insecure=False, data_dir=None, action=None)
        self._flag: Action | None = None  # the one that waits for its value
        self._beyond_flags = False
        self._enter(parser)

    def _enter(self, parser: ArgumentParser) -> None:
        self._flags = {flag: action for action in parser._actions for flag in action.option_strings}
        self._positionals = [action for action in parser._actions if not action.option_strings]

    @property
    def takes_flags(self) -> bool:
        return not (self._flag or self._beyond_flags)

    def read(self, word: str) -> None:
        if self._flag:
            setattr(self._given, self._flag.dest, word)
            self._flag = None
        elif word.startswith("-") and self.takes_flags:
            self._read_flag(word)
        elif self._positionals:
            action = self._positionals[0]
            setattr(self._given, action.dest, word)
            self._beyond_flags |= action.nargs == REMAINDER
            if isinstance(action, _SubParsersAction) and word in action.choices:
                self._enter(action.choices[word])
            elif action.nargs in (None, "?") or isinstance(action, _SubParsersAction):
                del self._positionals[0]

    def _read_flag(self, word: str) -> None:
        flag, equals, value = word.partition("=")
        self._beyond_flags = word == "--"
        if not (action := self._flags.get(flag)):
            return
        if equals or action.nargs == 0:
            setattr(self._given, action.dest, value if equals else True)
        else:
            self._flag = action

    def flags(self) -> dict[str, str]:
        shown = ((flag, action.help) for flag, action in self._flags.items())
        return {flag: about or "" for flag, about in shown if about != SUPPRESS}

    def values(self) -> dict[str, str] | str:
        if not (action := self._flag or next(iter(self._positionals), None)):
            return self.flags() if self.takes_flags else FILES
        if isinstance(action, _SubParsersAction):
            return {each.dest: each.help or "" for each in action._choices_actions}
        if action.choices:
            return dict.fromkeys(map(str, action.choices), "")
        if action.dest == "adapter":
            return dict.fromkeys(("all", *adapters.NAMES), "")
        if action.dest == "crew" or (action.dest, self._given.action) == ("subject", "export"):
            return dict.fromkeys(crews.ids_at_once(self._given), "")
        name = "FILE" if action.dest == "subject" else str(action.metavar or action.dest)
        return _PATHS.get(name, {})
