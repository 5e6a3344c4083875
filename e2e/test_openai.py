"""/v1 from a page of another origin, as a chat front end calls it."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support.gateway import with_stubs

CALL = """async ([url, key, body]) => {
  const headers = {
    Authorization: `Bearer ${key}`,
    "Content-Type": "application/json",
    "X-Session-Id": "web",
    "X-Stainless-Lang": "js",
  };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const answer = await fetch(url, options).catch(() => null);
  return answer && [answer.status, await answer.text(), answer.headers.get("X-Conductor-Session")];
}"""


@pytest.fixture
def front_end_port(tmp_path):
    (folder := tmp_path / "front-end").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever, args=(0.02,)).start()
        yield site.server_port
        site.shutdown()


@pytest.mark.full
@pytest.mark.parametrize("narrowed", [False, True])
def test_a_page_of_another_origin_reaches_v1_and_no_other_path(
    browser, tmp_path, front_end_port, narrowed
):
    settings = {"corsOrigins": ["localhost:*"]} if narrowed else {}
    with with_stubs(tmp_path, **settings) as server, browser.new_context() as context:
        server.start()
        (page := context.new_page()).goto(f"http://localhost:{front_end_port}/")

        def call(path, body=None, key=server.token):
            return page.evaluate(CALL, [server.url + path, key, body])

        chat = {"model": "claude", "messages": [{"role": "user", "content": "say hello"}]}
        status, text, session = call("/v1/chat/completions", chat | {"stream": True})
        assert (status, text.endswith("data: [DONE]\n\n")) == (200, True)
        assert "".join(re.findall(r'"content": ?"(.*?)"', text)) == "hello"
        assert server.session(session)["name"] == "openai-web"
        status, text, _ = call("/v1/models", key="wrong")
        assert (status, "invalid_api_key" in text) == (401, True)
        assert call("/v1/nothing")[0] == 404
        assert call("/api/sessions") is None

        page.goto(f"http://127.0.0.1:{front_end_port}/")
        assert (call("/v1/models") is None) == narrowed
