"""Stands in for a headless agent, in the dialect that its first argument names.

Each line of a message is a step. A message with no step is echoed whole, and so is every
message while there is a file ~/inert.

    say TEXT     answers
    sh COMMAND   runs a tool, and answers with its output
    hold NAME    waits until a file of that name appears
    history      answers with the first line of each message of the conversation
    argv         answers with its arguments, as JSON
    fill N       (Claude Code) has used N percent of its context
    fail         reports an error, and exits with 0
    crash        exits with 3, and reports nothing
    garbage      prints lines that mean nothing
    unborn       (first) names a conversation, but keeps no record of it

With none of the headless flags it is Claude Code's terminal, played by the stub agent.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

dialect, *arguments = sys.argv[1:]
RECORDS = Path(os.environ["HOME"], "conversations")


def emit(**event):
    print(json.dumps(event, ensure_ascii=False), flush=True)


class Claude:
    percent = 0  # of its context, which takes 100 tokens

    def begin(self):
        emit(type="system", subtype="init", session_id=conversation, model="usual")

    def say(self, text):
        for piece in (text[:3], text[3:]):
            emit(type="stream_event", event={"delta": {"type": "text_delta", "text": piece}})
        emit(type="assistant", message={"content": [{"type": "text", "text": text}]})

    def call(self, command):
        use = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
        emit(type="assistant", message={"content": [use]})

    def give(self, command, output):
        emit(type="user", message={"content": [{"type": "tool_result", "content": output}]})

    def end(self, text, failed):
        cost = 0.25 * len(messages)
        figures = {"total_cost_usd": cost}
        if used := self.percent:
            emit(type="assistant", message={"content": [], "usage": {"input_tokens": used}})
            tokens = {"inputTokens": used - 5, "cacheReadInputTokens": 5, "outputTokens": 7}
            figures["modelUsage"] = {"usual": tokens | {"contextWindow": 100}}
        emit(type="result", subtype="success", is_error=failed, result=text, **figures)


class Codex:
    def begin(self):
        emit(type="thread.started", thread_id=conversation)

    def say(self, text):
        emit(type="item.completed", item={"type": "agent_message", "text": text})

    def call(self, command):
        emit(
            type="item.started",
            item={"id": command, "type": "command_execution", "command": command},
        )

    def give(self, command, output):
        item = {"id": command, "type": "command_execution", "aggregated_output": output}
        emit(type="item.completed", item=item)

    def end(self, text, failed):
        usage = {"input_tokens": 1000 * len(messages), "output_tokens": 100 * len(messages)}
        if failed:
            emit(type="turn.failed", error={"message": text})
        else:
            emit(type="turn.completed", usage=usage)


class Cursor(Claude):
    def say(self, text):
        emit(type="assistant", message={"content": [{"type": "text", "text": text}]})

    def call(self, command):
        call = {"shellToolCall": {"args": {"command": command}}}
        emit(type="tool_call", subtype="started", tool_call=call)

    def give(self, command, output):
        call = {"shellToolCall": {"result": {"success": {"stdout": output}}}}
        emit(type="tool_call", subtype="completed", tool_call=call)


def after(word):
    return arguments[arguments.index(word) + 1] if word in arguments else None


def take(step, rest):
    """Returns what to answer, if the step has an answer."""
    if Path(os.environ["HOME"], "inert").exists():
        return None
    if step == "sh":
        voice.call(rest)
        done = subprocess.run(rest, shell=True, capture_output=True, text=True, check=False)
        voice.give(rest, output := (done.stdout + done.stderr).strip())
        return output
    while step == "hold" and not Path(rest).exists():
        time.sleep(0.02)
    if step == "fill":
        voice.percent = int(rest)
    if step == "fail":
        voice.end("the model refused", failed=True)
        sys.exit(0)
    if step == "crash":
        print("\x1b[31mout of cheese\x1b[0m", file=sys.stderr)
        sys.exit(3)
    if step == "garbage":
        os.write(1, b'not json\n[1]\n{"type":"assistant"}\n\xff\xfe\n')
    history = " | ".join(message.partition("\n")[0] for message in messages)
    return {"say": rest, "history": history, "argv": json.dumps(arguments)}.get(step)


if "--version" in arguments:
    sys.exit(print("9.9.9 (Claude Code)"))
conversation = after("--resume") or after("resume")
if not {"-p", "exec"} & set(arguments):
    agent = str(Path(__file__).with_name("stub_agent.py"))
    os.execv(sys.executable, [sys.executable, "-S", agent, "--resume", conversation or "nothing"])
if "--bad-flag" in arguments:
    sys.exit("error: unknown option '--bad-flag'")
if conversation and not (RECORDS / conversation).exists():
    sys.exit(f"No conversation found with session ID: {conversation}")

message = sys.stdin.buffer.read().decode()
record = RECORDS / (conversation := conversation or str(uuid.uuid4()))
messages = [*(json.loads(record.read_text()) if record.exists() else []), message]
if not message.startswith("unborn"):
    RECORDS.mkdir(exist_ok=True)
    (draft := record.with_suffix(".new")).write_text(json.dumps(messages))
    draft.replace(record)

voice = {"claude": Claude, "codex": Codex, "cursor-agent": Cursor}[dialect]()
voice.begin()
answer = None
for line in message.split("\n"):
    step, _, rest = line.partition(" ")
    if (said := take(step, rest)) is not None:
        voice.say(answer := said)
if answer is None:
    voice.say(answer := message)
voice.end(answer, failed=False)
