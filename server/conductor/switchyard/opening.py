"""Starting and stopping what a switchyard leans on."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from pydantic import SecretStr

from conductor.background import spawn
from conductor.errors import Invalid
from conductor.settings import Settings
from conductor.switchyard.exchange import Exchange
from conductor.switchyard.services import extra_missing

log = logging.getLogger(__name__)


def check(settings: Settings) -> None:
    """Here and not in the table, since a flag may yet make a switchyard of a config file."""
    if (settings.database_url or settings.broker_url) and not settings.switchyard.enabled:
        raise Invalid(
            "bad_setting",
            '"databaseUrl" and "brokerUrl" are for `conductor switchyard`. '
            "A workbench keeps everything in its data directory, so unset them.",
        )
    if settings.broker_url and not settings.database_url:
        raise Invalid(
            "bad_setting", '"brokerUrl" needs "databaseUrl", so that replicas know the same links.'
        )


@asynccontextmanager
async def opened(exchange: Exchange) -> AsyncIterator[None]:
    """A database or a broker that cannot be used now is an error. Later it is waited for."""
    register, settings = exchange.register, exchange.settings
    async with AsyncExitStack() as cleanup:
        cleanup.push_async_callback(register.storage.close)
        await register.storage.open()
        cleanup.push_async_callback(register.flush)
        cleanup.push_async_callback(_stop, spawn(register.run()))
        if settings.broker_url:
            cleanup.push_async_callback(_stop, await _join(exchange, settings.broker_url))
            if not settings.workbench_token:
                log.warning("Each replica has its own operator's token. Set workbenchToken")
        yield


async def _join(exchange: Exchange, url: SecretStr) -> asyncio.Task[None]:
    try:
        from conductor.switchyard.replicas import Replicas
    except ImportError as error:
        raise extra_missing("brokerUrl", error) from None
    first = asyncio.get_running_loop().create_future()
    task = asyncio.create_task(Replicas(exchange, url).run(first))
    await asyncio.wait([first, task], return_when=asyncio.FIRST_COMPLETED)
    await (first if first.done() else task)
    return task


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
