"""Setting up pi, Copilot, Gemini CLI and aider in a scratch home, to talk to the mock model."""

import json
from pathlib import Path

from tests.support import model_mock
from tests.support.real_agents import API_KEY, seed

CACHE = Path(__file__).parents[2] / ".cache"
AIDER_MODEL = "gpt-4o"


class Handler(model_mock.Handler):
    """Adds Gemini's wire format to the mock's, and scripts for aider, which offers no tools."""

    def answer(self, path, body):
        if body.get("model") == AIDER_MODEL and body.get("stream"):
            body["tools"] = [{"type": "function", "function": {"name": "none"}}]
        if path.endswith(":countTokens"):
            return self.send_json(200, {"totalTokens": model_mock.TOKENS_IN})
        if path.endswith(":generateContent"):
            return self.send_json(200, gemini_answer(body))
        if not path.endswith(":streamGenerateContent"):
            return super().answer(path, body)
        event = f"data: {json.dumps(gemini_answer(body))}\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(event.encode())
        return None


def gemini_answer(body):
    tools = {
        tool["name"]: {"parameters": tool.get("parametersJsonSchema")}
        for group in body.get("tools", [])
        for tool in group.get("functionDeclarations", [])
    }
    if "run_shell_command" in tools:
        tools["shell"] = tools["run_shell_command"]  # a name that the script knows
    talk = model_mock.Conversation("", "", tools)
    for content in body["contents"]:
        for part in content["parts"] if content["role"] == "user" else []:
            if "functionResponse" in part:
                talk.outputs.append(json.dumps(part["functionResponse"]["response"]))
            elif not part.get("text", "").startswith("<session_context>"):
                talk.add_prompt([part])
    reply = model_mock.decide(talk)
    part = {"text": "".join(reply.chunks)}
    if call := reply.call:
        name = "run_shell_command" if call.name == "shell" else call.name
        part = {"functionCall": {"name": name, "args": call.arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": model_mock.TOKENS_IN,
            "candidatesTokenCount": model_mock.TOKENS_OUT,
            "totalTokenCount": model_mock.TOKENS_IN + model_mock.TOKENS_OUT,
        },
    }


def pi(home, url):
    model = {
        "id": "mock-model",
        "cost": {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0},
    }
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": API_KEY}
    seed(home / ".pi/agent/models.json", {"providers": {"mock": provider | {"models": [model]}}})
    seed(home / ".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": model["id"]})
    return {"PI_OFFLINE": "1"}


def copilot(home, url):
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "mock-model",
    }


def gemini(home, url):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    seed(home / ".gemini/settings.json", settings)
    return {
        "GEMINI_API_KEY": API_KEY,
        "GEMINI_MODEL": "gemini-2.5-pro",  # else another model is asked which one to use
        "GOOGLE_GEMINI_BASE_URL": url,
    }


def aider(home, url):
    return {
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": API_KEY,
        "AIDER_MODEL": AIDER_MODEL,
        "AIDER_ANALYTICS": "false",
        "AIDER_CHECK_UPDATE": "false",
        "AIDER_SHOW_RELEASE_NOTES": "false",
        "AIDER_MAP_TOKENS": "0",
    }


def configure(agent, home, url):
    """Write the agent's config under `home`, and return the variables that it needs."""
    folders = ("other-agents/node_modules/.bin", "aider/bin")
    path = ":".join([*(str(CACHE / folder) for folder in folders), "/usr/bin", "/bin"])
    set_up = {"pi": pi, "copilot": copilot, "gemini": gemini, "aider": aider}[agent]
    return set_up(home, url) | {"PATH": path}
