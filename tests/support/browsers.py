"""A signed-in browser, as far as HTTP can tell."""

import re

IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)


class Browser:
    def __init__(self, server, user_agent=IPHONE):
        self.server = server
        self.headers = {"Origin": server.url, "User-Agent": user_agent}

    def sign_in(self, **form):
        answer = self.ask("POST", "/sign-in", data=form or {"token": self.server.token})
        cookie = answer.raise_for_status().headers["set-cookie"].partition(";")[0]
        self.headers |= {"Cookie": cookie, "X-Conductor-Key": answer.json()["key"]}
        return self

    def ask(self, method, path, **options):
        return self.server.request(None, method, path, headers=self.headers, **options)

    def settings(self):
        return self.ask("GET", "/settings").raise_for_status().text

    def listed(self):
        """The ids of the signed-in browsers, its own first."""
        return re.findall(r'<li id="browser-(\w+)"', self.settings())

    def pairing_code(self):
        dialog = self.ask("POST", "/settings/pair").text
        return re.search(r'"Pairing code" value="(.*?)"', dialog)[1]

    def subscribe(self, mailbox, events=("needs_input", "error", "exit_nonzero", "done")):
        mailbox.server_key = self.ask("POST", "/push/key").json()["key"]
        self.ask("PUT", "/push", json=mailbox.subscription | {"events": events}).raise_for_status()
        return mailbox

    def tab(self):
        """A page's socket."""
        options = {
            "origin": self.server.url,
            "additional_headers": {"Cookie": self.headers["Cookie"]},
        }
        socket = self.server.connect("", "/ws/page", **options)
        return socket.hello("", key=self.headers["X-Conductor-Key"])
