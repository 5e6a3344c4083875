"""`conductor completion`: the shells' scripts, and putting them in a start-up file."""

import os
import shutil
import stat
from argparse import Namespace
from pathlib import Path

from conductor.cli import candidates
from conductor.cli.prose import write
from conductor.errors import Forbidden, Invalid
from conductor.paths import abbreviate, absolute, shipped

MARK = "# conductor completion"
LINES = {
    "bash": 'eval "$(conductor completion bash)"',  # macOS's bash cannot source a pipe
    "zsh": "source <(conductor completion zsh)",
    "fish": "conductor completion fish | source",
}


def run(options: Namespace) -> int:
    if options.words is not None:
        print("\n".join(candidates.lines(options.words)))
    elif options.what == "install":
        _install(options.shell or Path(os.environ.get("SHELL", "")).name, options.rc)
    elif options.what:
        write((shipped("hooks") / f"shells/completion.{options.what}").read_text(), end="")
    else:
        raise Invalid("usage", "Name bash, zsh or fish to print its script, or install.")
    return 0


def _install(shell: str, given: str | None) -> None:
    from conductor.agents.hook_files import own_binary  # which a press of Tab need not wait for

    if shell not in LINES:
        raise Invalid(
            "usage", f'There is no completion for "{shell}". Give --shell bash, zsh or fish.'
        )
    path, line = absolute(given or _usual_file(shell)), f"{LINES[shell]}  {MARK}"
    try:
        _require_ours(path)
        content = path.read_bytes() if path.exists() else b""
        if line in map(str.strip, content.decode("utf-8-sig", errors="replace").splitlines()):
            print(f"{abbreviate(path)} loads it already.")
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"{line}\n" if content[-1:] in (b"", b"\n") else f"\n{line}\n")
    except OSError as error:
        raise Invalid("bad_file", f"Cannot change {path}: {error.strerror}.") from None
    print(f"Added a line to {abbreviate(path)}. New shells complete conductor and conclave.")
    if shell == "zsh":
        print("That file must run compinit before this line.")
    if not shutil.which("conductor") and (binary := own_binary()):
        print(f"The line runs conductor, which is not on your PATH. Add {binary.parent} to it.")


def _usual_file(shell: str) -> str:
    return {
        "bash": "~/.bashrc",
        "zsh": f"{os.environ.get('ZDOTDIR') or '~'}/.zshrc",
        "fish": f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/fish/config.fish",
    }[shell]


def _require_ours(path: Path) -> None:
    """The link, what it leads to, and the folders of both. Under sudo, HOME may be another's."""
    real = Path(os.path.realpath(path))
    folders = (next(filter(os.path.exists, each.parents)).resolve() for each in (path, real))
    for each in filter(os.path.lexists, (path, real, *folders)):
        if each.lstat().st_uid != os.geteuid():
            raise Forbidden("not_yours", f"{each} belongs to another user. Name yours with --rc.")
    if real.exists() and not stat.S_ISREG(real.stat().st_mode):
        raise Invalid("bad_file", f"{path} is not a file. Name one with --rc.")
