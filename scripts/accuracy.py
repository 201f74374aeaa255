"""Measures the figures of docs/accuracy.md and puts them there. Run it through scripts/accuracy."""

from __future__ import annotations

import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from simulated import AVERAGE, TX2, lone_kernels

DOCS = Path(__file__).resolve().parent.parent / "docs"
METHODS = ("raw", "derivative", "fit")
CARDS = {"rtx3090": "RTX 3090", "a100": "A100", "k40m": "K40m"}
SEEDS = 20
LIVE_RUNS = 7

Document = dict[str, Any]


def joulekit(*arguments: object) -> Document:
    output = subprocess.check_output(["joulekit", *map(str, arguments), "--json"])
    document: Document = json.loads(output)
    return document


def rows_of(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def mark_start(folder: Path, seconds: float) -> float:
    """Writes regions for the start of a long kernel, and gives the meter's joules for it."""
    end_s = rows_of(folder / "kernels.csv")[0]["end_s"]
    Path("regions.csv").write_text(
        f"name,start_s,end_s\nkernel,0,{seconds}\nrest,{seconds},{end_s}"
    )
    meter = rows_of(folder / "meter.csv")
    watts = [float(row["power_w"]) for row in meter if 0 <= float(row["time_s"]) <= seconds]
    return statistics.mean(watts) * seconds


def mark_kernels(folder: Path) -> float:
    Path("regions.csv").write_text((folder / "kernels.csv").read_text())
    return sum(float(row["meter_energy_j"]) for row in rows_of(folder / "kernels.csv"))


def errors(folder: Path, truth_j: float, *flags: str) -> list[str]:
    """Of each method, and then the fit's interval."""

    def percent(joules: float | None) -> str:
        return "no top" if joules is None else f"{100 * (joules / truth_j - 1):+.1f}%"

    cells = []
    for method in METHODS:
        arguments = (folder / "sensor.csv", "--regions=regions.csv", f"--method={method}", *flags)
        total = joulekit("analyze", *arguments)["regions"][0]["total"]
        unresolved = method == "fit" and total["status"] == "unresolved"
        cells.append("unresolved" if unresolved else percent(total["energy_j"]))
        cells[-1] = cells[-1] if total["method"] == method else "no response known"
    return [*cells, " to ".join(map(percent, total["interval_j"]))]


def calibrate(folder: Path, *flags: object) -> str:
    arguments = (folder / "sensor.csv", "--regions", folder / "kernels.csv", "--channel=power.draw")
    found = joulekit("calibrate", *arguments, "-o", "profile.json", *flags)["channels"][0]
    constant_s = found.get("tau_s") or found["window_s"]
    return f"{found['kind']} {1000 * constant_s:.0f} ms, every {1000 * found['update_s']:.0f} ms"


def real_tables(recordings: Path) -> dict[str, str]:
    headings = ["Raw", "Derivative", "Fit", "The fit's interval"]
    profile = ("--profile=profile.json", "--channel=power.draw")
    plain, unmetered, metered = [], [], []
    for card, name in CARDS.items():
        folder = recordings / f"{card}_step"
        found = calibrate(folder, "--reference", folder / "meter.csv")
        for seconds, stretch in ((0.16, "First 160 ms"), (1, "First second")):
            truth_j = mark_start(folder, seconds)
            plain.append([name, stretch, *errors(folder, truth_j, "--channel=power.draw")])
            metered.append([name, found, stretch, *errors(folder, truth_j, *profile)])
    for card in ("rtx3090", "a100"):
        folder = recordings / f"{card}_square"
        truth_j = mark_kernels(folder)
        plain.append(
            [CARDS[card], "52 ms kernels", *errors(folder, truth_j, "--channel=power.draw")]
        )
        unmetered.append([CARDS[card], calibrate(folder), *errors(folder, truth_j, *profile)])
    return {
        "plain": table(["Card", "Region", *headings], plain),
        "unmetered": table(["Card", "Response found", *headings], unmetered),
        "metered": table(["Card", "Response found", "Region", *headings], metered),
    }


def simulated_table() -> str:
    lengths_s = [0.02, 0.16, 1]
    rows = []
    for name, sensor in (("TX2: 415 ms lag", TX2), ("1 s average, every 100 ms", AVERAGE)):
        misses: dict[tuple[float, str], list[float]] = {}
        held = []
        for seed in range(SEEDS):
            load = lone_kernels(sensor, lengths_s, each=20, seed=seed)
            files = (
                sensor.record(load, Path("log.csv"), seed),
                "--regions",
                load.write_regions(Path("regions.csv")),
            )
            for method in METHODS:
                for found in joulekit(
                    "analyze", *files, "--response", sensor.response, "--method", method
                )["regions"]:
                    truth_j, total = load.energy_j(found["name"]), found["total"]
                    key = (float(found["name"].split("/")[0]), method)
                    misses.setdefault(key, []).append(100 * abs(total["energy_j"] / truth_j - 1))
                    if method == "fit":
                        held.append(total["interval_j"][0] <= truth_j <= total["interval_j"][1])
        cells = [
            " / ".join(
                f"{statistics.quantiles(misses[seconds, method], n=20)[-1]:.2g}"
                for method in METHODS
            )
            for seconds in lengths_s
        ]
        rows.append([name, *cells, f"{statistics.mean(held):.1%}"])
    return table(["Simulated sensor", "20 ms", "160 ms", "1 s", "Fit's intervals that hold"], rows)


def papers_kernels() -> list[list[Document]]:
    """For each kernel, the simulated sensor's figures and then the truth's."""
    stress = "joulekit stress mul --device cpu --threads 1 --duration"
    script = "".join(f"{stress} {load}; sleep 2; " for load in ("5s", "10s", "1s -r 2 --pause 1s"))
    flags = ("--sensor=sim:tx2", "--no-profiles", "--force", "--output=paper.jk")
    subprocess.run(["joulekit", "run", *flags, "sh", "-c", script], check=True, capture_output=True)
    return [found["channels"] for found in joulekit("analyze", "paper.jk", "--each")["regions"]]


def papers_table() -> str:
    runs = [papers_kernels() for _ in range(LIVE_RUNS)]
    rows = []
    for name, a, b in (("10 s kernel / 5 s kernel", 0, 1), ("Second 1 s kernel / first", 2, 3)):
        ways = ((1, "energy_j"), (0, "raw_energy_j"), (0, "energy_j"))
        truth, raw, fit = ([k[b][view][key] / k[a][view][key] for k in runs] for view, key in ways)
        misses = ([100 * abs(x / t - 1) for x, t in zip(way, truth)] for way in (raw, fit))
        cells = (f"{statistics.median(miss):.2f}% / {max(miss):.2f}%" for miss in misses)
        rows.append([name, f"{statistics.median(truth):.4f}", *cells])
    return table(["Ratio", "Simulated truth", "Raw", "Fit"], rows)


def plot(folder: Path) -> None:
    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes = figure.subplots()
    meter = [row for row in rows_of(folder / "meter.csv") if -0.3 < float(row["time_s"]) < 1.5]
    tens = [meter[i : i + 10] for i in range(0, len(meter), 10)]
    means = (
        [statistics.mean(float(row[key]) for row in ten) for ten in tens]
        for key in ("time_s", "power_w")
    )
    axes.plot(*means, color="0.65", linewidth=3, label="meter")
    mark_start(folder, 0.16)
    for method in METHODS:
        flags = (
            "--regions=regions.csv",
            "--channel=power.draw",
            f"--method={method}",
            "--curve=curve.csv",
        )
        joulekit("analyze", folder / "sensor.csv", *flags)
        rows = [row for row in rows_of(Path("curve.csv")) if -0.5 < float(row["time_s"]) < 1.7]
        points = ([float(row[key]) for row in rows] for key in ("time_s", "corrected_w"))
        axes.plot(*points, drawstyle="steps-pre" if method == "fit" else "default", label=method)
    axes.axvspan(0, 0.16, color="0.93", zorder=0)
    axes.set(xlim=(-0.3, 1.5), xlabel="Seconds since the kernel began", ylabel="Watts")
    axes.set_title("RTX 3090, power.draw, with no set-up; the first 160 ms are a region")
    axes.legend(loc="lower right")
    with matplotlib.rc_context({"svg.hashsalt": "joulekit", "svg.fonttype": "none"}):
        figure.savefig(DOCS / "accuracy.svg", metadata={"Date": None})


def main() -> None:
    recordings = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        tables = {
            **real_tables(recordings),
            "simulated": simulated_table(),
            "paper": papers_table(),
        }
        plot(recordings / "rtx3090_step")
    page = (DOCS / "accuracy.md").read_text()
    for name, text in tables.items():
        page = re.sub(
            f"(<!-- {name} -->\n).*?(<!-- end -->)", f"\\1{text}\\2", page, count=1, flags=re.S
        )
    (DOCS / "accuracy.md").write_text(page)


if __name__ == "__main__":
    main()
