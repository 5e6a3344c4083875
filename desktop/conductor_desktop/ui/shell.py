"""Ties the app's parts together: what each menu entry, closing and quitting do."""

import sys
from urllib.parse import urlsplit

from PySide6.QtCore import QCoreApplication, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWebEngineCore import QWebEngineNotification, QWebEngineProfile
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QSystemTrayIcon, QWidget

from conductor.errors import Invalid
from conductor_desktop import invites, launcher
from conductor_desktop.machine import Machine, Server
from conductor_desktop.preferences import Preferences
from conductor_desktop.ui import look
from conductor_desktop.ui.background import Background
from conductor_desktop.ui.connection import Connection
from conductor_desktop.ui.notifications import notifier
from conductor_desktop.ui.quitting import QuitDialog
from conductor_desktop.ui.settings import SettingsDialog
from conductor_desktop.ui.splash import Splash
from conductor_desktop.ui.window import Window

SIGN_IN_WAIT_MS = 60_000


class Shell(QObject):
    def __init__(self, machine: Machine, profile: QWebEngineProfile, splash: Splash) -> None:
        super().__init__()
        self._state = QSettings(str(machine.folder / "state.ini"), QSettings.Format.IniFormat)
        self._background = Background()
        self._connection = Connection(machine, self._background)
        self._data_dir = machine.data_dir
        self._splash = splash
        self._dialog: QDialog | None = None
        self._invite: invites.Invite | None = None  # that came before there was a page to open it
        self._opened = False  # the window has been shown
        self._leaving = False
        self._patience = QTimer(self, interval=SIGN_IN_WAIT_MS, singleShot=True)

        self._menu = self._app_menu()
        self.window = Window(profile, self._state, self._menu)
        self._tray = self._new_tray()
        self._notifier = notifier(self._tray, self._on_notification_click)
        profile.setNotificationPresenter(self._notify)

        self._connection.progressed.connect(self._on_progress)
        self._connection.reached.connect(self._on_reached)
        self._connection.failed.connect(self._on_failed)
        self._connection.lost.connect(self._on_lost)
        self._patience.timeout.connect(lambda: self._on_failed("The window could not sign in."))
        splash.retry_asked.connect(self._connection.start)
        splash.settings_asked.connect(self._edit_settings)
        splash.quit_asked.connect(self.quit)
        self.window.arrived.connect(self._on_arrived)
        self.window.signed_out.connect(self._on_signed_out)
        self.window.close_asked.connect(self._on_close)
        self.window.waiting_changed.connect(self._on_waiting)
        self.window.page.invited.connect(self.answer)
        self._connection.start()

    def answer(self, invite: str = "") -> None:
        """Come forward, on the invite's page if there is one."""
        if self._opened:
            self.window.come_forward()
        else:
            self._splash.raise_()
        try:
            self._invite = invites.parse(invite) if invite else self._invite
        except Invalid as error:
            self.window.banner.say(error.message)
        self._open_invite()

    def quit(self) -> None:
        """Asks first, if agents are running."""
        if self._connection.server and not self._leaving:
            self._background.run(self._connection.machine.find, self._ask, lambda _: self.leave())
        else:
            self.leave()

    def leave(self, stop_agents: bool = False) -> None:
        """Asked a second time, it does not wait for the server."""
        self.window.remember()
        if self._leaving:
            QCoreApplication.exit()
        self._leaving = True
        self._on_progress("Quitting…")
        self._connection.leave(QCoreApplication.exit, stop_agents=stop_agents)

    # The menus

    def _app_menu(self) -> QMenu:
        menu, role = QMenu("Conductor"), QAction.MenuRole
        for title, key, place, act in (
            ("Open in browser", "Ctrl+Shift+O", role.NoRole, self._open_in_browser),
            ("Settings…", "Ctrl+,", role.PreferencesRole, self._edit_settings),
            ("Restart server", "", role.NoRole, self._restart),
            ("Quit", "Ctrl+Shift+Q", role.QuitRole, self.quit),
        ):
            action = menu.addAction(title, act)
            action.setMenuRole(place)
            if sys.platform != "darwin" or place is role.NoRole:  # there the role has its key
                action.setShortcut(QKeySequence(key))
        return menu

    def _new_tray(self) -> QSystemTrayIcon:
        tray = QSystemTrayIcon(look.icon(), self, toolTip="Conductor")
        self._tray_menu = QMenu()
        self._tray_menu.addAction("Show Conductor", self.answer)
        self._tray_menu.addSeparator()
        self._tray_menu.addActions(self._menu.actions())
        tray.setContextMenu(self._tray_menu)
        tray.activated.connect(self._on_tray_click)
        tray.show()
        return tray

    def _on_tray_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self.answer()

    def _open_in_browser(self) -> None:
        def show(url: str) -> None:
            if not QDesktopServices.openUrl(url):
                self._tell("No browser could be opened. `conductor open --print` gives an address.")

        self._background.run(self._connection.machine.sign_in_url, show, self._tell)

    def _restart(self) -> None:
        if (server := self._connection.server) and not server.on_demand:
            self._tell("This server was started by conductor serve. Restart it there.")
        else:
            self._connection.restart()

    def _edit_settings(self) -> None:
        connection = self._connection
        dialog = SettingsDialog(
            connection.machine, connection.server, self._background, self._parent()
        )

        def submit(chosen: Preferences) -> None:
            if chosen == connection.machine.preferences:
                dialog.accept()
            else:
                connection.change(chosen, dialog.accept, dialog.refuse)

        dialog.submitted.connect(submit)
        self._show(dialog)

    def _ask(self, server: Server | None) -> None:
        if not (server and server.running):
            self.leave()
            return
        dialog = QuitDialog(server, self._parent())
        dialog.chosen.connect(self.leave)
        self._show(dialog)

    def _parent(self) -> QWidget | None:
        return next((each for each in (self.window, self._splash) if each.isVisible()), None)

    def _show(self, dialog: QDialog) -> None:
        """In place of any other."""
        if self._dialog:
            self._dialog.reject()
        self._dialog = dialog
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        dialog.show()
        dialog.activateWindow()

    def _tell(self, words: str) -> None:
        self.window.banner.say(words)
        self.answer()

    # The server

    def _on_progress(self, doing: str) -> None:
        if self._opened:
            self.window.banner.say(doing)
        else:
            self._splash.say(doing)

    def _on_reached(self, sign_in_url: str) -> None:
        self._patience.start()
        if (data_dir := self._connection.machine.data_dir) != self._data_dir:
            self._data_dir = data_dir
            self.window.leave_page()  # which is about something that this server does not have
        self.window.sign_in(sign_in_url)
        self._open_invite()

    def _on_arrived(self) -> None:
        machine = self._connection.machine
        self._patience.stop()
        if self._opened:
            self.window.banner.hide()
        else:
            self._opened = True
            self.window.come_forward()
            self._splash.hide()
        if machine.warning:
            self.window.banner.say(machine.warning)
        if not self._state.contains("launcher"):  # once: whoever removes it is not overruled
            self._state.setValue("launcher", True)
            self._background.run(launcher.install, lambda _: None, self.window.banner.say)
        if self._connection.server and self._connection.server.ours:
            self._background.run(machine.switchyard, self._mention, self.window.banner.say)

    def _mention(self, switchyard: str) -> None:
        """Once for each switchyard."""
        if switchyard and self._state.value("switchyard") != switchyard:
            self._state.setValue("switchyard", switchyard)
            self.window.banner.say(
                f"Sessions are shared through the switchyard {urlsplit(switchyard).hostname}. "
                "Settings → Switchyard turns that off.",
                "Settings…",
                self._edit_settings,
            )

    def _on_failed(self, problem: str) -> None:
        if self._leaving:
            print(f"conductor: {problem}", file=sys.stderr)
            QCoreApplication.exit(1)
        elif self._opened:
            self.window.banner.say(problem, "Try again", self._connection.start)
        else:
            self._splash.fail(problem)

    def _on_lost(self) -> None:
        self.window.banner.say("The server has stopped.", "Start it", self._connection.start)

    # The window

    def _open_invite(self) -> None:
        if self._invite and self.window.page.origin:
            self.window.go(self._invite.page(self.window.page.origin))
            self._invite = None

    def _on_signed_out(self) -> None:
        self.window.banner.say("This window is signed out.", "Sign in", self._connection.start)

    def _on_close(self) -> None:
        """With no tray, a hidden app could not be found again."""
        if QSystemTrayIcon.isSystemTrayAvailable():
            self.window.remember()
            self.window.hide()
        else:
            self.quit()

    def _on_waiting(self, count: int) -> None:
        self._tray.setIcon(look.icon(needs_you=count > 0))
        self._tray.setToolTip(f"Conductor: {count} waiting for you" if count else "Conductor")
        if isinstance(app := QApplication.instance(), QApplication):
            app.setBadgeNumber(count)

    def _notify(self, notification: QWebEngineNotification) -> None:
        notification.show()
        self._notifier.show(notification)

    def _on_notification_click(self, notification: QWebEngineNotification) -> None:
        self.answer()
        notification.click()
