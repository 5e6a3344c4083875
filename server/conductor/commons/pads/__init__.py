"""Scratchpads: Markdown documents that the participants of a commons share."""
