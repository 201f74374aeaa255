"""A model, and the power that it predicts."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from typing import Any, Union

from .. import _native, _tables
from .._document import Document, Record
from .._native import Handle, Path, Quantity, checked, function
from ..errors import ArgumentError
from ..reading import Columns, _ReadOptions
from ._options import _read_options, _writer

_OUTSIDE = ("frequency", "memory-frequency", "voltage", "temperature", "counters", "power")

Counters = Union[Mapping[str, float], Sequence[float]]  # by name, or in the model's order


class _ModelPredictOptions(_native.Sized):
    _fields_ = [("read", POINTER(_ReadOptions)), ("adapt", c_bool)]


class _ModelReading(_native.Sized):
    _fields_ = [
        ("counters", POINTER(c_double)),
        *((name, c_double) for name in ("frequency_hz", "memory_frequency_hz", "voltage_v")),
        *(("temperature_c", c_double), ("duration_s", c_double)),
    ]


_predict = checked("jk_model_predict", c_void_p, c_char_p, c_void_p, c_void_p, slow=True)
_read = checked("jk_model_read", c_char_p, c_void_p)
_power = function("jk_model_power", c_double, c_void_p, c_void_p)
_outside = function("jk_model_outside", c_uint, c_void_p, c_void_p)
_adapter_new = function("jk_model_adapter_new", c_void_p, c_void_p)
_adapter_reset = function("jk_model_adapter_reset", None, c_void_p)
_adapt = function("jk_model_adapt", c_double, c_void_p, c_void_p, c_double)
_prediction_power = function("jk_model_prediction_power", c_void_p, c_void_p, c_void_p)
_write_model = _writer("write", c_int)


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
    _parts = {"workloads": Record, "frequencies": Record}


class Prediction(Document):
    """`power_w` has None where a row lacks something, and `to_numpy()` has NaN."""

    power_w: list[float | None]
    outside: list[list[str]]
    errors: Errors | None
    last_sample: Errors | None
    unadapted: Errors | None
    _parts = dict.fromkeys(("errors", "last_sample", "unadapted"), Errors)

    def to_numpy(self) -> Any:
        from .. import _arrays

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
    _parts = {"fits": Record}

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
        options = _ModelPredictOptions(
            read=_read_options(columns, encoding, decimal), adapt=bool(adapt)
        )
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
    ) -> _ModelReading:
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
        return _ModelReading(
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


def load(path: Path) -> Model:
    handle = Handle("jk_model_free")
    _read(_native.path(path, "path"), handle.out)
    return Model(handle, _write_model)


def _from_json(text: str) -> Model:
    with _tables.scratch_file("model.json") as path:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        return load(path)
