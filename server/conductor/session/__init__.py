"""One live session: its viewers, their roles, its size. No HTTP and no database here."""
