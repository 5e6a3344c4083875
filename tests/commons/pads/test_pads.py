"""Revisions, states and attachments, by the API."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support.commons import new_repository, worktree
from tests.support.pads import Member

PLAN = "# Plan\n\n## API\n\nold\n\n## Store\n\nSQLite\n"


@pytest.fixture
def repository(server):
    return new_repository(server)


@pytest.fixture
def lead(server, repository):
    lead = Member(server, repository.path, "lead")
    lead.post("pads", title="Users", text=PLAN)
    return lead


@pytest.fixture
def other(server, repository):
    return Member(server, repository.path, "other")


def ids(member, **query):
    return [pad["id"] for pad in member.get("pads", **query)["pads"]]


def test_every_change_is_a_revision_with_its_actor_and_reason(lead, other):
    other.post("pads/1/append", revision=1, text="\ufeffmore\r\n", reason="found it")
    lead.post("pads/1/edit-section", revision=2, heading="api", text="new")
    lead.post("pads/1/rename", revision=3, title="Users API")
    lead.post("pads/1/replace", revision=4, text="")
    other.post("pads/1/archive")
    history = lead.get("pads/1/history", full=True)["revisions"]
    edited = f"{PLAN.replace('old', 'new')}more\n"
    assert [
        tuple(map(each.get, ("action", "actor", "reason", "title", "text"))) for each in history
    ] == [
        ("archive", "other", "", "Users API", ""),
        ("replace", "lead", "", "Users API", ""),
        ("rename", "lead", "", "Users API", edited),
        ("edit-section", "lead", "", "Users", edited),
        ("append", "other", "found it", "Users", f"{PLAN}more\n"),
        ("create", "lead", "", "Users", PLAN),
    ]
    older = lead.get("pads/1/history", revision=3, limit=2)["revisions"]
    assert [(each["number"], each["text"]) for each in older] == [(3, None), (2, None)]
    assert lead.get("pads/1", revision=1)["text"] == PLAN
    assert "no revision 7" in lead.request("GET", "pads/1", revision=7).text


def test_of_twenty_writers_naming_one_revision_exactly_one_wins(server, repository, lead):
    together = Barrier(20)

    def write(number):
        verb = ("append", "replace", "edit-section")[number % 3]
        body = {"revision": 1, "text": f"by {number}."} | (
            {"heading": "API"} if number % 3 == 2 else {}
        )
        together.wait()
        return Member(server, repository.path, f"w{number}").request("POST", f"pads/1/{verb}", body)

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(write, range(20)))
    (winner,) = [number for number, answer in enumerate(answers) if answer.is_success]
    assert [a.json()["error"]["code"] for a in answers if a.is_error] == ["stale_revision"] * 19
    assert [each["actor"] for each in lead.get("pads/1/history")["revisions"]] == [
        f"w{winner}",
        "lead",
    ]
    assert lead.text().count("by ") == lead.text().count(f"by {winner}.") == 1


def test_a_refused_write_stores_nothing(server, repository, lead):
    nobody = Member(server, repository.path)
    for member, path, body, words in [
        (nobody, "pads", {"title": "Mine"}, "no anonymous writes"),
        (nobody, "pads/1/append", {"revision": 1, "text": "x"}, "no anonymous writes"),
        (nobody, "pads/1/archive", {}, "no anonymous writes"),
        (nobody, "pads/1/use", {}, "no anonymous writes"),
        (lead, "pads", {"title": "x" * 201}, "200 characters"),
        (lead, "pads", {"title": " \n"}, "needs a title"),
        (lead, "pads", {"title": "Big", "text": "é" * 500_001}, "1,000,000 bytes"),
        (lead, "pads/1/append", {"revision": 1, "text": "x" * 999_990}, "1,000,000 bytes"),
        (lead, "pads/1/append", {"revision": 1, "text": "\n"}, "nothing to append"),
        (lead, "pads/1/append", {"text": "x"}, "revision"),
        (lead, "pads/1/rename", {"revision": 2, "title": "x"}, "is at revision 1, by lead"),
        (lead, "pads/1/archive", {"revision": 0}, "stale"),
        (lead, "pads/1/trash", {}, "reason"),
        (lead, "pads/1/restore", {}, "is active, not archived"),
        (lead, "pads/2/use", {}, "no scratchpad 2"),
    ]:
        assert words in member.complaint(path, **body)
    assert [pad["revision"] for pad in nobody.get("pads", state="all")["pads"]] == [1]
    assert nobody.text() == PLAN


def test_a_full_pad_fits_a_request_with_every_character_escaped(server, repository, lead):
    text = "\x1b" * 1_000_000
    assert len(json.dumps(text)) > 6_000_000
    assert lead.post("pads/1/replace", revision=1, text=text)["pad"]["size"] == 1_000_000
    assert lead.text() == text


def test_recover_returns_a_pad_to_its_earlier_state(lead):
    lead.post("pads", title="Second")
    lead.post("pads/1/archive")
    assert "`restore`" in lead.complaint("pads/1/append", revision=2, text="x")
    assert "`restore`" in lead.complaint("pads/1/use")
    assert (ids(lead), ids(lead, state="archived"), ids(lead, state="all")) == ([2], [1], [1, 2])
    for pad, state in ((1, "archived"), (2, "active")):
        revision = lead.post(f"pads/{pad}/trash", reason="a slip")["pad"]["revision"]
        assert ids(lead, state="trash") == [pad]
        assert "`recover`" in lead.complaint(f"pads/{pad}/rename", revision=revision, title="x")
        assert lead.post(f"pads/{pad}/recover")["pad"]["state"] == state
    assert lead.post("pads/1/restore")["pad"]["state"] == "active"


def test_find_wants_every_word_in_the_title_or_the_newest_text(lead):
    lead.post("pads", title="Straße", text="100% sqlite")
    assert (ids(lead, words="SQLITE"), ids(lead, words="sqlite", limit=1)) == ([2, 1], [2])
    assert ids(lead, words="STRASSE %") == [2]
    lead.post("pads/1/replace", revision=1, text="gone")
    assert (ids(lead, words="users sqlite"), ids(lead, words="users gone")) == ([], [1])


def test_a_claim_takes_the_attachment_in_force_in_its_checkout(server, repository, lead):
    lead.post("pads", title="Second")
    claims = [lead.post("claim", glob="before")]
    for pad in (1, 2):
        lead.post(f"pads/{pad}/use")
        claims.append(lead.post("claim", glob=f"with-{pad}"))
    claims.append(Member(server, worktree(repository), "lead").post("claim", glob="elsewhere"))
    assert [each["claim"]["pad"] for each in claims] == [None, 1, 2, None]
    assert [len(lead.get(f"pads/{pad}")["pad"]["attached"]) for pad in (1, 2)] == [0, 1]


def test_a_pad_that_another_uses_cannot_be_put_away(lead, other):
    for member in (lead, other):
        member.post("pads/1/use")
    assert "in use by other." in lead.complaint("pads/1/archive")
    assert "in use by other." in lead.complaint("pads/1/trash", reason="no")
    other.post("done")
    assert lead.post("pads/1/archive")["pad"]["attached"] == []
    assert lead.post("claim", glob="after")["claim"]["pad"] is None


@pytest.mark.full
def test_a_pad_its_history_and_its_users_outlive_a_killed_server(new_server):
    server = new_server().start()
    lead = Member(server, new_repository(server).path, "lead")
    lead.post("pads", title="Users", text=PLAN)
    lead.post("pads/1/use")
    lead.post("pads/1/append", revision=1, text="more")
    before = lead.get("pads/1/history", full=True)
    server.restart()
    after = lead.get("pads/1/history", full=True)
    assert after["revisions"] == before["revisions"]
    assert [someone["name"] for someone in after["pad"]["attached"]] == ["lead"]
    assert "stale" in lead.complaint("pads/1/append", revision=1, text="late")
