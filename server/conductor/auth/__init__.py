"""Who is asking: the workbench token, browser sign-ins, share links and agents' tokens."""
