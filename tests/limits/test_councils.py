"""The limits on councils, plans and reviews."""

import json
import os
from functools import partial
from unittest.mock import AsyncMock, Mock

import pytest
from pydantic import ValidationError

from conductor.council import prompts
from conductor.council.councils import Councils
from conductor.studies import prompts as study_prompts
from conductor.studies.findings import Findings
from conductor.studies.terms import PlanTerms, ReviewTerms
from conductor.turns.asking import Reply
from conductor.workspace import copies
from tests.council.test_states import play
from tests.limits.test_headless import kept, words_in
from tests.support.councils import Council, in_memory
from tests.support.limits import (
    Trials,
    capped,
    complaint,
    counted,
    newest,
    raised,
    refused,
    text_of,
)
from tests.support.waiting import eventually, finished

trial = Trials()

TERMS = {
    "Councillors": ("MAX_COUNCILLORS", lambda n: {"agents": [{"name": f"c{i}"} for i in range(n)]}),
    "A councillor's name": ("MAX_NAME_CHARS", lambda n: {"agents": [{"name": "é" * n}]}),
    "A persona": (
        "MAX_PERSONA_BYTES",
        lambda n: {"agents": [{"name": "a", "persona": text_of(n)}]},
    ),
    "A council's task, message or feedback": ("MAX_TEXT_BYTES", lambda n: {"task": text_of(n)}),
    "Rounds that a council is given at a time": ("MAX_ROUNDS", lambda n: {"maxRounds": n}),
    "The time for a councillor's turn": ("MAX_TIMEOUT_MS", lambda n: {"agentTimeoutMs": n * 1000}),
}


def convening(terms, server, project, n):
    return complaint(Council(server, project, terms(n), a=["wait_for go"]).try_to_start())


for what, (constant, terms) in TERMS.items():
    trial(refused, what, f"council.terms.{constant}", partial(convening, terms), full=True)


@trial(refused, "A charter", "council.terms.MAX_TEXT_BYTES")
def charter(tmp_path, n):
    (tmp_path / "council-charter.md").write_text(text_of(n))
    return raised(prompts.read_charter, tmp_path)


@pytest.fixture
def council(server, project):
    return Council(server, project, a=["wait_for go"]).start()


@trial(counted, "Messages to one council", "council.council.MAX_MESSAGES", full=True)
def inject(server, council, n):
    return complaint(
        server.api.post(f"/api/councils/{council.id}/inject", json={"message": str(n)})
    )


@trial(capped, "A councillor's reply, as stored", "council.council.MAX_REPLY_CHARS")
def stored_reply(n):
    part = in_memory().round.parts["Planner"]
    part.hear(Reply("done", "é" * n))
    return kept(part.reply.text)


@trial(capped, "That reply, as others are told it", "council.prompts.MAX_QUOTED_CHARS")
def told_reply(n):
    play(council := in_memory(), Reply("done", "é" * n), *[Reply("done", "")] * 2)
    return kept(prompts.for_round(council, council.agents[1], ""))


@trial(newest, "Accepted councils that are kept", "council.councils.MAX_RECORDS", at=3)
def accepted(database, n):
    councils = Councils(database, Mock(), events := AsyncMock(), Mock())
    for number in range(n):
        council = in_memory()
        council.id, council.status = str(number), "accepted"
        finished(councils.add(council))
    assert events.forget.await_count == n - len([*councils])
    return reversed([int(council.id) for council in councils])


def plan(shell, task):
    body = {"task": task, "projectDir": str(shell.cwd), "env": shell.env}
    return shell.server.over_socket("POST", "/api/plans", body)[1]


@pytest.fixture
def planning(new_shell):
    (shell := new_shell()).server.start()
    return shell


trial(
    counted,
    "Plans and reviews that run at once",
    "studies.studies.MAX_LIVE",
    lambda planning, n: words_in(plan(planning, "hold go")),
    full=True,
)
trial(
    refused,
    "A plan's task, or a review's focus",
    "studies.terms.MAX_VALUE_BYTES",
    lambda planning, n: words_in(plan(planning, text_of(n))),
    full=True,
)


@trial(newest, "Ended plans and reviews that are kept", "studies.studies.MAX_RECORDS", full=True)
def ended_plans(planning, n):
    """The start of another is when the oldest goes."""

    def ended():
        plans = planning.server.api.get("/api/plans").json()["plans"]
        return [each["id"] for each in reversed(plans) if each["endedAt"]]

    while len(made := planning.__dict__.setdefault("plans", [])) < n:
        made.append(plan(planning, "say a")["id"])
        eventually(lambda: made[-1] in ended())
    plan(planning, "hold go")
    return map(made.index, ended())


@trial(refused, "The files that are copied for one", "workspace.copies.MAX_COPY_BYTES")
def copied(tmp_path, monkeypatch, n):
    """The file is sparse, and its copying is left out."""
    monkeypatch.setattr(copies.shutil, "copy2", Mock())
    (tmp_path / "large").touch()
    os.truncate(tmp_path / "large", n)
    return raised(copies._copy_files, tmp_path, ["large"], tmp_path / "copy")


def to_check(findings):
    found = Findings({"logic": json.dumps({"findings": findings})}, {})
    return study_prompts._listed(Mock(findings=found))


trial(
    capped,
    "Findings given to the cross-check",
    "studies.prompts.MAX_CHECKED",
    lambda n: len(to_check([{"title": str(i)} for i in range(n)])),
)


@trial(capped, "Each of those findings", "studies.prompts.MAX_CHECKED_CHARS")
def finding(n):
    head = len(to_check([{"title": "t", "detail": "é"}])[0]) - 1
    return head + kept(to_check([{"title": "t", "detail": "é" * (n - head)}])[0])


def in_terms(kind, **given):
    try:
        kind.model_validate(given)
    except ValidationError as error:
        return error.errors()[0]["msg"]
    return ""


trial(refused, "Reviewers", "", lambda n: in_terms(ReviewTerms, reviewers=n))
trial(refused, "Minutes for a plan", "", lambda n: in_terms(PlanTerms, task="t", timeoutMinutes=n))
trial(
    refused,
    "Minutes for a reviewer, in each round",
    "",
    lambda n: in_terms(ReviewTerms, timeoutMinutes=n),
)


test_at_the_limit_and_one_over = trial.as_test()
