"""dns-01: the providers that publish a record, and waiting until it shows."""
