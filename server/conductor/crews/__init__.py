"""Crews, which are saved plans, and runs, each of which is one launch of a plan."""
