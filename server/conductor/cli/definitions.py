"""`conductor agents`, `conductor skills` and `conductor rules`. They need no server."""

from argparse import Namespace
from pathlib import Path

from conductor.agents.definitions import FIELDS, Definitions
from conductor.cli import prose
from conductor.cli.conclave.caller import directory
from conductor.cli.tables import table
from conductor.paths import abbreviate
from conductor.protocol import plain

MAX_CELL_CHARS = 100


def run(options: Namespace) -> int:
    definitions = Definitions(Path(directory(options.cwd)), options.kind)
    words = ["description", *FIELDS[options.kind]]
    if options.verb == "create":
        given = {word: _checked(getattr(options, word)) for word in words}
        body = prose.read_message(None) if options.body == "-" else _text(options.body)
        answer = definitions.create(options.name, body, given)
        text = f"Made {abbreviate(answer['path'])}."
    else:
        answer = {options.kind: (found := definitions.all())}
        head = ["name", *words]
        rows = [[_cell(each[word]) for word in head] for each in found]
        nothing = f"There is none in {abbreviate(definitions.folder)}."
        text = table(map(str.upper, head), rows) if rows else nothing
    if options.json:
        prose.write_json(answer)
    else:
        prose.write(text)
    return 0


def _text(argument: str) -> str:
    return prose.read_message(argument) if argument.strip() else ""


def _checked(value: str | list[str]) -> str | list[str]:
    return _text(value) if isinstance(value, str) else [*filter(None, map(_text, value))]


def _cell(text: str) -> str | None:
    return plain(" ".join(text.split()), MAX_CELL_CHARS) or None
