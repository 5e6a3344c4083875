"""The form for what the server starts with."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from conductor.errors import Invalid
from conductor.landmarks import DEFAULT_DATA_DIR, WSL_DATA_DIR
from conductor.settings import validated
from conductor_desktop.machine import Machine, Server
from conductor_desktop.preferences import Preferences
from conductor_desktop.ui import look
from conductor_desktop.ui.background import Background
from conductor_desktop.ui.folders import FolderPicker
from conductor_desktop.windows import firewall
from conductor_desktop.windows.wsl import Wsl

AS_CONFIGURED = "As the config file says"
YOLO = {None: AS_CONFIGURED, False: "Off: agents ask first", True: "On: agents act without asking"}
REACH = {
    None: AS_CONFIGURED,
    "off": "Off",
    "auto": "Find the public address, and ask the router for a port",
    "manual": "Find the public address only",
}
PUBLISH = {None: AS_CONFIGURED, True: "On", False: "Off: nothing goes to a switchyard"}
TITLES = {  # for the keys that errors name
    "dataDir": "The data directory",
    "allowedRoots": "An allowed root",
    "defaultCwd": "The default directory",
    "rendezvous.token": "The host token",
}
WINDOWS_FOLDERS = {False: "Off", True: "On: projects under /mnt/c work, but slowly"}


class SettingsDialog(QDialog):
    submitted = Signal(Preferences)

    def __init__(
        self,
        machine: Machine,
        server: Server | None,
        background: Background,
        parent: QWidget | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Conductor settings")
        self._machine, self._background = machine, background
        self._values = machine.preferences.model_dump(by_alias=True)
        self._readers: dict[str, Callable[[], object]] = {}
        self._form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._add_server()
        self._add_switchyard()
        if isinstance(machine, Wsl):
            self._add_wsl()

        theirs = server and not server.on_demand
        note = look.label(
            "This server was started by conductor serve, and keeps its own settings. These are "
            "for the next one that the app starts."
            if theirs
            else "Saving a change restarts the server. Agents run on.",
            "muted",
        )
        self._problem = look.label(kind="problem")
        self._problem.hide()
        cancel, self._save = look.button("Cancel"), look.button("Save", "primary")
        cancel.clicked.connect(self.reject)
        self._save.clicked.connect(self._submit)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 20, 24, 20)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        for each in (note, self._problem):
            each.setFixedWidth(580)
        layout.addWidget(look.label("Settings", "title"))
        layout.addWidget(note)
        layout.addLayout(self._form)
        layout.addSpacing(10)
        layout.addWidget(self._problem)
        layout.addSpacing(4)
        layout.addLayout(look.row(None, cancel, self._save))

    def refuse(self, problem: str) -> None:
        for key, title in TITLES.items():
            problem = re.sub(rf'(In this form: )?"{key}(\[\d+\])?"', title, problem)
        self._problem.setText(problem)
        self._problem.show()
        self._save.setEnabled(True)
        self.setWindowTitle("Conductor settings: not saved")

    def _submit(self) -> None:
        values = self._values | {key: read() for key, read in self._readers.items()}
        try:
            preferences = validated(Preferences, values, "this form")
        except Invalid as error:
            self.refuse(error.message)
        else:
            self._save.setEnabled(False)
            self.submitted.emit(preferences)

    def _add_server(self) -> None:
        machine = self._machine
        self._form.addRow(look.label("Server", "heading"))
        usual = WSL_DATA_DIR if isinstance(machine, Wsl) else DEFAULT_DATA_DIR
        data = self._folder("Data directory", "dataDir", machine.given_data_dir or usual)
        if machine.given_data_dir:
            data.setEnabled(False)
            data.setToolTip("Set by --data-dir or CONDUCTOR_DATA_DIR")

        roots = QPlainTextEdit("\n".join(self._values["allowedRoots"]), tabChangesFocus=True)
        roots.setPlaceholderText("One on each line")
        roots.setFixedHeight(68)
        self._readers["allowedRoots"] = lambda: [
            line for line in roots.toPlainText().splitlines() if line.strip()
        ]
        self._browsable("Allowed roots", roots, str, roots.appendPlainText)
        self._folder("Default directory", "defaultCwd", AS_CONFIGURED)
        self._choice("Yolo", "yolo", YOLO)
        self._choice("Reach", "reach", REACH)

    def _add_switchyard(self) -> None:
        self._form.addRow(look.label("Switchyard", "heading"))
        self._choice("Publishing", "publish", PUBLISH)
        self._form.addRow("Address", self._text("switchyard", AS_CONFIGURED))
        token = self._text("switchyardToken", AS_CONFIGURED)
        token.setEchoMode(QLineEdit.EchoMode.Password)
        self._form.addRow("Host token", token)

    def _add_wsl(self) -> None:
        self._form.addRow(look.label("Windows", "heading"))
        self._form.addRow("Distribution", self._text("distribution", "WSL's default"))
        self._choice("Windows folders", "windowsFolders", WINDOWS_FOLDERS)
        state, allow = look.label("Looking…", "muted"), look.button("Add the rule…")
        state.setWordWrap(False)
        allow.hide()
        self._form.addRow("Firewall", look.row(state, None, allow))

        def show(allowed: bool) -> None:
            verdict = "Lets guests in" if allowed else "Has no rule"
            state.setText(f"{verdict} on UDP {firewall.PORTS_IN_WORDS}")
            allow.setHidden(allowed)

        def add() -> bool:
            firewall.add_rule()
            return firewall.has_rule()

        allow.clicked.connect(lambda: self._background.run(add, show, self.refuse))
        self._background.run(firewall.has_rule, show, self.refuse)

    def _text(self, key: str, placeholder: str) -> QLineEdit:
        field = QLineEdit(self._values[key], placeholderText=placeholder)
        self._readers[key] = field.text
        return field

    def _choice(self, title: str, key: str, choices: Mapping[Any, str]) -> None:
        field, values = QComboBox(), list(choices)
        field.addItems(list(choices.values()))
        field.setCurrentIndex(values.index(self._values[key]))
        self._readers[key] = lambda: values[field.currentIndex()]
        self._form.addRow(title, field)

    def _folder(self, title: str, key: str, placeholder: str) -> QWidget:
        field = self._text(key, placeholder)
        return self._browsable(title, field, field.text, field.setText)

    def _browsable(
        self, title: str, field: QWidget, start: Callable[[], str], take: Callable[[str], None]
    ) -> QWidget:
        def pick() -> None:
            picker = FolderPicker(self._machine, self._background, self)
            picker.picked.connect(take)
            picker.browse(start())
            picker.open()

        browse, both = look.button("Browse…"), QWidget()
        browse.clicked.connect(pick)
        field.setAccessibleName(title)
        both.setLayout(layout := look.row(field, browse))
        layout.setAlignment(browse, Qt.AlignmentFlag.AlignTop)
        self._form.addRow(title, both)
        return both
