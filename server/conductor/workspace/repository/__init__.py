"""What has changed in a checkout, and what was committed there. These calls block."""
