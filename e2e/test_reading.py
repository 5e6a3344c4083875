"""How the reading view makes paragraphs of rows, with the real xterm.js and no session."""

import random

import pytest

from tests.support.xterm import RECORDINGS, read_recording

_PARAGRAPHS = """async ([output, cols, rows]) => {
  const {Terminal} = await import("/vendor/xterm/xterm.mjs");
  const {paragraphsOf} = await import("/static/js/terminal/paragraphs.js");
  const terminal = new Terminal({cols, rows, allowProposedApi: true});
  await new Promise((done) => terminal.write(output, done));
  const to = terminal.buffer.active.length;
  const paragraphs = paragraphsOf(terminal, {from: 0, to, columns: 40});
  if (paragraphs.reduce((sum, {rows}) => sum + rows, 0) !== to) throw new Error("Rows are lost");
  return paragraphs.map(({cells, rule, bar}) => {
    if (rule !== undefined) return "--";
    return (bar === undefined ? "" : "|") + cells.map(({text}) => text).join("");
  });
}"""


@pytest.fixture
def read(server, new_browser):
    page = new_browser().new_page()
    page.goto(f"{server.url}/api/health")

    def read(output, cols=60, rows=24):
        return "\n".join(page.evaluate(_PARAGRAPHS, [output, cols, rows])).strip("\n").split("\n")

    return read


def test_rows_become_paragraphs(read):
    long = "The agent wrapped this sentence by itself, at the edge of"
    assert read(f"● {long}\r\n  its screen.\r\n  Not this.") == [
        f"● {long} its screen.",
        "  Not this.",
    ]
    assert read(f"  {long}\r\n  - an item") == [f"  {long}", "  - an item"]
    assert read(f"{long}\r\na log's next line") == [long, "a log's next line"]
    assert read("x" * 59 + "漢字") == ["x" * 59 + "漢字"]
    assert read("a\r\n\n\n\nb") == ["a", "", "b"]
    assert read(f"╭{'─' * 58}╮\r\n│ {'boxed':57}│\r\n╰{'─' * 58}╯") == ["--", "| boxed", "--"]
    assert read("│   ├── a.py\r\nfits      aligned") == ["│   ├── a.py", "fits      aligned"]
    assert read(f"{' 3 passed ':=^60}\r\nleft{'right':>56}") == ["=== 3 passed ===", "left  right"]
    assert read(f"{'right':>60}") == [f"{'right':>40}"]

    asked = {
        "claude-trust-permission": (31, ["--", " touch notes.txt", "--"]),
        "codex-trust-hooks-permission": (134, ["  $ touch notes.txt", "", "› 1. Yes, proceed (y)"]),
        "opencode2-permission": (36, ["|  △ Permission required", "|", "|  $ touch notes.txt"]),
    }
    recordings = {path.stem: read_recording(path) for path in RECORDINGS}
    for name, (event, expected) in asked.items():
        size, events = recordings[name]
        assert "\n".join(expected) in "\n".join(read(b"".join(events[: event + 1]).decode(), *size))

    pieces = ["word", "漢字", " ", "    ", "\r\n", "\r\n  ", "│", "┃", "─" * 30, "- ", "\x1b[44m"]
    for seed in range(20):
        output = "".join(random.Random(seed).choices(pieces, k=300))
        letters = [
            [letter for letter in text if letter in "word漢字"]
            for text in (output, "".join(read(output, cols=20 + 5 * seed)))
        ]
        assert letters[0] == letters[1], seed
