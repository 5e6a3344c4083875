"""`conductor commons scratchpad`, and `scratchpads`."""
