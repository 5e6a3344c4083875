import pytest

from conductor.workspace.files.fence import Fence
from conductor.workspace.files.policy import Policy


@pytest.fixture
def policy(repository):
    """Makes one, for the repository unless it is given another root."""

    def policy(root=repository.path, *, view_only=False, fenced=()):
        return Policy(root, Fence(fenced), view_only)

    return policy
