"""Setting up Claude Code, Codex and OpenCode in a scratch home, to talk to the mock model."""

import json
import shutil
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache"
# What each shows once it takes a prompt.
READY = {"Claude Code": "manual mode on", "Codex": "mock-model", "OpenCode": "Ask anything"}
AGENTS = dict(zip(("claude", "codex", "opencode"), READY, strict=True))
API_KEY = "mock-key-0000000000000000000000"


def seed(path: Path, content: object) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def claude(home: Path, url: str, trusted: list[str]) -> dict[str, str]:
    seed(
        home / ".claude.json",
        {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
            "projects": {path: {"hasTrustDialogAccepted": True} for path in trusted},
        },
    )
    # The default, auto mode, needs a server-side check that the mock does not have.
    seed(home / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": API_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "IS_SANDBOX": "1",  # as root, skip-permissions is refused without it
    }


def codex(home: Path, url: str, trusted: list[str]) -> dict[str, str]:
    projects = "".join(f'\n[projects.{json.dumps(p)}]\ntrust_level = "trusted"\n' for p in trusted)
    seed(
        home / ".codex/config.toml",
        f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false

[features]
daemon_auto_start = false  # else the TUI leaves a server and a 400 MB copy behind

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.mock]
name = "Mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
{projects}""",
    )
    return {"MOCK_API_KEY": API_KEY}


def seem_installed(config: Path) -> None:
    """With any plugin, OpenCode waits for an npm install in this folder: 70 s when offline."""
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    seed(config / "package.json", package)
    seed(config / "package-lock.json", {"packages": {"": package}})
    (config / "node_modules").mkdir(exist_ok=True)


def opencode(home: Path, url: str) -> dict[str, str]:
    seem_installed(config := home / ".config/opencode")
    model = {
        "name": "Mock model",
        "cost": {"input": 3, "output": 15},
        "modalities": {"input": ["text", "image"], "output": ["text"]},
    }
    seed(
        config / "opencode.json",
        {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/mock-model",
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["mock"],
            "provider": {
                "mock": {
                    "npm": "@ai-sdk/openai-compatible",
                    "name": "Mock",
                    "options": {"baseURL": f"{url}/v1", "apiKey": API_KEY},
                    "models": {"mock-model": model},
                }
            },
        },
    )
    return {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    }


def configure(home: Path, url: str, trusted: list[str]) -> dict[str, str]:
    """Write each one's config under `home`, and return the variables that they need."""
    env = {"SHELL": "/bin/bash"}
    for name, folder in {"XDG_RUNTIME_DIR": "run", "TMPDIR": "tmp"}.items():
        (home / folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        env[name] = str(home / folder)
    return env | claude(home, url, trusted) | codex(home, url, trusted) | opencode(home, url)


def search_path(programs: str = "agents") -> str:
    """A PATH with the agents that make has installed in this folder of .cache."""
    node = Path(shutil.which("node")).parent
    return f"{CACHE / programs}/node_modules/.bin:{node}:/usr/bin:/bin"
