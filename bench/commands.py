"""Every command's time and memory at its usual size, and at ten times that, on simulated inputs.

A command that waits is timed by the CPU, its children included, and any other by the clock. The
floor is `cksum` of the files that it analyses, or without any, `joulekit --version`.
"""

from __future__ import annotations

import argparse
import contextlib
import http.client
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import inputs
from figures import all_met, show

GOAL = 12
QUADRATIC = 120
ROUNDS = 5
ENOUGH_S = 1  # no further round begins after this long


class Case(NamedTuple):
    command: str  # a number in braces grows with the size
    size: str  # empty if it has none
    waits: bool = False
    quadratic: str = ""  # why the method is


RUN = "10 min of 3 channels at 100 Hz, 6,000 regions"
NAMES = "2,000 regions that all differ"
KERNELS = "20,000 kernels"
RANKS = "16 ranks of 1 min"
WAVE = "2 min at 100 Hz"
ROWS = "20,000 rows; 12 counters, 30 workloads"
SAMPLES = "28 samples of 6 networks with 97 nodes"
EACH_NETWORK = "each network is left out of a fit to all the others"

CASES = [
    Case("analyze run.jk", RUN),
    Case("analyze run.jk --each --json", RUN),
    Case("analyze names.jk", NAMES),
    Case("analyze kernels.jk", KERNELS),
    Case("analyze ranks", RANKS),
    Case("analyze lagging.csv --regions loads.csv --response lag:400ms", WAVE),
    Case("diff run.jk run.jk", RUN),
    Case("diff names.jk names.jk", NAMES),
    Case("calibrate lagging.csv --regions loads.csv", WAVE),
    Case("calibrate lagging.csv --reference meter.csv", WAVE),
    Case("compare lagging.csv --regions loads.csv --reference meter.csv --offset auto", WAVE),
    Case("export run.jk -o out.parquet", RUN),
    Case("export run.jk -o out.csv", RUN),
    Case("export run.jk -o out.json", RUN),
    Case("export kernels.jk -o out.json", KERNELS),
    Case("export run.jk -o out.jk --force", RUN),
    Case("export run.jk -o out.parquet --resample 5ms", RUN),
    Case("export run.jk -o out.csv --resample 5ms", RUN),
    Case("export run.jk -o out.csv --table regions --each", RUN),
    Case("report run.jk -o out.html", RUN),
    Case("report run.jk -o out.html --overlay step", RUN),
    Case("report names.jk -o out.html", NAMES),
    Case("report kernels.jk -o out.html", KERNELS),
    Case("report ranks -o out.html", RANKS),
    Case("report run.jk -o out.svg", RUN),
    Case("model table counted.jk -o out.csv", "10 min of 6 counters"),
    Case("model cluster rows.csv", ROWS),
    Case("model cluster workloads.csv", "100 workloads", quadratic="each pair has a distance"),
    Case("model fit rows.csv", ROWS),
    Case("model fit rows.csv --kind per-frequency --counters c0,c3,c5,c7", ROWS),
    Case("model fit counters.csv", "12 counters; 4,000 rows"),
    Case("model fit workloads.csv", "100 workloads of 26 rows"),
    Case("model predict model.json rows.csv -o out.csv", ROWS),
    Case("model predict model.json rows.csv --adapt --json", ROWS),
    Case("model export model.json", "13 clocks"),
    Case("nn fit samples.csv -o out.json", SAMPLES),
    Case("nn eval samples.csv --method irene", SAMPLES),
    Case("nn eval networks.csv", "4 networks", quadratic=EACH_NETWORK),
    Case("nn predict network.json samples.csv --json", SAMPLES),
    Case("nn predict network.json samples.csv -o out.html", SAMPLES),
    Case("list", "2 packages, 2 fans"),
    Case("restore", "2 settings left over"),
    Case("mark begin step", ""),
    Case("run -- sleep {0.5}", "0.5 s of 2 packages", waits=True),
    Case("run -- joulekit script marks.lua", "10,000 regions, with their program", waits=True),
    Case("run -r {10} -- true", "10 runs", waits=True),
    Case("record -o out.jk --force --duration {0.5}s", "0.5 s", waits=True),
    Case("top --plain --interval 100ms -n {5}", "5 updates", waits=True),
    Case("serve --listen 127.0.0.1:0", "100 scrapes", waits=True),
    Case("stress mul --device cpu --threads 1 --duration {0.2}s", "0.2 s of load", waits=True),
    Case("govern --sensor sim:tx2 --no-settle --budget 6W -- sleep {0.5}", "0.5 s", waits=True),
    Case("sweep -L n POINTS -o out.html -o out.json -- true {n}", "20 points", waits=True),
    Case("script runs.lua", "10 runs", waits=True),
    Case("trigger SCOPE --pause 0 -r {100}", "100 firings at a simulated scope", waits=True),
]


class Usage(NamedTuple):
    ms: float
    mb: float


def scrape(process: subprocess.Popen[str], times: int) -> None:
    said = process.stderr.readline() if process.stderr else ""
    try:
        (port,) = re.findall(r"127\.0\.0\.1:(\d+)", said)
        for _ in range(times):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", int(port))) as server:
                server.request("GET", "/metrics")
                if server.getresponse().status != http.HTTPStatus.OK:
                    sys.exit("a scrape failed")
    finally:
        os.killpg(process.pid, signal.SIGINT)  # which GNU time ignores


def run_once(command: list[str], folder: Path, by_cpu: bool, scale: int) -> Usage:
    """GNU time starts it, since a child of this process would begin with its peak of memory."""
    if "restore" in command:
        inputs.leave_journal(folder / "root")
    began = time.perf_counter()
    with subprocess.Popen(
        ["time", "-o", "used", "-f", "%M", *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session="serve" in command,
    ) as process:
        if "serve" in command:
            scrape(process, 100 * scale)
        said = process.stderr.read() if process.stderr else ""
        _, process.returncode, used = os.wait4(process.pid, 0)
    seconds = used.ru_utime + used.ru_stime if by_cpu else time.perf_counter() - began
    if process.returncode:
        sys.exit(f"{shlex.join(command)[:200]} failed:\n{said}")
    return Usage(1e3 * seconds, int((folder / "used").read_text()) / 1024)


def best(run: Callable[[], Usage]) -> Usage:
    began = time.perf_counter()
    rounds = [run()]
    while len(rounds) < ROUNDS and time.perf_counter() - began < ENOUGH_S:
        rounds.append(run())
    return min(rounds)


def make(folder: Path, name: str, scale: int) -> list[str]:
    """The input's files, written unless they are there."""
    path = folder / name
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        inputs.BY_NAME[name](path, scale)
        os.sync()
    return sorted(map(str, path.iterdir())) if path.is_dir() else [str(path)]


def grow(command: str, scale: int) -> str:
    return re.sub(r"{([\d.]+)}", lambda number: f"{float(number[1]) * scale:g}", command)


def spell(case: Case, folder: Path, scale: int, scope: str) -> tuple[list[str], list[str]]:
    """The command at that scale, and the files that it reads."""
    command, files = ["joulekit"], []
    special = {"POINTS": ",".join(map(str, range(20 * scale))), "SCOPE": f"scpi:{scope}"}
    for word in grow(case.command, scale).split():
        made = make(folder, word, scale) if word in inputs.BY_NAME else []
        command += made or [special.get(word, word)]
        files += made
    return command, files


def measure(case: Case, folder: Path, scope: str, by_cpu: bool) -> None:
    by_cpu |= case.waits

    def usage(scale: int, of_floor: bool = False) -> Usage:
        own = folder / f"x{scale}"
        machine = 1 if case.waits else scale
        make(folder / f"x{machine}", "root", machine)
        own.mkdir(exist_ok=True)
        os.environ["JOULEKIT_SYSROOT"] = str(folder / f"x{machine}" / "root")
        command, files = spell(case, own, scale, scope)
        if of_floor:
            command = ["cksum", *files] if files and not case.waits else ["joulekit", "--version"]
        return best(lambda: run_once(command, own, by_cpu, scale))

    floor, usual = usage(1, of_floor=True), usage(1)
    kind = "CPU time" if by_cpu else "time"
    print(f"{grow(case.command, 1)}   [{case.size or 'it has no size'}]")
    show(f"  {kind}, usual / floor", usual.ms, floor.ms, "ms")
    show("  memory, usual / floor", usual.mb, floor.mb, "MB")
    if not case.size:
        return
    large = usage(10)
    goal, note = (QUADRATIC, f"quadratic: {case.quadratic}") if case.quadratic else (GOAL, "")
    show(f"  {kind}, ten times / usual", large.ms, usual.ms, "ms", most_ratio=goal, note=note)
    show("  memory, ten times / usual", large.mb, usual.mb, "MB", most_ratio=GOAL)


def measure_start_up(folder: Path, by_cpu: bool) -> None:
    ours, floor = (
        min(run_once(command, folder, by_cpu, 1).ms for _ in range(50))
        for command in (["joulekit", "--version"], ["true"])
    )
    show("start-up / `true`, both under GNU time", ours, floor, "ms", most=5)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the inputs; those that are there are kept")
    parser.add_argument("--only", default="", metavar="REGEX", help="the commands that match")
    parser.add_argument("--cpu", action="store_true", help="time all by the CPU, on a busy machine")
    given = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # or `serve` might ignore it too
    os.environ.update(HOME=str(given.folder.absolute()), CUDA_VISIBLE_DEVICES="")
    measure_start_up(given.folder, given.cpu)
    with inputs.simulated_scope() as scope:
        for case in CASES:
            if re.search(given.only, case.command):
                measure(case, given.folder.absolute(), scope, given.cpu)
    return all_met()


if __name__ == "__main__":
    sys.exit(not main())
