"""Measuring from inside a program."""

from __future__ import annotations

import contextlib
import contextvars
import copy
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_void_p, pointer
from typing import TYPE_CHECKING, Any, TypedDict, overload

from . import _native, _sync
from ._decorate import Function, decorate
from ._document import Document, Record
from ._native import Handle, Path, Quantity, Texts, checked, function
from .analysis import AnalysisOptions, _analysis_options, _AnalysisOptions, analyze
from .errors import ArgumentError
from .result import Result, Unavailable
from .trace import Trace

if TYPE_CHECKING:
    from typing_extensions import Unpack


class SessionOptions(TypedDict, total=False):
    """The keywords that say how to record. They mean what the command line's options do."""

    period: Quantity | None
    counters: Texts
    settle: bool
    saved_profiles: bool
    output: Path | None
    overwrite: bool
    idle_power: Quantity | None
    peak_power: Quantity | None
    rig: Path | None
    frame_pin: str | None
    instrument_timeout: Quantity | None


class MeasureOptions(SessionOptions, AnalysisOptions, total=False):
    """Both how to record and how to analyse."""


class _SessionOptions(_native.Sized):
    _fields_ = [
        ("sensors", POINTER(c_char_p)),
        ("period_s", c_double),
        ("free_run", c_bool),
        ("no_settle", c_bool),
        ("no_profiles", c_bool),
        ("overwrite", c_bool),
        ("as_root", c_bool),
        ("output", c_char_p),
        ("idle_w", c_double),
        ("peak_w", c_double),
        ("on_failure", c_void_p),
        ("context", c_void_p),
        ("analysis", POINTER(_AnalysisOptions)),
        ("rig", c_char_p),
        ("frame_pin", c_char_p),
        ("instrument_timeout_s", c_double),
        ("counters", POINTER(c_char_p)),
    ]


_open = checked("jk_session_open", c_void_p, c_void_p)
_stop = checked("jk_session_stop", c_void_p, c_void_p)
_environment = function("jk_session_environment", c_char_p, c_void_p)
_list = checked("jk_sensors_list", c_void_p, c_void_p)
_write_channels = checked("jk_trace_write_channels", c_void_p, c_int, c_void_p)
_new_laps = function("jk_laps_new", c_void_p, c_void_p)
_take_lap = checked("jk_laps_take", c_void_p, c_void_p)

_VARIABLE = "JOULEKIT_MARKS"
_environment_lock = threading.RLock()
_calling: contextvars.ContextVar[object] = contextvars.ContextVar("joulekit", default=None)


class Listing(Document):
    """What `sensors()` gives."""

    channels: list[Record]
    conditions: list[Record]
    metadata: dict[str, str]
    unavailable: list[Unavailable]
    _parts = {"channels": Record, "conditions": Record, "unavailable": Unavailable}


class _Session(Handle):
    laps: Handle  # it points into the session, so use it only under the session's lock


def _session_options(sensors: Texts, options: Any) -> _SessionOptions:
    period_s = _native.quantity(options.get("period"), "time", "period")
    counters = _native.several(options.get("counters"))
    return _SessionOptions(
        sensors=_native.texts(sensors, "sensors"),
        counters=_native.texts(counters, "counters") if counters else None,
        period_s=period_s,
        free_run=options.get("period") is not None and period_s == 0,
        no_settle=not options.get("settle", True),
        no_profiles=not options.get("saved_profiles", True),
        overwrite=bool(options.get("overwrite")),
        output=_native.path(options.get("output"), "output"),
        idle_w=_native.quantity(options.get("idle_power"), "power", "idle_power"),
        peak_w=_native.quantity(options.get("peak_power"), "power", "peak_power"),
        rig=_native.path(options.get("rig"), "rig"),
        frame_pin=_native.text(options.get("frame_pin"), "frame_pin"),
        instrument_timeout_s=_native.quantity(
            options.get("instrument_timeout"), "time", "instrument_timeout"
        ),
    )


def _advertise(entry: str, present: bool) -> None:
    """Programs that are started from now on send their marks to the sessions in the variable."""
    with _environment_lock:
        entries = [each for each in os.environ.get(_VARIABLE, "").split(";") if each != entry]
        value = ";".join(filter(None, [*entries, entry if present else ""]))
        if value:
            os.environ[_VARIABLE] = value
        else:
            os.environ.pop(_VARIABLE, None)


def sensors(sensors: Texts = None) -> Listing:
    """What can be measured here, and for the rest, why not and what to do: `joulekit list`."""
    trace = Handle("jk_trace_free")
    _list(byref(_session_options(sensors, {})), trace.out)
    return Listing(trace, _write_channels)


class Measurement:
    """What `measure()` gives. Use it with `with`, as a decorator, or by `start()` and `stop()`."""

    def __init__(
        self,
        sensors: Texts,
        sync: _sync.Sync,
        on_result: Callable[[Result], object] | None,
        options: Mapping[str, Any],
    ) -> None:
        _native.only(options, MeasureOptions)
        if on_result is not None and not callable(on_result):
            raise TypeError(f"on_result must be a function, not {type(on_result).__name__}")
        known = AnalysisOptions.__annotations__
        self._analysis: Any = {key: value for key, value in options.items() if key in known}
        self._options = _session_options(sensors, options)
        self._options.analysis = pointer(_analysis_options(self._analysis))
        self._wait = _sync.waiter(sync)
        self._on_result = on_result
        self._session: _Session | None = None
        self._owner = 0
        self._entry = ""
        self._trace: Trace | None = None
        self._result: Result | None = None

    def start(self) -> Measurement:
        """Returns once the sensors have been read for long enough."""
        if self._session:
            raise ArgumentError("this measurement is already running")
        self._wait()
        session = _Session("jk_session_close")
        try:
            _open(byref(self._options), session.out)
            session.laps = Handle("jk_laps_free", _new_laps(session))
            self._entry = os.fsdecode(_environment(session)).partition("=")[2].split(";")[-1]
            _advertise(self._entry, True)
            self._owner, self._trace, self._result = os.getpid(), None, None
            self._session = session
        except BaseException:
            _advertise(self._entry, False)
            session.close()
            raise
        return self

    def _end(self, wait: bool) -> None:
        session, self._session = self._session, None
        if not session:
            raise ArgumentError("this measurement is not running")
        trace = Handle("jk_trace_free")
        try:
            if wait:
                self._wait()
        finally:
            try:
                _stop(session, trace.out)
            finally:
                # Ctrl-C is raised as C returns, and must not cost the trace that it has just given.
                self._trace = Trace(trace) if trace._as_parameter_ else None
                _advertise(self._entry, False)
                session.close()
        if self._on_result:
            self._on_result(self.result)

    def lap(self) -> Result:
        """The energy since the lap before, or since the start, while the measurement goes on.

        It does not wait for lagging sensors, so its intervals are wider than `result`'s.
        """
        session, trace = self._session, Handle("jk_trace_free")
        with _native.locked([session]):
            if not session or not session._as_parameter_:
                raise ArgumentError("this measurement is not running")
            _take_lap(session.laps, trace.out)
        whole: Any = {**self._analysis, "start": None, "end": None}
        return analyze(Trace(trace), **whole)

    def stop(self) -> Result:
        """Ends the measurement, and waits for lagging sensors."""
        self._end(wait=True)
        return self.result

    @property
    def trace(self) -> Trace:
        """What was recorded, also if the block ended with an exception."""
        if not self._trace:
            state = "is still running" if self._session else "has recorded nothing"
            raise ArgumentError(f"this measurement {state}", "Ask after the `with` block.")
        return self._trace

    @property
    def result(self) -> Result:
        if not self._result:
            self._result = analyze(self.trace, **self._analysis)
        return self._result

    def __enter__(self) -> Measurement:
        return self.start()

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        # A forked child that leaves the block must leave its parent's session alone.
        if self._session and self._owner == os.getpid():
            self._end(wait=kind is not KeyboardInterrupt)

    def __call__(self, function: Function) -> Function:
        """Each call is measured. The function's `measurement` is this, with the latest result."""

        @contextlib.contextmanager
        def measured() -> Iterator[None]:
            if _calling.get() is self:  # the function calls itself
                yield
                return
            call = copy.copy(self)  # other threads may be in the function too
            call._session = call._trace = call._result = None
            token = _calling.set(self)
            try:
                with call:
                    yield
            finally:
                with contextlib.suppress(ValueError):  # a generator may end in another context
                    _calling.reset(token)
                if call._trace:
                    self._trace, self._result = call._trace, call._result

        wrapper = decorate(function, measured)
        wrapper.measurement = self  # type: ignore[attr-defined]
        return wrapper

    def __del__(self) -> None:
        if getattr(self, "_session", None) and not sys.is_finalizing():
            _advertise(self._entry, False)

    def _repr_html_(self) -> str | None:
        return self.result._repr_html_() if self._trace else None

    def __repr__(self) -> str:
        state = "running" if self._session else "not started"
        return repr(self.result) if self._trace else f"<joulekit.Measurement, {state}>"


@overload
def measure(
    sensors: Texts = None,
    *,
    sync: _sync.Sync = None,
    on_result: Callable[[Result], object] | None = None,
    **options: Unpack[MeasureOptions],
) -> Measurement: ...
@overload
def measure(sensors: Function) -> Function: ...
def measure(sensors: Any = None, *, sync: Any = None, on_result: Any = None, **options: Any) -> Any:
    """Measures a `with` block, or each call of a function that it decorates.

    `sensors` are as for `--sensor`; by default, all that can be read. `sync` is as for `region()`.
    `on_result`, such as `print`, is given each result.
    """
    if callable(sensors):
        return Measurement(None, sync, on_result, options)(sensors)
    return Measurement(sensors, sync, on_result, options)
