"""Joules for a run and its regions. docs/results.md says what each figure means."""

from __future__ import annotations

from ctypes import c_int, c_void_p
from typing import Literal

from ._document import Document, Record
from ._native import Handle, checked
from .trace import Trace

_write = checked("jk_result_write", c_void_p, c_int, c_void_p)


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


class Summary(Record):
    """What runs and regions both have."""

    start_s: float | None
    duration_s: float
    work: dict[str, float]
    channels: list[Energy]
    total: Energy | None
    _parts = {"channels": Energy, "total": Energy}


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


class Result(Document, Run):
    """A run, or the mean of its repeats. It prints as the command line does."""

    def __init__(self, handle: Handle, trace: Trace | None = None) -> None:
        super().__init__(handle, _write)
        self.trace = trace
