"""`conductor commons scratchpads`: a signed-in browser, on this repository's scratchpads."""

import os
import subprocess
from urllib.parse import urlencode, urlsplit

from conductor.cli import open as browser
from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Told
from conductor.cli.commons.pads import lines
from conductor.errors import Unavailable

CMUX_TIMEOUT_S = 10


def show(caller: Caller, opener: str | None, port: int | None) -> Told:
    """With no opener it tells the address."""
    if caller.client.token:
        answer = caller.get("pads")
        notice = "A session cannot sign a browser in. The editor is under Commons, in the sidebar."
        return Told(answer | {"notices": [notice]}, lines.listed(answer))
    repo = caller.get("repository")["repository"]["id"]
    sign_in = urlsplit(caller.client.sign_in_url())
    url = sign_in._replace(query=urlencode({"next": f"/commons/{repo}?tab=scratchpads"})).geturl()
    notices = []
    if port not in (None, sign_in.port):
        remedy = f"`conductor serve --listen 127.0.0.1:{port}` moves it."
        notices.append(f"The page is on the server's port, {sign_in.port}. {remedy}")
    if opener:
        _open(url, opener)
    return Told({"url": url, "notices": notices}, "" if opener else url)


def _open(url: str, opener: str) -> None:
    if opener == "cmux" or (opener == "auto" and os.environ.get("CMUX_WORKSPACE_ID")):
        if _open_in_cmux(url):
            return
        if opener == "cmux":
            raise Unavailable("no_cmux", "`cmux browser open` failed. Try --open browser.")
    browser.show(url)


def _open_in_cmux(url: str) -> bool:
    command = ["cmux", "browser", "open", url]
    try:
        subprocess.run(command, capture_output=True, timeout=CMUX_TIMEOUT_S, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True
