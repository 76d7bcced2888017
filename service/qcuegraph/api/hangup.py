"""Stops work for a caller who has gone, so that the reader does not go on generating for nobody."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request

Result = TypeVar("Result")


async def unless_caller_leaves(request: Request, work: Awaitable[Result]) -> Result:
    """The request's body must have been read, so that the only message left to receive is the hang-up."""
    try:
        async with asyncio.timeout(None) as cancellation:

            async def watch() -> None:
                await request.receive()
                cancellation.reschedule(0)

            watcher = asyncio.create_task(watch())
            try:
                return await work
            finally:
                watcher.cancel()
    except TimeoutError:
        if cancellation.expired():
            raise ClientDisconnect from None
        raise
