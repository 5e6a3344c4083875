"""The desktop app. Only `ui` needs Qt, and only `steward` needs POSIX."""
