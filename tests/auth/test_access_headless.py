"""The frames of access.toml on a headless session's connection, sent by every caller."""

import json

import pytest

from tests.auth.test_access_frames import FRAMES, REFUSALS, error_for, shut_out
from tests.support.callers import Caller, callers_of, split
from tests.support.files import Files
from tests.support.waiting import eventually
from tests.support.world import World, new_workbench

ROWS = FRAMES["headless"]
ONLY_FOR_A_TERMINAL = {"2", "image", "answer"}
QUEUING = {"submit": 1, "chatSend": 1, "prompt": -1}  # what each adds to the turns that wait


def test_it_has_the_frames_of_any_session():
    assert ROWS.keys() == FRAMES["session"].keys()


@pytest.mark.full
def test_each_caller_may_send_only_its_own_frames(tmp_path):
    with new_workbench(tmp_path) as server:
        world = World(server.start())
        child = world.child
        secrets = json.loads((server.data / f"sessions/{child}/environment.json").read_text())
        callers = callers_of(world) | {"child": Caller(secrets["token"])}
        for role in ("view", "control"):
            callers[f"own-{role}-link"] = Caller(server.link(child, role)["token"])

        def queue(message):
            return world.make("/api/headless/{child}/turns", message=message)["turn"]

        def waiting():
            return len(server.session(child)["prompts"])

        def fields(kind):
            if kind == "prompt":
                return {"prompt": str(queue("say later")), "action": "discard"}
            sound = {"id": "one", "text": "say hello", "questionId": "q", "choice": 0}
            return sound | {"cols": 90, "rows": 30, "bytes": 0, "pieces": 0, "ms": 0}

        def enter(who):
            connection = callers[who].connect(server, f"/ws/sessions/{child}")
            return callers[who].greet(connection, name=who)

        queue("hold never")
        server.becomes(child, "working")
        let_in, strangers = split(callers, ROWS["ping"])
        frames, before = {kind: fields(kind) for kind in ROWS}, waiting()
        for who in strangers:
            shut_out(who, enter(who), frames)
        assert waiting() == before

        for who in let_in:
            (viewer := enter(who)).expect("welcome")
            viewer.files = Files(viewer)
            for kind, cell in ROWS.items():
                sound, before = fields(kind), waiting()
                error, added = error_for(viewer, kind, sound), QUEUING.get(kind, 0)
                if who not in split(callers, cell)[0]:
                    assert (error in REFUSALS, waiting()) == (True, before), (kind, who, error)
                elif kind in ONLY_FOR_A_TERMINAL:
                    assert error == "no_terminal", (kind, who)
                else:
                    assert error is None, (kind, who)
                    eventually(lambda n=before + added: waiting() == n, f"the effect of {kind}")
