"""`conductor skill`."""

from argparse import Namespace

from conductor.agents.hook_files import skill_text
from conductor.cli.prose import write


def run(options: Namespace) -> int:
    write(skill_text(), end="")
    return 0
