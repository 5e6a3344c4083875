"""What `conclave` prints. Scripts read these lines, so they never change. Standard library only."""

from conductor.protocol import Message

HARNESSES = ("claude", "codex", "opencode")


def result(told: Message) -> str:
    head = f"{told['status'].upper()} id={told['id']} turn={told['turn']}"
    return f"{head}\n{told['text']}" if told["text"] else head


def pushed(told: Message) -> str:
    return f"[conclave] {result(told)}"


def children(told: Message, *, with_parent: bool) -> str:
    keys = (
        "id",
        "harness",
        "status",
        "turn",
        "unread",
        "session",
        "cwd",
        *["parent"] * with_parent,
    )
    return "\n".join(
        " ".join(f"{key}={'-' if child[key] is None else child[key]}" for key in keys)
        for child in told["children"]
    )


def of(told: Message) -> str:
    """Any answer but a list."""
    name = told.get("id")
    match told["status"]:
        case "spawned":
            return f"SPAWNED id={name} harness={told['harness']} session={told['session'] or '-'}"
        case "sent":
            return f"SENT id={name}" + (f" turn={told['turn']}" if told["turn"] else "")
        case "timeout":
            return (
                f"TIMEOUT id={name} after={told['after']:g}s {'busy' if told['busy'] else 'idle'}"
            )
        case "cancelled" if "turns" in told:
            return f"CANCELLED id={name} turns={told['turns']}"
        case "probed":
            return f"PROBED address={told['address']}"
        case "child":
            return f"CHILD id={name}"
    return result(told)
