"""Terminals: the keeper process, the screen it keeps, and the client that talks to it."""
