"""The conflict radar: which live checkouts would conflict if merged now, and who has been told."""
