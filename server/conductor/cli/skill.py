"""`conductor skill`."""

from argparse import Namespace

from conductor.agents.hook_files import skill_text


def run(options: Namespace) -> int:
    print(skill_text(), end="")
    return 0
