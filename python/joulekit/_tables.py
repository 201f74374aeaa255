"""Tables that C cannot open, made into CSV files, so that one reader recognises all columns."""

from __future__ import annotations

import contextlib
import csv
import importlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from .errors import ArgumentError, InputError


def optional(name: str, purpose: str) -> Any:
    """Imports a package that joulekit does not require."""
    package = name.partition(".")[0]
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"{purpose} needs {package}: pip install {package}") from error


def is_path(source: object) -> bool:
    return isinstance(source, (str, bytes, os.PathLike))


def is_at(source: Any, path: bytes) -> bool:
    """Whether `as_file` gave the source's own path."""
    return is_path(source) and os.fsencode(source) == path


def is_table(source: object) -> bool:
    protocols = ("__arrow_c_stream__", "__dataframe__")
    return isinstance(source, Mapping) or any(hasattr(type(source), name) for name in protocols)


def parquet(source: Any, what: str) -> Any:
    """The Arrow table in a Parquet file. None for anything else, which C then has its say on."""
    path = _native.path(source, what) if is_path(source) else None
    if not path or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        if file.read(4) != b"PAR1":
            return None
        reader, arrow = (optional(name, "Parquet") for name in ("pyarrow.parquet", "pyarrow"))
        try:
            return reader.ParquetFile(file).read()
        except (arrow.ArrowException, OSError) as error:
            raise InputError(f"{os.fsdecode(path)}: it is no whole Parquet file: {error}") from None


def _write_columns(columns: Mapping[Any, Any], path: str) -> None:
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise ArgumentError(f"the columns differ in length: {min(lengths)} to {max(lengths)}")
    with open(path, "w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        rows = zip(*columns.values())
        writer.writerows(["" if cell is None else str(cell) for cell in row] for row in rows)


def _plain_column(name: str, column: Any) -> tuple[str, Any] | None:
    """A column as CSV can hold it, with what only its type said. None if it is of no use."""
    arrow = optional("pyarrow", "A data frame")
    kind, types = column.type, arrow.types
    if types.is_dictionary(kind):
        return _plain_column(name, column.cast(kind.value_type))
    if name.startswith("__index_level_"):  # pandas' name for an index that has none
        return _plain_column("time", column) if types.is_temporal(kind) else None
    if types.is_duration(kind):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        ticks = column.cast("int64").cast("float64", safe=False)
        return f"{name} [s]", optional("pyarrow.compute", "A data frame").divide(ticks, per_second)
    if types.is_timestamp(kind) and kind.tz:
        return name, column.cast(arrow.timestamp(kind.unit, "UTC"))
    if types.is_float16(kind):
        return name, column.cast("float32")
    if types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, arrow.BaseExtensionType):
        return None
    return name, column.cast("string") if "view" in str(kind) else column


def _write_table(table: Any, path: str) -> None:
    arrow = optional("pyarrow", "A data frame")
    try:
        if hasattr(table, "index") and table.index.name is not None:
            table = arrow.Table.from_pandas(table, preserve_index=True)
        table = arrow.table(table)
        kept = list(filter(None, map(_plain_column, table.column_names, table.columns)))
        plain = arrow.table([column for _, column in kept], [name for name, _ in kept])
        optional("pyarrow.csv", "A data frame").write_csv(plain, path)
    except arrow.ArrowException as error:
        raise InputError(f"{os.path.basename(path)}: {error}") from None


@contextlib.contextmanager
def scratch_file(name: str) -> Iterator[str]:
    """A path that messages show as that name alone."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix=_native.SCRATCH) as folder:
        _native.hide_scratch(os.path.dirname(folder))
        yield os.path.join(folder, name)


@contextlib.contextmanager
def as_file(source: Any, what: str = "the table", table: Any = None) -> Iterator[bytes]:
    """A path for C, from a path, a Parquet file, a data frame or a mapping of columns.

    `table` spares reading a Parquet file again.
    """
    if table is None:
        table = source if is_table(source) else parquet(source, what)
    if table is None and not is_path(source):
        raise TypeError(f"{what} must be a path or a table, not {type(source).__name__}")
    if table is None:
        yield _native.path(source, what) or b""
        return
    with scratch_file(os.path.basename(os.fsdecode(source)) if is_path(source) else what) as path:
        (_write_columns if isinstance(table, Mapping) else _write_table)(table, path)
        yield os.fsencode(path)
