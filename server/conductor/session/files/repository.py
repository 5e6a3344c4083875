"""Changes and commits, as a viewer asks for them."""

from conductor.session.files.reader import Operation

OPERATIONS: dict[str, Operation] = {}
