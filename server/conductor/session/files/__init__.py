"""A session's working directory, as its viewers may see and change it."""
