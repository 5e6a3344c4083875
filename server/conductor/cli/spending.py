"""`conductor usage`."""

from argparse import Namespace
from datetime import date
from urllib.parse import urlencode

from conductor.cli import prose
from conductor.cli.asking import every, given
from conductor.cli.remote import requester
from conductor.cli.tables import moment, table
from conductor.errors import Invalid
from conductor.protocol import Message
from conductor.wording import counted

_FIGURES = ("IN", "OUT", "COST")


def run(options: Namespace) -> int:
    period = given(days=options.days, since=_day(options.since), until=_day(options.until))
    request = requester(options)
    if options.by == "turn":
        answer: Message = {"turns": list(every(request, "/api/usage/turns", "turns", **period))}
    else:
        answer = request("GET", f"/api/usage?{urlencode(period)}")
    if options.json:
        prose.write_json(answer)
    elif options.by == "turn":
        prose.write(_turns(answer["turns"]))
    else:
        prose.write(_summary(answer, [options.by] if options.by else ["day", "agent", "run"]))
    return 0


def _day(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise Invalid("bad_period", f"{text!r} is not a day. Write one as YYYY-MM-DD.") from None


def _figures(line: Message) -> list[str]:
    counts = line["inputTokens"], line["outputTokens"]
    tokens = ("unknown" if count is None else f"{count:,}" for count in counts)
    if (cost := line["costUsd"]) is None:
        return [*tokens, "unknown"]
    amount = f"${cost:,.2f}" if cost >= 0.1 else f"${max(cost, 0.0001):.4f}"
    return [*tokens, amount + "+" * bool(line.get("turnsOfUnknownCost"))]


def _summary(usage: Message, groups: list[str]) -> str:
    total, period = usage["total"], f"{usage['since']} to {usage['until']}"
    if not total["turns"]:
        return f"No agent has told any usage from {period}."
    rows: list[list[object]] = []
    for group in groups:
        if lines := usage[f"{group}s"]:
            rows.append([group.upper(), "TURNS", *_FIGURES])
            rows += ([_name(line), line["turns"], *_figures(line)] for line in lines)
            rows.append([""] * 5)
    head, *rest = [*rows, [period, total["turns"], *_figures(total)]]
    text = table(map(str, head), rest)
    if unknown := total["turnsOfUnknownCost"]:
        text += f"\nThe cost of {counted(unknown, 'turn')} is unknown, and in no sum."
    return text


def _name(line: Message) -> str:
    return f"{line['name']} ({line['kind']} {line['id']})" if "kind" in line else str(line["name"])


def _turns(turns: list[Message]) -> str:
    rows = (
        [
            *(moment(turn["at"]), turn["sessionName"], turn["agentId"]),
            *(turn["model"] or None, turn["runName"], *_figures(turn)),
        ]
        for turn in turns
    )
    head = ("TIME", "SESSION", "AGENT", "MODEL", "RUN", *_FIGURES)
    return table(head, rows) if turns else "No agent has told any usage in that period."
