"""Headings, sections and what a reader is given."""

import random

import pytest

from conductor.commons.pads.reading import excerpt
from conductor.commons.pads.sections import find, sections_of, with_section
from conductor.commons.pads.text import MAX_BODY_BYTES, appended, decoded, lines_of
from conductor.errors import ConductorError

PLAN = "# Plan\n\nWhy.\n\n## API\n\nold\n\n### Notes\n\nx\n\n## Store\n\n### Notes\n\ny\n"
# None of these holds a heading.
FILLERS = (
    "Some words.\n",
    "```sh\n# a comment\n```\n",
    "~~~~\n## not one\n~~~\n```\n~~~~\n",
    "````\n```\n# inner\n```\n````\n",
    "> # quoted\n",
    "- item\n\n  # in a list\n\nafter the list\n",
    "text\n\n    # indented\n",
    "#hashtag\n",
    "####### seven\n",
    "a form feed \f# and a separator \u2028# break no line\n",
    "***\n",
)


def read(body, **how):
    return excerpt(body, **{"headings": False, "section": None, "tail": None, "full": False} | how)


def text_of(body, name):
    return read(body, section=name, full=True).text


def refusal(function, *arguments, **options):
    with pytest.raises(ConductorError) as caught:
        function(*arguments, **options)
    return caught.value.message


def filler(dice):
    return "".join(f"{dice.choice(FILLERS)}\n" for _ in range(dice.randrange(3)))


def document(dice):
    """Its preamble, and the level, heading and own text of each section."""
    parts = []
    for number in range(dice.randint(1, 7)):
        level, name = dice.randint(1, 4), f"Straße {number}"
        forms = [f"{'#' * level} {name}\n", f"{'#' * level}  {name} ##\n"]
        forms += [f"{name}\n{'=-'[level - 1] * 3}\n"] if level <= 2 else []
        parts.append((level, name, dice.choice(forms) + filler(dice)))
    return filler(dice), parts


def reach(parts, index):
    later = range(index + 1, len(parts))
    return next((n for n in later if parts[n][0] <= parts[index][0]), len(parts))


@pytest.mark.parametrize("seed", range(3))
def test_a_section_runs_to_the_next_heading_of_its_rank_or_higher(seed):
    dice = random.Random(seed)
    for _ in range(20):
        preamble, parts = document(dice)
        body = preamble + "".join(text for *_, text in parts)
        saved = dice.choice(["", "\ufeff"]) + body.replace("\n", dice.choice(["\n", "\r\n"]))
        assert decoded(saved.encode(), "It") == body
        assert [(s.level, s.heading) for s in sections_of(body)] == [part[:2] for part in parts]
        index = dice.randrange(len(parts))
        expected = "".join(text for *_, text in parts[index : reach(parts, index)])
        assert text_of(body, parts[index][1].upper()) == expected


@pytest.mark.parametrize("seed", range(3))
def test_editing_a_section_leaves_every_other_byte_alone(seed):
    dice = random.Random(seed)
    for _ in range(20):
        preamble, parts = document(dice)
        texts, index = [text for *_, text in parts], dice.randrange(len(parts))
        name, end, new = parts[index][1], reach(parts, index), filler(dice) + "the end"
        edited = with_section(preamble + "".join(texts), name, new)
        section = text_of(edited, name)
        assert edited == preamble + "".join([*texts[:index], section, *texts[end:]])
        assert section.rstrip().endswith(f"\n\n{new}")
        kept = [part[1] for part in parts[: index + 1] + parts[end:]]
        assert [each.heading for each in sections_of(edited)] == kept
        assert with_section(edited, name, section) == edited  # as read, with its heading


def test_a_heading_that_repeats_is_named_with_its_parent():
    message = refusal(find, sections_of(PLAN), "notes")
    assert '"Plan > API > Notes" (line 9), "Plan > Store > Notes" (line 15)' in message
    assert text_of(PLAN, "store > notes") == "### Notes\n\ny\n"
    assert text_of("# A\n## A\nx", "## a") == "## A\nx"


def test_a_missing_heading_lists_those_there_are():
    assert 'The pad has "Plan", "API", "Notes"' in refusal(with_section, PLAN, "Risks", "x")
    assert "The pad has none" in refusal(with_section, "", "Risks", "x")


def test_an_open_code_fence_may_not_swallow_the_next_section():
    assert 'swallow "Store"' in refusal(with_section, PLAN, "API", "```\ncode")


def test_a_section_can_be_emptied_and_a_last_heading_needs_no_line_end():
    assert with_section(PLAN, "API", "") == PLAN.replace("\nold\n\n### Notes\n\nx\n", "")
    assert with_section("# A", "a", "x") == "# A\n\nx\n"


def test_a_long_pad_is_read_as_an_outline():
    assert read("x\n" * 500).form == read("é" * 25_000).form == "whole"
    assert read("x\n" * 501).form == read("é" * 25_000 + "x").form == "outline"
    assert read("x\n" * 501, full=True).text == "x\n" * 501
    outline = read("# h\n" * 502)
    assert (outline.text, len(outline.headings), outline.left_out) == (None, 500, 2)


def test_a_long_section_is_cut_and_says_by_how_much():
    section = read("# A\n" + "x\n" * 310, section="A")
    assert (len(lines_of(section.text)), section.left_out) == (300, 11)
    assert read("a\nb\nc", tail=2).text == "b\nc"
    assert "one of" in refusal(read, PLAN, tail=2, headings=True)


def test_an_addition_begins_on_its_own_line():
    assert [appended(body, "b") for body in ("", "a", "a\n")] == ["b", "a\nb", "a\nb"]


def test_what_a_file_may_hold():
    assert len(decoded(b"\xef\xbb\xbf" + b"\r\n" * MAX_BODY_BYTES, "It")) == MAX_BODY_BYTES
    assert "1,000,000 bytes" in refusal(decoded, "é".encode() * 500_000 + b"x", "It")
    assert "not UTF-8, from byte 3" in refusal(decoded, b"caf\xe9", "It")
    assert "NUL" in refusal(decoded, "wide".encode("utf-16-le"), "It")
