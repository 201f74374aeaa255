"""Power predicted from performance counters. docs/models.md has the methods and the options.

fitting = joulekit.model.fit("table.csv", counts="per-cycle")
fitting.model.save("model.json")
joulekit.model.load("model.json").predict(frame).power_w
"""

from __future__ import annotations

import contextlib
import ctypes
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from typing import Any, ClassVar, Union

from . import _native, _tables
from ._document import Document, Record
from ._native import Handle, Path, Quantity, Texts, checked, function
from .analysis import _analysis_options
from .errors import ArgumentError
from .reading import _ReadOptions

__all__ = [
    *("Adapter", "Clusters", "Errors", "Fitting", "Model", "Prediction", "Table"),
    *("cluster", "fit", "load", "table"),
]

KINDS = ("auto", "per-frequency", "unified", "physical")
FORMS = ("SLR", "MLR", "MLR+I", "QMLR", "QMLR+I")
COUNTS = ("per-second", "per-cycle", "per-row")
SEARCHES = ("forward", "backward", "exhaustive", "pearson")
ROWS = ("windows", "runs", "regions")
CRITERIA = ("error", "deviation", "max-correlation", "mean-correlation")
_OUTSIDE = ("frequency", "memory-frequency", "voltage", "temperature", "counters", "power")

Names = Union[str, int, Iterable[Union[str, int]], None]  # of columns, or their numbers from 1
Columns = Union[Mapping[str, Union[str, int]], Texts]  # by role, or "ROLE=NAME" each
Counters = Union[Mapping[str, float], Sequence[float]]  # by name, or in the model's order
_List = POINTER(c_char_p)


class _TableOptions(_native.Sized):
    _fields_: ClassVar[list[Any]] = [
        ("read", POINTER(_ReadOptions)),
        ("counts", c_int),
        *((name, _List) for name in ("workloads", "frequencies", "exclude")),
    ]


class _FitOptions(_native.Sized):
    _fields_: ClassVar[list[Any]] = [
        ("table", POINTER(_TableOptions)),
        *((name, c_char_p) for name in ("split", "test", "voltage_table")),
        *(("kind", c_int), ("form", c_int), ("temperature", c_bool), ("compare", c_bool)),
        *(("counters", _List), ("candidates", _List), ("together", c_char_p)),
        *(("search", c_int), ("criterion", c_int), ("max_counters", c_size_t)),
        *(("min_correlation", c_double), ("max_correlation", c_double)),
        *(("anchor_hz", c_double), ("static_w", c_double), ("idle", _List)),
    ]


class _PredictOptions(_native.Sized):
    _fields_: ClassVar[list[Any]] = [("read", POINTER(_ReadOptions)), ("adapt", c_bool)]


class _ClusterOptions(_native.Sized):
    _fields_: ClassVar[list[Any]] = [
        *(("table", POINTER(_TableOptions)), ("counters", _List)),
        *(("clusters", c_size_t), ("variance", c_double)),
    ]


class _TrainingOptions(_native.Sized):
    _fields_: ClassVar[list[Any]] = [
        *(("analysis", c_void_p), ("read", POINTER(_ReadOptions)), ("power", c_char_p)),
        *(("rows", c_int), ("window_s", c_double)),
    ]


class _Reading(_native.Sized):
    _fields_: ClassVar[list[Any]] = [
        ("counters", POINTER(c_double)),
        *((name, c_double) for name in ("frequency_hz", "memory_frequency_hz", "voltage_v")),
        *(("temperature_c", c_double), ("duration_s", c_double)),
    ]


def _writer(name: str, *takes: Any) -> Callable[..., None]:
    return checked(f"jk_model_{name}", c_void_p, *takes, c_void_p)


_fit = checked("jk_model_fit", c_char_p, c_void_p, c_void_p, slow=True)
_cluster = checked("jk_model_cluster", c_char_p, c_void_p, c_void_p, slow=True)
_predict = checked("jk_model_predict", c_void_p, c_char_p, c_void_p, c_void_p, slow=True)
_read = checked("jk_model_read", c_char_p, c_void_p)
_fitted = function("jk_model_fitting_model", c_void_p, c_void_p)
_power = function("jk_model_power", c_double, c_void_p, c_void_p)
_outside = function("jk_model_outside", c_uint, c_void_p, c_void_p)
_adapter_new = function("jk_model_adapter_new", c_void_p, c_void_p)
_adapter_reset = function("jk_model_adapter_reset", None, c_void_p)
_adapt = function("jk_model_adapt", c_double, c_void_p, c_void_p, c_double)
_prediction_power = function("jk_model_prediction_power", c_void_p, c_void_p, c_void_p)
_training_new = checked("jk_training_new", c_void_p, c_void_p)
_training_add = checked("jk_training_add_file", c_void_p, c_char_p, c_char_p, slow=True)
_write_model = _writer("write", c_int)


def _names(names: Names, what: str) -> ctypes.Array[c_char_p]:
    each = _native.several(names)
    return _native.texts([str(n) if hasattr(n, "__index__") else n for n in each], what)


def _read_options(columns: Columns, encoding: str | None, decimal: str | None) -> Any:
    if isinstance(columns, Mapping):
        columns = [f"{role.replace('_', '-')}={name}" for role, name in columns.items()]
    options = _ReadOptions(
        encoding=_native.text(encoding, "encoding"),
        decimal=_native.text(decimal, "decimal"),
        columns=_native.texts(columns, "columns"),
    )
    return ctypes.pointer(options)


def _table_options(
    read: Any, counts: str, workloads: Names, frequencies: object, exclude: Names
) -> Any:
    hertz = [_native.quantity(f, "frequency", "frequencies") for f in _native.several(frequencies)]
    options = _TableOptions(
        read=read,
        counts=_native.choice(counts, COUNTS, "counts"),
        workloads=_names(workloads, "workloads"),
        frequencies=_native.texts([f"{each:.0f}Hz" for each in hertz], "frequencies"),
        exclude=_names(exclude, "exclude"),
    )
    return ctypes.pointer(options)


def _optional_choice(value: str | None, names: Sequence[str], what: str) -> int:
    return 0 if value is None else 1 + _native.choice(value, names, what)


class Errors(Record):
    """Percentages of measured power."""

    mape: float
    mape_by_frequency: float
    mape_by_workload: float
    rows: int
    bias_pct: float
    worst_pct: float
    workloads: list[Record]
    frequencies: list[Record]
    _parts: ClassVar[dict[str, type[Record]]] = {"workloads": Record, "frequencies": Record}


class Prediction(Document):
    """`power_w` has None where a row lacks something, and `to_numpy()` has NaN."""

    power_w: list[float | None]
    outside: list[list[str]]
    errors: Errors | None
    last_sample: Errors | None
    unadapted: Errors | None
    _parts: ClassVar[dict[str, type[Record]]] = dict.fromkeys(
        ("errors", "last_sample", "unadapted"), Errors
    )

    def to_numpy(self) -> Any:
        from . import _arrays

        rows = c_size_t()
        address = _prediction_power(self._handle, byref(rows))
        return _arrays.view(address, rows.value, "float64", self._handle)

    def save_csv(self, path: Path) -> None:
        _native.write_file(path, _writer("prediction_write_csv"), self._handle)

    def save_html(self, path: Path) -> None:
        _native.write_file(path, _writer("prediction_write_html"), self._handle)


class Model(Document):
    """From `load`, or a fitting's `model`."""

    kind: str
    form: str
    counters: list[str]
    counts: list[str]
    needs: list[str]
    fits: list[Record]
    cv_mape: float | None
    _parts: ClassVar[dict[str, type[Record]]] = {"fits": Record}

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self.to_json(),)

    def save(self, path: Path) -> None:
        _native.write_file(path, _write_model, self._handle, _native.JSON)

    def save_header(self, path: Path, prefix: str | None = None) -> None:
        """A C header for firmware."""
        _native.write_file(
            path, _writer("write_header", c_char_p), self._handle, _native.text(prefix, "prefix")
        )

    def predict(
        self,
        table: object,
        *,
        adapt: bool = False,
        columns: Columns = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> Prediction:
        """The power in each row of a path, a data frame or a mapping of columns."""
        options = _PredictOptions(read=_read_options(columns, encoding, decimal), adapt=bool(adapt))
        handle = Handle("jk_model_prediction_free")
        with _tables.as_file(table, "table") as path:
            _predict(self._handle, path, byref(options), handle.out)
        return Prediction(handle, _writer("prediction_write", c_int))

    def power(self, counters: Counters, **state: Quantity) -> float:
        """Watts for one reading. `state` is frequency, memory_frequency, voltage, temperature and
        duration, as far as the model needs them: SI numbers, or such as "384MHz"."""
        return float(_power(self._handle, byref(self._reading(counters, **state))))

    def outside(self, counters: Counters, **state: Quantity) -> list[str]:
        """In what that reading lies outside all that the model was trained on."""
        bits = _outside(self._handle, byref(self._reading(counters, **state)))
        return [name for place, name in enumerate(_OUTSIDE) if bits >> place & 1]

    def _reading(
        self,
        counters: Counters,
        frequency: Quantity | None = None,
        memory_frequency: Quantity | None = None,
        voltage: Quantity | None = None,
        temperature: Quantity | None = None,
        duration: Quantity | None = None,
    ) -> _Reading:
        given = {"frequency": frequency, "memory-frequency": memory_frequency, "voltage": voltage}
        given |= {"temperature": temperature, "duration": duration}
        lacking = [need for need in self.needs if given[need] is None]
        if hasattr(counters, "keys"):  # a row of a data frame is no Mapping
            named: Any = counters
            lacking += [name for name in self.counters if name not in named]
            counters = [named.get(name, 0) for name in self.counters]
        if lacking or len(counters) != len(self.counters):
            raise ArgumentError(f"the model needs {', '.join(lacking or self.counters)}")
        if isinstance(temperature, str):
            temperature = _native.quantity(temperature, "temperature", "temperature")
        return _Reading(
            counters=(c_double * len(counters))(*counters),
            frequency_hz=_native.quantity(frequency, "frequency", "frequency"),
            memory_frequency_hz=_native.quantity(memory_frequency, "frequency", "memory_frequency"),
            voltage_v=_native.quantity(voltage, "voltage", "voltage"),
            temperature_c=math.nan if temperature is None else temperature,
            duration_s=_native.quantity(duration, "time", "duration"),
        )


class Adapter:
    """A model that goes on learning from the measured power of one workload."""

    def __init__(self, model: Model) -> None:
        self.model = model
        address = _adapter_new(model._handle)
        if not address:
            raise MemoryError
        self._handle = Handle("jk_model_adapter_free", address)

    def power(
        self, counters: Counters, measured: Quantity | None = None, **state: Quantity
    ) -> float:
        """As Model.power. Only after predicting does it learn from `measured`."""
        reading = self.model._reading(counters, **state)
        watts = _native.quantity(measured, "power", "measured")
        return float(_adapt(self._handle, byref(reading), watts))

    def reset(self) -> None:
        _adapter_reset(self._handle)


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
    _parts: ClassVar[dict[str, type[Record]]] = {
        **dict.fromkeys(("train", "cv", "test"), Errors),
        **dict.fromkeys(("fits", "forms", "tried", "collinearity", "faulty_counters"), Record),
    }

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "model": self.model}

    def save_html(self, path: Path) -> None:
        _native.write_file(path, _writer("fitting_write_html"), self._handle)


class Clusters(Document):
    """`chosen` are the workloads to train on, and `linkage` is as SciPy's."""

    chosen: list[str]
    workloads: list[Record]
    linkage: list[list[float]]
    variance_shares: list[float]
    _parts: ClassVar[dict[str, type[Record]]] = {"workloads": Record}

    def save_split(self, path: Path) -> None:
        _native.write_file(path, _writer("clusters_write_split"), self._handle)

    def save_html(self, path: Path) -> None:
        _native.write_file(path, _writer("clusters_write_html"), self._handle)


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
    correction = _analysis_options(analysis)
    options = _TrainingOptions(
        analysis=ctypes.addressof(correction),
        read=_read_options(None, encoding, decimal),
        power=_native.text(power, "power"),
        rows=_optional_choice(rows, ROWS, "rows"),
        window_s=_native.quantity(window, "time", "window"),
    )
    handle = Handle("jk_training_free")
    _training_new(byref(options), handle.out)
    named: Any = files.items() if isinstance(files, Mapping) else [(None, files)]
    for workload, paths in named:
        for path in _native.several(paths):
            _training_add(handle, _native.path(path, "files"), _native.text(workload, "workload"))
    _native.write_file(output, checked("jk_training_write_csv", c_void_p, c_void_p), handle)
    return Table(handle, checked("jk_training_write", c_void_p, c_int, c_void_p))


def load(path: Path) -> Model:
    handle = Handle("jk_model_free")
    _read(_native.path(path, "path"), handle.out)
    return Model(handle, _write_model)


def _from_json(text: str) -> Model:
    with _tables.scratch_file("model.json") as path:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        return load(path)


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
        options = _FitOptions(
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
    options = _ClusterOptions(
        table=_table_options(read, counts, workloads, frequencies, exclude),
        counters=_names(counters, "counters"),
        clusters=_native.count(clusters, "clusters"),
        variance=_native.quantity(variance, "load", "variance"),
    )
    handle = Handle("jk_model_clusters_free")
    with _tables.as_file(table, "table") as path:
        _cluster(path, byref(options), handle.out)
    return Clusters(handle, _writer("clusters_write", c_int))
