"""`joulekit model cluster`."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p

from .. import _native, _tables
from .._document import Document, Record
from .._native import Handle, Path, Quantity, checked
from ..reading import Columns
from ._options import (
    Names,
    _List,
    _ModelTableOptions,
    _names,
    _read_options,
    _table_options,
    _writer,
)


class _ModelClusterOptions(_native.Sized):
    _fields_ = [
        *(("table", POINTER(_ModelTableOptions)), ("counters", _List)),
        *(("clusters", c_size_t), ("variance", c_double)),
    ]


_cluster = checked("jk_model_cluster", c_char_p, c_void_p, c_void_p, slow=True)


class Clusters(Document):
    """`chosen` are the workloads to train on, and `linkage` is as SciPy's."""

    chosen: list[str]
    workloads: list[Record]
    linkage: list[list[float]]
    variance_shares: list[float]
    _parts = {"workloads": Record}

    def save_split(self, path: Path) -> None:
        _native.write_file(path, _writer("clusters_write_split"), self._handle)

    def save_html(self, path: Path) -> None:
        _native.write_file(path, _writer("clusters_write_html"), self._handle)


def cluster(
    table: object,
    clusters: int = 0,
    *,
    counters: Names = None,
    variance: Quantity | None = None,
    counts: str = "per-second",
    columns: Columns = None,
    workloads: Names = None,
    frequencies: Quantity | Iterable[Quantity] | None = None,
    exclude: Names = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Clusters:
    """As `joulekit model cluster`. `variance` is a share, or such as "90%"."""
    read = _read_options(columns, encoding, decimal)
    options = _ModelClusterOptions(
        table=_table_options(read, counts, workloads, frequencies, exclude),
        counters=_names(counters, "counters"),
        clusters=_native.count(clusters, "clusters"),
        variance=_native.quantity(variance, "load", "variance"),
    )
    handle = Handle("jk_model_clusters_free")
    with _tables.as_file(table, "table") as path:
        _cluster(path, byref(options), handle.out)
    return Clusters(handle, _writer("clusters_write", c_int))
