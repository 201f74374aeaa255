"""Joules for a run and its regions. docs/results.md says what each figure means."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import TYPE_CHECKING, Literal, NamedTuple

from ._document import Document, Record
from ._native import Handle, Texts, checked, decode, function
from .errors import ArgumentError
from .trace import Trace, pick

if TYPE_CHECKING:
    import numpy as np
    import pandas
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

_write = checked("jk_result_write", c_void_p, c_int, c_void_p)
_curve = function("jk_result_curve", c_size_t, c_void_p, c_size_t, c_void_p, c_void_p)
_occurrence = function("jk_result_occurrence", c_char_p, c_void_p, c_size_t, c_void_p, c_void_p)
_is_stepped = function("jk_result_curve_is_stepped", c_bool, c_void_p, c_size_t)
_stretch_end = function("jk_result_curve_stretch_end", c_size_t, c_void_p, c_size_t, c_size_t)


class Energy(Record):
    """What one channel, or the total, drew. A number that is not known is None."""

    id: str | None
    label: str | None
    role: str | None
    host: str | None
    device: str | None
    parent: str | None
    in_total: bool
    shared: bool
    origin: Literal["measured", "estimated", "simulated"]
    status: Literal["ok", "partial", "unresolved", "missing"]
    method: str
    response: str | None
    energy_j: float | None
    raw_energy_j: float | None
    mean_w: float | None
    peak_w: float | None
    interval_j: list[float | None] | None
    tolerance_pct: float | None
    per_unit_j: dict[str, float | None]
    attributed_j: float | None
    idle_w: float | None
    above_idle_j: float | None
    stdev_j: float | None
    min_j: float | None
    max_j: float | None
    covers: list[str] | None
    lacks: list[str] | None


class Footprint(Record):
    """What the total costs and emits, from the user's own figures."""

    pue: float
    energy_kwh: float | None
    currency: str | None
    cost: float | None
    cost_interval: list[float | None] | None
    co2e_g: float | None
    co2e_interval_g: list[float | None] | None


class Summary(Record):
    """What runs and regions both have."""

    start_s: float | None
    duration_s: float
    work: dict[str, float]
    channels: list[Energy]
    total: Energy | None
    footprint: Footprint | None
    _parts = {"channels": Energy, "total": Energy, "footprint": Footprint}


class RegionResult(Summary):
    """Every occurrence of one name; with `each`, one occurrence."""

    name: str
    count: float
    unfinished: float


class Run(Summary):
    exit_status: int | None
    command_cpu_s: float | None
    machine_cpu_s: float | None
    cpu_share_pct: float | None
    regions: list[RegionResult]
    _parts = {**Summary._parts, "regions": RegionResult}

    def region(self, name: str) -> RegionResult:
        """The region of that name."""
        found = [region for region in self.regions if region.name == name]
        if len(found) > 1:
            raise KeyError(f"{name!r} has {len(found)} occurrences: find them in `regions`")
        if not found:
            raise KeyError(f"there is no region {name!r}")
        return found[0]


class Member(Run):
    """A node or a rank of a job."""

    host: str | None
    rank: int | None
    file: str | None
    cut_off: bool


class Imbalance(Record):
    """Between a job's nodes."""

    energy_pct: float
    duration_pct: float | None
    most: str | None
    least: str | None


class Condition(Record):
    """A temperature, clock, load or the like, while the command ran."""

    id: str
    label: str
    quantity: str
    unit: str
    origin: str
    mean: float
    min: float | None
    max: float | None


class Unavailable(Record):
    """A sensor that could not be read."""

    id: str
    reason: str
    remedy: str
    absent: bool


class Curve(NamedTuple):
    """A channel's corrected power. The arrays are the library's own, and read-only."""

    time_s: NDArray[np.float64]
    power_w: NDArray[np.float64]
    stepped: bool  # a point is the mean since the point before, as from a counter
    stretches: list[slice]  # of points; between two of them lies a gap


class Result(Document, Run):
    """A run, or the mean of its repeats. It prints as the command line does."""

    runs: list[Run] | None
    nodes: list[Member] | None
    ranks: list[Member] | None
    missing_ranks: list[int] | None
    imbalance: Imbalance | None
    baseline_s: float | None
    late_ticks: int
    lost_marks: int
    conditions: list[Condition]
    metadata: dict[str, str]
    unavailable: list[Unavailable]
    _parts = {
        **Run._parts,
        "runs": Run,
        "nodes": Member,
        "ranks": Member,
        "imbalance": Imbalance,
        "conditions": Condition,
        "unavailable": Unavailable,
    }
    _trace: Trace | None = None

    def __init__(self, handle: Handle, trace: Trace | None = None) -> None:
        super().__init__(handle, _write)
        self._trace = trace

    def curve(self, channel: str | None = None) -> Curve:
        """Power over time, by the channel's id or label. An only channel needs no name."""
        from ._arrays import view

        index, handle = pick(self.channels, channel), self._handle
        times, powers = c_void_p(), c_void_p()
        count = _curve(handle, index, byref(times), byref(powers))
        if not count and len(self.nodes or ()) > 1:
            remedy = "Draw it with report(), or analyse one node's files."
            raise ArgumentError("a result of several nodes has no curves", remedy)
        edges = [0]
        while edges[-1] < count:
            edges.append(_stretch_end(handle, index, edges[-1]))
        return Curve(
            view(times.value, count, "float64", handle),
            view(powers.value, count, "float64", handle),
            _is_stepped(handle, index),
            [*map(slice, edges, edges[1:])],
        )

    def occurrences(self) -> Iterator[tuple[str, float, float]]:
        """(name, start_s, end_s) for each time that a region was open."""
        start, end = c_double(), c_double()
        for index in itertools.count():
            name = _occurrence(self._handle, index, byref(start), byref(end))
            if name is None:
                return
            yield decode(name), start.value, end.value

    def to_pandas(self, channels: bool = False) -> pandas.DataFrame:
        """A row for the run, whose `region` is missing, and one for each region.

        With `channels`, or where there is no total, each has a row for every channel as well.
        """
        from ._frames import result_frame

        return result_frame(self, channels)

    def plot(self, ax: Axes | None = None, *, channels: Texts = None, raw: bool = True) -> Axes:
        """Draws power over time and the regions with matplotlib, and gives the axes.

        By default it shows the channels of the total. With `raw`, a corrected channel's own
        readings are drawn faintly behind it.
        """
        from ._plot import plot

        return plot(self, ax, channels, raw)

    def _repr_html_(self) -> str:
        from ._html import result_table

        return result_table(self)
