"""A session's Touched list, as a viewer has it."""

from tests.support.files import Files
from tests.support.waiting import eventually


class Touched:
    """It asks in a way that makes the session take no look at git of its own."""

    def __init__(self, server, session, token=None):
        self.files = Files(server.view(session, token))

    def rows(self):
        return {row["path"]: row for row in self.files.ask("touched", unless="none")["files"]}

    def brief(self, *keys):
        return {path: tuple(row[key] for key in keys) for path, row in self.rows().items()}

    def row(self, path, **fields):
        """Waits until that file's row has these fields."""

        def probe():
            row = self.rows().get(path)
            return row and row.items() >= fields.items() and row

        try:
            return eventually(probe)
        except AssertionError:
            raise AssertionError(f"No {path} with {fields} in {self.rows()}") from None
