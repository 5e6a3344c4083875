"""Who may call /v1, and what their agents get."""

import asyncio
import hmac
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from conductor.auth.throttle import Throttle
from conductor.auth.tokens import digest, new_id, new_secret
from conductor.background import log_failure
from conductor.errors import Conflict, Invalid, Limited, NotFound, Unauthorized
from conductor.protocol import plain
from conductor.session.state import now
from conductor.settings import Settings
from conductor.store.database import Database
from conductor.store.documents import Documents, table
from conductor.workspace.roots import Roots

MAX_KEYS = 100
MAX_KEY_NAME_CHARS = 40
STORE_USE_EVERY = timedelta(minutes=1)
WORKBENCH = "workbench"  # the id of the key that is the workbench token

# Not "auto", where a model decides whether the agent may leave its directory.
KeyMode = Literal["plan", "acceptEdits", "bypassPermissions"]

_ROWS = table("api_keys")


@dataclass
class ApiKey:
    id: str
    name: str
    cwd: str
    mode: str
    secret_hash: str
    ending: str = ""  # of the secret, to tell it by
    created_at: datetime = field(default_factory=now)
    used_at: datetime | None = None

    @property
    def is_owners(self) -> bool:
        return self.id == WORKBENCH

    @property
    def is_confining(self) -> bool:
        """Whether its agents must be kept inside `cwd`."""
        return not self.is_owners and self.mode != "bypassPermissions"


class Keys:
    def __init__(
        self,
        database: Database,
        workbench_token: str,
        settings: Settings,
        roots: Roots,
        changed: Callable[[], None],
    ) -> None:
        self._documents = Documents(database, _ROWS, ApiKey)
        self._roots = roots
        self._secret_places = [*filter(None, (settings.data_dir, settings.source))]
        self._changed = changed
        self._by_hash: dict[str, ApiKey] = {}
        self._revoked: set[str] = set()  # the hashes of those that are out, and still stored
        self._throttle = Throttle()  # its own, since any web page can make guesses here
        cwd, mode = settings.openai.cwd or roots.default, settings.openai.permission_mode
        self._owners = ApiKey(WORKBENCH, "API client", str(cwd), mode, digest(workbench_token))

    def __iter__(self) -> Iterator[ApiKey]:
        """The named ones, oldest first."""
        return iter(list(self._by_hash.values()))

    async def load(self) -> None:
        self._by_hash = {key.secret_hash: key for key in await self._documents.load()}

    def identify(self, secret: str, address: str) -> ApiKey:
        if not secret:
            words = "Send an API key or the workbench token, as `Authorization: Bearer <key>`."
            raise Unauthorized("missing_api_key", words)
        if key := self._live(given := digest(secret)):
            self._note_use(key)
            return key
        self._throttle.check(address)
        if hmac.compare_digest(given, self._owners.secret_hash):
            return self._owners
        self._throttle.fail(address, given)
        raise _unknown()

    def require_live(self, key: ApiKey) -> None:
        if not (key.is_owners or self._live(key.secret_hash)):
            raise _unknown()

    def _live(self, secret_hash: str) -> ApiKey | None:
        return None if secret_hash in self._revoked else self._by_hash.get(secret_hash)

    async def create(
        self, name: str, cwd: str, mode: KeyMode, *, anywhere: bool
    ) -> tuple[ApiKey, str]:
        """The key, and its secret, which is kept nowhere."""
        if not re.fullmatch(rf"\w[\w .-]{{0,{MAX_KEY_NAME_CHARS - 1}}}", name := name.strip()):
            words = "A key's name takes letters, digits, spaces, '_', '.' and '-'"
            raise Invalid("bad_name", f"{words}, at most {MAX_KEY_NAME_CHARS} of them.")
        place = await asyncio.to_thread(self._roots.directory, cwd, anywhere=anywhere)
        secret = f"sk-{new_secret()}"
        key = ApiKey(new_id(), name, str(place), mode, digest(secret), secret[-4:])
        await asyncio.to_thread(self.directory_of, key)
        if any(other.name == name for other in self):
            raise Conflict("name_taken", f"A key is called {name}. Revoke it, or pick another.")
        if len(self._by_hash) >= MAX_KEYS:
            raise Limited("too_many_keys", f"There are {MAX_KEYS} API keys. Revoke one first.")
        self._by_hash[key.secret_hash] = key
        try:
            await self._documents.put(key.id, key)
        except BaseException:
            del self._by_hash[key.secret_hash]
            raise
        self._changed()
        return key, secret

    def get(self, id_or_name: str) -> ApiKey:
        if key := next((key for key in self if id_or_name in (key.id, key.name)), None):
            return key
        raise NotFound("key_not_found", f'There is no API key "{plain(id_or_name)}".')

    async def remove(self, key: ApiKey) -> None:
        """It is out at once. If that cannot be stored, it stays listed, to be revoked again."""
        self._revoked.add(key.secret_hash)
        await self._documents.delete(key.id)
        self._by_hash.pop(key.secret_hash, None)
        self._revoked.discard(key.secret_hash)
        self._changed()

    def directory_of(self, key: ApiKey) -> Path:
        """As it is now, since a restart may have moved the secrets. Blocks."""
        cwd = self._roots.directory(key.cwd, anywhere=True)
        for place in map(Path.resolve, self._secret_places if key.is_confining else []):
            if place.is_relative_to(cwd) or cwd.is_relative_to(place):
                raise Invalid(
                    "cwd_not_allowed",
                    f"An agent in {cwd} could read {place}, where Conductor keeps its tokens. "
                    "Give the key a directory apart from it.",
                )
        return cwd

    def _note_use(self, key: ApiKey) -> None:
        """Nobody waits for this to be stored."""
        if not key.used_at or now() - key.used_at >= STORE_USE_EVERY:
            key.used_at = now()
            self._documents.put(key.id, key).add_done_callback(log_failure)
            self._changed()


def _unknown() -> Unauthorized:
    words = "This server does not know that API key. Is it complete, and not revoked?"
    return Unauthorized("invalid_api_key", words)
