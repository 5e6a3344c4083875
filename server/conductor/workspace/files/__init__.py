"""The files of a working directory, under one policy. These calls block."""
