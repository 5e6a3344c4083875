"""A seeded soak: a busy server that is killed over and over, on a disk that fills."""
