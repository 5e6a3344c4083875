"""A switchyard: it introduces viewers to hosts, and relays what it cannot read."""
