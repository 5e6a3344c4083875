"""The pages of crews and of their runs."""
