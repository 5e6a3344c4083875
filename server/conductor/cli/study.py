"""`conductor plan` and `conductor review`. The result goes to standard output, and the rest not."""

import sys
from argparse import Namespace

from conductor.cli import prose
from conductor.cli.client import Client
from conductor.cli.studies import Studies
from conductor.cli.tables import moment, table
from conductor.errors import ConductorError, Invalid
from conductor.paths import abbreviate
from conductor.protocol import Message

WAIT_S = 60  # in one request

_FLAGS = {"timeoutMinutes": "timeout", "maxBudgetUsd": "max-budget"} | {
    name: name for name in ("model", "effort", "reviewers", "angles", "focus", "base", "all")
}


def run(options: Namespace) -> int:
    studies = Studies(Client(options.data_dir), options.kind)
    if getattr(options, "task", None) and _asks_after_one(options):
        raise Invalid("usage", "A task cannot go with --list, --status, --wait or --abort.")
    if options.list:
        return _show(options, answer := studies.all(), _listing(answer[f"{options.kind}s"]))
    if options.abort is not None:
        return _show(options, study := studies.abort(_id(options.abort)), _standing(study))
    if options.status is not None:
        study = studies.status(_id(options.status))
    elif options.wait is not None:
        study = _follow(studies, studies.status(_id(options.wait)))
    else:
        study = _start(studies, options)
        if options.detach:
            return _show(options, study, study["id"])
        study = _follow(studies, study)

    failed = study["status"] in ("error", "aborted")
    if (result := study.get("plan") or study.get("report")) or options.json or not failed:
        return _show(options, study, result or _standing(study)) or int(failed)
    causes = study["failures"] or [f"The {options.kind} was aborted."]
    raise ConductorError("study_failed", prose.harmless("\n".join(causes)))


def _asks_after_one(options: Namespace) -> bool:
    return any((options.list, options.status, options.wait, options.abort))


def _start(studies: Studies, options: Namespace) -> Message:
    """A refusal names the flag, where the server has named its field."""
    try:
        return studies.start(options.cwd, _terms(options))
    except ConductorError as error:
        if error.code == "bad_request":
            for field, flag in _FLAGS.items():
                error.message = error.message.replace(f'"{field}"', f"--{flag}")
        raise ConductorError(error.code, error.message) from None


def _id(text: str) -> str:
    if not text:
        raise Invalid("usage", "The id is empty. --list shows them.")
    return text


def _terms(options: Namespace) -> Message:
    terms = {name: getattr(options, name) for name in ("engine", "model", "effort")}
    terms |= {"timeoutMinutes": options.timeout, "maxBudgetUsd": options.max_budget}
    if options.kind == "plan":
        return terms | {"task": prose.read_text(options.task)}
    terms |= {name: getattr(options, name) for name in ("reviewers", "focus", "base", "all")}
    return terms | {"angles": (options.angles or "").lower().replace(",", " ").split()}


def _follow(studies: Studies, study: Message) -> Message:
    command = f"conductor {studies.kind}"
    if not study["endedAt"]:
        _say(f"{studies.kind.title()} {study['id']} is running. You can watch it in the Yard.")
    try:
        while not study["endedAt"]:
            study = studies.status(study["id"], WAIT_S)
    except KeyboardInterrupt:
        _say(f"It goes on. Use `{command} --wait {study['id']}`, or --abort.")
        raise
    return study


def _say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)


def _show(options: Namespace, answer: Message, text: str) -> int:
    if options.json:
        prose.write_json(answer)
    else:
        prose.write(prose.harmless(text))
    return 0


def _standing(study: Message) -> str:
    rows = ([each["name"], each["status"], each["sessionId"]] for each in study["agents"])
    agents = table(("AGENT", "STATUS", "SESSION"), rows)
    return f"{study['id']}: {study['status']}, round {study['round']}.\n{agents}"


def _listing(studies: list[Message]) -> str:
    rows = [
        [s["id"], s["status"], moment(s["createdAt"]), abbreviate(s["projectDir"]), s["title"]]
        for s in studies
    ]
    return (
        table(("ID", "STATUS", "STARTED", "PROJECT", "TITLE"), rows) if rows else "There is none."
    )
