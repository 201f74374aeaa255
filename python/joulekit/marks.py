"""Regions, frames and work. They reach whoever measures this process, if anyone does."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, overload

from . import _native, _sync
from ._decorate import Function, decorate
from .errors import ArgumentError

# A mark never blocks, so it keeps the interpreter's lock: taking that back could cost milliseconds.
try:
    # An extension with marks of its own may have loaded a copy, which libjoulekit will then use.
    _marks = ctypes.PyDLL("libjoulekit-marks.so.0", os.RTLD_NOLOAD)
except OSError:
    _marks = ctypes.PyDLL(_native.library_path("joulekit-marks"))
_listeners = ctypes.c_uint.in_dll(_marks, "jk_marks_listeners")


class _Id(ctypes.c_uint64):
    """A jk_region. ctypes hands a subclass back as it is, and takes it without converting."""


_begin, _end, _work, _frame = _marks.jk_begin, _marks.jk_end, _marks.jk_work, _marks.jk_frame
_begin.restype = _Id
_end.restype = _work.restype = _frame.restype = None
_work.argtypes = [ctypes.c_uint64, ctypes.c_char_p, ctypes.c_double]

_NOT_MEASURED = _Id(0)
_names: dict[str, bytes] = {}


def _worker_state(name: str) -> Any:
    process = sys.modules.get("multiprocessing.process")
    return process and getattr(process, name)()


# A spawned worker imports the main module, and so this one, before it knows its parent.
_in_worker = bool(
    _worker_state("parent_process") or hasattr(_worker_state("current_process"), "_inheriting")
)


def _become_worker() -> None:
    global _in_worker
    _in_worker = True
    # A type of its own tells this process's regions from those that were open at the fork.
    _begin.restype = type("_Id", (_Id,), {})


os.register_at_fork(after_in_child=_become_worker)


def _follow_parent() -> None:
    """A pool's worker may be older than the `measure()` that its marks are for."""
    parent = _worker_state("parent_process")  # under a fork server, not the system's parent
    _marks.jk_marks_follow(parent.pid if parent else os.getppid())


def _name(name: str, what: str) -> bytes:
    encoded = _native.text(name, what)
    if not encoded:
        raise ArgumentError(f"{what} must not be empty")
    if len(_names) < 4096 and type(name) is str:
        _names[name] = encoded
    return encoded


def _checked_work(unit: str, amount: float) -> tuple[bytes, float]:
    return _name(unit, "a unit of work"), _native.number(amount, "an amount of work")


class Region:
    """What `region()` gives. It can be entered again, also inside itself or on other threads."""

    __slots__ = ("_name", "_open", "_wait", "_work")
    _name: bytes
    _open: list[_Id]
    _wait: Callable[[], None]
    _work: list[tuple[bytes, float]] | None

    def __enter__(self) -> Region:
        if _in_worker:
            _follow_parent()
        if _listeners:
            self._wait()
            self._open.append(_begin(self._name))
        else:
            self._open.append(_NOT_MEASURED)
        return self

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        opened = self._open
        region = opened[0] if len(opened) == 1 else self._innermost()
        opened.remove(region)
        if region and type(region) is _begin.restype:
            try:
                if kind is None:  # work that failed was not done
                    if self._work:
                        for unit, amount in self._work:
                            _work(region, unit, amount)
                    self._wait()
                elif kind is not KeyboardInterrupt:
                    self._wait()
            finally:
                _end(region)

    def _innermost(self) -> _Id:
        """This thread's latest occurrence, else one from before measuring, else the latest."""
        opened, thread = self._open[::-1], threading.get_native_id()
        if not opened:
            raise ArgumentError(f"the region {self._name.decode()!r} is not open")
        own = [region for region in opened if region.value >> 32 == thread]
        return (own or [region for region in opened if not region] or opened)[0]

    def work(self, unit: str, amount: float = 1) -> None:
        """Adds to the work of the occurrence that is open, which gives joules per `unit`."""
        checked, region = _checked_work(unit, amount), self._innermost()
        if region:
            _work(region, *checked)

    def __call__(self, function: Function) -> Function:
        return decorate(function, self._fresh)

    def _fresh(self) -> Region:
        """Coroutines take turns on one thread, so each call keeps its own occurrence."""
        made = Region()
        made._name, made._wait, made._work, made._open = self._name, self._wait, self._work, []
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle sends a decorated function to a worker by value, with its region."""
        slots = {"_name": self._name, "_wait": self._wait, "_work": self._work, "_open": []}
        return type(self), (), (None, slots)


class _Unnamed(Region):
    """It takes the name of the function that it decorates."""

    __slots__ = ()

    def __enter__(self) -> Region:
        raise ArgumentError("a region needs a name, unless it decorates a function")

    def __call__(self, function: Function) -> Function:
        named = self._fresh()
        named._name = _name(getattr(function, "__qualname__", ""), "a region's name")
        return named(function)


@overload
def region(
    name: str | None = None, *, work: Mapping[str, float] | None = None, sync: _sync.Sync = None
) -> Region: ...
@overload
def region(name: Function) -> Function: ...
def region(name: Any = None, *, work: Any = None, sync: Any = None) -> Any:
    """Marks a `with` block, or each call of a function that it decorates.

    It does nothing unless `measure()` or `joulekit run` is measuring. `work` is what one
    occurrence does, such as `{"token": 512}`. `sync` says what to wait for at both edges: by
    default whichever of PyTorch, JAX and CuPy already uses a GPU; True for all that are imported;
    "torch", "jax" or "cupy"; a function; or False for nothing.
    """
    try:
        made, encoded = Region(), _names[name]
    except (KeyError, TypeError):
        if callable(name):
            return region(work=work, sync=sync)(name)
        made = _Unnamed() if name is None else Region()
        encoded = b"" if name is None else _name(name, "a region's name")
    made._name = encoded
    made._open = []
    made._wait = _sync.by_default if sync is None else _sync.waiter(sync)
    made._work = None if work is None else [_checked_work(*pair) for pair in dict(work).items()]
    return made


def work(unit: str, amount: float = 1) -> None:
    """Adds to the work of the run as a whole."""
    if _in_worker:
        _follow_parent()
    _work(_NOT_MEASURED, *_checked_work(unit, amount))


def frame(name: str = "frame", *, sync: _sync.Sync = None) -> None:
    """Ends this process's current frame of that name and starts the next."""
    encoded, wait = _name(name, "a frame's name"), _sync.waiter(sync)
    if _in_worker:
        _follow_parent()
    if _listeners:
        wait()
        _frame(encoded)
