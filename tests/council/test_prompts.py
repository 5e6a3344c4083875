"""The charter."""

import pytest

from conductor.council import prompts
from conductor.errors import Invalid
from tests.support.councils import in_memory


def first_prompt(data_dir):
    council = in_memory()
    return prompts.for_round(council, council.agents[0], prompts.read_charter(data_dir))


def test_our_own_has_no_placeholder_left(tmp_path):
    prompt = first_prompt(tmp_path)
    assert "🟠 You are Planner," in prompt
    assert "{{" not in prompt


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_owners_replaces_it_however_it_was_saved(tmp_path, encoding):
    text = "{{emoji}} {{ name }} in {{workDir}}\r\n{{otherBranches}} {{unknown}}\r\n"
    (tmp_path / "council-charter.md").write_bytes(text.encode(encoding))
    assert (
        "Do the work\n\n🟠 Planner in /trees/council-c/Planner\n"
        "council/c/Generator, council/c/Evaluator {{unknown}}\n\n# Your reply"
    ) in first_prompt(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"caf\xe9", "is not UTF-8"), (b"x" * 100_001, "at most 100000 bytes")],
    ids=["latin", "long"],
)
def test_one_that_cannot_be_used_is_named(tmp_path, content, cause):
    (tmp_path / "council-charter.md").write_bytes(content)
    with pytest.raises(Invalid, match=f"council-charter.md .*{cause}"):
        prompts.read_charter(tmp_path)
