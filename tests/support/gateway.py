"""The official `openai` client, as a program that chats with a test's server."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import openai

from tests.support.conclave import stub_harnesses
from tests.support.server import Server
from tests.support.waiting import PATIENCE_S, eventually

COMPLETIONS = "/v1/chat/completions"


def with_stubs(folder, **settings):
    """A server, not yet started, that finds the stub harnesses."""
    path = f"{stub_harnesses(folder / 'stubs')}:/usr/bin:/bin"
    return Server(folder, config={"openai": {"rateLimit": 0} | settings}, env={"PATH": path})


def messages(*texts, system=None):
    """The user's and the assistant's, in turns."""
    said = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    return [{"role": "system", "content": system}] * (system is not None) + said


class Chatter:
    def __init__(self, server, key=None, model="claude"):
        self.server, self.key, self.model = server, key or server.token, model
        self.client = openai.OpenAI(
            base_url=f"{server.url}/v1",
            api_key=self.key,
            max_retries=0,
            timeout=PATIENCE_S,
            http_client=openai.DefaultHttpxClient(trust_env=False, verify=False),
        )
        self.headers = self.session = None  # of the latest answer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()

    def create(self, *texts, system=None, chat=None, reset=None, **parameters):
        given = {"X-Session-Id": chat, "X-Session-Reset": reset}
        raw = self.client.chat.completions.with_raw_response.create(
            messages=messages(*texts, system=system),
            extra_headers={name: value for name, value in given.items() if value},
            **{"model": self.model} | parameters,
        )
        self.headers, self.session = raw.headers, raw.headers.get("X-Conductor-Session")
        return raw.parse()

    def ask(self, *texts, **how):
        return self.create(*texts, **how).choices[0].message.content

    def pieces(self, *texts, **how):
        for chunk in self.create(*texts, stream=True, **how):
            if piece := chunk.choices[0].delta.content:
                yield piece

    def post(self, body=None, **options):
        """What the official client would not send."""
        return self.server.request(self.key, "POST", COMPLETIONS, json=body, **options)

    @contextmanager
    def waiting(self, text, chat, **parameters):
        """Sends a request, and hangs up at the end of the block."""
        body = json.dumps({"model": self.model, "messages": messages(text), **parameters})
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", self.server.port)) as connection:
            connection.request("POST", COMPLETIONS, body, headers | {"X-Session-Id": chat})
            yield

    def conversations(self):
        answer = self.server.request(self.key, "GET", "/v1/sessions").raise_for_status()
        return answer.json()["data"]

    def at_work(self, count=1):
        """Waits until so many conversations have a turn, and returns them."""

        def probe():
            busy = [each for each in self.conversations() if each["status"] == "busy"]
            return len(busy) == count and busy

        return eventually(probe, "a turn")

    def status(self, session=None):
        return self.server.api.get(f"/api/headless/{session or self.session}").json()

    def heard(self, session=None):
        """Every message that the stub harness has had in that session's conversation."""
        conversation = eventually(lambda: self.status(session)["conversationId"])
        return json.loads((self.server.home / "conversations" / conversation).read_text())


def new_key(server, name, cwd, mode="plan"):
    body = {"name": name, "cwd": str(cwd), "permissionMode": mode}
    return server.api.post("/api/keys", json=body).raise_for_status().json()["key"]
