"""A picker for the server's folders, which on Windows are not those that the system's shows."""

from pathlib import PurePosixPath

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QListWidget, QVBoxLayout, QWidget

from conductor_desktop.machine import Machine
from conductor_desktop.ui import look
from conductor_desktop.ui.background import Background


class FolderPicker(QDialog):
    picked = Signal(str)

    def __init__(self, machine: Machine, background: Background, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Pick a folder")
        self.resize(440, 420)
        self._machine, self._background = machine, background
        self._directory = PurePosixPath()
        self._where = look.label()
        self._names = QListWidget()
        self._names.itemActivated.connect(lambda item: self.browse(self._directory / item.text()))
        up, cancel = look.button("Up"), look.button("Cancel")
        self._pick = look.button("Pick", "primary")
        for each in (up, cancel, self._pick):  # Enter goes into a folder
            each.setDefault(False)
            each.setAutoDefault(False)
        up.clicked.connect(lambda: self.browse(self._directory.parent))
        cancel.clicked.connect(self.reject)
        self._pick.clicked.connect(self._choose)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(20, 16, 20, 16)
        layout.setSpacing(10)
        layout.addWidget(self._where)
        layout.addWidget(self._names)
        layout.addLayout(look.row(up, None, cancel, self._pick))

    def browse(self, path: PurePosixPath | str) -> None:
        self._pick.setEnabled(False)
        self._background.run(
            lambda: self._machine.folders(str(path)), self._list, self._where.setText
        )

    def _list(self, listing: tuple[str, list[str]]) -> None:
        directory, names = listing
        self._directory = PurePosixPath(directory)
        self._where.setText(directory)
        self.setWindowTitle(f"Pick a folder in {self._directory.name or '/'}")
        self._names.clear()
        self._names.addItems(names)
        self._pick.setEnabled(True)

    def _choose(self) -> None:
        selected = [item.text() for item in self._names.selectedItems()]
        self.picked.emit(str(self._directory.joinpath(*selected)))
        self.accept()
