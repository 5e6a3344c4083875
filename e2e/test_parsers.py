"""The browser's own parsers, given damaged invites, links, paths and parcels."""

import json
import re
import time

import pytest

from conductor.transport import blobs
from conductor.transport.parcels import Parcel
from tests.support.fuzz import Mutator, rounds, swollen

# For each text, what was read or else the error. One of the browser's own would reach the person.
OUTCOMES = """async ([module, name, texts]) => {
  const read = (await import(`/static/js/${module}`))[name];
  const outcomes = [];
  for (const text of JSON.parse(texts)) {
    try {
      outcomes.push({ value: await read(text) });
    } catch (error) {
      outcomes.push({ [error.constructor === Error ? "refusal" : "fault"]: error.message });
    }
  }
  return JSON.stringify(outcomes);
}"""
# Each parcel is cut as it is told, and the pieces of all take turns.
REASSEMBLED = """async (parcels) => {
  const { FileLine } = await import("/static/js/net/parcels.js");
  const line = new FileLine();
  line.onWelcome({ files: true }, { piece() {}, ack() {} });
  const answers = parcels.map(() => line.ask("read"));
  while (parcels.some((pieces) => pieces.length)) {
    for (const [index, pieces] of parcels.entries()) {
      if (!pieces.length) continue;
      const bytes = pieces.shift();
      line.onPiece(Uint8Array.from([0, 0, 0, index + 1, pieces.length ? 0 : 1, ...bytes]));
    }
  }
  return (await Promise.all(answers)).map(({ path, body }) => [path, [...body]]);
}"""

ANSWER = {"sdp": "v=0\r\n", "role": "view", "name": "n", "agentName": "A", "sessionId": "s"}
LINKS = [
    "https://a.test:8443/base/join/0a.1b?server=https%3A%2F%2Fb.test#se-cret_1",
    "conductor://[::1]:80/join/abc?http=1#secret",
]
OUTPUT = 'See b/src/é.py:3:7, "a b.py", line 3, --config=x.toml(3,7) and https://a.test/b.md#L3'


@pytest.fixture
def page(server, new_browser):
    page = new_browser().new_page()
    page.goto(f"{server.url}/api/health")
    return page


def outcomes(page, module, name, texts):
    found = json.loads(page.evaluate(OUTCOMES, [module, name, json.dumps(texts)]))
    assert [(text, each) for text, each in zip(texts, found, strict=True) if "fault" in each] == []
    assert "value" in found[0], "the sample itself is read"
    return [
        (text, each["value"]) for text, each in zip(texts, found, strict=True) if "value" in each
    ]


def check_answers(page, mutator, rounds):
    texts = [sample := blobs.pack("answer", **ANSWER)]
    texts += [mutator.text(sample) for _ in range(rounds // 2)]
    shapes = (mutator.value(ANSWER) for _ in range(rounds // 2))
    texts += [blobs.pack("answer", **shape) for shape in shapes if isinstance(shape, dict)]
    for text, answer in outcomes(page, "joining/blobs.js", "unpackAnswer", texts):
        assert all(isinstance(answer[key], str) for key in ANSWER), text


def check_links(page, mutator, rounds):
    texts = LINKS + [mutator.text(mutator.choice(LINKS)) for _ in range(rounds)]
    for text, link in outcomes(page, "joining/pasted-link.js", "parseLink", texts):
        assert re.fullmatch(r"[\w.-]+#[\w-]+", f"{link['id']}#{link['token']}", re.ASCII), text
        assert link["id"].strip("."), "or it would lead off the join page"
        assert re.match("(?i)https?://.", link["server"]), text


def check_paths(page, texts):
    for text, mentions in outcomes(page, "files/mentions.js", "mentionsIn", texts):
        units = text.encode("utf-16-le", "surrogatepass")
        for mention in mentions:
            spelt = units[2 * mention["start"] : 2 * mention["end"]]
            assert spelt.decode("utf-16-le", "surrogatepass").startswith(mention["path"]), text
    assert len(outcomes(page, "files/mentions.js", "placeIn", texts)) == len(texts)


def check_parcels(page, mutator):
    sent = [(mutator.text("é.py"), mutator.data(b"a\nb")) for _ in range(10)]
    packed = (Parcel({"path": ascii(path)}, body).packed() for path, body in sent)
    cut = [[list(piece) for piece in mutator.pieces(each)] for each in packed]
    assert page.evaluate(REASSEMBLED, cut) == [[ascii(path), list(body)] for path, body in sent]


@rounds(200, 5000)
def test_each_reads_or_refuses_in_our_own_words(page, rounds):
    mutator = Mutator("browser")
    check_answers(page, mutator, rounds)
    check_links(page, mutator, rounds)
    check_paths(
        page, [OUTPUT, '"a.py https://a.test b"', *(mutator.text(OUTPUT) for _ in range(rounds))]
    )
    for _ in range(rounds // 200):
        check_parcels(page, mutator)


@pytest.mark.full
def test_no_repetition_hangs_the_page(page):
    """A line of a terminal is read over 17 rows at most. The test's own time limit is the check."""
    check_paths(page, [OUTPUT, *swollen(OUTPUT, 17 * 500)])
    outcomes(page, "joining/pasted-link.js", "parseLink", [*LINKS, *swollen(LINKS[0], 50_000)])


@pytest.mark.full
def test_a_long_rule_is_read_once(page):
    """Every line in view is read for its paths, several times a second."""
    began = time.monotonic()
    check_paths(page, ["=" * 150_000])
    assert time.monotonic() - began < 10
