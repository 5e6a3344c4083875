"""Reading a dialog off the screen: by a catalog entry's question, or by its shape alone."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import accumulate
from textwrap import dedent

from conductor import patterns
from conductor.agents.recipes import KEYS, Answer, Question
from conductor.session.attention import menus
from conductor.session.attention.menus import Menu
from conductor.terminal.wire import Look
from conductor.wording import shortened

FOOTER_ROWS = 4  # a footer must be among this many last rows, or the dialog is only being quoted
MAX_TRAIL_ROWS = 20  # how far from the end a question without a footer may be
MAX_CONTEXT_ROWS = 6
MAX_LABEL_CHARS = 160
MAX_SUBJECT_CHARS = 4000

_FRAME = re.compile(r"[─━▔]{20,}")
_DECORATION = re.compile(r"[\s─━╌▔╭╮╰╯┌┐└┘]*")
_KEY_HINT = re.compile(r"(?i)\b(enter|esc)\b.{0,8}\b(confirm|cancel|select|submit|continue|back)")
_HOTKEY = re.compile(r"(.*) \(([a-z]|esc)\)")
_YES_OR_NO = re.compile(r"(?i)(.*?) *[\[(]y(?:es)?/n(?:o)?[\])][?:]? *\w{0,3}")
_INITIALS = re.compile(r"(.*?) *(\(\w\)[\w' ]*(?:/\(\w\)[\w' ]*)+)(?:\[\w+\])?: *\w{0,3}")
_RESTLESS = re.compile(r"\b\d+s\b|[\u2800-\u28ff]|\s")  # timers, spinners, and where rows wrap


@dataclass(frozen=True)
class Choice:
    """Picked by its `keys` if it has any, and else by moving to its `place` and pressing Enter."""

    label: str
    keys: tuple[str, ...] = ()
    place: int | None = None
    confirm: str | None = None


@dataclass(frozen=True)
class Dialog:
    words: str
    subject: str = ""  # the command or file that it is about
    context: str = ""  # whatever else it shows above its choices
    choices: tuple[Choice, ...] = ()
    selected: int | None = None
    sideways: bool = False  # its choices are buttons in one row
    previews: bool = False  # what the highlighted choice would do hides the subject
    echoes: bool = False  # it reads a line, so a key needs an Enter once it has been echoed
    anchor: str = ""  # words of it, as they stand on the squeezed screen
    trail: int | None = None  # without a footer: how many rows follow it

    @property
    def identity(self) -> str:
        """The same for as long as it is the same question, wherever the highlight is."""
        parts = [self.words, self.subject, self.context, *(c.label for c in self.choices)]
        return _RESTLESS.sub("", "".join(parts))

    def replaces(self, earlier: "Dialog") -> bool:
        """Where no wrapping can explain it, even a space makes another command."""
        return self.subject != earlier.subject and "\n" not in self.subject + earlier.subject


class DialogReader:
    def __init__(self, look: Look) -> None:
        self._look = look
        self._boxed = look.text.split("\n")
        self._rows = [row.rstrip() for row in patterns.unboxed(look.text).split("\n")]
        self._filled = [n for n, row in enumerate(self._rows) if not _DECORATION.fullmatch(row)]

    # By the catalog

    def by_rule(self, rule: Question) -> Dialog | None:
        footer, rows = self._footer(rule.footer) if rule.footer else (len(self._rows), self._rows)
        if footer is None:
            return None
        frame = _frame_above(rows, footer) if rule.footer else -1
        if not (found := _last_match(rule.prompt, rows, frame + 1, footer + 1)):
            return None
        first, last, said = found
        trail = max(len(rows), self._look.before_cursor.count("\n") + 1) - last - 1
        if not rule.footer and sum(n > last for n in self._filled) > MAX_TRAIL_ROWS:
            return None

        menu = self._menu(rows, first + 1, footer)
        top = frame + 1 if _encloses(rows, frame, first) else first
        buttons = _row_of_buttons(rows, footer, rule.answers)
        body = "\n".join(rows[top : menu.start if menu else buttons])
        subject = rule.subject and patterns.captured(rule.subject, body)
        dialog = Dialog(
            words=rule.words or said,
            subject=_tidied(subject or ""),
            context=_tidied(body),
            previews=bool(rule.preview and patterns.search(rule.preview, body)),
            anchor=said,
            trail=None if rule.footer else trail,
        )
        if menu:
            return _with_menu(dialog, menu, rule.answers)
        return self._with_buttons(dialog, "".join(rows[buttons : buttons + 1]), rule.answers)

    def _footer(self, pattern: str) -> tuple[int | None, list[str]]:
        """Its row, and the rows. If it is at a panel's right edge, they are cut off there."""
        for n in reversed(self._filled[-FOOTER_ROWS:]):
            if match := patterns.search(pattern, self._rows[n]):
                in_panel = self._boxed[n].lstrip().startswith("┃")
                is_at_the_left = not self._rows[n][: match.start()].strip()
                edge = match.end() + 2 if in_panel and not is_at_the_left else None
                return n, [row[:edge].rstrip() for row in self._rows]
        return None, self._rows

    def _with_buttons(self, dialog: Dialog, row: str, answers: list[Answer]) -> Dialog:
        shown = sorted((a for a in answers if a.label in row), key=lambda a: row.index(a.label))
        if not shown:
            return replace(dialog, choices=_as_written(answers))
        choices = (Choice(a.label, tuple(a.strokes), n, a.confirm) for n, a in enumerate(shown))
        selected = menus.highlighted([answer.label for answer in shown], self._look.styled)
        return replace(dialog, choices=tuple(choices), selected=selected, sideways=True)

    # By shape

    def by_menu(self) -> tuple[Dialog, bool] | None:
        """A menu at the foot of the screen, and whether a hint at its keys follows it."""
        if not (menu := self._menu(self._rows, 0, len(self._rows))):
            return None
        below = [self._rows[n] for n in self._filled if n >= menu.end]
        hinted = any(_KEY_HINT.search(row) for row in below)
        most = FOOTER_ROWS - 1 if menu.selected is not None or hinted else 1
        if len(below) > most or not (menu.numbered or hinted):
            return None
        frame = _frame_above(self._rows, menu.start)
        above = [n for n in self._filled if frame < n < menu.start][-MAX_CONTEXT_ROWS:]
        texts = [_left_column(self._rows[n]) for n in above]
        asking = max((n for n, text in enumerate(texts) if "?" in text), default=None)
        words = "" if asking is None else texts.pop(asking)
        if not _encloses(self._rows, frame, menu.start):
            texts = []  # nothing says where the dialog begins
        context = "\n".join(_left_column(self._rows[n]) for n in above[-3:])
        anchor = patterns.squeezed(_left_column(menu.labels[0]))[:20]
        dialog = Dialog(words, _tidied("\n".join(texts)), context, anchor=anchor)
        return _with_menu(dialog, menu, []), hinted

    def by_line(self) -> Dialog | None:
        """A question that waits at the cursor for a letter."""
        *above, row = self._look.before_cursor.split("\n")
        while above and len(above[-1]) >= self._look.cols:
            row = above.pop() + row
        if match := _YES_OR_NO.fullmatch(row):
            choices = [Choice("Yes", ("y",)), Choice("No", ("n",))]
        elif match := _INITIALS.fullmatch(row):
            options = re.findall(r"\((\w)\)([\w' ]*)", match[2])
            choices = [Choice((key + rest).strip(), (key.lower(),)) for key, rest in options]
        else:
            return None
        context = next(filter(None, reversed(above[-2:])), "").strip()
        words = match[1].strip()
        # A short paragraph that runs into the question is what that is about.
        _, gap, paragraph = "\n".join(above[-MAX_CONTEXT_ROWS:]).rpartition("\n\n")
        subject = _tidied(paragraph) if gap and above[-1] else ""
        return Dialog(words, subject, context, tuple(choices), echoes=True, anchor=words[-20:])

    def _menu(self, rows: list[str], start: int, end: int) -> Menu | None:
        menu = menus.find(rows[start:end], self._look.cols)
        return menu and menu._replace(start=menu.start + start, end=menu.end + start)


def _row_of_buttons(rows: list[str], footer: int, answers: list[Answer]) -> int:
    """The footer's own, unless a narrow screen has put that below them."""
    near = [n for n in (footer, footer - 2) if 0 <= n < len(rows)]
    labels = tuple(answer.label for answer in answers)
    return next((n for n in near if rows[n].lstrip().startswith(labels)), footer)


def _frame_above(rows: list[str], row: int) -> int:
    return max((n for n in range(row) if _FRAME.fullmatch(rows[n])), default=-1)


def _encloses(rows: list[str], frame: int, row: int) -> bool:
    """Whether a dialog begins at this frame, which would otherwise be left from earlier output."""
    return frame >= 0 and "\n\n\n" not in "\n".join(rows[frame : row + 1])


def _last_match(pattern: str, rows: list[str], start: int, end: int) -> tuple[int, int, str] | None:
    """Its first row, its last row and its text."""
    numbers = [n for n in range(start, min(end, len(rows))) if rows[n]]
    pieces = [patterns.squeezed(rows[n]) for n in numbers]
    if not (found := patterns.matches(pattern, " ".join(pieces))):
        return None
    match, ends = found[-1], list(accumulate(len(piece) + 1 for piece in pieces))
    first, last = (numbers[bisect_right(ends, at)] for at in (match.start(), match.end() - 1))
    return first, last, match.group(0)


def _left_column(row: str) -> str:
    return row.strip().partition("   ")[0]


def _tidied(text: str) -> str:
    rows = [row for row in text.split("\n") if not _DECORATION.fullmatch(row)]
    return dedent("\n".join(rows))[:MAX_SUBJECT_CHARS]


def _as_written(answers: list[Answer]) -> tuple[Choice, ...]:
    return tuple(Choice(a.label, tuple(a.strokes), None, a.confirm) for a in answers if a.keys)


def _with_menu(dialog: Dialog, menu: Menu, answers: list[Answer]) -> Dialog:
    """The catalog's answers pick among the choices and order them; the screen has the last word."""
    choices = []
    for place, text in enumerate(menu.labels):
        label = shortened(_left_column(text), MAX_LABEL_CHARS)
        if hotkey := _HOTKEY.fullmatch(text):
            keys = (KEYS.get(hotkey[2], hotkey[2]),)
            choices.append(Choice(shortened(hotkey[1], MAX_LABEL_CHARS), keys))
        elif menu.selected is None:
            choices.append(Choice(label, (str(place + 1),)))
        else:
            choices.append(Choice(label, place=place))
    picked = tuple(filter(None, (_on_screen(answer, choices) for answer in answers)))
    offered = picked or _as_written(answers) or tuple(choices)
    return replace(dialog, choices=offered, selected=menu.selected, echoes=menu.selected is None)


def _on_screen(answer: Answer, choices: list[Choice]) -> Choice | None:
    fitting = [c for c in choices if c.label.casefold().startswith(answer.label.casefold())]
    if not fitting:
        return None
    choice = min(fitting, key=lambda c: len(c.label))
    # Arrows and Enter as written would be wrong once a person has moved the highlight.
    navigates = choice.place is not None and all(k[:2] in ("\r", "\x1b[") for k in answer.strokes)
    keys = tuple(answer.strokes) if answer.keys and not navigates else choice.keys
    return replace(choice, keys=keys, confirm=answer.confirm)
