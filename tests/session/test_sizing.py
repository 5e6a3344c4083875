"""One window sizes a session."""

import pytest

from tests.support.waiting import eventually


@pytest.fixture
def session(server):
    return server.python(
        """
        signal.signal(signal.SIGWINCH, lambda *_: print("%dx%d" % tuple(os.get_terminal_size())))
        print("READY")
        while True:
            print("echo", input())
        """,
        cols=100,
        rows=30,
    )


def resizes(server, session):
    """Every size that the program has been given."""
    server.view(session).type("now\r")
    return [word for word in server.shows(session, "echo now").split() if "x" in word]


def leave(server, session, viewer):
    before = server.session(session)["viewers"]
    viewer.drop()
    eventually(lambda: server.session(session)["viewers"] < before)


@pytest.mark.fault(10)
def test_a_phone_does_not_shrink_the_desktops_terminal(server, session):
    desktop = server.view(session, cols=160, rows=40)
    assert (desktop.welcome["cols"], desktop.welcome["rows"]) == (160, 40)
    phone = server.view(session, cols=45, rows=30)
    phone.control("resize", cols=45, rows=20)
    phone.sync()
    leave(server, session, phone)
    server.view(session, cols=45, rows=30)
    leave(server, session, desktop)
    assert resizes(server, session) == ["160x40"]


def test_automatic_sizing_stops_at_80_by_24(server, session):
    server.view(session, cols=45, rows=10)
    assert server.size(session) == (80, 24)


def test_the_sizing_window_is_followed_and_the_others_are_told(server, session):
    sizer = server.view(session, cols=120, rows=40, name="Desk")
    other = server.view(session, cols=90, rows=25)
    sizer.control("resize", cols=130, rows=41)
    assert other.expect("size").items() >= {"cols": 130, "rows": 41, "by": "Desk"}.items()
    assert other.expect("snapshot").items() >= {"cols": 130, "full": True}.items()


def test_a_guest_sizes_only_by_taking_and_the_owner_gets_it_back(server, session):
    link = server.link(session, "control")
    guest = server.view(session, link["token"], cols=90, rows=25, name="Guest")
    assert server.size(session) == (100, 30)
    owner = server.view(session, cols=140, rows=40)

    guest.control("resize", cols=45, rows=20, take=True)
    assert owner.expect("size", by="Guest")["cols"] == 45
    owner.control("resize", cols=150, rows=42)
    owner.sync()
    guest.control("resize", cols=46, rows=20)
    assert owner.expect("size")["cols"] == 46

    guest.drop()
    assert owner.expect("size")["cols"] == 150


def test_the_size_passes_to_the_owners_next_window_and_never_to_a_tile(server, session):
    first = server.view(session, cols=140, rows=40)
    tile = server.view(session, scrollback=False)
    second = server.view(session, cols=110, rows=35)
    first.drop()
    assert tile.expect("size")["viewer"] == second.welcome["viewer"]
    second.drop()
    assert tile.expect("size").items() >= {"cols": 110, "rows": 35, "by": ""}.items()


def test_a_size_that_a_phone_took_does_not_outlast_it(server):
    session = server.shell()
    phone = server.view(session)
    phone.control("resize", cols=45, rows=30, take=True)
    phone.expect("size", cols=45)
    phone.drop()
    eventually(lambda: server.size(session) == (80, 30))


def test_nor_does_it_if_the_phone_leaves_during_a_restart(new_server):
    server = new_server().start()
    phone = server.view(session := server.shell())
    phone.control("resize", cols=45, rows=30, take=True)
    phone.expect("size", cols=45)
    server.restart()
    eventually(lambda: server.size(session) == (80, 30))
