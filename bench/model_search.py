"""An exhaustive search for 4 of 60 counters on 12,000 simulated rows, beside a numpy loop."""

from __future__ import annotations

import itertools
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from figures import all_met, show
from numpy.typing import NDArray

ROWS, COUNTERS, WORKLOADS = 12_000, 60, 30
TRUE_SET = (7, 23, 41, 58)
SAMPLE = 2000
GOAL = 0.01


def simulate() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Counters that are correlated, as real ones are, and differ by workload."""
    random = np.random.default_rng(1)
    units = random.random((WORKLOADS, 8)).repeat(ROWS // WORKLOADS, 0) + random.random((ROWS, 8))
    x = units @ random.random((8, COUNTERS)) + random.random((ROWS, COUNTERS))
    return x, 20 + x[:, TRUE_SET] @ [3, 2, 4, 1] + random.normal(0, 0.5, ROWS)


def numpy_loop_s(x: NDArray[np.float64], power: NDArray[np.float64]) -> float:
    """The whole loop's time, from the fastest tenth of a sample of it."""
    design = np.asfortranarray(np.column_stack([x, np.ones(ROWS)]))
    sets = itertools.combinations(range(COUNTERS), len(TRUE_SET))
    fastest = math.inf
    for _ in range(10):
        began = time.perf_counter()
        for chosen in itertools.islice(sets, SAMPLE // 10):
            np.linalg.lstsq(design[:, [*chosen, -1]], power, rcond=None)
        fastest = min(fastest, (time.perf_counter() - began) / (SAMPLE // 10))
    return fastest * math.comb(COUNTERS, len(TRUE_SET))


def command_s(table: Path, kind: str) -> tuple[float, int]:
    """The whole command's time and its number of searches: one, and one for each fold."""
    command = ["joulekit", "model", "fit", str(table), "--json", "--select", "exhaustive"]
    began = time.perf_counter()
    document = json.loads(subprocess.check_output([*command, "--kind", kind]))
    seconds = time.perf_counter() - began
    if document["counters"] != [f"c{i}" for i in TRUE_SET]:
        sys.exit(f"the search found {document['counters']}")
    return seconds, (document["folds"] + 1) * len(document["tried"])


def main() -> int:
    x, power = simulate()
    loop_s = numpy_loop_s(x, power)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        header = ",".join(["workload", "power_w", *(f"c{i}" for i in range(COUNTERS))])
        rows = np.column_stack([np.arange(ROWS) * WORKLOADS // ROWS, power, x])
        np.savetxt(table, rows, "%.8g", ",", header=header, comments="")
        for kind in ("per-frequency", "physical"):
            seconds, searches = command_s(table, kind)
            show(
                f"a search for 4 of 60, {kind} / numpy's lstsq",
                seconds / searches,
                loop_s,
                "s",
                most_ratio=GOAL,
                note=f"{searches} searches, reading included; numpy timed on {SAMPLE} sets",
            )
    return 0 if all_met() else 1


if __name__ == "__main__":
    sys.exit(main())
