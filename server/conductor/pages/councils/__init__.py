"""The councils' pages: the list, the start form, and one council with its review."""
