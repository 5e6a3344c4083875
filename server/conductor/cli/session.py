"""`conductor session`."""

from argparse import Namespace
from collections.abc import Callable

from conductor.agents.engines.options import OPTIONS, flag
from conductor.cli import destination, prose
from conductor.cli.named import Named
from conductor.cli.tables import moment, table
from conductor.errors import ConductorError, Invalid
from conductor.paths import abbreviate
from conductor.protocol import Message, plain
from conductor.wording import counted

COMPACT_TIMEOUT_S = 600


def run(options: Namespace) -> int:
    named = Named(destination.chosen(options))
    if options.verb in ("send", "compact"):
        return _turn(named, options)
    answer, in_words = _ask(named, options)
    if options.json:
        prose.write_json(answer)
    else:
        prose.write(in_words(answer))
    if options.verb == "inbox" and options.mark_read:
        named.mark_read(options.name, answer)
    return int(any(receipt["outcome"] == "refused" for receipt in answer.get("receipts", [])))


def _chosen(options: Namespace) -> Message:
    return {name: value for name, value in vars(options).items() if name in OPTIONS}


def _ask(named: Named, options: Namespace) -> tuple[Message, Callable[[Message], str]]:
    """The answer, and how to put it into words."""
    name = getattr(options, "name", "")
    verbs: dict[str, tuple[Callable[[], Message], Callable[[Message], str]]] = {
        "start": (
            lambda: named.start(name, options.engine, options.cwd, _chosen(options)),
            _started,
        ),
        "resume": (lambda: named.resume(name), lambda session: f"Resumed {session['name']}."),
        "switch": (lambda: _switch(named, name, _chosen(options)), _status),
        "cancel": (
            lambda: named.headless(name, "POST", "/cancel"),
            lambda told: f"Cancelled {counted(told['turns'], 'turn')}.",
        ),
        "stop": (
            lambda: named.stop(name, children=options.children),
            lambda session: f"Stopped {session['name']}.",
        ),
        "list": (named.all, _listing),
        "status": (lambda: named.status(name, options.turn), _status),
        "grep": (lambda: named.grep(name, options.pattern, options.limit), _hits),
        "take-over": (lambda: named.headless(name, "POST", "/take-over"), _taken_over),
        "hand-back": (
            lambda: named.headless(name, "POST", "/hand-back"),
            lambda session: f"Handed {session['name']} back.",
        ),
        "team-list": (lambda: named.any_kind(name, "GET", "/team"), _team),
        "team-send": (
            lambda: named.team_send(
                name, options.teammate, prose.read_text(options.message), options.summary
            ),
            _receipts,
        ),
        "inbox": (lambda: named.inbox(name, read_too=options.all), _inbox),
    }
    ask, in_words = verbs[options.verb]
    return ask(), in_words


def _switch(named: Named, name: str, changes: Message) -> Message:
    if not changes:
        raise Invalid("bad_option", "Say what to change, such as --model or --allowed-tools.")
    return named.switch(name, changes)


def _turn(named: Named, options: Namespace) -> int:
    streamed = False

    def on_piece(piece: str) -> None:
        nonlocal streamed
        streamed = True
        if options.json:
            prose.write_json({"piece": piece})
        else:
            prose.write(piece, end="")

    def show(result: Message) -> None:
        if options.json:
            prose.write_json(result)
        elif streamed or result["status"] == "done":
            compacted = f"Compacted {options.name}." if options.verb == "compact" else ""
            prose.write("" if streamed else result["text"] or compacted)

    if options.verb == "compact":
        body: Message = {"summary": options.summary}
        result = named.turn(options.name, "compact", body, COMPACT_TIMEOUT_S, show)
    elif not 0 < options.timeout < 1e12:
        raise Invalid("bad_timeout", "--timeout takes a number of milliseconds above 0.")
    else:
        once = _chosen(options) | ({"permissionMode": "plan"} if options.plan else {})
        body = {"message": prose.read_text(options.message), "options": once}
        listener = on_piece if options.stream else None
        result = named.turn(options.name, "turns", body, options.timeout / 1000, show, listener)

    done = result["status"] == "done"
    if not (done or options.json):
        cause = f"failed: {result['text']}" if result["status"] == "failed" else "was cancelled."
        raise ConductorError("turn_failed", f"Turn {result['turn']} {cause}")
    return int(not done)


# Words


def _cost(usage: Message) -> str | None:
    return f"${usage['costUsd']:.4f}" if "costUsd" in usage else None


def _started(session: Message) -> str:
    words = f"Started {session['name']}: {session['engine']} in {abbreviate(session['cwd'])}."
    if earlier := session["stoppedNamesake"]:
        words += "\nA stopped session has that name too. To go on with its conversation instead, "
        words += f"stop this one and run `conductor session resume {earlier}`."
    return words


def _listing(answer: Message) -> str:
    if not answer["sessions"]:
        return "There is no headless session. `conductor session start NAME` makes one."
    rows = (
        [
            *(s["name"], s["engine"], s["options"].get("model"), s["status"], s["turns"]),
            *(_cost(s["usage"]), abbreviate(s["cwd"])),
        ]
        for s in answer["sessions"]
    )
    return table(("NAME", "ENGINE", "MODEL", "STATUS", "TURNS", "COST", "DIRECTORY"), rows)


def _status(session: Message) -> str:
    usage = session["usage"]
    tokens = f"{usage.get('inputTokens', 0):,.0f} in, {usage.get('outputTokens', 0):,.0f} out"
    facts = {
        "Name": f"{session['name']} ({session['id']})",
        "Engine": session["engine"],
        "Status": session["status"],
        "Directory": abbreviate(session["cwd"]),
        "Conversation": session["conversationId"],
        "Turns": f"{session['turns']} sent, {session['pending']} not over",
        "Tokens": tokens if "inputTokens" in usage else None,
        "Cost": _cost(usage),
        "Context": f"{usage['contextPercent']:.0f}%" if "contextPercent" in usage else None,
    }
    for name, value in session["options"].items():
        facts[flag(name)] = "on" if value is True else plain(str(value), 200)
    width = max(map(len, facts))
    lines = [f"{label:{width}}  {value}" for label, value in facts.items() if value]
    if last := session.get("last"):
        lines += ["", f"Turn {last['turn']}, {last['status']}:", last["text"]]
    return "\n".join(lines).rstrip()


def _hits(answer: Message) -> str:
    hits = (
        f"{moment(hit['time'])}  {hit['type']:6}  {plain(hit['content'], 1000)}"
        for hit in answer["hits"]
    )
    return "\n".join(hits) or "Nothing matches."


def _taken_over(session: Message) -> str:
    when = "runs" if session["custody"] == "person" else "starts when the running turn has ended"
    return (
        f"Its terminal {when}. Use it in the workbench, or with `conductor attach {session['id']}`."
    )


def _team(answer: Message) -> str:
    keys = ("name", "engine", "kind", "status", "turns", "unread", "id")
    rows = ([mate[key] for key in keys] for mate in answer["team"])
    return table(map(str.upper, keys), rows) if answer["team"] else "There is no other session."


def _receipts(answer: Message) -> str:
    words = {"delivered": "Delivered to", "queued": "Queued for", "refused": "Not sent to"}
    lines = (
        f"{words[r['outcome']]} {r['name']}. {r['reason']}".strip() for r in answer["receipts"]
    )
    return "\n".join(lines) or "There is no other session."


def _inbox(answer: Message) -> str:
    def letter(message: Message) -> str:
        facts = [f"From {message['from']}", moment(message["at"]), message["summary"]]
        return " · ".join(filter(None, [*facts, "read" * message["read"]])) + f"\n{message['text']}"

    return "\n\n".join(map(letter, answer["messages"])) or "No messages."
