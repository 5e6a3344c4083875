"""The session's rows of access.toml, for a session of `conductor host`, which the server relays."""

import re
from functools import cached_property
from pathlib import Path

import pytest

from tests.auth.test_access_frames import FRAMES, Stage, try_frames
from tests.support.callers import callers_of
from tests.support.hosting import Host
from tests.support.server import STUB_AGENT
from tests.support.world import World, new_workbench


class HostedWorld(World):
    """Its run, and its agent's token, are those of the server's own world."""

    def __init__(self, own, host):
        super().__init__(own.server)
        self.repository, self.run, self.agent_token = own.repository, own.run, own.agent_token
        self.session, self.cwd = host.session, own.project
        self.server.shows(self.session, "─")

    @cached_property
    def tip(self):
        Path(self.cwd, "draft.txt").write_text("Work")
        self.repository.git("add", "draft.txt")
        self.repository.git("commit", "-m", "Work")
        return self.repository.git("rev-parse", "HEAD")


@pytest.mark.full
def test_each_caller_may_send_a_hosted_session_only_its_own_frames(tmp_path):
    with new_workbench(tmp_path) as server:
        own = World(server.start())
        flags = ["--agent", "known", "--server-is-mine"]
        with Host(server, server.url, *STUB_AGENT, flags=flags, cwd=own.project) as host:
            world = HostedWorld(own, host)
            stage, callers = Stage(world), callers_of(world)

            def enter(who):
                connection = callers[who].connect(server, f"/ws/sessions/{world.session}")
                return callers[who].greet(connection, name=who)

            def of_no_run(cell):
                cell = re.sub(r"(?<!-)links", "view-link control-link", cell)
                return cell.replace("control-links", "control-link").replace("agent", "")

            rows = FRAMES["session"] | FRAMES["files"]
            try_frames(
                stage, {kind: of_no_run(cell) for kind, cell in rows.items()}, callers, enter
            )
