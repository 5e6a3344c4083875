"""File work has threads of its own, so that a slow disk never keeps a terminal waiting for one."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Threads(ThreadPoolExecutor):
    async def run(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self.submit(work, *args, **kwargs))


for_files = Threads(4, thread_name_prefix="files")
for_searches = Threads(2, thread_name_prefix="search")  # nor does a search hold up a read
for_git = Threads(8, thread_name_prefix="git")  # they mostly wait, and one session takes few
