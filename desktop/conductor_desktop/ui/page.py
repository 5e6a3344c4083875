"""What the web engine may do: show our own server, and hand all else to the user's browser."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWebEngineCore import (
    QWebEngineDownloadRequest,
    QWebEngineNavigationRequest,
    QWebEngineNewWindowRequest,
    QWebEnginePage,
    QWebEnginePermission,
    QWebEngineProfile,
    QWebEngineProfileBuilder,
    QWebEngineScript,
    QWebEngineSettings,
)
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QFileDialog

from conductor_desktop.invites import SCHEME
from conductor_desktop.ui import look

Permission, Action = QWebEnginePermission.PermissionType, QWebEnginePage.WebAction

GRANTED = (Permission.Notifications, Permission.ClipboardReadWrite)
FOR_THE_SYSTEM = ("http", "https", "mailto")  # any other scheme might start any program
NOT_IN_THE_MENU = (
    Action.SavePage,
    Action.ViewSource,
    Action.OpenLinkInNewWindow,
    Action.DownloadLinkToDisk,
)


def origin_of(url: QUrl) -> str:
    return f"{url.scheme()}://{url.authority()}"


def new_profile(folder: Path) -> QWebEngineProfile:
    """It holds a sign-in and the links that were joined, so all of it is in the app's folder."""
    builder = QWebEngineProfileBuilder()
    builder.setPersistentStoragePath(str(folder / "web"))
    builder.setCachePath(str(folder / "cache"))
    profile = builder.createProfile("workbench")
    settings = profile.settings()
    settings.setAttribute(QWebEngineSettings.WebAttribute.FullScreenSupportEnabled, True)
    settings.setAttribute(QWebEngineSettings.WebAttribute.PlaybackRequiresUserGesture, False)
    settings.setUnknownUrlSchemePolicy(
        QWebEngineSettings.UnknownUrlSchemePolicy.DisallowUnknownUrlSchemes
    )
    script = QWebEngineScript()
    script.setSourceCode(Path(__file__).with_name("start.js").read_text("utf-8"))
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    script.setWorldId(QWebEngineScript.ScriptWorldId.MainWorld)
    profile.scripts().insert(script)
    profile.downloadRequested.connect(_download)
    return profile


def _download(request: QWebEngineDownloadRequest) -> None:
    suggested = Path(request.downloadDirectory(), request.downloadFileName())
    name, _ = QFileDialog.getSaveFileName(QApplication.activeWindow(), "Save file", str(suggested))
    if name:
        request.setDownloadDirectory(str(Path(name).parent))
        request.setDownloadFileName(Path(name).name)
        request.accept()


class Page(QWebEnginePage):
    invited = Signal(str)

    def __init__(self, profile: QWebEngineProfile, parent: QObject) -> None:
        super().__init__(profile, parent)
        self.origin = ""
        self.navigationRequested.connect(self._navigate)
        self.newWindowRequested.connect(self._open)
        self.permissionRequested.connect(self._permit)
        for action in NOT_IN_THE_MENU:
            self.action(action).setVisible(False)

    def trust(self, origin: str) -> None:
        self.origin = origin
        self.setBackgroundColor(look.PAGE)
        for permission in GRANTED:
            self.profile().queryPermission(QUrl(origin), permission).grant()

    def _is_ours(self, url: QUrl) -> bool:
        return origin_of(QUrl(url.path()) if url.scheme() == "blob" else url) == self.origin

    def _navigate(self, request: QWebEngineNavigationRequest) -> None:
        if request.isMainFrame() and not self._is_ours(request.url()):
            request.reject()
            self._hand_on(request.url())

    def _open(self, request: QWebEngineNewWindowRequest) -> None:
        if not request.isUserInitiated():
            return
        if request.requestedUrl().toString() not in ("", "about:blank"):
            self._hand_on(request.requestedUrl())
            return
        # The editor fills such a window with a file's raw text.
        window = QWebEngineView(QWebEngineView.forPage(self))
        window.setWindowFlag(Qt.WindowType.Window)
        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        window.setWindowTitle("Raw file")
        page = Page(self.profile(), window)
        page.origin = self.origin
        page.windowCloseRequested.connect(window.close)
        window.setPage(page)
        request.openIn(page)
        window.resize(900, 700)
        window.show()

    def _hand_on(self, url: QUrl) -> None:
        if url.scheme() == SCHEME:
            self.invited.emit(url.toString(QUrl.ComponentFormattingOption.FullyEncoded))
        elif url.scheme() in FOR_THE_SYSTEM:
            QDesktopServices.openUrl(url)

    def _permit(self, permission: QWebEnginePermission) -> None:
        if self._is_ours(permission.origin()) and permission.permissionType() in GRANTED:
            permission.grant()
        else:
            permission.deny()
