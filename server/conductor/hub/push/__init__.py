"""Web Push: events that reach a browser while it is closed."""
