"""The pages, as a person uses them."""

import re
import time

from playwright.sync_api import expect

from tests.support.waiting import eventually

DESKTOP = {"width": 1440, "height": 900}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}

# A stub that shows every byte that it is sent, so that a test can say what arrived, and what not.
RECORDER = r"""
    tty.setraw(0)
    os.write(1, {prelude!r} + b"READY\r\n")
    while True:
        os.write(1, os.read(0, 4096).hex().encode())
"""

_ROWS = """({terminal}, all) => {
  const buffer = terminal.buffer.active;
  const first = all ? 0 : buffer.baseY;
  return Array.from({length: buffer.length - first}, (_, row) =>
    buffer.getLine(first + row).translateToString(true).replace(/ +$/, ""));
}"""


def recorder(server, prelude=b"", **fields):
    return server.python(RECORDER.format(prelude=prelude), **fields)


def received(server, session, until):
    """All that a recorder was sent before the last `until`, once that has arrived."""

    def probe():
        data = bytes.fromhex(server.screen(session).partition("READY")[2].replace("\n", ""))
        return data.endswith(until.encode()) and [data.removesuffix(until.encode())]

    return eventually(probe, repr(until))[0]


class Terminal:
    def __init__(self, element):
        self.element, self.page = element, element.page

    def state(self, state):
        expect(self.element).to_have_attribute("data-state", state)
        return self

    def text(self, *, scrollback=False):
        return "\n".join(self.element.evaluate(_ROWS, scrollback)).rstrip("\n")

    def shows(self, text):
        """Waits until it is painted, not merely received."""
        painted = ":scope:not([data-reading]) .xterm-rows, :scope[data-reading] .reading"
        expect(self.element.locator(painted)).to_contain_text(text)
        return self

    def read(self, expression):
        return self.element.evaluate(f"({{terminal}}) => {expression}")

    def point(self, col, row):
        """The middle of a cell, on the page."""
        box = self.element.locator(".xterm-screen").bounding_box()
        cols, rows = self.read("[terminal.cols, terminal.rows]")
        return (
            box["x"] + box["width"] * (col + 0.5) / cols,
            box["y"] + box["height"] * (row + 0.5) / rows,
        )

    def prompt(self, text):
        self.page.keyboard.type(text)
        self.shows(text)
        self.page.keyboard.press("Enter")


class Workbench:
    def __init__(self, page, server, url=None):
        self.page, self.server, self.url = page, server, url or server.url
        self.keyboard, self.mouse = page.keyboard, page.mouse
        self.dialog = page.get_by_role("dialog")
        self.terminal = Terminal(page.locator("session-terminal"))

    def sign_in(self):
        self.page.goto(f"{self.url}/sign-in")
        self.page.get_by_label("Workbench token").fill(self.server.token)
        self.press("Sign in")
        self.page.wait_for_url("**/yard")
        return self

    def another_tab(self):
        return Workbench(self.page.context.new_page(), self.server, self.url)

    def button(self, name):
        pattern = re.compile(rf"^\s*{re.escape(name)}\s*$")
        return self.page.get_by_role("button", name=pattern).last

    def press(self, name):
        self.button(name).click()

    def go(self, path):
        self.page.goto(self.url + path)
        return self

    def open(self, session):
        return self.go(f"/sessions/{session}").terminal.state("live")

    def tile(self, session):
        return Terminal(self.page.locator(f"#tile-{session} session-terminal"))

    def launch(self, agent):
        """Through the dialog. Returns the new session's id."""
        before = self.go("/yard").page.url
        self.press("Launch agent")
        self.dialog.get_by_role("radio", name=re.compile(rf"^\s*{agent}\b")).check()
        self.press("Launch")
        self.page.wait_for_url(lambda url: url != before and "/sessions/" in url)
        self.terminal.state("live")
        return self.page.url.rpartition("/")[2]

    def says(self, words):
        expect(self.page.locator("#toast")).to_contain_text(words)

    def share(self):
        self.press("Share")
        link = self.dialog.get_by_label("Link", exact=True).input_value()
        self.press("Close")
        return link

    def compose(self, keys, word):
        """Types as with an input method, whose Enter commits the word."""
        ime = self.page.context.new_cdp_session(self.page)
        for length in range(1, len(keys) + 1):
            composing = {"text": keys[:length], "selectionStart": length, "selectionEnd": length}
            ime.send("Input.imeSetComposition", composing)
        enter = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
        ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown"} | enter)
        ime.send("Input.insertText", {"text": word})

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def fill_clipboard(self, text):
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)


def join(context, link, name="Guest"):
    page = context.new_page()
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join").click()
    return Terminal(page.locator("session-terminal")).state("live")


class Finger:
    """Real touches, which the browser turns into scrolling, taps and clicks as it sees fit."""

    def __init__(self, page):
        self._cdp = page.context.new_cdp_session(page)
        self._clock = 0

    def down(self, element, share=0.5):
        box = element.bounding_box()
        self._x, self._y = box["x"] + box["width"] / 2, box["y"] + box["height"] * share
        self._touch("touchStart")

    def up(self, after=0.01):
        self._touch("touchEnd", after)

    def swipe(self, element, px, *, fling=False):
        """Downwards, which goes back. Unless flung, it rests before it lets go."""
        self.down(element, 0.2 if px > 0 else 0.8)
        for _ in range(5):
            self._y += px / 5
            self._touch("touchMove", 0.016)
        self.up(0.01 if fling else 0.3)

    def _touch(self, kind, after=None):
        # Its own clock, so that a busy machine does not slow the finger.
        self._clock = self._clock + after if after else time.time()
        points = [] if kind == "touchEnd" else [{"x": self._x, "y": self._y}]
        event = {"type": kind, "touchPoints": points, "timestamp": self._clock}
        self._cdp.send("Input.dispatchTouchEvent", event)
