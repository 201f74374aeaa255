"""Sweeps with counters: their passes, and the training table."""

# Fixtures are imported, and then named again as arguments.
# ruff: noqa: F811

import csv
import json
import os
import signal
from pathlib import Path

import pytest
from product import JOULEKIT, PROJECT, call, joulekit, only, started, wait_until, write_table
from pytest import approx
from sweeps import QUICK, gpu, lines, statuses, sweep  # noqa: F401
from test_counters import needs_stub, perf, sampling  # noqa: F401

SOFTWARE = ("--counters", "task-clock,page-faults", "--per-pass", 1)


def rows(path):
    return list(csv.DictReader(lines(path)))


def test_passes_are_joined_for_each_workload_and_clock(perf):
    flags = ("--sensor", "sim:tx2", "--clock", "gpu=624MHz,max", "-L", "w", "a,b", *SOFTWARE)
    tables = ("--idle", "0.3s", "--table", "all.csv", "--idle-table", "idle.csv")
    document = sweep("echo {w} >> seen; sleep 0.3", *flags, *tables)
    assert document["sweep"]["counters"] == [["task-clock"], ["page-faults"]]
    assert sorted(lines("seen")) == list("aaaabbbb")
    for point in document["points"]:
        assert len([c for c in point["conditions"] if c["id"].startswith("counter/")]) == 2
    found = rows("all.csv")
    clocks = ("624.75", "1300.5")
    assert {(row["workload"], row["clock_mhz"]) for row in found} == {
        (name, mhz) for name in ("a", "b", "idle") for mhz in clocks
    }
    assert all(row["task-clock"] and row["page-faults"] for row in found)
    idle = [row["task-clock"] for row in found if row["workload"] == "idle"]
    assert [row["task-clock"] for row in rows("idle.csv")] == idle
    assert sorted(os.listdir()) == ["all.csv", "idle.csv", "seen", "summary.json"]


@needs_stub
def test_it_finds_how_many_passes_the_chip_needs(gpu, sampling):
    """The stand-in counts two metrics at once."""
    names = [f"cupti:sm__{letter}.sum" for letter in "abc"]
    flags = ("--counters", ",".join([*names, names[0]]))
    assert "Pass 2 counts: cupti:sm__c.sum" in joulekit("sweep", *flags, "--dry-run", "true").stderr
    document = sweep("sleep 0.6", *flags, "--table", "all.csv", "--recordings", "kept")
    assert document["sweep"]["counters"] == [names[:2], names[2:]]
    assert sorted(os.listdir("kept")) == ["point-0000-pass-1.jk", "point-0000-pass-2.jk"]
    assert any(all(row[name] for name in names) for row in rows("all.csv"))
    assert float(rows("all.csv")[0]["power_w"]) == approx(6)


def test_counters_that_cannot_be_read_are_refused_at_once(gpu):
    for flags, status, words in [
        (("--counters", "no-such-event"), 1, "no-such-event"),
        (("--counters", "cupti:sm__a.sum"), 1, "cupti:sm__a.sum cannot be read"),
        (("--table", "all.csv"), 2, "needs --counters"),
        (("--counters", "task-clock", "--idle-table", "idle.csv"), 2, "needs --idle"),
    ]:
        assert words in joulekit("sweep", *flags, "touch", "ran", status=status).stderr
    assert os.listdir() == ["root"]


def test_a_point_whose_later_pass_fails_gives_no_rows(gpu, perf):
    script = "echo >> {w}; sleep 0.3; test {w} = good -o $(wc -l < {w}) = 1"
    document = sweep(script, "-L", "w", "good,bad", *SOFTWARE, "--table", "all.csv")
    assert statuses(document) == ["measured", "failed"]
    assert {row["workload"] for row in rows("all.csv")} == {"good"}


@pytest.mark.parametrize("set_aside", [False, True])
def test_the_table_has_the_points_from_before_a_reboot(gpu, perf, set_aside):
    script = "test -e mended -o {w} = a || { touch waiting; exec sleep 60; }; sleep 0.3"
    flags = ["-L", "w", "a,b", "--in-order", *SOFTWARE, "--table", "all.csv"]
    with started(JOULEKIT, "sweep", *QUICK, *flags, "--", "sh", "-c", script) as process:
        wait_until(Path("waiting").exists)
        process.send_signal(signal.SIGKILL)
    Path("mended").touch()
    if set_aside:
        sweep(script, *flags)
        flags += ["--progress", only(Path().glob("*.old"))]
        Path("all.csv").unlink()
    sweep(script, *flags, "--resume")
    assert {row["workload"] for row in rows("all.csv")} == {"a", "b"}


@pytest.mark.heavy
def test_the_documented_procedure_gives_both_models(perf, monkeypatch):
    monkeypatch.setenv("CLOCKS", "gpu=522MHz,624MHz,max")
    monkeypatch.setenv("DURATION", "1s")
    call("sh", PROJECT / "examples/dvfs_model.sh")
    for kind in ("per-frequency", "physical"):
        assert json.loads(Path(f"{kind}.json").read_text())["kind"] == kind
        predicted = joulekit("model", "predict", f"{kind}.json", "training.csv", "--json").stdout
        assert json.loads(predicted)["errors"]["mape"] < 25
    # The idle table serves a unified model, on a board whose lowest clocks share a voltage and
    # whose clock itself draws power.
    idle = [{**row, "power_w": 1 + float(row["clock_mhz"]) / 1000} for row in rows("idle.csv")]
    write_table("idle.csv", ",".join(idle[0]), [row.values() for row in idle])
    Path("volts.csv").write_text("frequency_mhz,voltage_v\n522.75,0.8\n624.75,0.8\n1300.5,1.1\n")
    flags = ("--kind", "unified", "--idle", "idle.csv", "--voltage-table", "volts.csv", "--json")
    fitted = joulekit("model", "fit", "training.csv", "--counters", "task-clock", *flags).stdout
    assert json.loads(fitted)["kind"] == "unified"
