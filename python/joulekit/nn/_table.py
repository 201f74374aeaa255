"""Samples and nodes as the C library takes them, and its collector."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from ctypes import (
    POINTER,
    Array,
    addressof,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_uint64,
    c_void_p,
)

from .. import _native
from .._native import Handle, Path, checked, function

MODEL, MODULE, PRIMITIVE = range(3)  # jk_nn_level


class SampleStruct(_native.Sized):
    _fields_ = [
        ("network", c_char_p),
        ("device", c_char_p),
        ("input", c_char_p),
        ("training", c_bool),
        ("batch", c_double),
        ("sequence", c_double),
        ("tokens", c_double),
        ("steps", c_double),
    ]


class NodeStruct(_native.Sized):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_char_p),
        ("signature", c_char_p),
        ("level", c_int),
        ("parent", c_size_t),
        ("flops", c_double),
        ("bytes", c_double),
        ("latency_s", c_double),
    ]


class CollectOptions(_native.Sized):
    _fields_ = [
        ("session", c_void_p),
        ("on_gpu", c_bool),
        ("interval_pct", c_double),
        ("longest_s", c_double),
        ("fixed_s", c_double),
        ("pue", c_double),
    ]


class Task(_native.Sized):
    _fields_ = [
        ("node", c_size_t),
        ("repeats", c_uint64),
        ("number", c_size_t),
        ("count", c_size_t),
    ]


_new = function("jk_nn_table_new", c_void_p)
_add = checked("jk_nn_table_add", c_void_p, c_void_p, c_void_p, c_size_t)
_choose = checked("jk_nn_choose_samples", c_void_p, c_size_t, c_size_t, c_void_p)
_is_collected = checked("jk_nn_is_collected", c_char_p, c_void_p, c_void_p)
_open = checked("jk_nn_collector_open", c_char_p, c_void_p, c_void_p, c_void_p)
_next = checked("jk_nn_collector_next", c_void_p, c_void_p)
_warning = function("jk_nn_collector_warning", c_char_p, c_void_p, c_size_t)


def _addresses(structs: Sequence[_native.Sized]) -> Array[c_void_p]:
    return (c_void_p * len(structs))(*map(addressof, structs))


def table_of(sample: SampleStruct, nodes: Sequence[NodeStruct]) -> Handle:
    table = Handle("jk_nn_table_free", _new())
    _add(table, byref(sample), _addresses(nodes), len(nodes))
    return table


def choose(samples: Sequence[SampleStruct], wanted: int) -> list[bool]:
    chosen = (c_bool * len(samples))()
    _choose(_addresses(samples), len(samples), wanted, chosen)
    return list(chosen)


def is_collected(path: Path, sample: SampleStruct) -> bool:
    collected = c_bool()
    _is_collected(_native.path(path, "output"), byref(sample), byref(collected))
    return collected.value


def measure(
    path: Path,
    table: Handle,
    options: CollectOptions,
    get_ready: Callable[[Task], Callable[[int], None]],
) -> list[str]:
    """Adds a profile to a training table, and gives the warnings.

    `get_ready` is called for each node that is to be measured, and gives what repeats it.
    """
    collector = Handle("jk_nn_collector_close")
    task = POINTER(Task)()
    repeat = None
    try:
        _open(_native.path(path, "output"), table, byref(options), collector.out)
        while True:
            _next(collector, byref(task))
            if not task:
                break
            if repeat and task.contents.repeats:
                repeat(task.contents.repeats)
            else:
                repeat = None  # two nodes' tensors might not fit
                repeat = get_ready(task.contents)
        warnings = (_warning(collector, index) for index in itertools.count())
        return [*map(_native.decode, itertools.takewhile(bool, warnings))]
    finally:
        collector.close()
