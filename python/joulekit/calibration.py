"""Finding out how a sensor responds."""

from __future__ import annotations

from ctypes import (
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_uint,
    c_uint64,
    c_void_p,
    pointer,
)
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._document import Document, Record
from ._native import Handle, Path, Quantity, Texts, checked, function
from .errors import ArgumentError
from .reading import ReadOptions, Source, as_trace
from .session import _session_options
from .trace import Trace, pick

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SQUARE_WAVE = 3


class _Reference(_native.Sized):
    _fields_ = [("trace", c_void_p), ("channels", c_char_p), ("offset", c_char_p)]


class _CalibrationOptions(_native.Sized):
    _fields_ = [("channels", POINTER(c_char_p)), ("reference", POINTER(_Reference))]


class _StressOptions(_native.Sized):
    _fields_ = [
        ("load", c_int),
        ("device", c_int),
        ("duration_s", c_double),
        ("repeats", c_uint),
        ("threads", c_uint),
        ("pause_s", c_double),
        ("seed", c_uint64),
        ("stop", c_void_p),
    ]


_calibrate = checked("jk_calibrate", c_void_p, c_void_p, c_void_p, slow=True)
_write = checked("jk_calibration_write", c_void_p, c_int, c_void_p)
_save = checked("jk_calibration_save", c_void_p, c_bool)
_record_stress = checked("jk_record_stress", c_void_p, c_void_p, c_void_p, slow=True)
_new_stop = function("jk_stop_new", c_void_p)
_request_stop = function("jk_stop_request", None, c_void_p, c_int, c_bool)


class Calibrated(Record):
    """One channel's response, where meter = gain x sensor + offset."""

    id: str
    label: str
    kind: Literal["none", "lag", "boxcar"]
    response: str
    tau_s: float | None
    window_s: float | None
    update_s: float
    delay_s: float
    gain: float
    offset_w: float
    step_w: float
    origin: str
    residual_pct: float | None
    ambiguous: bool


class Calibration(Document):
    """What `calibrate()` found."""

    channels: list[Calibrated]
    _parts = {"channels": Calibrated}

    def channel(self, name: str | None = None) -> Calibrated:
        """By its id or label. An only channel needs no name."""
        return self.channels[pick(self.channels, name)]

    def save(self, path: Path | None = None) -> None:
        """Writes a file for `profile=`. With no path, later runs on this machine will use it."""
        if path is None:
            _save(self._handle, False)
        else:
            _native.write_file(path, _write, self._handle, _native.JSON)


def _reference(source: Source | None, channels: str | None, offset: Any, reading: Any) -> Any:
    """NULL if there is none. The format and the columns are the sensor's own."""
    if source is None and channels is None:
        return None
    made = _Reference(channels=_native.text(channels, "reference_channels"))
    made.offset = _native.time_text(offset, "offset")
    if source is not None:
        text = {key: reading[key] for key in reading if key in ("encoding", "decimal")}
        made.keep("trace", as_trace(source, {} if isinstance(source, Trace) else text)._handle)
    return pointer(made)


def _drive_square_wave(sensors: Texts, period: Any, duration: Any, device: str) -> Trace:
    stop, trace = Handle("jk_stop_free", _new_stop()), Handle("jk_trace_free")
    load = _StressOptions(
        load=_SQUARE_WAVE,
        device=_native.choice(device, ("auto", "cpu", "gpu"), "device"),
        duration_s=_native.quantity(duration, "time", "duration"),
    )
    load.keep("stop", stop)
    try:
        _record_stress(byref(_session_options(sensors, {"period": period})), byref(load), trace.out)
    except BaseException:
        _request_stop(stop, 2, False)  # after Ctrl-C the load is still running
        raise
    return Trace(trace)


def calibrate(
    source: Source | None = None,
    *,
    channels: Texts = None,
    reference: Source | None = None,
    reference_channels: str | None = None,
    offset: Quantity | None = None,
    sensors: Texts = None,
    period: Quantity | None = None,
    duration: Quantity | None = None,
    device: Literal["auto", "cpu", "gpu"] = "auto",
    **options: Unpack[ReadOptions],
) -> Calibration:
    """Finds how sensors respond, from a trace's regions or against a meter's `reference`.

    With no source it drives a square wave on this machine, for which `sensors`, `period`,
    `duration` and `device` are. Nothing is kept until `save()`.
    """
    if source is None and (reference is not None or options):
        raise ArgumentError("a reference, regions and options for reading go with a source")
    if source is not None and (sensors or period or duration or device != "auto"):
        raise ArgumentError("sensors, period, duration and device do not go with a source")
    how = _CalibrationOptions(
        channels=_native.texts(channels, "channels"),
        reference=_reference(reference, reference_channels, offset, options),
    )
    if source is None:
        trace = _drive_square_wave(sensors, period, duration, device)
    else:
        trace = as_trace(source, options)
    handle = Handle("jk_calibration_free")
    _calibrate(trace._handle, byref(how), handle.out)
    return Calibration(handle, _write)
