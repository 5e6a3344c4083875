"""What an adapter may do. Each does only what its agent needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from conductor.reports import Report

if TYPE_CHECKING:
    from conductor.agents.enlisting import Enlistment
    from conductor.agents.installing import Plan
    from conductor.agents.survey import Survey
    from conductor.agents.wiring import Wiring

Payload = dict[str, Any]

# Our MCP tools. Those that set another agent to work, or show this one to others, need permission.
HARMLESS_TOOLS = """
    report set_state ask conclave_wait conclave_list conclave_cancel conclave_doctor
    session_list session_status session_grep session_stop team_list inbox run_status
    ultraplan_status ultrareview_status council_status council_review council_abort
    commons_status commons_task commons_claim commons_release commons_check commons_preflight
    commons_done commons_fact commons_facts commons_forget commons_log commons_activity
    commons_scratchpad_list commons_scratchpad_read commons_scratchpad_history
    commons_scratchpad_create commons_scratchpad_use commons_scratchpad_append
    commons_scratchpad_replace commons_scratchpad_edit_section commons_scratchpad_rename
    commons_scratchpad_move commons_conflicts
""".split()  # noqa: SIM905
DIRECTING_TOOLS = """
    conclave_spawn conclave_send session_start session_send session_switch session_compact team_send
    form_crew add_member link ultraplan_start ultrareview_start
    council_start council_inject council_accept council_reject council_resume
""".split()  # noqa: SIM905


class Adapter:
    name = ""
    title = ""
    reports = ""  # in words, for the Integrations tab
    wired_at_launch = False
    tested = False  # against the real program, rather than written from its documentation
    version = r"(\d+\.\d+\S*)"  # matches the answer to --version, and captures the number
    impostor = ""  # matches the answer of another program that has the same name
    skills = ".agents/skills"  # where it finds skills, below the home directory
    moved_by = ("", "")  # a variable, and the folder of the home directory that it stands for
    reads_endings = False  # only its screen says whether a turn failed

    def read(self, event: str, payload: Payload) -> Report:
        """What a hook's payload means. `event` is empty unless the hook's command names it.

        This runs inside `conductor notify`. A payload that makes it raise is ignored.
        """
        return {}

    def isolate(self, wiring: Wiring) -> None:
        """Keep this launch away from a background server that other sessions use."""

    def wire(self, wiring: Wiring) -> None:
        """Give this launch our hooks, without writing to the user's configuration."""

    def plan(self, plan: Plan) -> None:
        """Say what installing our hooks in the user's configuration takes."""

    def enlist(self, enlistment: Enlistment) -> None:
        """Say where `commons init` puts its instructions, and its edit hooks."""

    def survey(self, survey: Survey) -> Report:
        """What can be learnt from outside when the state has changed. Runs in a thread."""
        return {}

    def read_status(self, status: dict[str, str]) -> Report:
        """What an OSC 7501 record tells beyond its state."""
        return {}

    def shows_ending(self, screen: str) -> bool:
        """Whether the end of the latest turn is drawn yet. A signal may come before it."""
        return True

    def read_ending(self, screen: str) -> Report:
        """How the turn ended, for an adapter that `reads_endings`."""
        return {}
