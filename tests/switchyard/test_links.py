"""What a switchyard does with what it is told of links."""

import pytest

from tests.support.hosting import (
    HOST_TOKEN,
    new_switchyard,
    publish,
    published,
    publishing,
    register,
    stored_links,
)
from tests.support.sealed import tag_of
from tests.support.waiting import eventually

PAST = "2020-01-01T00:00:00+02:00"


def tell(host, number, **fields):
    host.control("link", id="0" * 8, tag=f"{number:032x}", **fields)


def come(switchyard, host, number):
    return switchyard.connect(f"{host.id}.{'0' * 8}?link={number:032x}", path="/ws/relay/")


def test_a_guest_learns_why_a_link_has_ended_though_its_host_is_away(tmp_path):
    with new_switchyard(tmp_path, openHosts=True, openHostLinks=1) as switchyard:
        host, other = register(switchyard.start()), register(switchyard, HOST_TOKEN)
        assert publish(host, 0) == publish(other, 0) == "published"
        tell(host, 1, expiresAt=PAST)
        tell(host, 2)
        tell(host, 3)
        tell(other, 3, revoked=True)  # which is no word on another host's link
        assert publish(host, 1) == "published"
        assert come(switchyard, host, 3).closed() == (4429, "link_refused")
        tell(host, 2, revoked=True)
        eventually(lambda: stored_links(switchyard).get(f"{2:032x}"))
        come(switchyard, host, 3)
        host.expect("open")

        switchyard.restart()
        assert [come(switchyard, host, number).closed() for number in (1, 2, 3, 4)] == [
            (4403, "link_expired"),
            (4403, "link_revoked"),
            (4503, "host_away"),
            (4503, "host_away"),
        ]


@pytest.mark.parametrize("fields", [{"tag": "x"}, {"expiresAt": "0001-01-01T00:00:00+02:00"}])
def test_a_notice_that_could_not_be_stored_is_refused(switchyard, fields):
    publish(host := register(switchyard, HOST_TOKEN), 0)
    host.control("link", **{"id": "0" * 8, "tag": "0" * 32} | fields)
    assert host.closed() == (4400, "bad_frame")
    switchyard.close_viewers()


@pytest.mark.full
def test_both_kinds_of_host_tell_of_links_and_never_of_secrets(tmp_path, new_server, hosts, guests):
    with new_switchyard(tmp_path) as switchyard:
        server = publishing(new_server, switchyard.start().url).start()
        link = server.link(session := server.agent())
        own = hosts(server, switchyard.url, "cat", flags=["--link", "view"]).link().split("#")[1]
        eventually(lambda: stored_links(switchyard) == {tag_of(link["token"]): 0, tag_of(own): 0})

        switchyard.kill()
        server.api.delete(f"/api/sessions/{session}/links/{link['id']}").raise_for_status()
        switchyard.start()
        eventually(lambda: stored_links(switchyard)[tag_of(link["token"])])
        server.kill()
        published(switchyard, 1)
        assert guests(link["url"]).closed() == (4403, "link_revoked")
        stored = (switchyard.data / "switchyard.db").read_bytes()
        assert [secret for secret in (own, link["token"]) if secret.encode() in stored] == []
