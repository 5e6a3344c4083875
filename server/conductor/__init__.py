"""Conductor: a self-hosted workbench for coding agents."""

__version__ = "0.2.0"
