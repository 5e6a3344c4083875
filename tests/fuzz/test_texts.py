"""The small parsers, of what people and models write and of what git prints."""

import json
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

import pytest
from pydantic import TypeAdapter, ValidationError

from conductor.agents import front_matter
from conductor.agents.engines.reader import uncoloured
from conductor.agents.shell_files import files_of
from conductor.agents.tool_calls import files_report
from conductor.auth.devices import device_of
from conductor.commons import areas
from conductor.commons.pads import sections
from conductor.commons.pads.text import as_body
from conductor.council import plans, votes
from conductor.errors import Invalid, NotFound, TooLarge
from conductor.json_files import parse_json
from conductor.settings.values import MAX_DURATION, Duration
from conductor.studies.findings import Findings
from conductor.transport import blobs, endpoints
from conductor.wording import seconds_in
from conductor.workspace.trials.merges import hunks_in
from conductor_desktop import invites
from tests.support.fuzz import Mutator, is_storable, rounds, swollen, trying

PAD = "# Plan #\n\n- a\n  > b\n\nRisks\n-----\n```\n# no\n```\n## Notes\n|a|\n|-|\n[x]: y\n"
PLAN = "# Plan\n\n- [ ] one\n  1. [x] two\n"
FINDING = {"title": "Off by one", "detail": "a\nb", "file": "./a.py", "line": 3, "severity": "low"}
VERDICT = {"finding": 1, "real": True, "sameAs": 2, "reason": "So"}
REVIEW = {"findings": [FINDING, FINDING | {"line": "9-12"}], "verdicts": [VERDICT]}
DURATION = TypeAdapter(Duration)
OURS, THEIRS = "a" * 40, "b" * 40


def glob(text):
    area = areas.Area(areas.checked_glob(areas.checked_text(text)), is_glob=True)
    assert area.overlaps(areas.Area(text, is_glob=False)), "a file may have this very name"


def duration(text):
    assert timedelta(0) <= DURATION.validate_python(text) <= MAX_DURATION


def claim_ttl(text):
    assert seconds_in(text) >= 0


def vote(text):
    assert not votes.read(text).yes or "yes" in text.casefold()
    assert not votes.read(f"{text}\n[CONSENSUS: NO]").yes or "```" in text or "~~~" in text
    assert len(votes.without_votes(text)) <= len(text)


def plan(text):
    assert sum(plans.progress(text)) <= text.count("[")
    assert plans.merged(PLAN, text, PLAN).splitlines() == text.splitlines()


def pad(text):
    found = sections.sections_of(body := as_body(text))
    assert all(each.start < each.content <= each.end for each in found)
    assert "new words" in sections.with_section(body, "Risks", "new words")


def review(text):
    found = Findings({"a": text, "b": json.dumps(REVIEW)}, {"a": text, "b": text})
    assert is_storable([vars(claim) for finding in found.all for claim in finding.claims])
    assert any("b" in finding.found_by for finding in found.all), "the sound reply still counts"


def conflict(text):
    lines = text.count("\n") + 1
    assert all(1 <= hunk.line <= lines for hunk in hunks_in(text, OURS, THEIRS))


def script(text):
    with suppress(ValueError):  # a name that no file can have, which its callers expect
        assert all(op and path for op, path in files_of(text, "/nowhere"))


def patch(text):
    with suppress(ValueError):
        assert len(files_report("apply_patch", text, "/nowhere")["files"]) <= 100


def definition(text):
    assert isinstance(front_matter.fields_of(text.encode(errors="replace")), dict)


def settings_file(text):
    assert isinstance(parse_json(text.encode(errors="surrogatepass"), "It"), dict)


def paste_invite(text):
    assert len(blobs.unpack_offer(text)) <= blobs.MAX_SDP_BYTES


def app_invite(text):
    assert invites.parse(text).page("").startswith("/join/")


def address(text):
    assert endpoints.checked(text, insecure=False).startswith("http")


def user_agent(text):
    assert (device_of(text) or "").isprintable()


def colours(text):
    assert len(uncoloured(text)) <= len(text)


class Parser(NamedTuple):
    sample: str
    refusals: tuple[type[Exception], ...] = ()
    size: int = 200_000  # the most that it can be given, or else plenty


PARSERS = {
    glob: Parser(r"src/**/{a,b{c,d}}[!x-z]?\*.py", (Invalid,), 1000),
    duration: Parser("1h30m", (ValidationError,), 100_000),
    claim_ttl: Parser("1.5 h", (Invalid,), 100_000),
    vote: Parser("Done. \n```\n[CONSENSUS: NO]\n~~~ `\n```\n> x\n**Consensus:** [CONSENSUS: YES]"),
    plan: Parser(PLAN),
    pad: Parser(PAD, (Invalid, NotFound, TooLarge), 30_000),
    review: Parser(f"Here.\n```json\n{json.dumps(REVIEW)}\n```"),
    conflict: Parser(f"a\n<<<<<<< {OURS}\nb\r\n=======\nc\n>>>>>>> {THEIRS}\n"),
    script: Parser("cd a && cat 'b' \"$c\" \\d > e 2>&1; mv f g | sed -i s/a/b/ h <<E\n$(x)\nE #"),
    patch: Parser("*** Update File: a\r\n*** Move to: b\n+c\n", size=100_000),
    definition: Parser(
        "---\nname: a\ndescription: Use when: b\ntools: [&c c, *c]\n---\n", size=20_000
    ),
    settings_file: Parser('{"a": [1, {"b": null}], "c": "\\u00e9"}', (Invalid,)),
    paste_invite: Parser(blobs.pack("offer", sdp="v=0\r\n" * 9), (Invalid, TooLarge), 8000),
    app_invite: Parser("conductor://[::1]:80/a/join/b.c?http=1#d", (Invalid,), 100_000),
    address: Parser("https://u@[::1]:8443/agents/", (Invalid,), 100_000),
    user_agent: Parser("Mozilla/5.0 (X11; Linux) Chrome/140.0 Safari/537.36", size=64_000),
    colours: Parser("a\x1b[1;31 mb"),
}
each_parser = pytest.mark.parametrize("read", PARSERS, ids=lambda read: read.__name__)


@each_parser
@rounds(150, 5000)
def test_a_damaged_text_is_read_or_refused(read, rounds):
    mutator, (sample, refusals, _) = Mutator(read.__name__), PARSERS[read]
    read(sample)
    for _ in range(rounds):
        with trying(text := mutator.text(sample)), suppress(*refusals):
            read(text)


@rounds(150, 5000)
def test_findings_of_any_shape_spoil_no_others(rounds):
    mutator = Mutator("findings")
    for _ in range(rounds):
        with trying(text := mutator.json(REVIEW).decode(errors="replace")):
            review(text)


@pytest.mark.full
@pytest.mark.timeout(600)
@each_parser
def test_no_repetition_makes_it_run_away(read):
    sample, refusals, size = PARSERS[read]
    for text in swollen(sample, size):
        with trying(text), suppress(*refusals):
            read(text)


COSTLY = {
    "blank lines": (plans.progress, "\n" * 300_000 + "."),
    "a fence": (votes.read, "~" * 300_000 + "`"),
    "many keys": (settings_file, json.dumps(dict.fromkeys(range(100_000)))),
}


@pytest.mark.parametrize("name", COSTLY)
def test_what_could_be_quadratic_is_not(name):
    read, text = COSTLY[name]
    with trying(text):
        read(text)
