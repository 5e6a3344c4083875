"""`claude --print`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from conductor.agents.adapters.claude import EDITING_TOOLS, INPUT_TOKENS, add_hooks, edit_hooks
from conductor.agents.engines import claude_worktrees
from conductor.agents.engines.base import Brief, Engine
from conductor.agents.engines.options import OPTIONS, Options, flag
from conductor.agents.engines.pull_requests import conversation_of
from conductor.agents.engines.reader import MAX_TOOL_CHARS, Event, Reader, uncoloured
from conductor.agents.wiring import Wiring
from conductor.paths import absolute
from conductor.protocol import plain
from conductor.terminal.wire import PipeLaunch
from conductor.text import whole

_IN_ANY_MODE = """
    model effort allowedTools disallowedTools systemPrompt appendSystemPrompt agents agent bare
    worktree debug debugFile
""".split()  # noqa: SIM905
# Ours have commas between their items, and its own take one item to a word.
_LISTS = ("mcpConfig", "betas", "channels", "dangerouslyLoadDevelopmentChannels")
_ONLY_TO_PRINT = """
    maxTurns fallbackModel jsonSchema includeHookEvents permissionPromptTool
    excludeDynamicSystemPromptSections
""".split()  # noqa: SIM905
_IN_A_TERMINAL_TOO = """
    --add-dir --agent --agents --allowed-tools --allowedTools --append-system-prompt --bare --betas
    --disable-slash-commands --disallowed-tools --disallowedTools --effort --mcp-config --model
    --plugin-dir --setting-sources --settings --strict-mcp-config --system-prompt --tools
""".split()  # noqa: SIM905
# Plan mode alone still offers the shell, the tools that write, and the user's MCP servers.
_ONLY_READING = ["--tools=Read,Grep,Glob", "--strict-mcp-config"]
# Restricted, it still has tools that reach the user's other sessions.
_ONLY_FILES = ["--tools=Read,Grep,Glob,Edit,Write", "--strict-mcp-config"]
_WARNING = re.compile(r"^Warning: .*", re.MULTILINE)
_READ_TOKENS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def config_folder(env: Mapping[str, str]) -> Path:
    return absolute(env.get("CLAUDE_CONFIG_DIR") or f"{env.get('HOME', '~')}/.claude")


class ClaudeReader(Reader):
    _context_tokens = 0

    def verdict(self, exit_code: int | None, stderr: str) -> tuple[bool, str]:
        """Only a warning tells of an option that it has ignored, such as an unknown effort."""
        succeeded, text = super().verdict(exit_code, stderr)
        if succeeded and (warnings := _WARNING.findall(uncoloured(stderr))):
            self.add("notice", plain(" ".join(warnings), MAX_TOOL_CHARS))
        return succeeded, text

    def read(self, event: Event) -> None:
        if event.get("parent_tool_use_id"):  # a sub-agent's
            return
        match event["type"]:
            case "system":
                self._on_system(event)
            case "stream_event":
                if (delta := event["event"].get("delta", {})).get("type") == "text_delta":
                    self.write(delta["text"])
            case "assistant":
                self._on_blocks(event["message"]["content"])
                if event.get("is_api_error_message"):
                    self.entries[-1].failed = True
                usage = event["message"].get("usage") or {}
                self._context_tokens = sum(usage.get(key) or 0 for key in INPUT_TOKENS)
            case "user" if isinstance(blocks := event["message"]["content"], list):
                for block in blocks:
                    if block["type"] == "tool_result":
                        failed = bool(block.get("is_error"))
                        self.give(block.get("content"), block.get("tool_use_id"), failed=failed)
            case "result":
                self._on_result(event)

    def _on_system(self, event: Event) -> None:
        match event.get("subtype"):
            case "init":
                self.name(event["session_id"])
                self.model = whole(event.get("model", ""))
            case "api_retry":
                cause = event.get("error_status") or event.get("error")
                self.add("notice", f"The API failed ({cause}). Trying again")
            case "compact_boundary":
                self.add("notice", "The conversation was compacted")
            case "hook_response":
                self.add("notice", f"Hook {event.get('hook_name')}: {event.get('outcome')}")
            case "status" if event.get("compact_result") == "failed":
                self.error = whole(event.get("compact_error") or "It could not be compacted.")

    def _on_blocks(self, blocks: list[Event]) -> None:
        for block in blocks:
            if block["type"] == "text":
                self.say(block["text"])
            elif block["type"] == "tool_use":
                self.call(block["name"], block.get("input"), block.get("id"))

    def _on_result(self, event: Event) -> None:
        """An API error has the subtype "success" too."""
        subtype, words = event.get("subtype", "success"), event.get("result")
        self.succeeded = subtype == "success" and not event.get("is_error")
        if self.succeeded:
            self.answer = None if words is None else whole(words)
        else:
            self.error = whole(words or "\n".join(event.get("errors") or [subtype]))
        if "total_cost_usd" in event:
            self.total(costUsd=event["total_cost_usd"])
        if models := list((event.get("modelUsage") or {}).values()):
            self.total(
                inputTokens=sum(model.get(key, 0) for model in models for key in _READ_TOKENS),
                outputTokens=sum(model["outputTokens"] for model in models),
            )
            if cached := sum(model.get("cacheReadInputTokens", 0) for model in models):
                self.total(cachedTokens=cached)
            window = max(model.get("contextWindow", 0) for model in models)
            if window and self._context_tokens:
                self.fill(100 * self._context_tokens / window)


class Claude(Engine):
    name = "claude"
    reader = ClaudeReader
    takes = tuple(OPTIONS)
    modes = MappingProxyType(
        {mode: [f"--permission-mode={mode}"] for mode in ("acceptEdits", "plan", "auto")}
        | {"bypassPermissions": ["--dangerously-skip-permissions"]}
    )
    settled = ("systemPrompt", "appendSystemPrompt")
    terminal_flags = _IN_A_TERMINAL_TOO
    deepest = MappingProxyType({"model": "opus", "effort": "max"})
    tells_cost = keeps_limits = confines = True
    compact_command = "/compact"

    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        options = _with_model(brief)
        ours = ["-p", "--verbose", "--output-format", "stream-json", "--include-partial-messages"]
        ours += [*self.modes[brief.mode], *_flags(options, _IN_ANY_MODE + _ONLY_TO_PRINT)]
        if brief.conversation:
            ours += ["--resume", brief.conversation]
        elif "fromPr" in options:  # a copy, so that the person's own is never changed or deleted
            linked = conversation_of(options["fromPr"], config_folder(wiring.env), wiring.cwd)
            ours += ["--resume", wiring.file("linked.jsonl", linked), "--fork-session"]
        if "maxBudget" in options:  # it counts what this process spends
            ours.append(f"--max-budget-usd={max(options['maxBudget'] - brief.spent_usd, 1e-6):f}")
        if "bare" in options:
            ours.append("--exclude-dynamic-system-prompt-sections")
            wiring.env.setdefault("ENABLE_PROMPT_CACHING_1H", "1")
        if brief.confined:  # or "@/any/file" in a message would be read, whatever the mode
            ours += ["--restricted", *([] if brief.read_only else _ONLY_FILES)]
            wiring.env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"  # all of a directory's share it
        if "enableAgentTeams" in options:
            wiring.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"

        # Only the last --settings counts, so the user's own become part of ours.
        given = wiring.last_value("--settings", default=options.get("settings", ""))
        theirs = wiring.read_json(given, "--settings") if given else {}
        wiring.drop("--settings")
        if brief.read_only:
            ours += _ONLY_READING
            theirs["disableAllHooks"] = True
        else:
            add_hooks(theirs, edit_hooks(EDITING_TOOLS, wiring.commons_hook("pre-edit")))
        settings = json.dumps({"crossSessionInbound": "accept"} | theirs)
        ours += ["--settings", wiring.file("settings.json", settings)]
        return [*ours, *_lists(options), *wiring.args]

    def as_words(self, message: str) -> str:
        return f" {message}" if message.startswith("/") else message

    def make_worktree(self, launch: PipeLaunch, options: Options) -> Path:
        given = options | (
            {"settings": '{"disableAllHooks":true}'} if "readOnly" in options else {}
        )
        return claude_worktrees.make(launch, given["worktree"], _flags(given, ["settings", "bare"]))

    def options_in(self, cwd: Path, options: Options) -> Options:
        """Given --worktree, its terminal removes a clean one on leaving."""
        is_there = claude_worktrees.is_called(cwd, options.get("worktree", ""))
        return {k: v for k, v in options.items() if k != "worktree"} if is_there else options

    def terminal_arguments(self, brief: Brief, version: str, env: dict[str, str]) -> list[str]:
        options, mode = _with_model(brief), brief.mode
        carried = [*_flags(options, [*_IN_ANY_MODE, "settings"]), *_lists(options)]
        return carried if mode == "bypassPermissions" else [*carried, *self.modes[mode]]

    def forget(self, conversation: str, env: Mapping[str, str]) -> None:
        for transcript in config_folder(env).glob(f"projects/*/{conversation}.jsonl"):
            transcript.unlink(missing_ok=True)


def _with_model(brief: Brief) -> Options:
    """Told nothing, it resumes with the model of the last turn."""
    usual = {"model": brief.usual_model or "default"} if "model" in brief.chosen_before else {}
    return usual | brief.options


def _flags(options: Options, names: list[str]) -> list[str]:
    return Brief(options, "").flags({name: flag(name) for name in names})


def _lists(options: Options) -> list[str]:
    items = ((name, item.strip()) for name in _LISTS for item in options.get(name, "").split(","))
    return [f"{flag(name)}={item}" for name, item in items if item]


ENGINE = Claude()
