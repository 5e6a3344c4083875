"""The system's notifications, for what the page would show in a browser."""

import html
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jeepney import DBusAddress, HeaderFields, MatchRule, MessageType, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection
from PySide6.QtCore import QSocketNotifier
from PySide6.QtWebEngineCore import QWebEngineNotification
from PySide6.QtWidgets import QSystemTrayIcon

from conductor_desktop.launcher import APP_ID, ICON

BUS_TIMEOUT_S = 2
SERVICE, OBJECT = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"

OnClick = Callable[[QWebEngineNotification], None]


class ByTray:
    """Qt's own way, which is the native one on macOS and Windows. Only the last takes a click."""

    def __init__(self, tray: QSystemTrayIcon, on_click: OnClick) -> None:
        self._tray = tray
        self._last: QWebEngineNotification | None = None
        tray.messageClicked.connect(lambda: self._last and on_click(self._last))

    def show(self, notification: QWebEngineNotification) -> None:
        self._last = notification
        self._tray.showMessage(notification.title(), notification.message(), self._tray.icon())


class ByBus:
    """Linux's service, which Qt would use only where there is a tray. GNOME has none."""

    def __init__(self, on_click: OnClick, otherwise: ByTray) -> None:
        self._on_click, self._otherwise = on_click, otherwise
        self._shown: dict[int, QWebEngineNotification] = {}
        self._bus = open_dbus_connection()
        rule = MatchRule(type="signal", interface=SERVICE, path=OBJECT)
        self._signals = self._bus.filter(rule, bufsize=64).queue
        self._bus.send_and_get_reply(message_bus.AddMatch(rule), timeout=BUS_TIMEOUT_S)
        self._readable = QSocketNotifier(self._bus.sock.fileno(), QSocketNotifier.Type.Read)
        self._readable.activated.connect(self._read)

    def show(self, notification: QWebEngineNotification) -> None:
        """One takes the place of the last about its session."""
        earlier = (n for n, each in self._shown.items() if each.tag() == notification.tag())
        title, body = notification.title(), notification.message()
        try:
            if "body-markup" in self._call("GetCapabilities")[0]:
                body = html.escape(body, quote=False)
            what = ("Conductor", next(earlier, 0), str(ICON), title, body)
            how = (["default", "Open"], {"desktop-entry": ("s", APP_ID)}, -1)
            (number,) = self._call("Notify", "susssasa{sv}i", *what, *how)
        except OSError:
            self._otherwise.show(notification)
        else:
            self._shown[number] = notification
            notification.closed.connect(lambda: self._withdraw(number, notification))
        self._read()

    def _withdraw(self, number: int, notification: QWebEngineNotification) -> None:
        if self._shown.get(number) is notification:
            del self._shown[number]
            with suppress(OSError):
                self._call("CloseNotification", "u", number)

    def _call(self, method: str, signature: str | None = None, *arguments: object) -> Any:
        call = new_method_call(DBusAddress(OBJECT, SERVICE, SERVICE), method, signature, arguments)
        reply = self._bus.send_and_get_reply(call, timeout=BUS_TIMEOUT_S)
        if reply.header.message_type is MessageType.error:
            raise OSError(*reply.body)
        return reply.body

    def _read(self) -> None:
        try:
            while True:
                signal = self._bus.recv_until_filtered(self._signals, timeout=0)
                member = signal.header.fields[HeaderFields.member]
                if member == "NotificationClosed":
                    self._shown.pop(signal.body[0], None)
                elif member == "ActionInvoked" and signal.body[0] in self._shown:
                    self._on_click(self._shown[signal.body[0]])
        except TimeoutError:
            pass  # that was all
        except OSError:
            self._readable.setEnabled(False)


def notifier(tray: QSystemTrayIcon, on_click: OnClick) -> ByTray | ByBus:
    by_tray = ByTray(tray, on_click)
    with suppress(KeyError, OSError, RuntimeError, ValueError):  # there is no session bus
        return ByBus(on_click, by_tray) if sys.platform == "linux" else by_tray
    return by_tray
