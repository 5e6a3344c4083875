"""Everyone who may come to a server, by the names that tests/auth/access.toml gives them."""

from dataclasses import dataclass, field

from tests.support.commons import new_repository
from tests.support.examples import CHAT
from tests.support.hosting import HOST_TOKEN
from tests.support.world import METRICS_TOKEN

GROUPS = {
    "owner": "workbench-token browser",
    "control-links": "control-link run-control-link",
    "links": "view-link control-link run-view-link run-control-link",
    "agents": "agent other-agent",
}


@dataclass
class Caller:
    token: str = ""
    url: str = ""  # of a link
    browser: dict = field(default_factory=dict)  # the headers of one that has signed in

    @property
    def headers(self):
        return self.browser | ({"Authorization": f"Bearer {self.token}"} if self.token else {})

    def connect(self, server, path):
        return server.connect("", path, additional_headers=self.browser)

    def greet(self, connection, **fields):
        return connection.hello(self.token, key=self.browser.get("X-Conductor-Key"), **fields)


def callers_of(world):
    """The links and `agent` are those of the world's session and of its run."""
    server = world.server
    other = server.sh("exec cat", cwd=str(new_repository(server).path))

    def link(target, role):
        made = world.make(f"/api/{target}/links", role=role)
        return Caller(made["token"], made["url"]), made["id"]

    revoked, revoked_id = link("sessions/{session}", "control")
    server.api.delete(f"/api/sessions/{world.session}/links/{revoked_id}").raise_for_status()
    signed_in = world.browser.headers
    return {
        "nobody": Caller(),
        "wrong-token": Caller("wrong"),
        "revoked-link": revoked,
        "other-link": link(f"sessions/{other}", "control")[0],
        "view-link": Caller(world.view_link["token"], world.view_link["url"]),
        "control-link": link("sessions/{session}", "control")[0],
        "run-view-link": link("runs/{run}", "view")[0],
        "run-control-link": link("runs/{run}", "control")[0],
        "other-agent": Caller(server.variables(other)["CONDUCTOR_NOTIFY_TOKEN"]),
        "agent": Caller(world.agent_token),
        "host-token": Caller(HOST_TOKEN),
        "metrics-token": Caller(METRICS_TOKEN),
        "api-key": Caller(world.api_key["key"]),
        "api-keys-agent": Caller(_token_of_a_keys_agent(world)),
        "cookie": Caller(browser={name: signed_in[name] for name in ("Origin", "Cookie")}),
        "browser": Caller(browser=signed_in),
        "workbench-token": Caller(server.token),
    }


def _token_of_a_keys_agent(world):
    asking = {"messages": [{"role": "user", "content": "sh echo $CONDUCTOR_NOTIFY_TOKEN"}]}
    answer = world.make("/v1/chat/completions", world.api_key["key"], **CHAT | asking)
    return answer["choices"][0]["message"]["content"]


def split(callers, cell):
    """The names of those whom a cell of the table allows, and of all the others."""
    if cell == "anyone":
        return list(callers), []
    allowed = " ".join(GROUPS.get(word, word) for word in cell.split()).split()
    assert set(allowed) <= callers.keys(), f"there is no such caller: {cell}"
    return allowed, [who for who in callers if who not in allowed]
