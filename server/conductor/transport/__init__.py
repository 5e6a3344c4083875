"""Ways to move frames between machines. None of them knows what a viewer may see or do."""
