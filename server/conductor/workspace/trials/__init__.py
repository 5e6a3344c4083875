"""Trial merges of a repository's checkouts, which leave no trace in it. These calls block."""
