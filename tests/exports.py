"""What the tests of export share."""

import csv
from pathlib import Path

from product import FIXTURES, analyze, joulekit, write_table
from recordings import Recording

RECORDING = FIXTURES / "recording-1.jk"
RAMP = [(i / 2, 100.5 + i) for i in range(21)]
NAMES = ["=1+1", "'=kept", "+a", "-b", "@c", "'plain", 'say "hi", ok; é', "</script>", "two\nlines"]


def ramp():
    return write_table("log.csv", "time_s,power_w", RAMP)


def rank(number, start_s, end_s, watts):
    """One of two on a node, with a GPU of its own. Both solve from 2 s to 3 s."""
    made = Recording(start_s, end_s, "n1", 100, rank=number, ranks=2, job=7)
    made.channel(f"nvml/GPU-{number}", lambda t: 0 * t + watts)
    return made.region("solve", 2, 3).save(f"{number}.jk")


def regions(rows):
    with open("regions.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("name", "start_s", "end_s"), *rows])
    return "--regions", "regions.csv"


def export(*args, to, **options):
    joulekit("export", *args, "-o", to, **options)
    return Path(to)


def assert_reads_back(*args, endings=("csv", "jk"), analysis=()):
    expected = analyze(*args, *analysis)
    for ending in endings:
        assert analyze(export(*args, "--force", to=f"out.{ending}"), *analysis) == expected, ending
    return expected
