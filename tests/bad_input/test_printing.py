"""What is printed or logged cannot work a terminal, and an agent's id cannot become a flag."""

import json
import logging
import os
import sys
import tty
from contextlib import closing

import pytest

from conductor import cli, logs
from conductor.agents import engines
from conductor.cli import prose
from conductor.cli.commons.output import Told, painted
from conductor.errors import ConductorError
from conductor.settings import Settings

WORDS = "a\x1b]0;title\a\x9b\tb"


def written(monkeypatch, pair, write):
    """What comes out of the first descriptor."""
    with closing(os.fdopen(pair[0], "rb", 0)) as output, os.fdopen(pair[1], "w") as stdout:
        if stdout.isatty():
            tty.setraw(stdout)
        monkeypatch.setattr(sys, "stdout", stdout)
        write(WORDS)
        return output.read(100).decode()


def test_a_pipe_gets_a_result_whole_and_a_terminal_only_its_text(monkeypatch):
    assert written(monkeypatch, os.pipe(), prose.write) == f"{WORDS}\n"
    assert written(monkeypatch, os.openpty(), prose.write) == "a]0;title\tb\n"
    assert json.loads(written(monkeypatch, os.openpty(), prose.write_json)) == WORDS


def test_a_failure_is_only_text(monkeypatch, capsys):
    def fail(_):
        raise ConductorError("turn_failed", WORDS)

    monkeypatch.setattr(cli, "_run", fail)
    with pytest.raises(SystemExit):
        cli.main()
    assert capsys.readouterr().err == "conductor: a]0;title\tb\n"


def test_a_files_name_cannot_choose_a_colour():
    told = Told({}, painted("a\x1b[8m.py", "bold"))
    assert told.text(colour=True) == "\x1b[1ma?[8m.py\x1b[0m"


def test_the_log_spells_control_characters():
    line = logs.Formatter(Settings()).format(logging.makeLogRecord({"msg": WORDS}))
    assert line.endswith(" a\\x1b]0;title\\x07\\x9b\tb")


def test_a_conversation_is_not_named_like_a_flag():
    reader = engines.load("claude").reader({})
    reader.feed(b'{"type": "system", "subtype": "init", "session_id": "--yolo"}\n')
    assert reader.conversation == ""
