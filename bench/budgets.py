"""How well one jump to a clock keeps a power budget, on the real GTX 980 tables of Wang and Chu.

Each application is left out of the model in turn. At each memory clock it gets ten budgets, evenly
spread between its power at the lowest and at the highest core clock, and starts from each core
clock. The table then tells what the chosen clock really drew, and how fast it was.
"""

from __future__ import annotations

import argparse
import math
import os
import statistics
from collections.abc import Iterator
from ctypes import POINTER, byref, c_double, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import joulekit.model
import pandas as pd
from figures import show
from joulekit import _native

AIM = 0.99  # of the budget, as the governor's
BUDGETS = 10
POWER, TIME = "power/W", "time/ms"

_choose = _native.function(
    "jk_govern_choose",
    c_double,
    c_void_p,
    c_void_p,
    c_double,
    POINTER(c_double),
    c_size_t,
    c_double,
)


class Way(NamedTuple):
    name: str
    model: bool
    counters: bool
    measured: bool
    jumps: int = 1


WAYS = [
    Way("Model and counters, no sensor", model=True, counters=True, measured=False),
    Way("Model, counters and sensor", model=True, counters=True, measured=True),
    Way("Model and sensor, as govern", model=True, counters=False, measured=True),
    Way("The same, second jump", model=True, counters=False, measured=True, jumps=2),
    Way("Sensor, no model", model=False, counters=False, measured=True),
]


class Outcome(NamedTuple):
    excess_pct: float  # of the budget
    lost_pct: float  # of the speed of the fastest clock that holds it


def jump(way: Way, model: Any, rows: dict[float, Any], mhz: float, budget_w: float) -> float:
    row = rows[mhz]
    reading = model._reading(row, mhz * 1e6, row["memF"] * 1e6, duration=row[TIME] / 1e3)
    if not way.counters:
        reading.counters = None
    clocks = (c_double * len(rows))(*(f * 1e6 for f in sorted(rows)))
    measured_w = row[POWER] if way.measured else math.nan
    handle = model._handle if way.model else None
    return float(
        _choose(handle, byref(reading), measured_w, clocks, len(rows), AIM * budget_w) / 1e6
    )


def outcomes(way: Way, model: Any, rows: dict[float, Any]) -> Iterator[Outcome]:
    least_w, most_w = rows[min(rows)][POWER], rows[max(rows)][POWER]
    for step in range(BUDGETS if most_w > least_w else 0):
        budget_w = least_w + (most_w - least_w) * (step + 0.5) / BUDGETS
        best_ms = min(row[TIME] for row in rows.values() if row[POWER] <= budget_w)
        for mhz in rows:
            for _ in range(way.jumps):
                mhz = jump(way, model, rows, mhz, budget_w)
            yield Outcome(
                100 * (rows[mhz][POWER] / budget_w - 1), 100 * (1 - best_ms / rows[mhz][TIME])
            )


def study(table: Path) -> dict[Way, list[Outcome]]:
    frame = pd.read_csv(table)
    found: dict[Way, list[Outcome]] = {way: [] for way in WAYS}
    for name, own in frame.groupby("appName"):
        others = sorted(set(frame["appName"]) - {name})
        model = joulekit.model.fit(table, counts="per-row", workloads=others).model
        for _, at_memory_clock in own.groupby("memF"):
            rows = {row["coreF"]: row for row in at_memory_clock.to_dict("records")}
            for way in WAYS:
                found[way] += outcomes(way, model, rows)
    return found


def held_pct(found: list[Outcome], slack_pct: float = 0) -> float:
    return 100 * sum(one.excess_pct <= slack_pct for one in found) / len(found)


def lost_pct(found: list[Outcome]) -> float:
    return statistics.mean(one.lost_pct for one in found if one.excess_pct <= 0)


def compare(way: Way, found: list[Outcome], peer: list[Outcome]) -> None:
    show(
        f"{way.name}: held / no model",
        held_pct(found),
        held_pct(peer),
        "%",
        note=f"within 2%: {held_pct(found, 2):.1f}%; worst excess "
        f"{max(one.excess_pct for one in found):.1f}%; speed lost if held {lost_pct(found):.1f}%",
    )


def main() -> None:
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("JOULEKIT_DATA", beside))
    tables = sorted((parser.parse_args().data / "counters" / "nvdvfs").glob("gtx980-*.csv"))
    if not tables:
        print("skipped: no GTX 980 tables in JOULEKIT_DATA")
    for table in tables:
        found = study(table)
        print(f"{table.name}: {len(found[WAYS[0]])} choices; here more is better")
        for way in WAYS:
            compare(way, found[way], found[WAYS[-1]])


if __name__ == "__main__":
    main()
