"""The shortcut past the Markdown parser must find just what the parser would."""

import random
from itertools import pairwise

from markdown_it.token import Token

from conductor.commons.pads.headings import headings_of, new_parser

LINES = (
    *("# a", "## b ##", "#", "### #", "# c#", "#\td \\#", "# e # \t", "#x", "####### f", "  # g"),
    *("    # h", "\t# i", "", "", " ", "words", "===", "---", "-", " = ", "***", "```", "~~~"),
    *("  ```", "- ```", "- item", "1. one", "  more", "> # j", "> ```", "> quote", "a | b", "-|-"),
    *("# k | l", "| - |", "[r]: /u 'open", "[r]:", "shut'", "<div>", "- [ ] task"),
    *("words", "words", "===", "---", "", "", "**bold**", "1.5 m", "2)", "*", "_ _ _", ":-:", "-x"),
    *("\xa0", "\xa0n ", "+ o", "`p`", "= ="),
)


def test_it_agrees_with_the_parser():
    dice, parser = random.Random(1), new_parser().disable(["inline", "text_join"])
    for _ in range(400):
        body = "\n".join(dice.choices(LINES, k=dice.randrange(12)))
        expected = [
            (*token.map, int(token.tag[1]), words.content)
            for token, words in pairwise(parser.parse(body))
            if token.type == "heading_open" and token.level == 0
        ]
        assert headings_of(body) == expected, body


def test_plain_headings_lists_and_paragraphs_are_not_parsed(monkeypatch):
    made = []
    monkeypatch.setattr(Token, "__post_init__", lambda token: made.append(token.type))
    found = headings_of("```\n# code\n```\n" + "# h\n- item\n\nwords\n" * 1000)
    assert (len(found), made) == (1000, ["fence"])
    found = headings_of("One\n===\n**Two**\nlines\n-\n- item\n\n---\n\n" * 1000)
    assert (len(found), made) == (2000, ["fence"])
