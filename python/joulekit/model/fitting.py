"""`joulekit model fit`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

from .. import _native, _tables
from .._document import Document, Record
from .._native import Handle, Path, Quantity, checked, function
from ..errors import ArgumentError
from ..reading import Columns
from ._options import (
    Names,
    _List,
    _ModelTableOptions,
    _names,
    _optional_choice,
    _read_options,
    _table_options,
    _writer,
)
from .predicting import Errors, Model, _from_json, _write_model

KINDS = ("auto", "per-frequency", "unified", "physical")
FORMS = ("SLR", "MLR", "MLR+I", "QMLR", "QMLR+I")
SEARCHES = ("forward", "backward", "exhaustive", "pearson")
CRITERIA = ("error", "deviation", "max-correlation", "mean-correlation")


class _ModelFitOptions(_native.Sized):
    _fields_ = [
        ("table", POINTER(_ModelTableOptions)),
        *((name, c_char_p) for name in ("split", "test", "voltage_table")),
        *(("kind", c_int), ("form", c_int), ("temperature", c_bool), ("compare", c_bool)),
        *(("counters", _List), ("candidates", _List), ("together", c_char_p)),
        *(("search", c_int), ("criterion", c_int), ("max_counters", c_size_t)),
        *(("min_correlation", c_double), ("max_correlation", c_double)),
        *(("anchor_hz", c_double), ("static_w", c_double), ("idle", _List)),
    ]


_fit = checked("jk_model_fit", c_char_p, c_void_p, c_void_p, slow=True)
_fitted = function("jk_model_fitting_model", c_void_p, c_void_p)


class Fitting(Document):
    """A model with its errors. The attributes are the keys of `model fit --json`."""

    kind: str
    counters: list[str]
    fits: list[Record]
    train: Errors
    cv: Errors
    test: Errors | None
    forms: list[Record]
    model: Model
    _parts = {
        **dict.fromkeys(("train", "cv", "test"), Errors),
        **dict.fromkeys(("fits", "forms", "tried", "collinearity", "faulty_counters"), Record),
    }

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "model": self.model}

    def save_html(self, path: Path) -> None:
        _native.write_file(path, _writer("fitting_write_html"), self._handle)


def _as_split(split: object) -> object:
    """Lists of different lengths, as two columns."""
    if not isinstance(split, Mapping):
        return split
    if not set(split) <= {"train", "test"}:
        raise ArgumentError("a split has the keys 'train' and 'test'")
    sides = {side: _native.several(split.get(side)) for side in ("train", "test")}
    rows = max(map(len, sides.values()))
    return {side: names + [None] * (rows - len(names)) for side, names in sides.items()}


def fit(
    table: object,
    *,
    split: Path | Mapping[str, Iterable[str]] | None = None,
    test: object = None,
    kind: str = "auto",
    form: str | None = None,
    temperature: bool = False,
    compare: bool = False,
    counters: Names = None,
    candidates: Names = None,
    select: str | None = None,
    criterion: str = "error",
    max_counters: int = 0,
    min_correlation: float = 0,
    max_correlation: float = 0,
    together: Path | None = None,
    voltage_table: object = None,
    anchor: Quantity | None = None,
    static: Quantity | None = None,
    idle: object = None,
    counts: str = "per-second",
    columns: Columns = None,
    workloads: Names = None,
    frequencies: Quantity | Iterable[Quantity] | None = None,
    exclude: Names = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Fitting:
    """As `joulekit model fit`. Any table may be a path, a data frame or a mapping of columns."""
    read = _read_options(columns, encoding, decimal)
    handle = Handle("jk_model_fitting_free")
    with contextlib.ExitStack() as files:

        def path(source: object, what: str) -> bytes | None:
            return None if source is None else files.enter_context(_tables.as_file(source, what))

        sweeps = idle if isinstance(idle, (list, tuple)) else [] if idle is None else [idle]
        options = _ModelFitOptions(
            table=_table_options(read, counts, workloads, frequencies, exclude),
            split=path(_as_split(split), "split"),
            test=path(test, "test"),
            voltage_table=path(voltage_table, "voltage_table"),
            kind=_native.choice(kind, KINDS, "kind"),
            form=_optional_choice(form.upper() if isinstance(form, str) else form, FORMS, "form"),
            temperature=bool(temperature),
            compare=bool(compare),
            counters=_names(counters, "counters"),
            candidates=_names(candidates, "candidates"),
            together=_native.path(together, "together"),
            search=_optional_choice(select, SEARCHES, "select"),
            criterion=_native.choice(criterion, CRITERIA, "criterion"),
            max_counters=_native.count(max_counters, "max_counters"),
            min_correlation=_native.number(min_correlation, "min_correlation"),
            max_correlation=_native.number(max_correlation, "max_correlation"),
            anchor_hz=_native.quantity(anchor, "frequency", "anchor"),
            static_w=_native.quantity(static, "power", "static"),
            idle=_native.texts(sweeps, "idle", path),
        )
        _fit(path(table, "table"), byref(options), handle.out)
    fitting = Fitting(handle, _writer("fitting_write", c_int))
    # A copy, which outlives the fitting and all the rows that it holds.
    fitting.model = _from_json(_native.written(_write_model, _fitted(handle), _native.JSON))
    return fitting
