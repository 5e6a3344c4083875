"""Councils: agents that plan, work and vote in rounds, each in a worktree of its own."""
