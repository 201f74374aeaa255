"""What the functions of this package share in handing their options to C."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Sequence
from ctypes import POINTER, c_char_p, c_int, c_void_p
from typing import Any, Union

from .. import _native
from .._native import checked
from ..reading import Columns, _column_texts, _ReadOptions

COUNTS = ("per-second", "per-cycle", "per-row")

Names = Union[str, int, Iterable[Union[str, int]], None]  # of columns, or their numbers from 1

_List = POINTER(c_char_p)


class _ModelTableOptions(_native.Sized):
    _fields_ = [
        ("read", POINTER(_ReadOptions)),
        ("counts", c_int),
        *((name, _List) for name in ("workloads", "frequencies", "exclude")),
    ]


def _writer(name: str, *takes: Any) -> Callable[..., None]:
    return checked(f"jk_model_{name}", c_void_p, *takes, c_void_p)


def _names(names: Names, what: str) -> ctypes.Array[c_char_p]:
    each = _native.several(names)
    return _native.texts([str(n) if hasattr(n, "__index__") else n for n in each], what)


def _read_options(columns: Columns, encoding: str | None, decimal: str | None) -> Any:
    options = _ReadOptions(
        encoding=_native.text(encoding, "encoding"),
        decimal=_native.text(decimal, "decimal"),
        columns=_column_texts(columns),
    )
    return ctypes.pointer(options)


def _table_options(
    read: Any, counts: str, workloads: Names, frequencies: object, exclude: Names
) -> Any:
    hertz = [_native.quantity(f, "frequency", "frequencies") for f in _native.several(frequencies)]
    options = _ModelTableOptions(
        read=read,
        counts=_native.choice(counts, COUNTS, "counts"),
        workloads=_names(workloads, "workloads"),
        frequencies=_native.texts([f"{each:.0f}Hz" for each in hertz], "frequencies"),
        exclude=_names(exclude, "exclude"),
    )
    return ctypes.pointer(options)


def _optional_choice(value: str | None, names: Sequence[str], what: str) -> int:
    return 0 if value is None else 1 + _native.choice(value, names, what)
