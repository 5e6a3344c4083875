"""The question on quitting: whether the agents run on."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLayout, QVBoxLayout, QWidget

from conductor_desktop.machine import Server
from conductor_desktop.ui import look


class QuitDialog(QDialog):
    chosen = Signal(bool)  # whether to stop them

    def __init__(self, server: Server, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Quit Conductor")
        one = server.running == 1
        title = "1 agent is running" if one else f"{server.running} agents are running"
        consequence = (
            "Links, notifications and a crew's next steps wait until then."
            if server.ours
            else "The app did not start this server, so that runs on too."
        )
        words = look.label(
            "An agent that you leave running works on, and is here when you open Conductor "
            f"again. {consequence}",
            "muted",
        )
        stop = look.button("Stop it" if one else "Stop them", "danger")
        cancel, leave = look.button("Cancel"), look.button("Leave running", "primary")
        stop.clicked.connect(lambda: self._choose(stop_agents=True))
        cancel.clicked.connect(self.reject)
        leave.clicked.connect(lambda: self._choose(stop_agents=False))

        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 20, 24, 20)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        words.setFixedWidth(420)
        layout.addWidget(look.label(title, "title"))
        layout.addWidget(words)
        layout.addSpacing(14)
        layout.addLayout(look.row(stop, None, cancel, leave))
        leave.setFocus()

    def _choose(self, *, stop_agents: bool) -> None:
        self.accept()
        self.chosen.emit(stop_agents)
