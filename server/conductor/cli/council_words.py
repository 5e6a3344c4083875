"""The API's answers about councils, as `conductor council` prints them."""

from conductor.cli.tables import moment, table
from conductor.paths import abbreviate
from conductor.protocol import Message, plain

MAX_CELL_CHARS = 60
MAX_REASON_CHARS = 300

_NEXT = {
    "consensus": "Review it, then accept or reject it.",
    "max_rounds": "Review it, then accept, reject or resume it.",
    "aborted": "Its worktrees and branches stay. Resume, accept or remove it.",
    "rejected": "The feedback is in its plan. Resume it to have that dealt with.",
}


def listing(answer: Message) -> str:
    if not answer["councils"]:
        return 'There is no council. `conductor council start "TASK"` starts one.'
    rows = (
        [
            *(c["id"], c["status"], f"{c['round']}/{c['maxRounds']}", _cost(c)),
            *(moment(c["createdAt"]), abbreviate(c["projectDir"])),
            plain(c["task"], MAX_CELL_CHARS),
        ]
        for c in answer["councils"]
    )
    return table(("ID", "STATUS", "ROUND", "COST", "STARTED", "PROJECT", "TASK"), rows)


def standing(council: Message) -> str:
    head = "Council {id}: {status}, round {round} of at most {maxRounds}.".format_map(council)
    held = council["held"] and f"{council['target']} lacks some of its work. {council['held']}"
    lines = [head, council["failure"], held, _NEXT.get(council["status"]), *_kept(council)]
    return "\n".join(filter(None, lines))


def status(council: Message) -> str:
    votes = {(r["agent"], r["round"]): r["vote"] for r in council["responses"]}
    rounds = range(1, council["round"] + 1)
    rows = (
        [a["name"], a["engine"], _cost(a), *(votes.get((a["name"], n)) for n in rounds)]
        for a in council["agents"]
    )
    reasons = (
        f"Round {r['round']}, {r['agent']} counts as NO: {plain(r['reason'], MAX_REASON_CHARS)}"
        for r in council["responses"]
        if r["reason"]
    )
    grid = table(("COUNCILLOR", "ENGINE", "COST", *map(str, rounds)), rows)
    return _paragraphs(standing(council), grid, "\n".join(reasons))


def injected(council: Message) -> str:
    if council["round"] >= council["maxRounds"]:
        return "This is its last round, so the message is heard only if you resume it."
    return f"Every councillor gets it in round {council['round'] + 1}."


def review(found: Message, *, diff: bool) -> str:
    files, unlisted = found["changedFiles"], found["totalFiles"] - len(found["changedFiles"])
    counts = table(
        ("FILE", "ADDED", "REMOVED"), ([f["path"], f["added"], f["removed"]] for f in files)
    )
    return _paragraphs(
        counts if files else "It has changed no file.",
        f"And {unlisted} more files." if unlisted else "",
        *(f"--- {file['path']}\n{file['patch']}" for file in files if diff),
        _section("Not merged", *(f"{name}: {work}" for name, work in found["unmerged"].items())),
        _section(f"{found['planPath']} (open tasks: {found['openTasks']})", found["planContent"]),
        *(_section(file["path"], file["content"]) for file in found["reviews"]),
        *(_section(f"{s['agent']}: {s['vote']}", s["preview"]) for s in found["agentSummaries"]),
        _section("Branches", *found["branches"]),
        _section("Worktrees", *map(abbreviate, found["worktrees"])),
    )


def removed(answer: Message) -> str:
    return "\n".join(["Removed.", *_kept(answer)])


def _kept(answer: Message) -> list[str]:
    def line(left: Message) -> str:
        where = left["path"] and f" in {abbreviate(left['path'])}"
        return f"Kept {left['branch']}{where}. {left['reason']}"

    return [*map(line, answer["kept"])]


def _cost(spender: Message) -> str | None:
    return f"${cost:.2f}" if (cost := spender["usage"].get("costUsd")) else None


def _section(title: str, *texts: str) -> str:
    lines = [f"  {line}".rstrip() for text in texts for line in text.splitlines()]
    return "\n".join([title, *lines]) if lines else ""


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
