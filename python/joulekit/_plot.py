"""Power over time, with matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._native import Texts, several
from ._tables import optional
from .trace import pick

if TYPE_CHECKING:
    from .result import Energy, Result

_MOST_REGIONS = 8
_LANE = 0.035  # of the axes' height


def _plain(name: str) -> str:
    """matplotlib takes dollar signs for a formula, and hides a name that begins with _."""
    return (" " if name.startswith("_") else "") + name.replace("$", r"\$")


def _draw_channel(ax: Any, result: Result, energy: Energy, raw: bool) -> list[Any]:
    curve = result.curve(energy.id)
    gaps = [stretch.start for stretch in curve.stretches[1:]]
    time_s = np.insert(curve.time_s, gaps, np.nan)
    power_w = np.insert(curve.power_w, gaps, np.nan)
    origin = "" if energy.origin == "measured" else f" ({energy.origin})"
    style = "steps-pre" if curve.stepped else "default"
    name = _plain(f"{energy.label}{origin}")
    drawn: list[Any] = ax.plot(time_s, power_w, drawstyle=style, linewidth=1.2, label=name)
    for channel in result._trace.channels if raw and result._trace else ():
        corrected = channel.id == energy.id and energy.method != "raw"
        if corrected and channel.quantity == "power" and len(channel.values):
            faint = {"color": drawn[0].get_color(), "alpha": 0.35, "linewidth": 1, "zorder": 1.5}
            drawn += ax.plot(channel.time_s, channel.values, label=f"{name}, raw", **faint)
    return drawn


def _draw_regions(ax: Any, result: Result, first_colour: int) -> list[Any]:
    """A lane along the top for each of those that cost most."""
    joules = {each.name: (each.total and each.total.energy_j) or 0 for each in result.regions}
    costly = sorted(joules, key=joules.__getitem__, reverse=True)[:_MOST_REGIONS]
    spans: dict[str, list[tuple[float, float]]] = {name: [] for name in joules if name in costly}
    left, right = ax.get_xlim()
    for name, start_s, end_s in result.occurrences():
        if name in spans:
            spans[name].append((start_s, end_s - start_s))
    bottom, top = ax.get_ylim()
    bars = [
        ax.broken_barh(
            spans[name],
            (1 - (lane + 1) * _LANE, 0.75 * _LANE),
            transform=ax.get_xaxis_transform(),
            color=f"C{first_colour + lane}",
            linewidth=0.3,
            label=_plain(name),
        )
        for lane, name in enumerate(spans)
    ]
    ax.set(xlim=(left, right), ylim=(bottom, top / (1 - len(bars) * _LANE)))
    return bars


def plot(result: Result, ax: Any, channels: Texts, raw: bool) -> Any:
    chosen = [result.channels[pick(result.channels, name)] for name in several(channels)]
    chosen = chosen or [energy for energy in result.channels if energy.in_total] or result.channels
    if ax is None:
        ax = optional("matplotlib.pyplot", "plot()").subplots(figsize=(9, 4), layout="tight")[1]
    drawn = [line for energy in chosen for line in _draw_channel(ax, result, energy, raw)]
    ax.set(xlabel="Time (s)", ylabel="Power (W)", ylim=(0, None))
    drawn += _draw_regions(ax, result, len(chosen))
    names = [each.get_label() for each in drawn]
    ax.legend(drawn, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
