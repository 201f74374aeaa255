"""A quick use of every command that writes a file or prints, for tests of what they all promise."""

from pathlib import Path

import machines
from product import FIXTURES, write_table
from simulated import TX2, train

RECORDING = FIXTURES / "recording-1.jk"
MODEL = FIXTURES / "model-1-unified.json"
NETWORKS = FIXTURES / "nn-table-1.csv"
NETWORK_MODEL = FIXTURES / "nn-model-1-auto.json"
TOUCH = ("touch", "ran")
SWEEP = ("sweep", "-L", "n", "1,2", "--progress=progress.jsonl", "--force")
CALIBRATE = ("calibrate", "sensor.csv", "--regions=regions.csv")

# What comes before the file's name, the name, and what comes after it.
WRITERS = {
    "run --summary": (("run", "--summary"), "out.txt", TOUCH),
    "run --curve": (("run", "--curve"), "out.csv", TOUCH),
    "sweep --summary": ((*SWEEP, "--summary"), "out.txt", ("touch", "ran", "{n}")),
    "sweep -o": ((*SWEEP, "-o"), "out.csv", ("touch", "ran", "{n}")),
    "analyze": (("analyze", RECORDING, "--method=raw", "--curve"), "out.csv", ()),
    "export": (("export", RECORDING, "--method=raw", "-o"), "out.parquet", ()),
    "report": (("report", RECORDING, "--method=raw", "-o"), "out.html", ()),
    "calibrate": ((*CALIBRATE, "-o"), "out.json", ()),
    "model fit": (("model", "fit", "table.csv", "-o"), "out.json", ()),
    "model predict": (
        ("model", "predict", MODEL, FIXTURES / "model-rows.csv", "-o"),
        "out.csv",
        (),
    ),
    "nn fit": (("nn", "fit", NETWORKS, "-o"), "out.json", ()),
    "nn predict": (("nn", "predict", NETWORK_MODEL, NETWORKS, "-o"), "out.html", ()),
}
MEASURING = [name for name in WRITERS if name.startswith(("run", "sweep"))]

PRINTERS = [
    ("--help",),
    ("--version",),
    ("run", "--help"),
    ("list",),
    ("analyze", RECORDING, "--method=raw"),
    ("diff", RECORDING, RECORDING, "--method=raw"),
    ("export", RECORDING, "--method=raw", "--output-format=csv", "-o", "-"),
    ("model", "predict", MODEL, FIXTURES / "model-rows.csv"),
    ("nn", "predict", NETWORK_MODEL, NETWORKS),
]


def prepare(writer, folder):
    """Makes its inputs. Gives its arguments, its file, and its exit status when it fails."""
    machines.rapl("0", "package-0")
    rows = [(2 + i % 7 + 2 * (i % 5), i % 7, i % 5) for i in range(40)]
    write_table("table.csv", "power_w,alu,loads", rows)
    if writer == "calibrate":
        load = train(TX2, (0.03, 0.4), (0.03, 0.4), 12, 1)
        TX2.record(load, Path("sensor.csv"), 1)
        load.write_regions(Path("regions.csv"))
    before, name, after = WRITERS[writer]
    return (*before, folder / name, *after), folder / name, 125 if before[0] == "run" else 1
