"""The events that people can route."""

from typing import NamedTuple

TYPES = (
    *("attention", "status", "progress", "artifact"),
    *("handoff", "tool_use", "tool_denied", "error", "file"),
    *("conflict", "conflict_cleared", "council_ended", "plan_ended", "review_ended"),
)
DESTINATIONS = {"badge": "Badge", "notify": "Notification", "jump": "Roundhouse", "feed": "Feed"}


class Kind(NamedTuple):
    title: str
    icon: str
    series: str  # in the chart
    routes: str  # until the browser has its own


KINDS = {
    "needs_input": Kind("Needs input", "circle-question-mark", "needs", "badge notify jump feed"),
    "error": Kind("Error", "circle-alert", "errors", "badge notify feed"),
    "exit_nonzero": Kind("Failed", "circle-x", "errors", "badge notify feed"),
    "done": Kind("Done", "check", "rest", "badge notify feed"),
    "council_ended": Kind("Council ended", "landmark", "rest", "badge notify feed"),
    "plan_ended": Kind("Plan ended", "notebook-text", "rest", "notify feed"),
    "review_ended": Kind("Review ended", "search", "rest", "notify feed"),
    "handoff": Kind("Handoff", "arrow-right-left", "handoffs", "badge jump feed"),
    "artifact": Kind("Artifact", "package", "rest", "badge feed"),
    "conflict": Kind("Conflict", "git-merge-conflict", "errors", "notify feed"),
    "conflict_cleared": Kind("Conflict cleared", "git-merge", "rest", "feed"),
    "tool_denied": Kind("Denied", "ban", "rest", "feed"),
    "progress": Kind("Progress", "list-checks", "rest", "feed"),
    "working": Kind("Working", "play", "rest", "feed"),
    "tool_use": Kind("Tool", "wrench", "rest", "feed"),
    "file": Kind("File", "file", "rest", "feed"),
}
GROUPS = {
    "Needs you": {
        "needs_input": "A question or a permission prompt",
        "error": "A turn failed, or the agent reports a failure",
        "exit_nonzero": "The program exited by itself with an error",
    },
    "Worth knowing": {
        "done": "A turn ended",
        "council_ended": "A council has agreed, has used its rounds, or cannot go on",
        "plan_ended": "A plan is ready, or has failed",
        "review_ended": "A review's report is ready, or it has failed",
        "handoff": "Work passed to another agent",
        "artifact": "Something to look at, such as a pull request",
        "conflict": "Its work would conflict with another checkout's, or with its base",
        "conflict_cleared": "A conflict was resolved, or is no longer watched",
        "tool_denied": "A tool call was refused",
    },
    "Background": {
        "progress": "The agent's own progress report",
        "working": "A turn began, or goes on",
        "tool_use": "A command or another tool was run",
        "file": "A file was read, edited, written or deleted",
    },
}
