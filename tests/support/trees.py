"""Files for the file policy to judge."""

import os

from conductor.errors import ConductorError


def plant(folder, *paths, content=b"text\n"):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def verdict(policy, path):
    """The file's bytes, or the words of the refusal."""
    try:
        with policy.open(path) as file:
            return os.pread(file.fd, 1000, 0)
    except ConductorError as error:
        return error.message
