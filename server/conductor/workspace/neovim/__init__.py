"""The user's own Neovim, holding one file for an editor that is drawn elsewhere."""
