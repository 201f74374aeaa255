"""A context manager as a decorator, for every kind of function."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def decorate(function: Function, context: Callable[[], AbstractContextManager[Any]]) -> Function:
    """A coroutine or generator does its work after the call, so there the context spans that."""
    import inspect

    def plain(*args: Any, **kwargs: Any) -> Any:
        with context():
            return function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with context():
            return await function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Any:
        with context():
            return (yield from function(*args, **kwargs))

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        with context():
            inner = function(*args, **kwargs)
            step = inner.asend(None)
            while True:  # there is no `async yield from`
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = inner.asend((yield item))
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as thrown:
                    step = inner.athrow(thrown)

    if isinstance(function, type) or not callable(function):
        raise TypeError(f"only a function can be decorated, not {function!r}")
    wrapper: Callable[..., Any] = plain
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return cast(Function, functools.wraps(function)(wrapper))
