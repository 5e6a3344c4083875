"""The agents that can be launched, and the environment that they start in."""
