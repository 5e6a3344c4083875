"""The files that a shell command has plainly read or written.

It reads plain words only, and stops at the first construct that it cannot follow, such as a loop or
a substitution. It is asked after the command has run, and believes nothing that the disk denies.
"""

import os
import re
from collections.abc import Iterator

Word = str | None  # None where only the shell knows what it expands to
Use = tuple[str, str]  # an op and a path

_TOKEN = re.compile(
    r"""(?:[ \t]|\\\n)* (?:\#.*)?
    (?: (?P<redirection> \d*(?:<<<|<<-?|>>|[<>]&|<>|>\||[<>]) | &>>? )
      | (?P<end> &&|\|[|&]?|[;&\n]|\Z )
      | (?P<word> (?: [^\s'"\\;&|<>()`] | \\[\s\S] | '[^']*' | "(?:[^"\\`]|\\[\s\S])*+" )++ ) )""",
    re.VERBOSE,
)
_PART = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"|([^\\'"]+)""", re.DOTALL)
_REDIRECTIONS = {"<": "read", ">": "write", ">|": "write", ">>": "edit"}
_BEYOND_US = """
    if for while until case select function { [[ eval exec exit return pushd popd source .
""".split()  # noqa: SIM905
_READERS = ("cat", "head", "tail", "nl", "wc", "less", "more")
_VALUED = {"head": "nc", "tail": "nc", "sed": "ef", "touch": "rdt", "cp": "tS", "mv": "tS"}


class Command:
    def __init__(self, *, certain: bool) -> None:
        self.certain = certain  # it does not follow ||
        self.words: list[Word] = []
        self.redirected: list[Use] = []


def files_of(script: str, cwd: str) -> list[Use]:
    """With absolute paths, in the order of their use."""
    uses: list[Use] = []
    for command in _commands(script):
        program, *arguments = command.words or [""]
        if program is None or program in _BEYOND_US:
            break
        if command.certain:
            named = [*_uses(os.path.basename(program), arguments, cwd), *command.redirected]
            uses += ((op, os.path.join(cwd, path)) for op, path in named)
        if program == "cd":
            target = arguments[0] if command.certain and len(arguments) == 1 else None
            if not (target and os.path.isdir(cwd := os.path.join(cwd, target))):
                break
    return [use for use in uses if _is_borne_out(*use)]


def _is_borne_out(op: str, path: str) -> bool:
    if op == "delete":
        return not os.path.lexists(path) and os.path.isdir(os.path.dirname(path))
    return os.path.isfile(path) and not os.path.normpath(path).startswith(("/dev/", "/proc/"))


def _commands(script: str) -> Iterator[Command]:
    command, place, redirection = Command(certain=True), 0, ""
    documents: list[str] = []  # for each here-document on this line, the pattern of its end
    while (token := _TOKEN.match(script, place)) and "$(" not in _unquoted(token["word"] or ""):
        place = token.end()
        if token["redirection"]:
            redirection = token["redirection"].lstrip("0123456789&")
        elif token["word"]:
            word = _literal(token["word"])
            if redirection in ("<<", "<<-"):
                indent = r"\t*" * (redirection == "<<-")
                documents.append(rf"(?m)^{indent}{re.escape(word or token['word'])}$")
            elif redirection in _REDIRECTIONS and word:
                command.redirected.append((_REDIRECTIONS[redirection], word))
            elif not redirection and (command.words or not re.match(r"\w+=", token["word"])):
                command.words.append(word)
            redirection = ""
        elif not token["end"]:
            yield command
            return
        else:
            while token["end"] == "\n" and documents:
                ending = re.compile(documents.pop(0)).search(script, place)
                place = ending.end() if ending else len(script)
            if command.words or command.redirected or token["end"] != "\n":
                yield command
                piped = token["end"] in ("|", "|&")
                command = Command(certain=command.certain if piped else token["end"] != "||")


def _unquoted(word: str) -> str:
    """Its parts that are neither escaped nor in single quotes."""
    return " ".join(double + bare for _, _, double, bare in _PART.findall(word))


def _literal(word: str) -> Word:
    text = ""
    for escaped, single, double, bare in _PART.findall(word):
        if "$" in double or re.search(r"[$*?\[{~]", bare):
            return None
        text += escaped.strip("\n") + single + re.sub(r'\\(["\\`])|\\\n', r"\1", double) + bare
    return text


def _parted(arguments: list[Word], valued: str) -> tuple[set[str], list[Word]]:
    """The options' letters or long names, and the operands."""
    options: set[str] = set()
    operands: list[Word] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif not word or not word.startswith("-"):
            operands.append(word)
        elif word.startswith("--"):
            options.add(word[2:].partition("=")[0])
        else:
            for place, letter in enumerate(word[1:], 2):
                options.add(letter)
                if letter in valued:
                    if place == len(word):
                        next(words, None)
                    break
    return options, operands


def _uses(program: str, arguments: list[Word], cwd: str) -> list[Use]:
    options, operands = _parted(arguments, _VALUED.get(program, ""))
    if program in ("cp", "mv"):
        plain = options <= {*"fpv", "force", "verbose"}
        return _transfers(operands, cwd, moved=program == "mv") if plain else []
    if program == "sed":
        op = "edit" if options & {"i", "in-place"} else "read"
        scripted = options & {"e", "f", "expression", "file"}
        operands = [word for word in operands if word != ""][0 if scripted else 1 :]
    elif program == "tee":
        op = "edit" if options & {"a", "append"} else "write"
    elif program == "touch":
        op = "write"
    elif program == "rm" and not options & {"r", "R", "d", "recursive", "dir"}:
        op = "delete"
    elif program in _READERS:
        op = "read"
    else:
        return []
    return [(op, path) for path in operands if path]


def _transfers(operands: list[Word], cwd: str, *, moved: bool) -> list[Use]:
    if not (operands and (target := operands[-1])):
        return []
    into_folder, uses = os.path.isdir(os.path.join(cwd, target)), []
    for source in filter(None, operands[:-1]):
        copy = os.path.join(target, os.path.basename(source)) if into_folder else target
        if os.path.isfile(os.path.join(cwd, copy)):
            uses += [("delete" if moved else "read", source), ("write", copy)]
    return uses
