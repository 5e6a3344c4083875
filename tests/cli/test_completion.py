"""Completion, in the real shells."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from conductor.cli import candidates
from tests.support.crews import save

full = pytest.mark.full
STARTS = {
    "bash": ("PS1='ready> '\n", "bash --rcfile rc -i"),
    "zsh": ("PS1='ready> '\nautoload compinit; compinit -u -D\n", "ZDOTDIR=$PWD zsh -d -i"),
    "fish": ("function fish_prompt; echo 'ready> '; end\n", "fish --no-config -i -C 'source rc'"),
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("conductor serve --y", ["--yolo"]),
        ("conductor serve --on", []),
        ("conductor --version cr", ["crews", "crew"]),
        ("conductor hooks --home x install co", ["codex", "copilot"]),
        ("conductor commons preflight --fail-on ", ["soft", "hard", "never"]),
        ("conductor commons --json preflight a --fail-on=h", ["--fail-on=hard"]),
        ("conductor serve --config ", [":files"]),
        ("conductor host --link view -- claude --he", [":files"]),
        ("/usr/bin/conclave spawn --harness c", ["claude", "codex"]),
        ("conclave spawn --cwd ", [":folders"]),
        ("conductor nonsense x", []),
    ],
)
def test_what_is_offered(line, expected):
    assert [each.partition("\t")[0] for each in candidates.lines(line.split(" "))] == expected


@pytest.mark.parametrize("shell", ["bash", *(pytest.param(s, marks=full) for s in ("zsh", "fish"))])
def test_tab_completes_after_an_install(server, folder, shell):
    crew = save(server, {"name": "one", "agentId": "shell"}, name=f"tabbed {shell}")
    (start, command), rc = STARTS[shell], folder / (".zshrc" if shell == "zsh" else "rc")
    rc.write_text(start)
    (folder / "my settings.json").touch()
    assert server.run("completion", "install", "--shell", shell, "--rc", rc).returncode == 0

    path = f"PATH={Path(server.command).parent}:$PATH"
    session = server.sh(f"unset CONDUCTOR_SESSION_ID; {path} {command}", cwd=str(folder))
    server.shows(session, "ready>")
    viewer = server.view(session)
    for typed, completed in {
        "conductor switchy\t--li\t": "conductor switchyard --listen",
        f"conductor up tabbed-{shell[0]}\t": f"conductor up {crew}",
        "conductor serve --config my\t": r"--config my\ settings.json",
        "conductor serve --config=my\t": r"--config=my\ settings.json",
        "conductor hooks --home a:b=c inst\t": "conductor hooks --home a:b=c install",
        "conclave spawn --harness=op\t": "conclave spawn --harness=opencode",
    }.items():
        viewer.type(f"\x15{typed}")
        server.shows(session, completed)
    server.api.delete(f"/api/crews/{crew}")


def test_an_install_says_if_new_shells_will_not_find_the_command(server, folder):
    commands = Path(server.command).parent
    for number, (path, warned) in enumerate({"/nowhere": True, str(commands): False}.items()):
        flags = "--shell", "bash", "--rc", folder / f"rc{number}"
        said = server.run("completion", "install", *flags, env={"PATH": path}).stdout
        assert (f"not on your PATH. Add {commands} to it" in said) == warned


@full
def test_an_install_is_made_once_and_only_in_ones_own_files(new_server, tmp_path):
    server, zsh = new_server(), {"SHELL": "/bin/zsh"}
    rc, theirs = server.home / ".zshrc", Path("/etc/passwd")
    rc.write_bytes(mine := b"# conductor completion is next\r\nalias c=conductor")
    assert "compinit" in server.run("completion", "install", env=zsh).stdout
    line = b"source <(conductor completion zsh)  # conductor completion"
    assert rc.read_bytes() == mine + b"\n" + line + b"\n"
    rc.write_bytes(indented := b"  " + line + b" \r\n")
    assert "already" in server.run("completion", "install", env=zsh).stdout
    assert rc.read_bytes() == indented

    if os.geteuid() == 0:
        (theirs := tmp_path / "theirs/rc").parent.mkdir()
        theirs.touch()
        for path in (theirs, theirs.parent):
            os.chown(path, 12345, -1)
    (link := server.home / "link").symlink_to(theirs)
    for path, named in {
        theirs: theirs,
        link: theirs,
        theirs.with_name("new"): theirs.parent,
    }.items():
        refusal = server.run("completion", "install", "--rc", path, env=zsh)
        assert f"{named} belongs to another user" in refusal.stderr
    assert "Give --shell" in server.run("completion", "install", env={"SHELL": "/bin/csh"}).stderr


@full
def test_crew_ids_are_only_ever_ids_and_never_an_error(new_server):
    class Hostile(BaseHTTPRequestHandler):
        def do_GET(self):
            ids = ["good", "$(touch ran)", "a b", "-x", "good\n"] * self.path.endswith("=0")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"crews": [{"id": each} for each in ids]}).encode())

    def ids(port, token="t"):
        env = {"CONDUCTOR_SERVER": f"http://127.0.0.1:{port}", "CONDUCTOR_WORKBENCH_TOKEN": token}
        result = server.run("crews", "--ids", env=env)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    server = new_server()
    with HTTPServer(("127.0.0.1", 0), Hostile) as hostile:
        threading.Thread(target=hostile.serve_forever, daemon=True).start()
        assert (ids(hostile.server_port), ids(hostile.server_port, token="")) == ("good\n", "")
        hostile.shutdown()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert ids(silent.getsockname()[1]) == ""
    assert server.run("completion", "--words", "conductor", "up", "").stdout == "\n"
    assert not server.data.exists()
