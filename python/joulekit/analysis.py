"""From a trace to joules."""

from __future__ import annotations

from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native
from ._native import Handle, Moment, Path, Texts, checked
from .reading import ReadOptions, Source, as_trace
from .result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

METHODS = ("auto", "raw", "derivative", "fit")


class AnalysisOptions(TypedDict, total=False):
    """The keywords that say how to analyse. They mean what the command line's options do."""

    method: Literal["auto", "raw", "derivative", "fit"]
    each: bool
    responses: Texts
    channels: Texts
    total: str | None
    start: Moment | None
    end: Moment | None
    profile: Path | None


class Options(ReadOptions, AnalysisOptions, total=False):
    """Both how to read and how to analyse."""


class _AnalysisOptions(_native.Sized):
    _fields_ = [
        ("method", c_int),
        ("each", c_bool),
        ("responses", POINTER(c_char_p)),
        ("channels", POINTER(c_char_p)),
        ("total", c_char_p),
        ("from", c_char_p),
        ("to", c_char_p),
        ("profile", c_char_p),
        ("command", c_size_t),
    ]


_analyze = checked("jk_analyze", c_void_p, c_void_p, c_void_p, slow=True)


def _analysis_options(options: Any) -> _AnalysisOptions:
    _native.only(options, AnalysisOptions)
    return _AnalysisOptions(
        method=_native.choice(options.get("method", "auto"), METHODS, "method"),
        each=bool(options.get("each")),
        responses=_native.texts(options.get("responses"), "responses"),
        channels=_native.texts(options.get("channels"), "channels"),
        total=_native.text(options.get("total"), "total"),
        profile=_native.path(options.get("profile"), "profile"),
        to=_native.time_text(options.get("end"), "end"),
        **{"from": _native.time_text(options.get("start"), "start")},
    )


def _split(options: Any) -> tuple[Any, _AnalysisOptions]:
    """The options for reading, and those for the analysis."""
    reading = {key: options[key] for key in options if key in ReadOptions.__annotations__}
    return reading, _analysis_options({key: options[key] for key in options.keys() - reading})


def analyze(source: Source, **options: Unpack[Options]) -> Result:
    """The energy in a trace, or in whatever `read()` takes."""
    reading, analysis = _split(options)
    trace, handle = as_trace(source, reading), Handle("jk_result_free")
    _analyze(trace._handle, byref(analysis), handle.out)
    return Result(handle, trace)
