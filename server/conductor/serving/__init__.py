"""What the JSON routes and the pages share: the guard, callers, addresses and sockets."""
