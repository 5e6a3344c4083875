"""A tab is sent only the rows and tiles that changed, and still shows what a new one would."""

import re

import pytest

from conductor.pages.feed import PIECE_EVENTS
from tests.support.waiting import eventually

STAND_IN = re.compile(r'<\w+ id="([^"]+)" data-unchanged></\w+>')


def watching(server, page, **how):
    tab = server.connect("", "/ws/page").hello(server.token)
    tab.control("watch", view={"page": page}, serial=1, lastEvent=0, **how)
    return tab, tab.expect("regions")


def said(update, region):
    return "".join([update["html"].get(region, ""), *update["pieces"].get(region, {}).values()])


def next_with(tab, region, words):
    return eventually(lambda: words in said(update := tab.expect("regions"), region) and update)


@pytest.mark.parametrize(
    ("page", "region", "prefix"),
    [
        ("yard", "yard-tiles", "tile"),
        ("yard", "session-list", "row"),
        ("roundhouse", "roundhouse-captions", "caption"),
        ("roundhouse", "roundhouse-strip", "frame"),
    ],
)
def test_one_sessions_change_sends_its_piece_alone(server, page, region, prefix):
    calm, changing = server.sh("read x", name="Calm"), server.agent()
    (tab, first), (older_tab, _) = watching(server, page, pieces=True), watching(server, page)
    places = STAND_IN.findall(first["html"][region])
    assert places == list(first["pieces"][region]) == [f"{prefix}-{calm}", f"{prefix}-{changing}"]
    server.notify(changing, "--state", "working")
    update = next_with(tab, region, "working")
    assert list(update["pieces"][region]) == [f"{prefix}-{changing}"]
    assert region not in update["html"]
    whole = next_with(older_tab, region, "working")["html"][region]
    assert "Calm" in whole
    assert not STAND_IN.search(whole)


def test_a_new_session_sends_the_outline_and_its_own_piece(server):
    first = server.sh("read x")
    tab, _ = watching(server, "yard", pieces=True)
    second = server.sh("read x", name="Newcomer")
    update = next_with(tab, "yard-tiles", "Newcomer")
    assert STAND_IN.findall(update["html"]["yard-tiles"]) == [f"tile-{first}", f"tile-{second}"]
    assert list(update["pieces"]["yard-tiles"]) == [f"tile-{second}"]


def test_a_tile_follows_all_that_its_caption_shows(server):
    session = server.agent()
    tab, _ = watching(server, "yard", pieces=True)
    server.submit(session, "work")
    next_with(tab, "yard-tiles", "pill state working")
    server.notify(session, "--event", "progress", "--message", "half way")
    next_with(tab, "yard-tiles", "half way")
    server.release()
    assert "half way" not in said(next_with(tab, "yard-tiles", "pill state done"), "yard-tiles")


def test_a_new_event_sends_a_few_lines_of_the_feed(server):
    session = server.agent()
    token = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]

    def report(words):
        event = {"event": "progress", "message": words}
        path = f"/api/sessions/{session}/events"
        eventually(lambda: server.request(token, "POST", path, json=event).is_success)

    for number in range(2 * PIECE_EVENTS):
        report(f"step {number}.")
    eventually(lambda: len(server.entries(session, "progress")) == 2 * PIECE_EVENTS)
    tab, first = watching(server, "events", pieces=True)
    assert "step 0." in said(first, "feed")
    report("the last step")
    assert "step 0." not in said(next_with(tab, "feed", "the last step"), "feed")
    steps = re.findall(r"step \d+\.|the last step", server.api.get("/events").text)
    assert steps == ["the last step", *(f"step {n}." for n in reversed(range(2 * PIECE_EVENTS)))]


def test_the_feed_follows_a_rename_and_a_removal(server):
    session = server.sh("exit 3", name="Before")
    eventually(lambda: 'class="who" title="Before"' in server.api.get("/events").text)
    server.api.patch(f"/api/sessions/{session}", json={"name": "After"}).raise_for_status()
    assert '<a class="who" title="After"' in server.api.get("/events").text
    server.api.delete(f"/api/sessions/{session}").raise_for_status()
    assert session not in server.api.get("/events").text
