"""What the agents in one repository know of each other."""
