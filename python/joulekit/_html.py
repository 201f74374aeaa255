"""A result as a table for Jupyter, which styles it."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from ._frames import lines

if TYPE_CHECKING:
    from .result import Energy, Result, Summary

_MOST_ROWS = 50


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def describe(energy: Energy) -> str:
    """What a number is, and of which parts."""
    words = [str(energy.origin), *([] if energy.status == "ok" else [str(energy.status)])]
    if energy.covers:
        words.append(" + ".join(energy.covers) + (" only" if energy.lacks else ""))
    return ", ".join(words)


def _cells(summary: Summary, energy: Energy) -> dict[str, str]:
    low_j, high_j = energy.interval_j or (None, None)
    interval = "" if low_j is None else f"{_figure(low_j)} to {_figure(high_j) or 'unknown'}"
    point = {"Energy (J)": energy.energy_j, "Mean (W)": energy.mean_w}
    point |= {f"J per {unit}": joules for unit, joules in energy.per_unit_j.items()}
    if summary.footprint and energy is summary.total:
        currency = f" ({summary.footprint.currency})" if summary.footprint.currency else ""
        point |= {f"Cost{currency}": summary.footprint.cost, "CO2e (g)": summary.footprint.co2e_g}
    seen = energy.status != "unresolved"  # then the interval stands alone
    return {
        "Region": getattr(summary, "name", "whole run"),
        "Channel": energy.label or "",
        "Count": _figure(getattr(summary, "count", None)),
        "Time (s)": _figure(summary.duration_s),
        "Energy (J)": "",
        "95% interval (J)": interval,
        **{heading: _figure(value) if seen else "" for heading, value in point.items()},
        "Notes": describe(energy),
    }


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def result_table(result: Result) -> str:
    everything = list(lines(result, channels=False))
    rows = [_cells(*line) for line in everything[:_MOST_ROWS]]
    used = {heading: None for row in rows for heading in row if any(r.get(heading) for r in rows)}
    headings = sorted(used, key=lambda heading: heading == "Notes")
    head = "".join(_tag("th", heading) for heading in headings)
    body = ("".join(_tag("td", row.get(heading, "")) for heading in headings) for row in rows)
    notes = [f"Warning: {warning}" for warning in result.warnings]
    if len(everything) > len(rows):
        notes.insert(0, f"{len(everything) - len(rows):,} more rows are in to_pandas().")
    # The class keeps MathJax from taking a name with two dollar signs for a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        + f"<table><thead><tr>{head}</tr></thead><tbody>"
        + "".join(f"<tr>{cells}</tr>" for cells in body)
        + "</tbody></table>"
        + "".join(_tag("p", note) for note in notes)
        + "</div>"
    )
