"""Time and memory of analysing a job of many simulated one-hour recordings, beside one node's."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from figures import all_met, show
from recordings import Recording

RANKS_PER_NODE = 4
HOUR_S = 3600


def simulate(path: Path, rank: int, ranks: int, period_s: float) -> None:
    """A package that the node's ranks share, a GPU of its own, and a step every five seconds."""
    start_s = rank % RANKS_PER_NODE * 0.1
    host = f"n{rank // RANKS_PER_NODE}"
    made = Recording(start_s, start_s + HOUR_S, host, rank=rank, ranks=ranks, job=1)
    counter = {"quantity": "energy", "kind": "cumulative", "role": "cpu"}
    made.channel("rapl/package-0", lambda t: 90 * (t + 1), period_s, **counter)
    made.channel(f"nvml/GPU-{rank}", lambda t: 250 + 100 * np.sin(t), period_s)
    for step in range(1, HOUR_S - 5, 5):
        made.region("solve", step, step + 4).region("exchange", step + 4, step + 5)
    made.save(path)


def analyze(paths: list[Path]) -> tuple[float, float]:
    """The seconds and the megabytes that it takes, measured by GNU time's own small process."""
    with tempfile.NamedTemporaryFile("r") as used:
        began = time.perf_counter()
        command = ["time", "-o", used.name, "-f", "%M", "joulekit", "analyze", *map(str, paths)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - began, int(used.read()) / 1024


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1000)
    parser.add_argument("--period-s", type=float, default=0.01)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{rank}.jk") for rank in range(given.ranks)]
        for rank, path in enumerate(paths):
            simulate(path, rank, given.ranks, given.period_s)
        os.sync()
        size_gb = sum(path.stat().st_size for path in paths) / 1e9
        one_s, one_mb = min(analyze(paths[:1]) for _ in range(3))
        _, node_mb = analyze(paths[:RANKS_PER_NODE])
        tenth_s, _ = analyze(paths[: given.ranks // 10])
        all_s, all_mb = analyze(paths)
    whole = f"{given.ranks} ranks' hours / a tenth of them"
    show(whole, all_s, tenth_s, "s", most_ratio=12, note=f"{size_gb:.1f} GB; one: {one_s:.3f} s")
    show("  their memory / one node's", all_mb, node_mb, "MB", most_ratio=1.5)
    show("  their memory / one recording's", all_mb, one_mb, "MB", most_ratio=3)
    return all_met()


if __name__ == "__main__":
    sys.exit(not main())
