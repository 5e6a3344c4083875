"""The window: the workbench, signed in, at the size and zoom that it last had."""

import re
from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWebEngineCore import QWebEngineFullScreenRequest, QWebEngineProfile
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QFrame, QMainWindow, QMenu, QVBoxLayout, QWidget

from conductor_desktop.ui import look
from conductor_desktop.ui.page import Page, origin_of

ZOOM_PERCENTS = (50, 67, 75, 80, 90, 100, 110, 125, 150, 175, 200, 250, 300)
SIGN_IN = "/sign-in"


class Banner(QFrame):
    """One sentence above the page, and perhaps what to do about it."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._words, self._act, dismiss = look.label(), look.button(""), look.button("Dismiss")
        self._action: Callable[[], None] | None = None
        self._act.clicked.connect(self._on_act)
        dismiss.clicked.connect(self.hide)
        self.setLayout(layout := look.row(self._words, self._act, dismiss))
        layout.setContentsMargins(16, 8, 12, 8)
        layout.setStretch(0, 1)
        self.hide()

    def say(self, words: str, verb: str = "", action: Callable[[], None] | None = None) -> None:
        self._words.setText(words)
        self._action = action
        self._act.setText(verb)
        self._act.setVisible(bool(action))
        self.show()

    def _on_act(self) -> None:
        self.hide()
        if self._action:
            self._action()


class Window(QMainWindow):
    arrived = Signal()  # on a page, after `sign_in`
    signed_out = Signal()
    close_asked = Signal()
    waiting_changed = Signal(int)  # how many sessions need the user

    def __init__(self, profile: QWebEngineProfile, state: QSettings, app_menu: QMenu) -> None:
        super().__init__()
        self._state = state
        self._signing_in = False
        self._base = ""  # the server's base path
        self._destination = ""
        self._percent = 100
        self._view = QWebEngineView()
        self.page = Page(profile, self._view)
        self._view.setPage(self.page)
        self.banner = Banner()
        self.setCentralWidget(content := QWidget())
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banner)
        layout.addWidget(self._view, stretch=1)
        self.menuBar().addMenu(app_menu)
        self.addActions(app_menu.actions())  # so that their keys work without the menu bar
        self._add_view_menu()

        self.page.loadFinished.connect(self._on_loaded)
        self.page.titleChanged.connect(self._on_title)
        self.page.fullScreenRequested.connect(self._on_full_screen)
        self.page.zoomFactorChanged.connect(self._on_zoomed)
        self.page.renderProcessTerminated.connect(
            lambda: self.banner.say("The page has crashed.", "Reload", self._view.reload)
        )
        self.setWindowTitle("Conductor")
        self.resize((self.screen().availableSize() * 0.9).boundedTo(QSize(1440, 900)))
        if isinstance(geometry := state.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        if (remembered := str(state.value("zoom"))).isdecimal():
            self._percent = int(remembered)

    def sign_in(self, url: str) -> None:
        """By a one-time address. Afterwards it is on the page that it was on."""
        here = self.page.url()
        if here.path() and not here.path().endswith(SIGN_IN) and not self._destination:
            self._destination = here.toString().removeprefix(origin_of(here) + self._base)
        self._signing_in = True
        self.page.trust(origin_of(QUrl(url)))
        self.page.load(QUrl(url))

    def leave_page(self) -> None:
        """At the next `sign_in`."""
        self._destination = "/"

    def go(self, path: str) -> None:
        if self._signing_in:
            self._destination = path
        else:
            self.page.load(QUrl(self.page.origin + self._base + path))

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self._view.setFocus()

    def remember(self) -> None:
        self._state.setValue("geometry", self.saveGeometry())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.close_asked.emit()

    def _add_view_menu(self) -> None:
        """No key here is one that a terminal needs, and no title has an Alt key."""
        menu = self.menuBar().addMenu("View")
        for title, keys, act in (
            ("Zoom in", ("Ctrl+=", "Ctrl++"), lambda: self._step_zoom(1)),
            ("Zoom out", ("Ctrl+-",), lambda: self._step_zoom(-1)),
            ("Actual size", ("Ctrl+0",), lambda: self.page.setZoomFactor(1)),
            ("Back", (), self._view.back),
            ("Reload", ("Ctrl+Shift+R",), self._view.reload),
        ):
            action = menu.addAction(title, act)
            action.setShortcuts([QKeySequence(key) for key in keys])
            self.addAction(action)

    def _step_zoom(self, direction: int) -> None:
        beyond = [each for each in ZOOM_PERCENTS if (each - self._percent) * direction > 0]
        if beyond:
            self.page.setZoomFactor(beyond[::direction][0] / 100)

    def _on_zoomed(self, factor: float) -> None:
        """By a key, or by Ctrl and the wheel."""
        if not self.page.isLoading():  # the engine resets it for each new origin
            self._percent = round(factor * 100)
            self._state.setValue("zoom", self._percent)

    def _on_loaded(self) -> None:
        self.page.setZoomFactor(self._percent / 100)
        if (path := self.page.url().path()).endswith(SIGN_IN):
            if not self._signing_in:
                self.signed_out.emit()
        elif self._signing_in:
            self._signing_in = False
            self._base = path.rpartition("/")[0]  # it is on the home page
            destination, self._destination = self._destination, ""
            if destination and self._base + destination != path:
                self.go(destination)
            self.arrived.emit()

    def _on_title(self, title: str) -> None:
        """Until a page has one, its address stands in, with any secret."""
        if title.endswith(" · Conductor"):
            self.setWindowTitle(title)
            count = re.match(r"\((\d+)\) ", title)
            self.waiting_changed.emit(int(count[1]) if count else 0)

    def _on_full_screen(self, request: QWebEngineFullScreenRequest) -> None:
        request.accept()
        self.menuBar().setHidden(request.toggleOn())
        others = self.windowState() & ~Qt.WindowState.WindowFullScreen
        self.setWindowState(
            others | Qt.WindowState.WindowFullScreen if request.toggleOn() else others
        )
