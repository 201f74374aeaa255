"""What the tests of sweeps and scripts share."""

import json
from pathlib import Path

import machines
import pytest
from product import joulekit, parse, validator

QUICK = ("--no-settle", "--response", "none")
FOUND = ["306000000", "918000000"]


@pytest.fixture
def gpu():
    """A Jetson that draws 6 W. Gives its GPU's devfreq folder."""
    machines.orin_nano()
    return machines.devfreq()


def limits(folder):
    return [(folder / name).read_text().strip() for name in ("min_freq", "max_freq")]


def lines(path):
    return Path(path).read_text().splitlines()


def read_sweep(path="summary.json"):
    document = parse(Path(path).read_text(), "sweep")
    own = set(validator("sweep").schema["definitions"]["point"]["properties"])
    own -= {"runs", "duration_s", "total"}
    for point in document["points"]:
        if point["status"] == "measured":
            parse(json.dumps({"schema": 1, **{k: point[k] for k in point.keys() - own}}))
    return document


def sweep(script, *flags, **options):
    """Sweeps a shell script, or a list of arguments."""
    command = ["sh", "-c", script] if isinstance(script, str) else script
    output = ("--json", "--summary", "summary.json")
    joulekit("sweep", *QUICK, *output, *flags, "--", *command, **options)
    return read_sweep()


def statuses(document):
    return [point["status"] for point in document["points"]]


def notes(document, words):
    return any(words in note for note in document["best"]["notes"])
