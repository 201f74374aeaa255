"""From a trace to joules."""

from __future__ import annotations

from ctypes import (
    CFUNCTYPE,
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_void_p,
    pointer,
)
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native
from ._native import Handle, Moment, Path, Texts, checked
from .errors import Error
from .reading import (
    ReadOptions,
    Source,
    _as_files,
    _prepare,
    _read_options,
    _ReadOptions,
    _sources,
    as_trace,
)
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
    price_per_kwh: float | None
    currency: str | None
    carbon_g_per_kwh: float | None
    pue: float | None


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
        ("price_per_kwh", c_double),
        ("currency", c_char_p),
        ("carbon_g_per_kwh", c_double),
        ("pue", c_double),
    ]


_Prepare = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)


class _FilesOptions(_native.Sized):
    _fields_ = [
        ("read", POINTER(_ReadOptions)),
        ("analysis", POINTER(_AnalysisOptions)),
        ("prepare", _Prepare),
    ]


_analyze = checked("jk_analyze", c_void_p, c_void_p, c_void_p, slow=True)
_analyze_files = checked("jk_analyze_files", c_void_p, c_void_p, c_void_p, slow=True)


def _analysis_options(options: Any) -> _AnalysisOptions:
    _native.only(options, AnalysisOptions)
    tariff = {key: options.get(key) for key in ("price_per_kwh", "carbon_g_per_kwh", "pue")}
    return _AnalysisOptions(
        **{key: _native.number(value, key) for key, value in tariff.items() if value is not None},
        currency=_native.text(options.get("currency"), "currency"),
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


def _analyze_several(sources: list[Any], reading: Any, analysis: _AnalysisOptions) -> Result:
    failures: list[BaseException] = []

    def prepare(trace: int, context: int, error: int) -> int:
        try:
            _prepare(trace, reading)
        except BaseException as failure:  # it cannot pass through C
            failures.append(failure)
        return len(failures)

    how = _FilesOptions(
        read=pointer(_read_options(reading)),
        analysis=pointer(analysis),
        prepare=_Prepare(prepare),
    )
    handle = Handle("jk_result_free")
    with _as_files(sources) as paths:
        try:
            _analyze_files(_native.texts(paths, "the source", _native.path), byref(how), handle.out)
        except Error as error:
            raise (failures[0] if failures else error) from None
    return Result(handle)


def analyze(source: Source, **options: Unpack[Options]) -> Result:
    """The energy in a trace, or in whatever `read()` takes. A job's files go node by node."""
    reading, analysis = _split(options)
    sources = _sources(source)
    if len(sources) > 1:
        return _analyze_several(sources, reading, analysis)
    trace, handle = as_trace(sources[0], reading), Handle("jk_result_free")
    _analyze(trace._handle, byref(analysis), handle.out)
    return Result(handle, trace)
