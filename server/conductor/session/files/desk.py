"""What all the viewers of one session share of its files."""

from collections.abc import Callable
from pathlib import Path

from conductor.session.files.holds import Holds
from conductor.session.files.lookout import Lookout
from conductor.session.files.rules import FileRules
from conductor.session.files.spotter import Spotter
from conductor.session.files.touched import Touched
from conductor.session.state import Profile, State, start_of
from conductor.workspace.files.policy import Policy


class Desk:
    def __init__(
        self, cwd: str, profile: Profile, state: State, rules: FileRules, note: Callable[..., None]
    ) -> None:
        """`note` has the state stored and shown, with any activity that it is given."""
        self.root = Path(cwd)
        self.profile = profile
        self.state = state
        self.rules = rules
        self.note = note
        widest = Policy(self.root, rules.fence, view_only=False)
        self.repository = Lookout(widest, start_of(profile, state))
        self.touched = Touched(profile, state.touches, note)
        self.spotter = Spotter(profile, state, self.repository, self.touched, note)
        self.neovims = Holds()

    def close(self) -> None:
        """The session is let go of."""
        self.spotter.close()
        self.neovims.close()
