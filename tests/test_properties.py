"""What must hold of any files, on seeded random ones. tests/unit/properties.c does the same for
traces in memory. Times here are round, as in real logs, so that every comparison has its ties."""

import itertools
import json
import os
import random
from decimal import Decimal
from pathlib import Path

import chips
import numpy as np
import pytest
from product import analyze, joulekit, only, parse, write_table
from pytest import approx
from recordings import Recording
from simulated import AVERAGE, COUNTER, GLIMPSE, TX2, train

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "2")))
METHODS = ("raw", "derivative", "fit")
STATUSES = ("ok", "partial", "unresolved", "missing")


def figures(document):
    """Every status and energy, by region and channel. A null is -1."""
    found = {}
    for summary in (document, *document["regions"]):
        for energy in (summary["total"], *summary["channels"]):
            place = (summary.get("name"), energy["host"], energy["id"])
            low, high = energy["interval_j"] or (None, None)
            named = {**energy, "low": low, "high": high}
            found[(*place, "status")] = STATUSES.index(energy["status"])
            for key in ("energy_j", "raw_energy_j", "attributed_j", "low", "high"):
                found[(*place, key)] = -1 if named.get(key) is None else named[key]
    return found


def random_log(seed, column):
    """Rows and regions in whole milliseconds, with a hole in the rows."""
    rng = random.Random(seed)
    step_ms = rng.choice((5, 10, 20, 50, 100))
    watts = np.full(8000, 60.0)
    regions = []
    for _ in range(25):
        start_ms = 25 * rng.randrange(40, 240)
        regions.append((f"r{rng.randrange(4)}", start_ms, start_ms + 25 * rng.randint(1, 24)))
        watts[start_ms : regions[-1][2]] += rng.uniform(10, 80)
    joules = np.cumsum(watts) / 1000
    sensed = np.convolve(watts - 60, np.ones(200) / 200)[:8000] + 60
    values = sensed + np.random.default_rng(seed).normal(0, 0.3, 8000) if "_w" in column else joules
    hole_ms = rng.randrange(2000, 12000)
    times_ms = (ms for ms in range(0, 8000, step_ms) if not hole_ms < ms < hole_ms + 12 * step_ms)
    return [(ms, f"{values[max(0, ms - (ms + 13) % 100)]:.2f}") for ms in times_ms], regions


def analyze_shifted(seed, column, response, method, shift_s):
    def stamp(ms):
        return Decimal(ms) / 1000 + Decimal(shift_s)

    rows, regions = random_log(seed, column)
    write_table("log.csv", f"time_s,{column}", [(stamp(ms), value) for ms, value in rows])
    write_table("r.csv", "name,start_s,end_s", [(n, stamp(a), stamp(b)) for n, a, b in regions])
    return figures(
        analyze("log.csv", "--regions=r.csv", "--response", response, "--method", method)
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("column", "response"),
    [("power_w", "boxcar:200ms@100ms"), ("power_w", "lag:100ms"), ("energy_j", "none@100ms")],
)
def test_a_shift_in_time_changes_nothing(column, response, method, seed):
    expected = analyze_shifted(seed, column, response, method, "0")
    for shift_s in ("1798000000.123", "-4.35", "86400.7"):
        found = analyze_shifted(seed, column, response, method, shift_s)
        assert found == approx(expected, rel=1e-5, abs=1e-5), shift_s


@pytest.mark.threads
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")
@pytest.mark.parametrize("method", ["raw", "fit"])
def test_the_number_of_cores_changes_no_bit(method):
    """Long enough for the regions, the excerpts and the draws all to be shared out."""
    rng = np.random.default_rng(1)
    rows = zip(np.arange(20000) / 50, rng.normal(100, 5, 20000).round(2))
    edges = np.sort(rng.uniform(0, 400, 2 * 5000)).reshape(-1, 2)
    write_table("log.csv", "time_s,power_w", rows)
    write_table("r.csv", "name,start_s,end_s", [(f"r{i % 40}", *e) for i, e in enumerate(edges)])
    flags = ("log.csv", "--regions=r.csv", "--response=lag:100ms", "--method", method)
    one_core = ("taskset", "-c", min(os.sched_getaffinity(0)))
    assert analyze(*flags, before=one_core) == analyze(*flags)


def random_rank(rng, rank):
    """Two ranks share a node, and with it a counter that wraps. Each has a GPU that lags."""
    start_s = rng.uniform(0, 2)
    end_s = start_s + rng.uniform(1, 3)
    made = Recording(start_s, end_s, f"n{rank // 2}", 100 + rank // 2, rank=rank, ranks=3, job=7)
    counter = {"quantity": "energy", "kind": "cumulative", "role": "cpu", "wrap": 70}
    made.channel("rapl/package-0", lambda t: (50 * t + 9 * np.sin(3 * t)) % 70, **counter)
    beat = rng.uniform(2, 9)
    made.channel(f"nvml/GPU-{rank}", lambda t: 90 + 20 * np.sin(beat * t), response="lag:50ms")
    for _ in range(6):
        made.region(f"r{rng.randrange(3)}", *sorted(rng.uniform(start_s, end_s) for _ in "ab"))
    return made.save(f"{rng.randrange(10**6)}.jk")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_a_jobs_files_does_not_matter(method, seed):
    rng = random.Random(seed)
    files = [random_rank(rng, rank) for rank in range(3)]
    first, *others = (
        analyze(*order, "--method", method) for order in itertools.permutations(files)
    )
    assert first["total"]["energy_j"] > 0
    for other in others:
        assert figures(other) == approx(figures(first))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_log_cut_into_files_in_any_order_is_that_log(seed):
    rng = random.Random(seed)
    rows = [
        (1798000000 + Decimal(ms) / 1000, value) for ms, value in random_log(seed, "power_w")[0]
    ]
    cuts = [0, *sorted(rng.sample(range(2, len(rows) - 2, 2), 2)), len(rows)]
    files = [write_table(f"{a}.csv", "time_s,power_w", rows[a:b]) for a, b in zip(cuts, cuts[1:])]
    flags = ("--response", "boxcar:200ms@100ms")
    whole = figures(analyze(write_table("whole.csv", "time_s,power_w", rows), *flags))
    for order in itertools.permutations(files):
        assert figures(analyze(*order, *flags)) == approx(whole)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("sensor", [TX2, AVERAGE, GLIMPSE, COUNTER], ids=lambda s: s.response)
def test_a_profile_reads_back_as_what_was_found(sensor, seed):
    load = train(sensor, (0.03, 0.4), (0.03, 0.4), 12, seed)
    files = (sensor.record(load, Path("log.csv"), seed), "--regions", load.write_regions(Path("r")))
    shown = parse(joulekit("calibrate", "--json", *files, "-o", "p.json").stdout, "profile")
    profile = parse(Path("p.json").read_text(), "profile")
    assert profile == shown
    entry, rng = only(profile["channels"]), random.Random(seed)
    plain = only(analyze(*files, "--response", entry["response"])["channels"])
    entry.update(gain=rng.uniform(0.8, 1.2), offset_w=rng.uniform(0, 3))
    Path("p.json").write_text(json.dumps(profile))
    document = analyze(*files, "--profile=p.json")
    found = only(document["channels"])
    assert found["response"] == entry["response"]
    assert found["mean_w"] == approx(entry["gain"] * plain["mean_w"] + entry["offset_w"], rel=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "kind", [("per-frequency",), ("unified", "--static=0.5W", "--anchor=400MHz"), ("physical",)]
)
def test_a_model_read_back_predicts_what_it_did_when_it_was_fitted(kind, seed):
    rng = random.Random(seed)
    table = chips.chip(seed, workloads=4, rows=6, noise=rng.uniform(0, 0.1), leakage=0.01)
    counters = ",".join(rng.sample(chips.NAMES, rng.randint(1, 4)))
    fitted = chips.fit(table, "--kind", *kind, "--counters", counters, "-o", "model.json")
    assert chips.predict("table.csv")["errors"] == fitted["train"]
