"""Results and traces as pandas data frames."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._tables import optional

if TYPE_CHECKING:
    from .result import Energy, Footprint, Result, Summary
    from .trace import Trace

_TEXTS = ("region", "channel", "origin", "status", "method", "covers", "currency")


def lines(result: Result, channels: bool) -> Iterator[tuple[Summary, Energy]]:
    """The run and each region, with its total. Where there is none, with each channel."""
    for summary in (result, *result.regions):
        if summary.total:
            yield summary, summary.total
        if channels or not summary.total:
            yield from ((summary, energy) for energy in summary.channels)


def _row(summary: Summary, energy: Energy) -> dict[str, Any]:
    low_j, high_j = energy.interval_j or (None, None)
    figures = ("raw_energy_j", "attributed_j", "mean_w", "peak_w", "origin", "status", "method")
    extras = ("above_idle_j", "stdev_j")
    is_total = energy is summary.total
    return {
        "region": getattr(summary, "name", None),
        "channel": "total" if is_total else energy.id,
        "count": getattr(summary, "count", 1),
        "start_s": summary.start_s,
        "duration_s": summary.duration_s,
        "energy_j": energy.energy_j,
        "low_j": low_j,
        "high_j": high_j,
        **{key: getattr(energy, key) for key in figures},
        "covers": "+".join(energy.covers or ()) if is_total else energy.role,
        **{key: getattr(energy, key) for key in extras if getattr(energy, key) is not None},
        **{f"j_per_{unit}": joules for unit, joules in energy.per_unit_j.items()},
        **_footprint(summary.footprint if is_total else None),
    }


def _footprint(footprint: Footprint | None) -> dict[str, Any]:
    figures = {key: getattr(footprint, key, None) for key in ("cost", "currency", "co2e_g")}
    return {key: value for key, value in figures.items() if value is not None}


def result_frame(result: Result, channels: bool) -> Any:
    frame = optional("pandas", "to_pandas()").DataFrame(
        _row(*line) for line in lines(result, channels)
    )
    # A column of None alone would not be one of numbers.
    empty = [name for name in frame if name not in _TEXTS and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, "float64"))


def trace_frame(trace: Trace) -> Any:
    pandas = optional("pandas", "to_pandas()")
    sampled = [channel for channel in trace.channels if len(channel.values)]
    series = [pandas.Series(each.values, each.time_s, name=each.id, copy=True) for each in sampled]
    if all(each.index.equals(series[0].index) for each in series):
        frame = pandas.concat(series, axis=1) if series else pandas.DataFrame()
    else:  # to be joined, samples of one channel at the same time must be told apart
        for each in series:
            each.index = [each.index, each.groupby(level=0).cumcount().to_numpy()]
        frame = pandas.concat(series, axis=1, sort=False).sort_index().droplevel(1)
    frame.attrs["units"] = {channel.id: channel.unit for channel in sampled}
    frame.attrs["origins"] = {channel.id: channel.origin for channel in sampled}
    return frame.rename_axis("time_s")
