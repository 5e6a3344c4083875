"""Checkouts and edits for the conflict radar to find."""

import copy

LIST = "".join(f"line {n}\n" for n in range(1, 21))


def edit(checkout, old, new, name="list.txt"):
    path = checkout.path / name
    assert f"{old}\n" in path.read_text()
    path.write_text(path.read_text().replace(f"{old}\n", f"{new}\n"))


def _at(repository, path):
    checkout = copy.copy(repository)
    checkout.path = path
    return checkout


def worktree(repository, name, start="main"):
    path = repository.path / "trees" / name
    repository.git("worktree", "add", "-q", "-b", name, path, start)
    return _at(repository, path)


def clone(repository, name):
    """With objects of its own."""
    path = repository.path / "clones" / name
    identity = ("-c", "user.name=Owner", "-c", "user.email=owner@example.com")
    repository.git("clone", "-q", "--no-local", *identity, repository.path, path)
    return _at(repository, path)
