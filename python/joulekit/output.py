"""Files to take away: what `joulekit export` and `joulekit report` write."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p, cast, pointer
from typing import TYPE_CHECKING, Literal

from . import _native
from ._native import Path, Quantity, Texts, checked
from .analysis import Options, _split
from .errors import ArgumentError
from .reading import Source, _export, _ExportOptions, _Warn, as_trace
from .result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

FORMATS = ("auto", "parquet", "csv", "json", "jk")


class _PictureOptions(_native.Sized):
    _fields_ = [
        ("format", c_int),
        ("title", c_char_p),
        ("names", POINTER(c_char_p)),
        ("overlay", c_char_p),
        ("bin_s", c_double),
    ]


_draw = checked("jk_picture_write", c_void_p, c_size_t, c_void_p, c_void_p)


def export(
    source: Source,
    path: Path,
    *,
    output_format: Literal["auto", "parquet", "csv", "json", "jk"] = "auto",
    table: Literal["samples", "regions"] = "samples",
    resample: Quantity | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> None:
    """Writes a trace, or whatever `read()` takes. By default the path's ending gives the format.

    Only with `overwrite` does it replace a recording.
    """
    reading, analysis = _split(options)
    heard: list[str] = []
    how = _ExportOptions(
        on_warning=_Warn(lambda warning, _: heard.append(_native.decode(warning))),
        format=_native.choice(output_format, FORMATS, "output_format"),
        table=_native.choice(table, ("samples", "regions"), "table"),
        resample_s=_native.quantity(resample, "time", "resample"),
        analysis=cast(pointer(analysis), c_void_p),
        overwrite=bool(overwrite),
    )
    _export(as_trace(source, reading)._handle, _native.path(path, "the output"), byref(how))
    for warning in heard:
        warnings.warn(warning, stacklevel=2)


def report(
    results: Result | Sequence[Result],
    path: Path,
    *,
    title: str | None = None,
    names: Texts = None,
    overlay: str | None = None,
    bin: Quantity | None = None,
) -> None:
    """Draws one result, or several side by side, as a .html page or as a .svg timeline."""
    drawn, labels = _native.several(results), _native.several(names)
    if not drawn or not all(isinstance(each, Result) for each in drawn):
        raise TypeError("report() takes what analyze() and measure() give as results")
    if labels and len(labels) != len(drawn):
        raise ArgumentError(f"there are {len(labels)} names for {len(drawn)} results")
    ending = os.path.splitext(os.fsdecode(path))[1].lower().replace(".html", ".htm")
    if ending not in (".htm", ".svg"):
        raise ArgumentError(f"{os.fsdecode(path)}: a report's name ends in .html or .svg")
    how = _PictureOptions(
        format=ending == ".svg",
        title=_native.text(title, "title"),
        names=_native.texts(labels, "names") if labels else None,
        overlay=_native.text(overlay, "overlay"),
        bin_s=_native.quantity(bin, "time", "bin"),
    )
    handles = [each._handle for each in drawn]
    array = (c_void_p * len(handles))(*(handle._as_parameter_ for handle in handles))
    with _native.locked(handles):
        _native.write_file(path, _draw, array, len(array), byref(how))
