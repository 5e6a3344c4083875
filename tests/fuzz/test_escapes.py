"""Whatever a program prints, and whatever keys it is sent."""

from base64 import b64encode

import pytest

from conductor.agents import adapters
from conductor.session.typist.draft import Draft
from conductor.terminal.sequences import MAX_SEQUENCE_BYTES
from tests.support.fuzz import Mutator, is_storable, rounds, swollen, trying
from tests.support.xterm import RECORDINGS, Witness, read_recording

SIGNALS = [
    b"]0;title\a",
    b"]9;ready\x1b\\",
    b"]9;4;1;50\a",
    b"]777;notify;a;b\a",
    b"]7501;state=blocked:kind=permission:id=a/b:msg=%s\a" % b64encode("é?".encode()),
    b"]7501;state=working:id=ses_1:app=x:title=YQ\a",
    b"]7501;state=done\a",
    b"]7501;state=clear:id=a\a",
]
SEQUENCES = [
    *SIGNALS,
    *b"]4;1;?;2;rgb:1/2/3\a ]10;?;?\a ]11;#fff\a ]104;1\a ]52;c;?\a ]8;id=1;http://a\a".split(),
    *b"P+q544e;436f\x1b\\ P$qm\x1b\\ _Ga=T;AA\x1b\\ [?2026$p [4$p [?6n [18t [>0q [22;0t".split(),
    *b"[?1049h [?47;6;1000l [4;20h [2;5r [9;9H [3L [3S [9b [3I [9@ [2J [!p [1;38:2::1:2:3m".split(),
    *[b"[4 q", b"[>1u", b"(0", b"#8", b"7", b"8", b"c", b"M", b"H", "7é中👩‍💻\t\b\r\n".encode()],
]
KEYS = b"ab\x7f\x1b[200~c\r\x1b[201~\x1b[A\x1b[13;2u\x1b[<0;1;1M\x1b\r\x15\xc3\xa9\x03"


def output(mutator, samples=SEQUENCES):
    chosen = (b"\x1b" + sample for sample in mutator.choices(samples, k=12))
    return b"".join(mutator.data(each) if mutator.random() < 0.5 else each for each in chosen)


def played(size, pieces):
    """Bells in one read count as one, so they are left out."""
    screen = Witness(*size, scrollback_bytes=10_000)
    forwarded = b"".join(map(screen.feed, pieces))
    events = [event for event in screen.events if event[0] != "bell"]
    return forwarded.decode(), screen.replies, events, screen.look(styled=True), screen


@rounds(150, 5000)
def test_any_output_means_the_same_however_it_is_cut(rounds):
    mutator = Mutator("escapes")
    for _ in range(rounds):
        size = mutator.choice((1, 2, 10, 80)), mutator.choice((1, 2, 24))
        with trying((size, data := output(mutator))):
            *whole, screen = played(size, [data])
            assert [*played(size, mutator.pieces(data))[:-1]] == whole
            assert is_storable(screen.events)
            screen.resize(mutator.randint(1, 100), mutator.randint(1, 30))
            late = played((screen.cols, screen.rows), [screen.snapshot(scrollback=True)])[-1]
            assert late.replies == [], "a snapshot asks nothing of a viewer"


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
@rounds(1, 50)
def test_every_adapter_can_read_a_damaged_recording(path, rounds):
    mutator, (size, events) = Mutator(path.stem), read_recording(path)
    reads = [event for event in events if isinstance(event, bytes)]
    for _ in range(rounds):
        data = b"".join(map(mutator.data, reads[: mutator.randint(1, len(reads))]))
        with trying(data):
            text = played(size, [data])[-1].text()
            for adapter in map(adapters.load, adapters.NAMES):
                assert adapter.shows_ending(text) in (True, False)
                assert is_storable(adapter.read_ending(text))


@pytest.mark.full
@pytest.mark.timeout(600)
@pytest.mark.parametrize("sample", SEQUENCES, ids=ascii)
def test_no_sequence_costs_more_than_its_length(sample):
    for text in swollen(f"x\x1b{sample.decode()}", MAX_SEQUENCE_BYTES - 100):
        with trying(text):
            assert played((80, 24), [text.encode(), b"\x18\x1bcafter"])[-1].text() == "after"


@rounds(300, 5000)
def test_any_keys_leave_a_draft_of_some_length(rounds):
    mutator = Mutator("keys")
    for _ in range(rounds):
        draft = Draft()
        with trying(keys := mutator.data(KEYS)):
            for stroke in draft.strokes(keys):
                draft.apply(*stroke)
                assert draft.length >= 0


@rounds(50, 1000)
def test_a_session_goes_on_after_any_output(rounds, server, folder):
    mutator = Mutator("live escapes")
    noise = (output(mutator, SIGNALS if n % 2 else SEQUENCES) for n in range(rounds))
    (folder / "noise").write_bytes(b"".join(noise))
    last_words = r"printf '\030\033c\033]7501;state=clear\a\033]7501;state=done:msg=RW5k\aafter'"
    script = f"stty raw -echo; head -c1; cat noise; {last_words}; exec cat > /dev/null"
    session = server.launch("sh", script, cwd=str(folder))
    viewer = server.view(session)
    viewer.type("\n")
    viewer.sees("after")
    server.shows(session, "after")
    server.becomes(session, "done", "End")
    assert server.view(session).text() == "after"
    assert server.entries(session, "attention")
