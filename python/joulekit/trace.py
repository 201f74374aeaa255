"""What was recorded: channels and their raw samples."""

from __future__ import annotations

from ctypes import POINTER, byref, c_char_p, c_double, c_void_p
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._native import Handle, Quantity, Texts, checked
from .errors import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

Source = Any


class ReadOptions(TypedDict, total=False):
    """The keywords that say how to read. They mean what the command line's options do."""

    regions: Any
    input_format: str | None
    columns: Texts
    assume_period: Quantity | None
    encoding: str | None
    decimal: str | None


class _ReadOptions(_native.Sized):
    _fields_ = [
        ("format", c_char_p),
        ("encoding", c_char_p),
        ("decimal", c_char_p),
        ("columns", POINTER(c_char_p)),
        ("assumed_period_s", c_double),
    ]


_read = checked("jk_trace_read", c_char_p, c_void_p, c_void_p, slow=True)
_read_regions = checked("jk_trace_read_regions", c_void_p, c_char_p, c_void_p, slow=True)


class Trace:
    """A recording or a log. It never changes."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle


def _read_options(options: Any) -> _ReadOptions:
    _native.only(options, ReadOptions)
    return _ReadOptions(
        format=_native.text(options.get("input_format"), "input_format"),
        encoding=_native.text(options.get("encoding"), "encoding"),
        decimal=_native.text(options.get("decimal"), "decimal"),
        columns=_native.texts(options.get("columns"), "columns"),
        assumed_period_s=_native.quantity(options.get("assume_period"), "time", "assume_period"),
    )


def read(source: Source, **options: Unpack[ReadOptions]) -> Trace:
    """Reads a recording or a log."""
    how, handle = _read_options(options), Handle("jk_trace_free")
    _read(_native.path(source, "the file"), byref(how), handle.out)
    for regions in _native.several(options.get("regions")):
        _read_regions(handle, _native.path(regions, "regions"), byref(how))
    return Trace(handle)


def as_trace(source: Source, options: Any) -> Trace:
    if not isinstance(source, Trace):
        return read(source, **options)
    if options:
        raise ArgumentError(f"{', '.join(options)}: this goes to read(), not with a trace")
    return source
