"""The endpoint as the routes see it: who may ask, what there is to ask, and the asking."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from conductor.agents.catalog import Catalog
from conductor.agents.environment import find_program
from conductor.background import Tasks
from conductor.errors import Invalid
from conductor.gateway import models, request
from conductor.gateway.ask import Ask, may_use, require_allowed
from conductor.gateway.completion import Completion, Means
from conductor.gateway.conversations import Conversations, Held
from conductor.gateway.errors import NoEngine, UnknownModel
from conductor.gateway.keys import ApiKey, Keys
from conductor.gateway.models import Route
from conductor.gateway.rate import RateLimit
from conductor.gateway.status import Status
from conductor.hub.sessions import Sessions
from conductor.store.database import Database
from conductor.turns.asking import Asking
from conductor.turns.headless import Headless


class Gateway:
    def __init__(
        self,
        database: Database,
        keys: Keys,
        headless: Headless,
        sessions: Sessions,
        catalog: Catalog,
    ) -> None:
        self.keys = keys
        self._catalog = catalog
        self._preparer = headless.facilities.preparer
        self._settings = settings = headless.facilities.settings.openai
        self._conversations = Conversations(database, headless, sessions)
        self._status = Status(settings)
        self._means = Means(Asking(headless, sessions), self._conversations, keys, self._status)
        self._rate = RateLimit(settings.rate_limit)
        self._tasks = Tasks()
        try:
            self._listed = models.listed([settings.default_model, *settings.models])
        except UnknownModel as error:
            words = f"openai.defaultModel or openai.models: {error.message}"
            raise Invalid("bad_setting", words) from None

    async def start(self) -> None:
        """After the sessions are adopted."""
        await self._status.check()
        await self.keys.load()
        await self._conversations.load()
        self._tasks.start(self._conversations.sweep_forever())
        self._tasks.start(self._status.run())

    def close(self) -> None:
        self._tasks.cancel()

    def admit(self, secret: str, address: str) -> ApiKey:
        key = self.keys.identify(secret, address)
        self._rate.take((key.id, address))
        return key

    async def revoke(self, key: ApiKey) -> None:
        await self.keys.remove(key)
        await self._conversations.end_all_of(key.id)

    async def models(self, key: ApiKey) -> list[Route]:
        """Those that this key can use now."""

        def installed() -> list[Route]:
            usable = []
            for way in self._listed:
                with suppress(Invalid):
                    self._require_program(way, Path(key.cwd))
                    usable.append(way)
            return usable

        return [way for way in await asyncio.to_thread(installed) if may_use(key, way)]

    async def model(self, key: ApiKey, name: str) -> Route:
        require_allowed(key, way := models.route(name))
        try:
            await asyncio.to_thread(self._require_program, way, Path(key.cwd))
        except Invalid as error:
            raise UnknownModel(error.message) from None
        return way

    def open_conversations(self, key: ApiKey) -> list[Held]:
        """The workbench token sees those of every key."""
        held = (each for each in self._conversations.held if each.session.state.running)
        return [each for each in held if key.is_owners or each.conversation.key_id == key.id]

    async def prepare(self, key: ApiKey, body: bytes, headers: Mapping[str, str]) -> Completion:
        """Refuse all that can be refused before a session is made for it."""

        def check() -> Completion:
            ask = Ask.of(key, request.parse(body), headers, self._settings)
            try:
                self._require_program(ask.route, cwd := self.keys.directory_of(key))
            except Invalid as error:
                raise NoEngine("session_not_started", error.message) from None
            return Completion(self._means, ask, cwd)

        return await asyncio.to_thread(check)

    def _require_program(self, way: Route, cwd: Path) -> None:
        """Blocks."""
        agent = self._catalog.as_engine(way.engine)
        find_program(agent, self._preparer.environment(agent), cwd)
