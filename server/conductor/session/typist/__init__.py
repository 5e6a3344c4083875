"""Typing on behalf of others: prompts, answers and images, none of it ever by accident."""
