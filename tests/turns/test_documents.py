import random

from markdown_it import MarkdownIt

from conductor.turns.documents import inert

PIECES = ["<x-y>", "</x-y>", "<div x-y>", "<!--", "`", "``", "```", "~~~", "\n", "\n\n", "> ", "- "]
PIECES += ["    ", "\\", "<", "\x1b", "\r", "a", "[a](", ")"]


def test_html_becomes_text_and_code_stays_as_it_is():
    text = "A <b>bold</b> `List<int>`\x1b[8m\n\n> ```\n> <p>\n> ```\n\n<https://example.com> 1 < 2"
    escaped = "A &lt;b>bold&lt;/b> `List<int>`[8m"
    assert inert(text) == escaped + text[text.index("\n") :]


def test_no_arrangement_leaves_an_element():
    chance, parser = random.Random(1), MarkdownIt()
    for _ in range(300):
        text = "".join(chance.choices(PIECES, k=12))
        html = parser.render(inert(text))
        assert not any(tag in html for tag in ("<x-y", "</x-y", "<div", "<!--", "\x1b")), text
