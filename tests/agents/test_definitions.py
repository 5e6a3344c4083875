import json
import random

import pytest

from conductor.agents import front_matter
from conductor.agents.definitions import Definitions
from conductor.errors import ConductorError

AWKWARD = ["---", "\n", "\r\n", ": ", " #", '"', "'", "\\", "- ", "*", "[", "yes", "é🚂", "\u2028"]
AWKWARD += ["\x1b", "\x85", "\t", "name: evil", "-", " ", "\ufeff"]


def test_any_text_comes_back_from_front_matter_and_cannot_end_it():
    chance = random.Random(3)
    for _ in range(150):
        text = "".join(chance.choices(AWKWARD, k=chance.randint(1, 8)))
        fields = {"description": text, "paths": [text, "**/*.py"]}
        document = front_matter.document(fields, "Body")
        assert front_matter.fields_of(document.encode()) == fields
        assert (document.count("---"), len(document.splitlines())) == (2, 6)


def test_files_are_listed_as_people_save_them(tmp_path):
    agents = Definitions(tmp_path, "agents")
    (agents.folder / "team").mkdir(parents=True)
    for name, content in {
        "a.md": b"\xef\xbb\xbf---\r\nname: saved\r\ndescription: >-\r\n On\r\n Windows\r\n---\r\n",
        "b.md": b"---\ndescription: Use when: it is late\n---\n",
        "team/c.md": "---\ndescription: no\n---\n".encode("utf-16"),
        "z.md": b"\xff no front matter",
    }.items():
        (agents.folder / name).write_bytes(content)
    assert {each["name"]: each["description"] for each in agents.all()} == {
        "saved": "On Windows",
        "b": "Use when: it is late",
        "team/c": "no",
        "z": "",
    }
    with pytest.raises(ConductorError, match=r"a\.md has that name"):
        agents.create("saved", "", {})


@pytest.mark.parametrize("name", ["../x", "a/b", "/x", "..", ".x", "", "x\n", "x" * 65])
def test_a_name_that_is_a_path_is_refused(tmp_path, name):
    with pytest.raises(ConductorError, match="A name takes"):
        Definitions(tmp_path, "skills").create(name, "", {})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "link", [".claude", ".claude/skills", ".claude/skills/x", ".claude/skills/x/SKILL.md"]
)
def test_no_link_leads_a_file_out_of_the_project(tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (place := tmp_path / "project" / link).parent.mkdir(parents=True)
    place.symlink_to(outside / "new" if link.endswith(".md") else outside)
    with pytest.raises(ConductorError, match=r"leads out of|has that name"):
        Definitions(tmp_path / "project", "skills").create("x", "", {})
    assert list(outside.iterdir()) == []


def test_the_command_makes_a_rule_once_and_lists_it(server, folder):
    create = ("rules", "create", "style", "-d", str(folder), "--content")
    made = server.run(*create, "- Be brief", "--paths", "*.py", "--condition", "on main")
    assert made.returncode == 0, made.stderr
    assert "has that name" in server.run(*create, "Other").stderr
    assert (folder / ".claude/rules/style.md").read_text().endswith("on main\n\n- Be brief\n")
    [rule] = json.loads(server.run("rules", "list", "-d", str(folder), "--json").stdout)["rules"]
    assert (rule["name"], rule["paths"], rule["condition"]) == ("style", "*.py", "on main")
