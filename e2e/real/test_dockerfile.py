"""What the Dockerfile does, as far as that needs no Docker. `make test-real` runs its install."""

import json
import subprocess
from pathlib import Path

import pytest

from scripts import image

BUILT = Path(__file__).parents[2] / ".cache/installed/wheel"


@pytest.mark.real
def test_its_command_serves_and_its_health_check_tells(new_server):
    steps, programs = dict(image.instructions()), BUILT / "bin"
    assert steps["USER"] not in ("root", "0")
    assert f"CONDUCTOR_DATA_DIR={steps['VOLUME']} " in steps["ENV"]
    *_, program = json.loads(steps["ENTRYPOINT"])
    assert json.loads(steps["CMD"]) == ["serve"]
    server = new_server(command=str(programs / program), env={"PATH": f"{programs}:/usr/bin:/bin"})

    def health():
        check = json.loads(steps["HEALTHCHECK"].partition("CMD")[2])
        return subprocess.run(check, env=server.env, cwd="/", capture_output=True, check=False)

    assert health().returncode == 1
    server.start()
    assert health().returncode == 0
    assert server.request(None, "GET", "/sign-in").status_code == 200
    assert "\nfastapi " in server.request(None, "GET", "/third-party-notices.txt").text
