"""A tab is sent only the rows and tiles that changed, and still shows what a new one would."""

import re

import pytest

from tests.support.waiting import eventually

STAND_IN = re.compile(r'<\w+ id="([^"]+)" data-unchanged></\w+>')


def watching(server, page, **how):
    tab = server.connect("", "/ws/page").hello(server.token)
    tab.control("watch", view={"page": page}, serial=1, lastEvent=0, **how)
    return tab, tab.expect("regions")["html"]


def next_with(tab, region, words):
    return eventually(
        lambda: words in (html := tab.expect("regions")["html"].get(region, "")) and html
    )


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
    calm, renamed = server.sh("read x", name="Calm"), server.sh("read x", name="Before")
    (tab, first), (older_tab, _) = watching(server, page, brief=True), watching(server, page)
    assert "Calm" in first[region]
    assert not STAND_IN.search(first[region])
    server.api.patch(f"/api/sessions/{renamed}", json={"name": "After"}).raise_for_status()
    assert STAND_IN.findall(next_with(tab, region, "After")) == [f"{prefix}-{calm}"]
    whole = next_with(older_tab, region, "After")
    assert f'id="{prefix}-{calm}"' in whole
    assert not STAND_IN.search(whole)


def test_a_tile_follows_all_that_its_caption_shows(server):
    session = server.agent()
    tab, _ = watching(server, "yard", brief=True)
    server.submit(session, "work")
    next_with(tab, "yard-tiles", "pill state working")
    server.notify(session, "--event", "progress", "--message", "half way")
    next_with(tab, "yard-tiles", "half way")
    server.release()
    assert "half way" not in next_with(tab, "yard-tiles", "pill state done")
