"""A client's messages: telling one history from another, and wording them for an agent."""

import hashlib
import json
import re
from collections.abc import Iterable
from html import escape
from itertools import groupby, takewhile
from typing import NamedTuple

from conductor.agents.engines.reader import Entry
from conductor.gateway.errors import BadParameter

FINGERPRINT_CHARS = 20

_OUR_TAGS = re.compile(r"<(?=/?(?:history|message|instructions)\b)", re.IGNORECASE)


class Said(NamedTuple):
    role: str  # system, user or assistant
    text: str
    name: str = ""


class Chat(NamedTuple):
    system: str  # the system messages that it opens with
    history: list[Said]  # up to the last answer
    news: list[Said]  # what has yet to be answered

    @classmethod
    def of(cls, messages: list[Said]) -> "Chat":
        opening = list(takewhile(lambda said: said.role == "system", messages))
        rest = messages[len(opening) :]
        answered = max((n for n, said in enumerate(rest, 1) if said.role == "assistant"), default=0)
        if not any(said.role == "user" and said.text.strip() for said in rest[answered:]):
            words = '"messages" must end with a message of the user that has text.'
            raise BadParameter("invalid_value", words, "messages")
        system = "\n\n".join(said.text for said in opening).strip()
        return cls(system, rest[:answered], rest[answered:])


def fingerprints(messages: Iterable[Said]) -> list[str]:
    """Front ends trim answers, so the space around a text does not count."""
    told = (json.dumps([said.role, said.text.replace("\r\n", "\n").strip()]) for said in messages)
    return [hashlib.sha256(each.encode()).hexdigest()[:FINGERPRINT_CHARS] for each in told]


def retold(transcript: list[Entry], command: str) -> list[Said]:
    """What was said in a session, but for its failed turns and those that were this command."""
    said = []
    for _, turn in groupby(transcript, key=lambda entry: entry.turn):
        asked, *rest = turn
        failed = bool(rest) and rest[-1].failed
        if asked.kind == "prompt" and asked.text != command and not failed:
            answer = "\n\n".join(entry.text for entry in rest if entry.kind == "text")
            said += [Said("user", asked.text), Said("assistant", answer)]
    return said


def prompt(instructions: str | None, history: list[Said], news: list[Said]) -> str:
    """One message with all that the agent has not been told. None leaves its instructions be."""
    parts = []
    if instructions is not None:
        told = _OUR_TAGS.sub("&lt;", instructions) or "There are none."
        lead = "These instructions hold from here on, in place of any that the client gave before."
        parts.append(f"{lead}\n<instructions>\n{told}\n</instructions>")
    if history:
        lead = "The conversation so far, in which you are the assistant. Answer what follows it."
        parts.append("\n".join([lead, "<history>", *map(_tagged, history), "</history>"]))
    parts += [_tagged(said) if said.name or said.role != "user" else said.text for said in news]
    return "\n\n".join(parts)


def _tagged(said: Said) -> str:
    name = f' name="{escape(said.name)}"' if said.name else ""
    return f'<message role="{said.role}"{name}>{_OUR_TAGS.sub("&lt;", said.text)}</message>'
