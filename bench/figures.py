"""What the benchmarks share. It prints as figures.c does, and scripts/bench counts the verdicts."""

from __future__ import annotations

import math

_missed: list[str] = []


def _plain(value: float) -> str:
    return f"{value:.0f}" if value >= 999 else f"{value:.3g}"


def show(
    what: str,
    ours: float,
    floor: float,
    unit: str,
    *,
    most_ratio: float = 0,
    most: float = 0,
    note: str = "",
) -> None:
    """A measurement beside its floor or peer from the same run. Less is better. The goal, if there
    is one, is for their ratio or for ours in its unit."""
    ratio = ours / floor if floor else math.nan
    line = f"{what:<52} {_plain(ratio):>8} x  {f'{_plain(ours)} / {_plain(floor)} {unit}':<23}"
    if most_ratio or most:
        met = ratio <= most_ratio if most_ratio else ours <= most
        goal = f"{most_ratio:.3g} x" if most_ratio else f"{most:.3g} {unit}"
        line += f" goal {goal}: {'met' if met else 'MISSED'}"
        if not met:
            _missed.append(what)
    print(f"{line} ({note})" if note else line, flush=True)


def all_met() -> bool:
    return not _missed
