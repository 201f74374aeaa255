"""The timeline for Perfetto, Chrome and Tracy."""

import json
import random
from collections import defaultdict
from pathlib import Path

from exports import NAMES, RAMP, RECORDING, assert_reads_back, export, ramp, rank, regions
from product import analyze, only, parse, write_table
from pytest import approx


def timeline(*args):
    return parse(export(*args, to="out.json").read_text(), "timeline")


def counters(document):
    found = defaultdict(list)
    for event in (e for e in document["traceEvents"] if e["ph"] == "C"):
        key, value = only(event["args"].items())
        found[key].append((event["ts"] / 1e6, value))
    return found


def slices(document, category="region"):
    return [e for e in document["traceEvents"] if e.get("cat") == category]


def zones_in_tracy(document):
    """Tracy's importer cuts times to whole nanoseconds, sorts begins and ends by time, and lets
    each end close the innermost zone of its thread."""
    edges = []
    for event in slices(document):
        start = int(event["ts"] * 1000.0)
        edges += [(start, event, True), (start + int(event["dur"] * 1000.0), event, False)]
    stacks, zones = defaultdict(list), []
    for time, event, begins in sorted(edges, key=lambda edge: edge[0]):
        stack = stacks[event["pid"], event["tid"]]
        if begins:
            stack.append((event["name"], time))
        else:
            zones.append((*stack.pop(), time))
    return sorted(zones)


def test_power_lies_beside_regions_that_carry_their_energy():
    document = timeline(ramp(), *regions([("forward", 2, 4)]))
    assert counters(document) == {"csv/power:raw_w": RAMP}
    forward = only(slices(document))
    assert (forward["ts"], forward["dur"]) == (2e6, 2e6)
    assert forward["args"]["energy_j"] == approx(213) and forward["args"]["origin"] == "measured"


def test_means_start_where_their_step_does():
    log = write_table("log.csv", "time_s,energy_j", [(0, 100), (1, 110), (3, 170)])
    assert counters(timeline(log)) == {"csv/energy:raw_w": [(0, 10), (1, 30), (3, 30)]}
    resampled = counters(timeline(ramp(), "--resample", "5s"))
    assert resampled["total:power_w"] == resampled["csv/power:raw_w"] == [(0, 105.5), (5, 115.5)]


def test_corrected_power_has_a_track_of_its_own():
    tracks = counters(timeline(ramp(), "--response", "lag:500ms"))
    assert tracks["csv/power:raw_w"] == RAMP
    steps = tracks["csv/power:corrected_w"]
    energy = sum(w * (min(b, 10) - max(a, 0)) for (a, w), (b, _) in zip(steps, steps[1:]) if b > 0)
    assert energy == approx(1115, rel=0.002)


def test_a_gap_is_marked_and_never_zero():
    log = write_table("log.csv", "time_s,power_w", [(t + 20 * (t > 5), w) for t, w in RAMP])
    document = timeline(log)
    gap = only(slices(document, "joulekit"))
    assert (gap["name"], gap["ts"], gap["dur"]) == ("no reading", 5e6, 20.5e6)
    assert min(w for _, w in counters(document)["csv/power:raw_w"]) > 100


def test_overlapping_and_adjoining_regions_survive_tracy_s_import():
    chance = random.Random(1)
    starts = [chance.randrange(10**6) for _ in range(200)]
    rows = [(f"r{i}", s, s + chance.randrange(10**5)) for i, s in enumerate(starts)]
    rows += [(f"next{i}", 2 * 10**6 + 1001 * i, 2 * 10**6 + 1001 * (i + 1)) for i in range(300)]
    table = write_table("regions.csv", "name,start_ns,end_ns", rows)
    assert zones_in_tracy(timeline(ramp(), "--regions", table)) == sorted(rows)


def test_a_recording_s_lead_in_moves_nothing_below_zero():
    document = timeline(RECORDING)
    first_run = next(e for e in slices(document, "joulekit") if e["name"] == "run")
    assert first_run["ts"] == approx(document["joulekitZeroNanoseconds"] / 1000) != 0
    twice = analyze(RECORDING, "--regions", "out.json")["regions"]
    once = analyze(RECORDING)["regions"]
    assert [(r["name"], r["duration_s"]) for r in twice] == [
        (r["name"], approx(r["duration_s"])) for r in once
    ]
    assert [r["count"] for r in twice] == [2 * r["count"] for r in once]


def test_each_rank_has_its_own_regions_and_energy():
    document = timeline(rank(0, 0, 4, 100), rank(1, 2, 8, 200))
    names = {
        e["pid"]: e["args"]["name"] for e in document["traceEvents"] if e["name"] == "process_name"
    }
    found = [(names[e["pid"]][:6], e["args"]["energy_j"]) for e in slices(document)]
    assert found == [("rank 0", approx(100)), ("rank 1", approx(200))]


def test_kernels_lie_by_gpu_and_stream_and_read_back():
    on_gpu = {"ph": "X", "pid": 0, "tid": 7}
    events = [
        {"ph": "X", "name": "launch", "pid": 500, "tid": 501, "ts": 1e6, "dur": 3e6},
        {**on_gpu, "name": "step", "cat": "gpu_user_annotation", "ts": 1e6, "dur": 4e6},
        {**on_gpu, "name": "gemm", "cat": "kernel", "ts": 2e6, "dur": 2e6},
    ]
    Path("trace.json").write_text(json.dumps(events))
    document = timeline(ramp(), "--regions", "trace.json")
    names = {e["tid"]: e["args"]["name"] for e in document["traceEvents"] if e["ph"] == "M"}
    assert [(e["name"], names[e["pid"]], names[e["tid"]]) for e in slices(document)] == [
        ("launch", "process 500", "thread 501"),
        ("step (GPU)", "gpu0", "stream 7"),
        ("gemm", "gpu0", "stream 7"),
    ]
    gemm = assert_reads_back(ramp(), "--regions", "trace.json")["regions"][2]
    assert gemm["total"]["attributed_j"] == approx(213)


def test_names_and_times_come_back_from_a_timeline():
    events = [{"ph": "X", "name": n, "ts": (i - 4) * 1e6, "dur": 1e6} for i, n in enumerate(NAMES)]
    Path("trace.json").write_text(json.dumps(events))
    log = write_table("log.csv", "time_s,power_w", [(t - 5, w) for t, w in RAMP])
    assert [e["name"] for e in slices(timeline(log, "--regions", "trace.json"))] == NAMES
    again = analyze(log, "--regions", "out.json", "--each")
    assert again == analyze(log, "--regions", "trace.json", "--each")
