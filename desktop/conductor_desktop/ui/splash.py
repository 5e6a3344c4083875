"""What shows while the server starts, and in its place the reason why it did not."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QVBoxLayout, QWidget

from conductor import __version__
from conductor_desktop.ui import look

WIDTH = 420


class Splash(QFrame):
    retry_asked = Signal()
    settings_asked = Signal()
    quit_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Dialog | Qt.WindowType.FramelessWindowHint)
        self.setWindowTitle("Starting Conductor")
        self.setObjectName("splash")
        self.setFixedWidth(WIDTH)

        mark = QLabel(pixmap=look.icon().pixmap(72))
        self._doing, self._problem = look.label(kind="muted"), look.label(kind="problem")
        self._problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = QProgressBar(maximum=0, textVisible=False)
        leave, settings = look.button("Quit"), look.button("Settings…")
        self._retry = look.button("Try again", "primary")
        leave.clicked.connect(self.quit_asked)
        settings.clicked.connect(self.settings_asked)
        self._retry.clicked.connect(self.retry_asked)
        self._remedies = QWidget()
        self._remedies.setLayout(buttons := look.row(None, leave, settings, self._retry, None))
        buttons.setContentsMargins(0, 14, 0, 0)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(32, 28, 32, 28)
        name, version = look.label("Conductor", "title"), look.label(__version__, "muted")
        for each in (mark, name, version, self._doing, self._problem):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        for part in (mark, name, version):
            layout.addWidget(part)
        layout.addSpacing(16)
        for piece in (self._bar, self._doing, self._problem, self._remedies):
            layout.addWidget(piece)

    def say(self, doing: str) -> None:
        self._doing.setText(doing)
        self._arrange(failed=False)

    def fail(self, problem: str) -> None:
        self._problem.setText(problem)
        self._arrange(failed=True)
        self._retry.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous():
            event.ignore()
            self.quit_asked.emit()

    def _arrange(self, *, failed: bool) -> None:
        self.setWindowTitle("Conductor did not start" if failed else "Starting Conductor")
        self._bar.setHidden(failed)
        self._doing.setHidden(failed)
        self._problem.setVisible(failed)
        self._remedies.setVisible(failed)
        self.ensurePolished()
        self.setFixedHeight(self.heightForWidth(WIDTH))
        if not self.isVisible():
            self.move(self.screen().availableGeometry().center() - self.rect().center())
            self.show()
