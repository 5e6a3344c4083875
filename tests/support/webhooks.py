"""A receiver of webhooks on loopback."""

import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import PATIENCE_S


def webhook(url, *events, **more):
    return {"url": url, "events": events, "allowPrivate": True} | more


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/stalled":
            self.server.over.wait()
            return
        self.server.requests.put((self.path, self.headers, body))
        self.send_response(307 if self.path.startswith("/moved") else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.over = queue.Queue(), threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_):
        self.over.set()
        self.shutdown()
        self.server_close()

    def take(self):
        """The next delivery's path, headers and body."""
        return self.requests.get(timeout=PATIENCE_S)
