import random
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest

from conductor.errors import Invalid
from conductor.transport import endpoints
from conductor_desktop.invites import parse

OWN = "http://127.0.0.1:8080"


@pytest.mark.parametrize(
    "server", ["https://yard.test", "https://a.test:8443/under/here", "http://[::1]:90"]
)
def test_what_share_makes_leads_to_our_own_join_page(server):
    page = urlsplit(parse(f" {endpoints.invite(f'{server}/join/a.b-c#s_3')}\r\n").page(OWN))
    assert (page.path, page.fragment) == ("/join/a.b-c", "s_3")
    assert parse_qs(page.query) == {"server": [server]}


def test_an_invite_to_our_own_server_names_none():
    assert parse(endpoints.invite(f"{OWN}/join/a#b")).page(OWN) == "/join/a#b"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("conductor://yard.test/join/a", "not a whole invite"),
        ("conductor://yard.test/join/..#s", "not a whole invite"),
        ("conductor://127.0.0.1@yard.test/join/a?http=1#s", "not a whole invite"),
        ("conductor://[1]/join/a#s", "not a whole invite"),
        ("https://yard.test/join/a#s", "not a whole invite"),
        ("conductor://yard.test/join/a?http=1#s", "plain HTTP to yard.test"),
    ],
)
def test_a_bad_one_is_refused_with_the_reason(text, words):
    with pytest.raises(Invalid, match=words):
        parse(text)


def test_no_damage_leads_off_the_join_page_or_to_plain_http_elsewhere():
    chance, accepted = random.Random(7), 0
    for _ in range(2000):
        text = list("conductor://127.0.0.1:80/base/join/id?http=1#secret")
        for _ in range(chance.randint(1, 3)):
            text[chance.randrange(len(text))] = chance.choice("/\\.:@#?%[]a1é \n")
        with suppress(Invalid):
            invite = parse("".join(text))
            page = urlsplit(invite.page(OWN))
            assert page.path.split("/") == ["", "join", invite.id]
            assert invite.id.strip(".")
            assert not endpoints.in_the_clear(invite.server)
            accepted += 1
    assert accepted > 20
