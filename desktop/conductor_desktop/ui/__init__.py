"""All that is made of Qt."""
