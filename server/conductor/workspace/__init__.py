"""The user's directories and repositories."""
