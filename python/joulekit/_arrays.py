"""numpy arrays to and from C. Import it late: loading numpy takes time and starts threads."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Handle
from .errors import ArgumentError


class _Memory:
    """What numpy keeps as an array's base. It cannot be made writable, and keeps its owner."""

    def __init__(self, address: int, count: int, dtype: str, owner: Handle) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": (count,),
            "typestr": np.dtype(dtype).str,
        }


def view(address: int | None, count: int, dtype: str, owner: Handle) -> NDArray[Any]:
    """The library's own memory, read-only and without a copy."""
    if not address or not count:
        return np.empty(0, dtype)
    return np.asarray(_Memory(address, count, dtype, owner))


def vector(values: ArrayLike, what: str, dtype: str = "float64") -> NDArray[Any]:
    """One dimension, contiguous and aligned. A masked value becomes NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype("float64"), np.nan)
    array = np.asarray(values)
    if array.ndim != 1:
        raise ArgumentError(f"{what} must have one dimension, not {array.ndim}")
    if array.size and not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{what} must hold {dtype}, not {array.dtype}")
    return np.require(array, dtype, ["C", "A"])


def pointer(array: NDArray[Any]) -> ctypes.c_void_p:
    """It keeps the array alive."""
    return array.ctypes.data_as(ctypes.c_void_p)
