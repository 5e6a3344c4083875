"""Run the Dockerfile's install without Docker: `python -m scripts.image VENV`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def instructions() -> list[tuple[str, str]]:
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [line.partition(" ")[::2] for line in lines if line and not line.startswith("#")]


def install(source: Path, venv: Path) -> None:
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for verb, words in takewhile(lambda step: step[0] != "FROM", instructions()[1:]):
        if verb == "COPY":
            *names, target = words.split()
            for path in (ROOT / name for name in names):
                (shutil.copytree if path.is_dir() else shutil.copy)(path, source / target)
        elif verb == "RUN":
            command = words.replace("/opt/conductor", shlex.quote(str(venv)))
            subprocess.run(["sh", "-c", command], cwd=source, env=env, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as source:
        install(Path(source), Path(sys.argv[1]).absolute())
