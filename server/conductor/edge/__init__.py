"""Where the server meets the internet: the TLS listener, its certificate, the public address."""
