"""What the tests of instruments share."""

import contextlib
import csv
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from product import JOULEKIT, PROGRAMS, analyze, joulekit, parse, started, wait_until

KEEP = ("-o", "run.jk", "--force")


@pytest.fixture
def own():
    """Closes the simulators that it is given, once the test is over."""
    with contextlib.ExitStack() as stack:
        yield lambda simulator: stack.enter_context(contextlib.closing(simulator))


@pytest.fixture
def pins(monkeypatch, tmp_path):
    """Preloads the drivers of pins, and gives their log."""
    monkeypatch.setenv("LD_PRELOAD", str(PROGRAMS / "libpins.so"))
    monkeypatch.setenv("PINS_LOG", str(tmp_path / "pins.log"))
    return tmp_path / "pins.log"


def during(action, *flags):
    """Measures a command that lasts for as long as `action` does."""
    script = "touch begun; until [ -e done ]; do sleep 0.02; done"
    options = ("--json", "--summary", "summary.json", *KEEP, *flags)
    with started(
        JOULEKIT, "run", *options, "--", "sh", "-c", script, stderr=subprocess.PIPE
    ) as run:
        wait_until(lambda: Path("begun").exists() or run.poll() is not None)
        if run.poll() is None:
            action()
        Path("done").touch()
        assert run.wait(120) == 0, run.stderr.read()
    return parse(Path("summary.json").read_text())


def refusal(*flags, status=125):
    """What `run` says when it cannot start."""
    message = joulekit("run", *flags, "--", "touch", "ran", status=status).stderr
    assert not Path("ran").exists()
    return message


def write_json(path, document):
    Path(path).write_text(json.dumps({"schema": 1, **document}))
    return path


def run_start(recording="run.jk"):
    """The time that the recording's results call 0."""
    with open(recording, "rb") as file:
        found = re.search(rb'"kind":"run","command":0,"start_ns":(\d+)', file.read(1 << 22))
    return int(found[1]) / 1e9


def samples(channel, recording="run.jk"):
    """A channel's times, on the simulators' clock, and its watts."""
    analyze(recording, "--channel", channel, "--method", "raw", "--curve", "curve.csv")
    with open("curve.csv") as file:
        rows = [(row["time_s"], row["raw_w"] or "nan") for row in csv.DictReader(file)]
    times, watts = np.array(rows, float).T
    return times + run_start(recording), watts


def lateness_s(times, watts, load, window_s):
    """By how much readings, each a mean over the window before it, are placed after the truth."""

    def misfit(shift_s):
        ends = times - shift_s
        return sum(abs(load.mean_w(end - window_s, end) - w) for end, w in zip(ends, watts))

    return min(np.arange(-8e-3, 8e-3, 1e-4), key=misfit)


def true_j(load, document, recording="run.jk"):
    start = run_start(recording)
    return load.joules(start, start + document["duration_s"])
