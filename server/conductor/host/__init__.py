"""Hosting a session for another machine's server, and being that server."""
