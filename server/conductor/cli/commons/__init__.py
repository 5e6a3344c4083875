"""`conductor commons`. Agents run `check` and the hooks all the time, so those import little."""

from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Output
from conductor.errors import ConductorError

_FAILURES = {"hook": 0, "preflight": 2}  # the exit codes of verbs that do not fail with 1


def main(arguments: list[str]) -> int:
    if arguments in (["hook", "pre-edit"], ["hook", "post-edit"]):
        from conductor.cli.commons import hook

        return hook.run(arguments[1])
    output = Output(as_json="--json" in arguments)
    try:
        return _run(arguments, output)
    except ConductorError as error:
        status = 0 if error.code == "disabled" else _FAILURES.get(_verb(arguments), 1)
        return output.fail(error, status)


def _verb(arguments: list[str]) -> str:
    """Even of a command that cannot be parsed."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word[:1] != "-" and before not in ("--session", "--data-dir"):
            return word
    return ""


def _run(arguments: list[str], output: Output) -> int:
    words, session = _without_flags(arguments)
    if words[:1] == ["check"] and words[1:] and not any(word[:1] == "-" for word in words):
        from conductor.cli.commons import verbs  # ahead of argparse, which would double its time

        touch = "--no-touch" not in arguments
        return output.show(verbs.check(Caller("check", session), words[1:], touch=touch))
    from conductor.cli.commons import running, usage

    return running.run(usage.parse(arguments), output)


def _without_flags(arguments: list[str]) -> tuple[list[str], str]:
    """The words but for the usual flags of `check`, and the session that those name."""
    words = [word for word in arguments if word not in ("--json", "--no-touch")]
    if "--session" not in words[:-1]:
        return words, ""
    at = words.index("--session")
    return words[:at] + words[at + 2 :], words[at + 1]
