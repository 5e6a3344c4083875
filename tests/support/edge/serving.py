"""Small servers on threads, for the mocks."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import BaseRequestHandler, UDPServer


def _run(server, ending):
    ending.enter_context(server)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    ending.callback(server.shutdown)
    return server


def over_http(ending, address, answer):
    """`answer(request, body)` gives a status and a text."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, text = answer(self, body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_DELETE = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    class Server(HTTPServer):
        def server_bind(self):  # its own would look a name up
            self.socket.bind(address)

    return _run(Server(address, Handler), ending)


def over_udp(ending, address, answer):
    """`answer(packet)` gives a packet, or None."""

    class Handler(BaseRequestHandler):
        def handle(self):
            packet, sock = self.request
            if reply := answer(packet):
                sock.sendto(reply, self.client_address)

    return _run(UDPServer(address, Handler), ending)
