"""A pad as HTML, and as a patch."""

import random
from html.parser import HTMLParser

from conductor.pages.commons.markdown import MAX_RENDERED_CHARS, rendered
from conductor.pages.commons.patches import patch

HOSTILE = (
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", '<a hx-post="/sign-out">x</a>'),
    *(
        "[a](javascript:alert(1))",
        "[a](JaVa&#x53;cript:x)",
        "[a](data:text/html,x)",
        "<vbscript:x>",
    ),
    *("[a](/sign-out)", "[a](//example.com)", '[a](https://example.com "\\" onclick=\\"x")'),
    *("![a](https://example.com/a.png)", '![<b>"](x)', "[![a](https://example.com)](mailto:a@b)"),
    *("[r]: javascript:x", "[r]", '```"><script>', "| a |\n|:-:|\n| <i> |", "- [x] <u>"),
    *("\n", "\n\n", "[", "](", ")", "`", "*", '"', "<", "> ", "# "),
)
TAGS = "a blockquote br code em h1 h2 hr input li p pre strong table tbody td th thead tr ul"


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_no_text_makes_an_element_that_runs_or_fetches_anything():
    dice, links = random.Random(1), 0
    harmless = {"href", "target", "rel", "class", "style", "type", "aria-label", "disabled"}
    for _ in range(300):
        for tag, attributes in elements(rendered("".join(dice.choices(HOSTILE, k=6)))):
            assert tag in TAGS.split()
            assert set(attributes) <= harmless | {"checked"}
            assert attributes.get("href", "mailto:").startswith(("https://", "mailto:"))
            links += "href" in attributes
    assert links > 50


def test_tables_tasks_and_links_are_drawn():
    html = rendered("| a |\n|---|\n| ~~b~~ |\n\n- [x] c\n- [ ] ![d](https://example.com/d.png)")
    found = elements(html)
    assert {"table", "s"} <= {tag for tag, _ in found}
    assert ["checked" in attributes for tag, attributes in found if tag == "input"] == [True, False]
    assert '<a href="https://example.com/d.png" target="_blank" rel="noreferrer">d</a>' in html


def test_the_end_of_a_very_long_pad_is_shown_as_written():
    html = rendered(f"# A\n<b>{'x' * MAX_RENDERED_CHARS}")
    assert html.startswith('<h1>A</h1>\n<pre class="unrendered">&lt;b&gt;xxx')


def test_a_reference_cannot_multiply_a_long_address():
    assert len(rendered(f"[a]: https://example.com/{'x' * 50_000}\n\n{'[a] ' * 500}")) < 600_000


def test_a_patch_turns_one_text_into_the_other():
    dice = random.Random(2)
    for _ in range(200):
        old = [f"{dice.randrange(6)}" for _ in range(dice.randrange(30))]
        new = old.copy()
        for _ in range(dice.randrange(3)):
            at = dice.randint(0, len(new))
            new[at : at + dice.randrange(3)] = dice.choices("0xy", k=dice.randrange(3))
        found, lines = patch("\n".join(old), "\n".join(new)), old.copy()
        for line in found.lines:
            if line[0] == "@":
                at = int(line.split()[-1]) - 1
            elif line[0] == "-":
                assert lines.pop(at) == line[1:]
            else:
                lines[at:at] = [line[1:]] if line[0] == "+" else []
                assert lines[at] == line[1:]
                at += 1
        assert lines == new
        assert found.added - found.removed == len(new) - len(old)


def test_a_patch_of_a_long_pad_is_short_or_cut():
    long = "".join(f"{number}\n" for number in range(20_000))
    assert patch(long, long + "end\n").lines == [
        "@@ line 19998",
        " 19997",
        " 19998",
        " 19999",
        "+end",
    ]
    rewritten = patch(long, long.replace("\n", "!\n"))
    assert (len(rewritten.lines), rewritten.added, rewritten.left_out) == (4000, 20_000, 36_001)
