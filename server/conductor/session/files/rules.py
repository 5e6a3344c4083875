"""Who may do what with the files of a server's sessions, or of a host's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from conductor.errors import Forbidden
from conductor.session.grant import Grant
from conductor.workspace.files.fence import Fence
from conductor.workspace.files.policy import Policy


@dataclass(frozen=True)
class FileRules:
    view: Literal["view", "control", "off"]
    edit: Literal["control", "off"]
    fence: Fence
    owner_is_ours: bool = True  # False for a host whose server may be someone else's

    def policy(self, root: Path, grant: Grant) -> Policy:
        """Raises if this grant may read nothing."""
        if self.view == "off":
            raise Forbidden("files_off", "Files are turned off for this session (fileView).")
        if self.view == "control" and grant.role != "control":
            raise Forbidden("files_off", "Files are for control links here (fileView).")
        return Policy(root, self.fence, view_only=grant.role != "control")

    def why_read_only(self, grant: Grant) -> str:
        """Empty if this grant may edit."""
        if self.edit == "off":
            return "Editing is turned off for this session (fileEdit)."
        return "" if grant.role == "control" else "A view link cannot edit. Ask for a control link."

    def require_editing(self, grant: Grant) -> None:
        if words := self.why_read_only(grant):
            raise Forbidden("read_only", words)

    def is_own_window(self, grant: Grant) -> bool:
        return grant.owner and self.owner_is_ours
