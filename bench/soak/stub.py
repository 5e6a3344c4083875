"""The soak's agents. Each writes what it does to a file of its own in ~/records, before it does it.

    stub.py terminal [NAME]   takes prompts in a terminal
    stub.py claude ...        takes one headless turn, in Claude Code's dialect

A prompt or a turn is known by its tag, such as `#p12`. Beside that it may say:

    print N         print N numbered lines
    work SECONDS    take that long
    handoff TO      hand `#handoff` to that member of its run
    quit CODE       exit
"""

import json
import os
import re
import sys
import time
import tty
import zlib
from pathlib import Path

TAG = re.compile(r"#[a-z]+\d*\b")
PASTE_MARKS = re.compile(r"\x1b\[20[01]~")
PROMPT = "\r\x1b[K> "


def line(name: str, number: int) -> str:
    """A function of its place, so any screen can be checked without a copy of the output."""
    return f"{number:07d} {zlib.crc32(f'{name} {number}'.encode()):08x} ż界 {'=' * (number % 40)}."


def result_of(tag: str) -> str:
    return f"#result{tag.lstrip('#t')}"


def record(name: str, kind: str, value: object) -> None:
    with (Path.home() / "records" / f"{os.getpid()}.jsonl").open("a") as file:
        file.write(json.dumps([name, kind, value]) + "\n")


def argument(verb: str, text: str) -> str:
    return found[1] if (found := re.search(rf"(?<!\S){verb}[ =](\S+)", text)) else ""


def write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


class Terminal:
    def __init__(self, name: str) -> None:
        self.name = name
        self.printed = 0

    def run(self) -> None:
        tty.setraw(0)
        session, token = os.environ["CONDUCTOR_SESSION_ID"], os.environ["CONDUCTOR_NOTIFY_TOKEN"]
        record(self.name, "start", {"session": session, "pid": os.getpid(), "token": token})
        write(f"\x1b[?2004h{PROMPT}\x1b]7501;state=idle\a")
        box = ""
        while keys := os.read(0, 1 << 16):
            box += keys.decode()
            while prompt := re.match(r"((?:\x1b\[200~.*?\x1b\[201~|[^\r\x1b])*)\r", box, re.DOTALL):
                box = box[prompt.end() :]
                self.take(PASTE_MARKS.sub("", prompt[1]))
            write(PROMPT + "[Pasted text]" * bool(box))

    def take(self, prompt: str) -> None:
        record(self.name, "prompt", TAG.findall(prompt))
        write("\x1b]7501;state=working\a")
        if code := argument("quit", prompt):
            record(self.name, "quit", int(code))
            sys.exit(int(code))
        self.print(int(argument("print", prompt) or 1))
        time.sleep(float(argument("work", prompt) or 0))
        if to := argument("handoff", prompt):
            command = os.environ["CONDUCTOR_BIN"]
            words = ["notify", "--event", "handoff", "--to", to, "--message", "#handoff"]
            os.spawnv(os.P_WAIT, command, [command, *words])
        write("\x1b]7501;state=done\a")

    def print(self, count: int) -> None:
        numbers = range(self.printed + 1, self.printed + count + 1)
        self.printed += count
        record(self.name, "printed", self.printed)
        rows = (f"\x1b[3{number % 8}m{line(self.name, number)}\x1b[m\r\n" for number in numbers)
        write("\r\x1b[K" + "".join(rows) + PROMPT)


def take_turn() -> None:
    def emit(**event: object) -> None:
        write(json.dumps(event) + "\n")

    message = sys.stdin.read()
    (tag,) = TAG.findall(message)
    record(tag, "turn", {"pid": os.getpid(), "keeper": os.getppid()})
    conversation = argument("--resume", " ".join(sys.argv)) or os.urandom(16).hex()
    emit(type="system", subtype="init", session_id=conversation, model="stub")
    over_at = time.monotonic() + float(argument("work", message) or 0)
    while time.monotonic() < over_at:
        emit(type="assistant", message={"content": [{"type": "text", "text": "Working. " * 100}]})
        print("A warning. " * 100, file=sys.stderr, flush=True)
        time.sleep(0.25)
    emit(type="result", subtype="success", result=result_of(tag), total_cost_usd=0.01)


if __name__ == "__main__":
    if "--version" in sys.argv:
        print("9.9.9 (Claude Code)")
    elif sys.argv[1] == "claude":
        take_turn()
    else:
        member = f"{os.environ.get('CONDUCTOR_RUN')}/{os.environ.get('CONDUCTOR_MEMBER')}"
        Terminal(sys.argv[2] if sys.argv[2:] else member).run()
