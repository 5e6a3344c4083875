"""What each turn has used and cost, kept for longer than its session."""
