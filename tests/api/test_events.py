"""The event stream."""

import json
from contextlib import contextmanager


@contextmanager
def following(server, last=None):
    """Yields a function that reads on to the entry with a message: all entries, by their ids."""
    headers = {} if last is None else {"Last-Event-ID": str(last)}
    with server.api.stream("GET", "/api/events", headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        lines = response.iter_lines()

        def until(message):
            events = {}
            for line in lines:
                if line.startswith("id: "):
                    event = events[int(line[4:])] = json.loads(next(lines).removeprefix("data: "))
                    if event["entry"]["message"] == message:
                        return events
            raise AssertionError(f"The stream ended after {events}")

        yield until


def test_the_stream_begins_now_and_names_the_session(server):
    session = server.sh("sleep 99", name="api")
    server.activity(session)
    with following(server) as until:
        server.notify(session, "--state", "needs_input", "--message", "Look")
        (event,) = until("Look").values()
    assert event["session"] == {"id": session, "name": "api", "agentId": "sh"}
    assert (event["entry"]["type"], event["entry"]["state"]) == ("attention", "needs_input")


def test_a_client_that_comes_back_misses_nothing_even_over_a_restart(new_server):
    server = new_server().start()
    session = server.sh("sleep 99")
    variables = server.variables(session)
    with following(server, last=0) as until:
        last = max(until("Stub started"))
    server.notify(session, "--event", "progress", "--message", "before")
    server.kill()
    server.run("notify", "--event", "progress", "--message", "meanwhile", env=variables)
    with following(server.start(), last) as until:
        server.notify(session, "--event", "progress", "--message", "after")
        events = until("after")
    assert [e["entry"]["message"] for e in events.values()] == ["before", "meanwhile", "after"]
    assert [last, *events] == sorted({last, *events})


def test_an_open_stream_does_not_hold_up_a_shutdown(new_server):
    server = new_server().start()
    with server.client(server.token) as client, client.stream("GET", "/api/events") as response:
        assert server.stop() == 0
        assert response.read() == b"retry: 1000\n\n"
