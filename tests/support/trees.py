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


def fingerprint(folder):
    """Every file and link below it, git's own included, with its content."""
    return {
        str(path.relative_to(folder)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
