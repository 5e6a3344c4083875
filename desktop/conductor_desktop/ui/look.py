"""The workbench's dark look, for the parts that Qt draws."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QPushButton, QWidget

from conductor_desktop.launcher import ICON

PAGE, MUTED, AMBER = map(QColor, ("#0f1013", "#939bab", "#f5b03e"))


def apply(app: QApplication) -> None:
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    palette = QPalette(QColor("#1e2128"), QColor("#16181d"))
    palette.setColor(QPalette.ColorRole.Base, PAGE)
    palette.setColor(QPalette.ColorRole.PlaceholderText, MUTED)
    app.setPalette(palette)
    sheet = Path(__file__).with_name("style.qss").read_text("utf-8")
    app.setStyleSheet(sheet.replace("@here", Path(__file__).parent.as_posix()))
    app.setWindowIcon(icon())


def icon(*, needs_you: bool = False) -> QIcon:
    if not needs_you:
        return QIcon(str(ICON))
    picture = QPixmap(ICON)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(AMBER)
        painter.drawEllipse(288, 0, 224, 224)
    return QIcon(picture)


def label(text: str = "", kind: str = "") -> QLabel:
    """It shows its text as text, whoever wrote that. `kind` is a name in style.qss."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    made.setObjectName(kind)
    return made


def button(text: str, kind: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(kind)
    made.setDefault(kind == "primary")
    return made


def row(*widgets: QWidget | None) -> QHBoxLayout:
    """None is a gap that takes what room is left."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(8)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return layout
