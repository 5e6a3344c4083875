"""What every request must pass before it reaches a route: its Host, its Origin and its size."""

import re
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conductor.edge.edge import Edge
from conductor.errors import ConductorError, Forbidden, TooLarge
from conductor.protocol import plain
from conductor.serving.openai import is_openai, is_preflight, with_cors
from conductor.serving.problems import problem_for
from conductor.settings import Settings, is_address

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_PAD_BODY_BYTES = 6_100_000  # a full scratchpad, with every character escaped
MAX_LOCAL_BODY_BYTES = 32 * 1024 * 1024  # the longest message, with every character escaped
OVER_TLS = "over_tls"  # in the state of a request to our own TLS listener

# They take a link and never a cookie, so a guest's own Conductor may open them.
_FOR_GUESTS = ("/ws/relay/", "/ws/join")
_OF_PADS = re.compile(r"/commons/(\w+/)?pads\b")

HEADERS = {
    # xterm.js and Monaco write their own <style> elements, hence the one exception.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; font-src 'self'; worker-src 'self'; manifest-src 'self'; "
        "frame-src http: https:; "  # for previews
        "connect-src 'self' wss: ws://localhost:* ws://127.0.0.1:*; "  # for invites
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_local(scope: Scope) -> bool:
    """Whether the request came over the Unix socket, which has a path and no port."""
    server = scope.get("server")
    return server is not None and server[1] is None


def is_over_tls(scope: Scope) -> bool:
    return OVER_TLS in scope.get("state", ())


def cookie_for(scope: Scope, name: str) -> str:
    """Cookies ignore ports, so under one name each listener would sign the other's pages out."""
    return f"__Secure-{name}" if is_over_tls(scope) else name


def needs_origin(scope: Scope) -> bool:
    return scope["type"] == "websocket" or scope["method"] not in ("GET", "HEAD")


def hostname(authority: str) -> str:
    try:
        return (urlsplit(f"//{authority}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, edge: Edge) -> None:
        self._app = app
        self._edge = edge
        public = urlsplit(settings.public_url or "")
        names = [public.netloc, "localhost", *settings.allowed_hosts]
        self._hosts = [hostname(name.rpartition("://")[2]) for name in names if name]
        self._origins = _patterns(settings.allowed_origins)
        self._calling = _patterns(settings.openai.cors_origins)
        self._joining = _patterns(settings.switchyard.allowed_origins)
        if public.netloc:
            self._origins += _patterns([f"{public.scheme}://{public.netloc}"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            send = _with_headers(send)
        try:
            headers = Headers(scope=scope)
            if not is_local(scope):
                self._check_host(headers.get("host", ""))
            if is_openai(scope) and "origin" in headers:
                self._check_calling_page(headers["origin"].lower())
                send = with_cors(send, headers)
                if is_preflight(scope, headers):
                    return await Response(status_code=204)(scope, receive, send)
            elif needs_origin(scope) and "origin" in headers:
                self._check_origin(
                    headers["origin"].lower(), headers.get("host", "").lower(), scope
                )
            if scope["type"] == "http":
                receive = await _with_body_read(receive, _body_limit(scope))
        except ConductorError as refusal:
            await problem_for(scope, refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _check_host(self, authority: str) -> None:
        """A stranger's name that resolves to us is how a web page would get past the browser."""
        name = hostname(authority)
        known = [*self._hosts, *self._edge.names]
        if not (is_address(name) or any(fnmatchcase(name, host) for host in known)):
            raise Forbidden(
                "host_not_allowed",
                f'This server does not answer to the name "{plain(name, 255)}". '
                "Add it to allowedHosts, or make it publicUrl.",
            )

    def _check_origin(self, origin: str, host: str, scope: Scope) -> None:
        authority = origin.partition("://")[2]
        if authority and authority == host:
            return
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        allowed = self._origins + (self._joining if path.startswith(_FOR_GUESTS) else [])
        if not _is_among(origin, allowed):
            raise Forbidden(
                "origin_not_allowed",
                f"A page at {plain(origin, 255)} may not act on this server. "
                "If it is yours, make it publicUrl or add it to allowedOrigins.",
            )

    def _check_calling_page(self, origin: str) -> None:
        """No cookie counts under /v1, so a page can do nothing there that its key could not."""
        if not _is_among(origin, self._calling):
            words = f"A page at {plain(origin, 255)} may not call /v1."
            raise Forbidden("origin_not_allowed", f"{words} Add it to openai.corsOrigins.")


def _patterns(origins: list[str]) -> list[str]:
    """As browsers write origins. The bracket of an IPv6 address opens no set of characters."""
    return [re.sub(r"\[(?=[0-9a-f]*:)", "[[]", each.lower().rstrip("/")) for each in origins]


def _is_among(origin: str, patterns: list[str]) -> bool:
    authority = origin.partition("://")[2]
    return any(fnmatchcase(origin if "://" in each else authority, each) for each in patterns)


def _body_limit(scope: Scope) -> int:
    if is_local(scope):
        return MAX_LOCAL_BODY_BYTES
    return MAX_PAD_BODY_BYTES if _OF_PADS.search(scope["path"]) else MAX_BODY_BYTES


def _with_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            if "etag" in headers:  # a static file: keep it, but ask again after an upgrade
                headers["Cache-Control"] = "no-cache"
            for name, value in HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_headers


async def _with_body_read(receive: Receive, limit: int) -> Receive:
    """Read the body now, since Content-Length may be missing, and hand it on in one piece."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > limit:
            raise TooLarge("body_too_large", f"A request body is at most {limit} bytes. Send less.")
        if not message.get("more_body"):
            message = {"type": "http.request", "body": bytes(body)}
            break
    unread = [message]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
