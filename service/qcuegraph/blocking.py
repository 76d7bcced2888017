"""Gives async methods a plain form, typed, without writing them twice."""

import functools
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, ExitStack
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar
from weakref import finalize

from anyio.from_thread import start_blocking_portal

Inner = TypeVar("Inner")
Result = TypeVar("Result")
Parameters = ParamSpec("Parameters")


class Blocking(Generic[Inner]):
    """Keeps an async object on an event loop in a thread of its own, so it also works where a loop is running."""

    def __init__(self, inner: AbstractAsyncContextManager[Inner]) -> None:
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            self._inner = stack.enter_context(self._portal.wrap_async_context_manager(inner))
            self._close = finalize(self, stack.pop_all().close)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def blocking(
    method: Callable[Concatenate[Any, Parameters], Coroutine[Any, Any, Result]],
) -> Callable[Concatenate[Any, Parameters], Result]:
    """An async method of the inner class as a plain method of a `Blocking`, with the same signature."""

    def call(self: Blocking[Any], /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        result: Result = self._portal.call(functools.partial(method, self._inner, *args, **kwargs))
        return result

    call.__doc__ = method.__doc__
    return call
