"""What was recorded: channels and their raw samples."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any

from . import _native
from ._native import Handle, decode, function

if TYPE_CHECKING:
    import numpy as np
    import pandas
    from numpy.typing import NDArray

_UNITS = ("W", "J", "V", "A", "Hz", "°C", "", "", "s", "")
_KINDS = ("instant", "mean", "amount", "cumulative")
_ROLES = ("other", "cpu", "gpu", "dram", "soc", "module", "system")
_ORIGINS = ("measured", "estimated", "simulated")


class _Channel(_native.Sized):
    _fields_ = [
        *((name, c_char_p) for name in ("id", "label", "host", "device", "parent", "response")),
        *((name, c_int) for name in ("quantity", "kind", "role", "origin")),
    ]


_channel = function("jk_trace_channel", POINTER(_Channel), c_void_p, c_size_t)
_samples = function("jk_trace_samples", c_size_t, c_void_p, c_size_t, c_void_p, c_void_p)
_zero_ns = function("jk_trace_zero_ns", c_int64, c_void_p)
_metadata = function("jk_trace_metadata", c_char_p, c_void_p, c_char_p)
_metadata_key = function("jk_trace_metadata_key", c_char_p, c_void_p, c_size_t)


def pick(channels: Sequence[Any], name: str | None) -> int:
    """The index of a channel, by its id or by a label that is not ambiguous."""
    found = [i for i, channel in enumerate(channels) if name in (None, channel.id)]
    found = found or [i for i, channel in enumerate(channels) if channel.label == name]
    if len(found) != 1:
        problem = "name one channel" if found else f"there is no channel {name!r}"
        raise KeyError(f"{problem}; there are {', '.join(each.id for each in channels)}")
    return found[0]


class Channel:
    """One sensor's readings, in SI units. One that is derived, such as volts x amps, has none."""

    def __init__(self, trace: Handle, index: int, members: _Channel) -> None:
        self._handle, self._index = trace, index
        self.id = decode(members.id)
        self.label = decode(members.label)
        self.host = decode(members.host) or None
        self.device = decode(members.device) or None
        self.parent = decode(members.parent) or None
        self.response = decode(members.response) or None
        self.quantity: str = _native.QUANTITIES[members.quantity]
        self.unit: str = _UNITS[members.quantity]
        self.kind: str = _KINDS[members.kind]
        self.role: str = _ROLES[members.role]
        self.origin: str = _ORIGINS[members.origin]

    def _view(self, dtype: str) -> NDArray[Any]:
        from ._arrays import view

        address = c_void_p()
        wanted = (byref(address), None) if dtype == "int64" else (None, byref(address))
        count = _samples(self._handle, self._index, *wanted)
        return view(address.value, count, dtype, self._handle)

    @property
    def values(self) -> NDArray[np.float64]:
        """The library's own array, read-only. NaN is a failed read."""
        return self._view("float64")

    @property
    def times_ns(self) -> NDArray[np.int64]:
        """The library's own array, read-only, on the trace's clock."""
        return self._view("int64")

    @property
    def time_s(self) -> NDArray[np.float64]:
        """A new array, on the axis of results and regions."""
        seconds: NDArray[np.float64] = (self.times_ns - _zero_ns(self._handle)) / 1e9
        return seconds

    def __repr__(self) -> str:
        return f"<joulekit.Channel {self.id}: {self.origin} {self.quantity}, {self.kind}>"


class Trace:
    """A recording or a log, from `read()` or `measure()`. It never changes."""

    def __init__(self, handle: Handle) -> None:
        if not isinstance(handle, Handle):
            raise TypeError("a Trace comes from joulekit.read() or joulekit.measure()")
        self._handle = handle

    @functools.cached_property
    def channels(self) -> tuple[Channel, ...]:
        found = itertools.takewhile(bool, (_channel(self._handle, i) for i in itertools.count()))
        return tuple(Channel(self._handle, i, each.contents) for i, each in enumerate(found))

    def channel(self, name: str | None = None) -> Channel:
        """By its id or label. An only channel needs no name."""
        return self.channels[pick(self.channels, name)]

    @property
    def metadata(self) -> dict[str, str]:
        keys = (_metadata_key(self._handle, i) for i in itertools.count())
        found = itertools.takewhile(lambda key: key is not None, keys)
        return {decode(key): decode(_metadata(self._handle, key)) for key in found}

    def to_pandas(self) -> pandas.DataFrame:
        """The raw samples by `time_s`, in a column for each channel that has any."""
        from ._frames import trace_frame

        return trace_frame(self)

    def __repr__(self) -> str:
        return f"<joulekit.Trace of {', '.join(channel.id for channel in self.channels)}>"
