import json

import pytest

from conductor.agents.catalog import Catalog
from conductor.errors import Invalid
from conductor.settings import Settings

NOTHING_SAVED = {"dataDir": "/nonexistent"}


def catalog(*agents, **more):
    return Catalog(Settings.model_validate(NOTHING_SAVED | {"catalog": {"agents": agents, **more}}))


def test_an_entry_with_a_built_ins_id_replaces_it_whole():
    claude = catalog({"id": "claude", "command": ["claude", "--model", " opus "]}).get("claude")
    assert (claude.command, claude.allow_args) == (["claude", "--model", " opus "], False)


def test_the_built_ins_can_be_left_out():
    agents = catalog({"id": "my-tool", "name": "My tool", "command": ["x"]}, disableDefaults=True)
    assert [(agent.id, agent.badge) for agent in agents] == [("my-tool", "MT")]


def test_a_catalog_file_lies_over_the_config(tmp_path):
    file = tmp_path / "catalog.json"
    file.write_text(json.dumps({"agents": [{"id": "a", "command": ["from-file"]}]}), "utf-8-sig")
    settings = {"catalogPath": file, "catalog": {"agents": [{"id": "a", "command": ["inline"]}]}}
    assert Catalog(Settings.model_validate(NOTHING_SAVED | settings)).get("a").command == [
        "from-file"
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"id": "Not OK"}, '"id"'),
        ({"command": []}, "at least 1"),
        ({"command": [""]}, "must begin with a program"),
        ({"command": "claude --fast"}, "valid list"),
        ({"command": ["é" * 2049]}, "at most 4096 bytes"),
        ({"name": "n" * 61}, "at most 60"),
        ({"env": {"A=B": "c"}}, "env"),
        ({"site": "javascript:alert(1)"}, '"site"'),
        ({"site": "https://user@example.com"}, "no user name"),
        ({"adapter": "clod"}, "must be one of claude,"),
        ({"signal": {"kind": "pattern"}}, 'needs a "pattern"'),
        ({"signal": {"kind": "pattern", "pattern": "a*"}}, "must not match an empty line"),
        ({"trustPrompt": "(?=x)y"}, "RE2"),
        ({"yolo": {"env": {"CONDUCTOR_YOLO": "1"}}}, "Conductor's own variables"),
        ({"yolo": {"args": ["-y"] * 17}}, "at most 16"),
        ({"session": {"resumeArgs": ["--id={id}"], "idFrom": "hook"}}, "as a whole argument"),
        ({"session": {"resumeArgs": ["{id}"]}}, "to learn the id"),
        ({"session": {"idPattern": "^.+$"}}, "begins with a dash"),
        ({"allowargs": True}, 'Did you mean "allowArgs"?'),
    ],
)
def test_a_bad_entry_is_named_with_its_place(change, words):
    with pytest.raises(Invalid) as refused:
        catalog({"id": "fine", "command": ["x"]}, {"id": "mine", "command": ["x"]} | change)
    assert refused.value.message.startswith("In catalog.agents[1]: ")
    assert words in refused.value.message


def test_two_entries_cannot_share_an_id():
    with pytest.raises(Invalid, match='two agents have the id "a"'):
        catalog({"id": "a", "command": ["x"]}, {"id": "a", "command": ["y"]})
