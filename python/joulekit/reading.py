"""Recordings, other tools' logs and the caller's own tables, as traces."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from ctypes import CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, Union

from . import _native, _tables
from ._native import Handle, Moment, Path, Quantity, Texts, checked
from .errors import ArgumentError, Error, InputError
from .trace import Trace

if TYPE_CHECKING:
    from typing_extensions import Unpack


class DataFrame(Protocol):
    """Of pandas, polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


Table = Union[Path, DataFrame, Mapping[str, Any]]
Columns = Union[Mapping[str, Union[str, int]], Texts]  # by role, or "ROLE=NAME" each
Source = Union[Trace, Table, Sequence[Table]]


class ReadOptions(TypedDict, total=False):
    """The keywords that say how to read. They mean what the command line's options do."""

    regions: Table | Sequence[Table] | Sequence[tuple[str, float, float]] | None
    regions_offset: Moment | None
    input_format: str | None
    columns: Columns
    assume_period: Quantity | None
    encoding: str | None
    decimal: str | None
    rig: Path | None
    pulses: str | None


class _ReadOptions(_native.Sized):
    _fields_ = [
        ("format", c_char_p),
        ("encoding", c_char_p),
        ("decimal", c_char_p),
        ("columns", POINTER(c_char_p)),
        ("assume_period_s", c_double),
        ("on_progress", c_void_p),
        ("context", c_void_p),
        ("regions_offset", c_char_p),
    ]


_Warn = CFUNCTYPE(None, c_char_p, c_void_p)


class _ExportOptions(_native.Sized):
    _fields_ = [
        ("format", c_int),
        ("table", c_int),
        ("resample_s", c_double),
        ("analysis", c_void_p),
        ("overwrite", c_bool),
        ("as_root", c_bool),
        ("on_warning", _Warn),
    ]


_RECORDING = 4  # a jk_export_format
_export = checked("jk_export", c_void_p, c_char_p, c_void_p, slow=True)
_read = checked("jk_trace_read", c_char_p, c_void_p, c_void_p, slow=True)
_read_files = checked("jk_trace_read_files", c_void_p, c_void_p, c_void_p, slow=True)
_read_regions = checked("jk_trace_read_regions", c_void_p, c_char_p, c_void_p, slow=True)
_apply_rig = checked("jk_trace_apply_rig", c_void_p, c_char_p)
_add_frames = checked("jk_trace_add_frames", c_void_p, c_char_p, slow=True)
_from_export = checked(
    "jk_trace_from_export", c_char_p, c_void_p, c_size_t, c_void_p, c_void_p, c_void_p
)


def _column_texts(columns: Columns) -> Any:
    if isinstance(columns, Mapping):
        columns = [f"{str(role).replace('_', '-')}={name}" for role, name in columns.items()]
    return _native.texts(columns, "columns")


def _read_options(options: Mapping[str, Any], converted: bool = False) -> _ReadOptions:
    """The text of a table that was `converted` is ours, whatever the options say of others'."""
    _native.only(options, ReadOptions)
    return _ReadOptions(
        format=_native.text(options.get("input_format"), "input_format"),
        encoding=None if converted else _native.text(options.get("encoding"), "encoding"),
        decimal=b"." if converted else _native.text(options.get("decimal"), "decimal"),
        columns=_column_texts(options.get("columns")),
        assume_period_s=_native.quantity(options.get("assume_period"), "time", "assume_period"),
        regions_offset=_native.time_text(options.get("regions_offset"), "regions_offset"),
    )


def _exported(table: Any, source: Any) -> Handle | None:
    """The trace in a Parquet file that `export` wrote. None for any other table."""
    description = table is not None and (table.schema.metadata or {}).get(b"joulekit")
    if not description:
        return None
    from ._arrays import pointer, vector

    name, handle = os.fsdecode(source), Handle("jk_trace_free")
    if "time_ns" not in table.column_names:
        raise InputError(
            f"{name}: it is an export without the column time_ns, so it has no samples"
        )
    types = _tables.optional("pyarrow", "Parquet").types
    numeric = [
        (key, vector(column.to_numpy(), key))
        for key, column in zip(table.column_names, table.columns)
        if key != "time_ns" and (types.is_floating(column.type) or types.is_integer(column.type))
    ]
    try:
        times = vector(table["time_ns"].to_numpy(), "time_ns", "int64")
        names = _native.texts([key for key, _ in numeric], "a column's name")
        columns = (c_void_p * len(numeric))(*(pointer(values) for _, values in numeric))
        _from_export(description, pointer(times), len(times), names, columns, handle.out)
    except (Error, TypeError, KeyError) as error:
        raise InputError(f"{name}: {error}") from None
    return handle


def _sources(source: Any) -> list[Any]:
    sources = [source] if _tables.is_table(source) else _native.several(source)
    if not sources:
        raise ArgumentError("name a recording, a log or a table")
    return sources


@contextlib.contextmanager
def _as_files(sources: list[Any]) -> Iterator[list[bytes]]:
    """Paths that C can read, for as long as the block lasts."""
    with contextlib.ExitStack() as stack:
        paths = []
        for source in sources:
            table = _tables.parquet(source, "the source")
            exported = _exported(table, source)
            if exported:
                path = stack.enter_context(
                    _tables.scratch_file(os.path.basename(os.fsdecode(source)))
                )
                _export(exported, os.fsencode(path), byref(_ExportOptions(format=_RECORDING)))
                paths.append(os.fsencode(path))
            else:
                paths.append(stack.enter_context(_tables.as_file(source, "the source", table)))
        yield paths


def _add_regions(trace: Handle | int, options: Mapping[str, Any]) -> None:
    given = options.get("regions")
    tables = [given] if _tables.is_table(given) else _native.several(given)
    rows = [each for each in tables if isinstance(each, (tuple, list))]
    if any(len(row) != 3 for row in rows):
        raise ArgumentError("a region is (name, start_s, end_s)")
    tables = [each for each in tables if not isinstance(each, (tuple, list))]
    if rows:
        tables.append(dict(zip(("name", "start_s", "end_s"), zip(*rows))))
    for table in tables:
        with _tables.as_file(table, "regions") as path:
            _read_regions(
                trace, path, byref(_read_options(options, not _tables.is_at(table, path)))
            )


def _prepare(trace: Handle | int, options: Mapping[str, Any]) -> None:
    """Adds what the options say to a trace that has just been read."""
    if options.get("rig") is not None:
        _apply_rig(trace, _native.path(options["rig"], "rig"))
    if options.get("pulses") is not None:
        _add_frames(trace, _native.text(options["pulses"], "pulses"))
    _add_regions(trace, options)


def _read_one(source: Any, options: Mapping[str, Any]) -> Handle:
    table = _tables.parquet(source, "the source")
    handle = _exported(table, source)
    if not handle:
        handle = Handle("jk_trace_free")
        with _tables.as_file(source, "the source", table) as path:
            _read(path, byref(_read_options(options, not _tables.is_at(source, path))), handle.out)
    return handle


def read(source: Table | Sequence[Table], **options: Unpack[ReadOptions]) -> Trace:
    """Reads a recording, a log, a Parquet file, a data frame or a mapping of columns.

    Several of them are put on one timeline. `regions` are files or tables, or tuples of
    (name, start_s, end_s).
    """
    how, sources = _read_options(options), _sources(source)
    if len(sources) == 1:
        handle = _read_one(sources[0], options)
    else:
        handle = Handle("jk_trace_free")
        with _as_files(sources) as paths:
            _read_files(_native.texts(paths, "the source", _native.path), byref(how), handle.out)
    _prepare(handle, options)
    return Trace(handle)


def as_trace(source: Source, options: Any) -> Trace:
    if not isinstance(source, Trace):
        return read(source, **options)
    if options:
        raise ArgumentError(f"{', '.join(options)}: this goes to read(), not with a trace")
    return source
