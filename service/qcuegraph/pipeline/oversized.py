"""Keeps work on a page of thousands of lines off the event loop. On any other, a thread would cost more than it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from qcuegraph.graph.document import Graph

_THREAD = ThreadPoolExecutor(1, "oversized")  # only one, since questions add to what their page has worked out

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


async def work_on(graph: Graph, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Calls a function whose time grows with the lines on the graph's pages."""
    if not graph.has_oversized_page:
        return function(*arguments)
    return await asyncio.get_running_loop().run_in_executor(_THREAD, function, *arguments)
