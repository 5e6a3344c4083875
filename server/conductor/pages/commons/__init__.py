"""The Commons pages: the repositories, the commons of each, and its scratchpads."""
