"""Running a blocking request on behalf of a tool."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from mcp.server.mcpserver.exceptions import ToolError

from conductor.errors import ConductorError

T = TypeVar("T")


async def call(request: Callable[[], T]) -> T:
    """In a thread, so that a long wait holds up no other tool. Its refusal is the tool's."""
    try:
        return await asyncio.to_thread(request)
    except ConductorError as error:
        raise ToolError(error.message) from None
