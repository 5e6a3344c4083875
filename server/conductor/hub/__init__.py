"""All the sessions of one server: launching, adopting, storing and removing them."""
