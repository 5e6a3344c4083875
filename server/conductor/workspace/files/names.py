"""What a name alone says of a file. The rules take folded names."""

import re
import unicodedata

DRAFT_SUFFIX = ".conductor-draft"  # of a file that is being saved

# Each is the end of a path, and covers all that is below it.
GIT_SETTINGS = (".gitconfig", ".git-credentials", ".config/git")
SECRETS = (
    *(".ssh", ".gnupg", ".password-store", ".aws", ".azure", ".kube", ".config/gcloud"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".vault-token", ".htpasswd"),
    *(".docker/config.json", ".config/gh", ".cargo/credentials.toml", ".gem/credentials"),
    *(".bash_history", ".zsh_history", ".envrc", ".dev.vars", ".secrets", "credentials.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
    *(".claude.json", ".credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json"),
    *(".local/share/opencode/auth.json", ".local/share/amp/secrets.json", ".pi/agent/auth.json"),
    *(".copilot/config.json", ".config/github-copilot", ".config/cursor/auth.json"),
    ".aider.conf.yml",
)

_GIT_ENDS = tuple(f"/{end}" for end in GIT_SETTINGS)
_SECRET_ENDS = tuple(f"/{end}" for end in SECRETS)
_SECRET_SUFFIXES = (
    *(".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx"),
    *(".tfstate", ".tfvars", DRAFT_SUFFIX),
)
_SECRET_NAME = re.compile(r"\.envs?([._-]|$)|\.?id_(rsa|dsa|ecdsa|ed25519)")
_BACKUP = re.compile(r"conductor-\d{8}-\d{6}\.tar")  # as `conductor backup` names its file
_HARMLESS_SUFFIXES = (".example", ".sample", ".template", ".dist", ".pub")
_COPY_SUFFIXES = (".bak", ".backup", ".old", ".orig", ".local", ".swp", ".swo")
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\[rn])+([A-Za-z0-9+/]{40}|[A-Z][\w-]+: )"
)


def caseless(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(char for char in text if unicodedata.category(char) != "Cf")  # as on HFS+


def fold(name: str) -> str:
    """One spelling for all that some file system takes to be the same name."""
    return caseless(name).rstrip(". ") or name


def original(name: str) -> str:
    """The name of which this one is an editor's or a backup's copy, or else itself."""
    name = name.lstrip("#").rstrip("#~")
    return name.rpartition(".")[0] if name.endswith(_COPY_SUFFIXES) else name


def is_backup(name: str) -> bool:
    return bool(_BACKUP.match(name))


def is_git_setting(folder: str, name: str) -> bool:
    return name.startswith(".gitconfig") or f"{folder}/{name}".endswith(_GIT_ENDS)


def is_secret(folder: str, name: str) -> bool:
    if _SECRET_NAME.match(name):
        return not name.endswith(_HARMLESS_SUFFIXES)
    return name.endswith(_SECRET_SUFFIXES) or f"{folder}/{name}".endswith(_SECRET_ENDS)


def holds_private_key(data: bytes) -> bool:
    return bool(_PRIVATE_KEY.search(data))
