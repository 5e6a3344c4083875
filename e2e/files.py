"""The Files tab and the editor, as a person uses them."""

import re
import struct
import zlib

from playwright.sync_api import expect

from tests.support.crews import Repository
from tests.support.server import STUB_AGENT
from tests.support.waiting import eventually

USERS = "".join(f"def user_{number}():\n    return {number}\n" for number in range(1, 61))
PROJECT = {
    "api/users.py": USERS,
    "api/deep/er/needle.txt": "found\n",
    "node_modules/needle.js": "",
    "README.md": "# Hello\n",
    ".env": "TOKEN=made-up\n",
}


def png(width, height):
    def chunk(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    head = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = zlib.compress(bytes(width + 1) * height)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


class Project(Repository):
    """With the stub agent at work in it, on the server or under `conductor host`."""

    def __init__(self, server, hosts=None):
        super().__init__(server, PROJECT)
        self.server = server
        if hosts:
            self.host = hosts(server, server.url, *STUB_AGENT, token=server.token, cwd=self.path)
            self.session = self.host.session
        else:
            self.session = server.agent(cwd=str(self.path))

    def holds(self, name, content):
        eventually(lambda: (self.path / name).read_bytes() == content, f"{name} to be written")

    def prompts(self, count):
        prompts = lambda: self.server.did(self.session, "prompt")  # noqa: E731
        return eventually(lambda: len(prompts()) >= count and prompts(), f"{count} prompts")


class FilesPage:
    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard
        self.pane = page.get_by_role("tabpanel", name="Files")
        self.filter = self.pane.get_by_label("Filter files")
        self.editor = page.get_by_role("region", name="Editor")
        self.tabs = self.editor.get_by_role("tab")
        self.front = self.editor.get_by_role("tab", selected=True)
        self.text = self.editor.locator(".view-lines:visible").last

    def show(self):
        tab = self.page.get_by_role("tab", name="Files")
        (tab if tab.is_visible() else self.page.get_by_role("button", name="Files")).click()
        expect(self.entry("README.md")).to_be_visible()
        return self

    def section(self, name):
        return self.pane.get_by_role("group", name=name)

    def entry(self, name):
        return self.pane.get_by_role("treeitem", name=re.compile(rf"^{re.escape(name)}"))

    def open(self, typed, *, shows=None):
        self.filter.fill(typed)
        self.filter.press("Enter")
        if shows:
            self.shows(shows)
            expect(self.editor.locator("textarea:focus")).to_be_attached()

    def shows(self, text):
        expect(self.text).to_contain_text(text)

    def button(self, name):
        return self.editor.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def close(self, name):
        self.editor.get_by_title(f"Close {name}", exact=True).click()

    def is_at(self, line, column=1):
        expect(self.editor).to_contain_text(f"Ln {line}, Col {column}")

    def select_lines(self, count):
        for _ in range(count):
            self.keyboard.press("Shift+ArrowDown")
