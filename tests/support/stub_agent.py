"""A small agent with the habits of the real ones. It writes what it does to <session id>.log.

That log and the file "go" are in ~/project, wherever it works. A prompt's first word is its script:

    run COMMAND   asks for permission. Enter takes the highlight; a paste and Enter approve
    sh COMMAND    runs it in a shell, unless there is a file ~/inert, and is done
    work          works until the file "go" appears, or until Esc
    linger        says that it is done, under a busy footer, until the file "go" appears
    quote         answers with the words of a dialog
    fail          ends the turn with an error
    quit          exits
"""

import argparse
import codecs
import json
import os
import re
import select
import subprocess
import sys
import time
import tty
from base64 import b64encode
from pathlib import Path

KEY = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|\x1b\[[A-D]|\x1b(?!\[)|[^\x1b]", re.DOTALL)
CHOICES = ["Yes", "Yes, and do not ask again", "No"]
DESK = Path.home() / "project"
BURST_S = 0.1
RESTORE_S = 0.3

flags = argparse.ArgumentParser()
flags.add_argument("--deaf", type=float, default=0, help="discard the first seconds' input")
flags.add_argument("--fussy", action="store_true", help="Enter in a burst of keys is a new line")
flags.add_argument("--silent", action="store_true", help="send no OSC 7501")
flags.add_argument("--trust", action="store_true", help="begin with a question")
flags.add_argument("--ignore-enter", type=int, default=0, help="this many times")
flags.add_argument("--ask-on-paste", action="store_true", help="open a dialog just after a paste")
flags.add_argument("--yes", action="store_true", help="ask for no permission")
flags.add_argument("--new")
flags.add_argument("--resume")


class Agent:
    def __init__(self, options):
        self.options = options
        self.history = ["Stub agent"]
        self.box = self.footer = ""
        self.dialog = None  # its words and its subject
        self.selected = 0
        self.waiting = False
        self.key_at = 0

    def log(self, kind, value):
        with (DESK / f"{os.environ['CONDUCTOR_SESSION_ID']}.log").open("a") as file:
            print(json.dumps([kind, value]), file=file)

    def status(self, state, message=""):
        if not self.options.silent:
            sys.stdout.write(
                f"\x1b]7501;state={state}:msg={b64encode(message.encode()).decode()}\a"
            )

    def draw(self):
        rows = [*self.history[-12:], "─" * 60]
        if self.dialog:
            rows += [self.dialog[0], f"  $ {self.dialog[1]}", ""]
            rows += [f"{' ❯'[n == self.selected]} {n + 1}. {c}" for n, c in enumerate(CHOICES)]
            text = "\r\n".join([*rows, "", "Enter to confirm · Esc to cancel"])
        else:
            box = "[Pasted text]" if len(self.box) > 70 or "\n" in self.box else self.box
            text = "\r\n".join([*rows, f"> {box}\x1b7", "", f"{self.footer}\x1b8"])
        sys.stdout.write(f"\x1b[H\x1b[2J{text}")
        sys.stdout.flush()

    def ask(self, words, subject):
        self.dialog, self.selected = (words, subject), 0
        self.status("blocked", words)

    def decide(self, choice):
        self.log("answer", [self.dialog[1], choice])
        starting, self.dialog = self.dialog[0].startswith("Trust"), None
        self.status("idle" if starting or choice == "No" else "done")

    def take(self, prompt):
        self.log("prompt", prompt)
        self.history.append(f"took {prompt[:40]!r}")
        verb, _, rest = prompt.partition(" ")
        self.status("working")
        if verb == "sh" and not (Path.home() / "inert").exists():
            sys.stdout.flush()
            subprocess.run(["/bin/sh", "-c", rest], stdin=subprocess.DEVNULL, check=False)
        if verb == "run" and not self.options.yes:
            self.ask("Do you want to run this?", rest)
        elif verb == "fail":
            self.status("error", "API Error: 500")
        elif verb == "quit":
            sys.exit()
        elif verb != "work":
            self.status("done")
        if verb == "quote":
            self.history += ["Do you want to run this?", "❯ 1. Yes", "  2. No", "Esc to cancel"]
        self.waiting = verb in ("work", "linger")

    def interrupt(self):
        """It says that it is idle, and only then puts the prompt back in its box."""
        self.waiting, self.footer = False, ""
        self.status("idle")
        self.draw()
        time.sleep(RESTORE_S)
        self.box = "work"

    def on_key(self, key, pasted):
        hasty, self.key_at = time.monotonic() < self.key_at + BURST_S, time.monotonic()
        if self.dialog and key in ("\r", "\x1b"):
            self.decide(CHOICES[self.selected] if key == "\r" else "No")
        elif self.dialog:
            self.log("key", key)
            step = {"\x1b[A": -1, "\x1b[B": 1}.get(key, 0)
            self.selected = (self.selected + step) % len(CHOICES)
        elif key == "\x1b" and self.waiting:
            self.interrupt()
        elif key == "\r" and self.options.ignore_enter:
            self.options.ignore_enter -= 1
        elif key == "\r" and not (hasty and self.options.fussy):
            prompt, self.box = self.box, ""
            self.take(prompt)
        elif key in ("\x15", "\x7f"):
            self.box = self.box[:-1] if key == "\x7f" else ""
        else:
            self.box += (key if pasted is None else pasted).replace("\r", "\n")
            if pasted and self.options.ask_on_paste:
                self.ask("Do you want to run this?", "rm -r important")

    def tick(self):
        if self.waiting and (DESK / "go").exists():
            self.waiting = False
            self.status("done")
        self.footer = f"{time.monotonic():.1f} esc to interrupt" if self.waiting else ""

    def run(self):
        tty.setraw(0)
        self.log("arguments", sys.argv[1:])
        self.log("terminal", os.ttyname(0))
        sys.stdout.write("\x1b[?2004h")
        deaf_until = time.monotonic() + self.options.deaf
        if self.options.deaf:
            self.draw()
        while (left := deaf_until - time.monotonic()) > 0:
            if select.select([0], [], [], left)[0]:
                os.read(0, 1 << 16)
        self.status("idle")
        if self.options.trust:
            self.ask("Trust this folder?", str(Path.cwd()))
        unread, decoder = "", codecs.getincrementaldecoder("utf-8")()
        while True:
            self.tick()
            self.draw()
            if select.select([0], [], [], 0.2 if self.waiting else None)[0]:
                unread += decoder.decode(os.read(0, 1 << 16))
            while match := KEY.match(unread):
                unread = unread[match.end() :]
                self.on_key(match[0], match[1])


if __name__ == "__main__":
    Agent(flags.parse_args()).run()
