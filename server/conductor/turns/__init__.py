"""Headless sessions: conversations whose turns run one at a time, each in a process of its own."""
