"""`joulekit model table`."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_void_p
from typing import Any

from .. import _native
from .._document import Document
from .._native import Handle, Path, Quantity, checked
from ..analysis import _analysis_options, _AnalysisOptions
from ..reading import _ReadOptions
from ._options import _optional_choice, _read_options

ROWS = ("windows", "runs", "regions")


class _TrainingOptions(_native.Sized):
    _fields_ = [
        ("analysis", POINTER(_AnalysisOptions)),
        ("read", POINTER(_ReadOptions)),
        ("power", c_char_p),
        ("rows", c_int),
        ("window_s", c_double),
    ]


_training_new = checked("jk_training_new", c_void_p, c_void_p)
_training_add = checked("jk_training_add_file", c_void_p, c_char_p, c_char_p, slow=True)


class Table(Document):
    """What a training table holds. The attributes are the keys of `model table --json`."""

    rows: int
    rows_are: str
    counters: list[str]
    counts: str
    power: str | None
    origin: str | None


def table(
    files: Path | Iterable[Path] | Mapping[str, Path | Iterable[Path]],
    output: Path,
    *,
    power: str | None = None,
    rows: str | None = None,
    window: Quantity | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    **analysis: Any,
) -> Table:
    """As `joulekit model table`. A mapping names the workloads; `analysis` is as for analyze()."""
    options = _TrainingOptions(
        analysis=ctypes.pointer(_analysis_options(analysis)),
        read=_read_options(None, encoding, decimal),
        power=_native.text(power, "power"),
        rows=_optional_choice(rows, ROWS, "rows"),
        window_s=_native.quantity(window, "time", "window"),
    )
    handle = Handle("jk_training_free")
    vars(handle)["options"] = options  # C points into them, even after Ctrl-C has left this call
    _training_new(byref(options), handle.out)
    named: Any = files.items() if isinstance(files, Mapping) else [(None, files)]
    for workload, paths in named:
        for path in _native.several(paths):
            _training_add(handle, _native.path(path, "files"), _native.text(workload, "workload"))
    _native.write_file(output, checked("jk_training_write_csv", c_void_p, c_void_p), handle)
    return Table(handle, checked("jk_training_write", c_void_p, c_int, c_void_p))
