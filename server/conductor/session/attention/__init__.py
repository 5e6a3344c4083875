"""Knowing what an agent is doing: its signals, its screen, and the one state made of both."""
