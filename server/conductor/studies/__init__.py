"""Plans and reviews: headless agents read a copy of a project, and write an answer."""
