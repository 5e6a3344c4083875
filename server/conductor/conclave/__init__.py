"""Agents that start other agents, and how each result finds its way back."""
