"""How a session's end is put into words."""

from conductor.session.state import Activity, State, now


def ending_words(state: State) -> str:
    if state.status == "exited":
        return f"Exited with code {state.exit_code}"
    if state.status == "stopped":
        return "Stopped"
    return "Lost: the machine restarted, or the session's keeper was killed"


def ending_activity(state: State, cause: str | None = None) -> Activity:
    """Only a program that ended by itself has an exit code worth an event."""
    code = {"exitCode": state.exit_code} if state.status == "exited" else {}
    details = {"status": state.status, **code}
    return Activity("status", cause or ending_words(state), state.ended_at or now(), details)
