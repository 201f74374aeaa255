"""An empty region in Python, beside Zeus's window and CodeCarbon's task, on one fake RAPL zone.

python_regions.py [FOLDER] makes the zone in FOLDER, by default /dev/shm.
"""

from __future__ import annotations

import functools
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joulekit
from figures import all_met, show

ROUNDS = 15
GOAL = 0.1


class Zone:
    def __init__(self, root: Path) -> None:
        self.folder = root / "sys/class/powercap"
        self.counter = self.folder / "intel-rapl:0/energy_uj"
        self.counter.parent.mkdir(parents=True)
        self.counter.with_name("name").write_text("package-0\n")
        self.counter.with_name("max_energy_range_uj").write_text("262143328850\n")
        self.counter.write_text("123456789012\n")

    def add_one_joule(self) -> None:
        time.sleep(0.05)
        value = int(self.counter.read_text()) + 1_000_000
        with self.counter.open("r+") as file:
            file.write(f"{value}\n")
        time.sleep(0.05)


def expect_one_joule(tool: str, joules: float | None) -> None:
    if joules is None or abs(joules - 1) > 0.01:
        sys.exit(f"{tool} does not read the fake zone: it saw {joules} J of 1 J")


def zeus(zone: Zone) -> Callable[[], None]:
    from zeus.device.cpu import rapl
    from zeus.monitor import ZeusMonitor

    rapl.RAPL_DIR = str(zone.folder)
    monitor = ZeusMonitor(gpu_indices=[], cpu_indices=[0])

    def window(body: Callable[[], None] | None = None) -> Any:
        monitor.begin_window("empty", sync_execution=False)
        if body:
            body()
        return monitor.end_window("empty", sync_execution=False)

    expect_one_joule("Zeus", window(zone.add_one_joule).cpu_energy[0])
    return window


def codecarbon(zone: Zone) -> Callable[[], None]:
    """Only the offline tracker: the default one contacts cloud and location services."""
    from codecarbon import OfflineEmissionsTracker
    from codecarbon.core import cpu
    from codecarbon.external import hardware

    # It has no setting for where RAPL is.
    cpu.is_rapl_available = functools.partial(cpu.is_rapl_available, str(zone.folder))
    hardware.IntelRAPL = lambda **given: cpu.IntelRAPL(**{**given, "rapl_dir": str(zone.folder)})
    tracker = OfflineEmissionsTracker(
        country_iso_code="FRA", output_methods=[], allow_multiple_runs=True
    )

    def task(body: Callable[[], None] | None = None) -> Any:
        tracker.start_task()
        if body:
            body()
        return tracker.stop_task()

    expect_one_joule("CodeCarbon", task(zone.add_one_joule).cpu_energy * 3.6e6)
    return task


def region() -> None:
    with joulekit.region("empty"):
        pass


def microseconds(job: Callable[[], None], count: int) -> float:
    """Of the whole process's CPU time, so that the recorder's thread is paid for too."""
    began = time.process_time()
    for _ in range(count):
        job()
    return (time.process_time() - began) / count * 1e6


def ours(zone: Zone) -> tuple[float, float]:
    """A region's cost while it is measured, and the further cost of analysing it."""
    count = 50_000
    with joulekit.measure("rapl") as run:
        marked_us = microseconds(region, count)
        with joulekit.region("check"):
            zone.add_one_joule()
        began = time.process_time()
    result = run.result
    analysed_us = (time.process_time() - began) / count * 1e6
    check = result.region("check").total
    expect_one_joule("joulekit", check.energy_j if check else None)
    if result.region("empty").count != count:
        sys.exit(f"joulekit lost {result.lost_marks} marks")
    return marked_us, analysed_us


def main(root: Path) -> bool:
    logging.disable()
    zone = Zone(root)
    window, task = zeus(zone), codecarbon(zone)
    rounds = [
        (
            *ours(zone),
            microseconds(region, 50_000),
            microseconds(window, 3000),
            microseconds(task, 50),
        )
        for _ in range(ROUNDS)
    ]
    marked, analysed, unmeasured, zeus_us, carbon_us = (
        sorted(c)[ROUNDS // 2] for c in zip(*rounds)
    )
    show("an empty Python region / a Zeus window", marked, zeus_us, "us", most_ratio=GOAL)
    show("  with its analysis / a Zeus window", marked + analysed, zeus_us, "us")
    show("  when nobody measures / a Zeus window", unmeasured, zeus_us, "us")
    show("  measured / a CodeCarbon task", marked, carbon_us, "us")
    return all_met()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=(sys.argv[1:] or ["/dev/shm"])[0]) as folder:
        os.environ.update(JOULEKIT_SYSROOT=folder, CUDA_VISIBLE_DEVICES="")
        sys.exit(not main(Path(folder)))
