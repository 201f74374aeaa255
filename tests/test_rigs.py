"""Rig files and pulse channels, on logs whose every joule is known."""

import json
from pathlib import Path

import machines
import numpy as np
import pytest
from lab import KEEP, refusal, write_json
from product import (
    FIXTURES,
    analyze,
    channel,
    counted,
    joulekit,
    only,
    parse,
    region,
    run,
    warns,
    write_table,
)
from pytest import approx

WATTS = {"slot": 50, "cables": 250, "cpu": 80, "b0": 51, "b1": 130, "b2": 125, "b3": 84, "b4": 6}
RAILS = [
    {"name": "slot", "sensors": {"scopes": "slot", "bricklets": "b0"}},
    {"name": "12VHPWR", "sensors": {"scopes": ["cables"], "bricklets": ["b1", "b2"]}},
    {"name": "GPU", "role": "gpu", "adds": ["slot", "12VHPWR"], "sensors": {"board": "nvml"}},
    {"name": "CPU", "role": "cpu", "sensors": {"scopes": "cpu", "bricklets": "b3"}},
    {"name": "3.3V", "sensors": {"bricklets": "b4"}},
]


def pulses(times):
    """They rise at 0.05 s, 0.15 s and so on, and last 20 ms."""
    return 3.3 * np.clip(
        np.minimum((times - 0.049) % 0.1, 0.022 - (times - 0.049) % 0.1) / 0.002, 0, 1
    )


def bench_log(signal=pulses, header="sync [V]"):
    """One second of steady rails, and a channel of pulses."""
    columns = {**WATTS, "nvml": 270, "wall": 440}
    times = np.arange(1001) / 1000
    names = ",".join(["time [s]", *(f"{name} [W]" for name in columns), header])
    rows = [(t, *columns.values(), f"{v:.4f}") for t, v in zip(times, signal(times))]
    return write_table("log.csv", names, rows)


def rig(rails=RAILS, **keys):
    return "--rig", write_json("rig.json", {"rails": rails, **keys})


def compare(*args):
    return parse(joulekit("compare", "--json", *args).stdout, "compare")


def test_rails_are_added_and_each_watt_counts_once():
    assert analyze(bench_log())["total"] is None
    document = analyze("log.csv", *rig(reference="scopes"))
    for name, joules in (("12VHPWR/bricklets", 255), ("GPU/bricklets", 306), ("GPU/scopes", 300)):
        assert channel(document, f"rig/{name}")["energy_j"] == approx(joules)
    assert channel(document, "csv/b1")["parent"] == "rig/12VHPWR/bricklets"
    assert channel(document, "csv/b1")["role"] == "gpu"
    assert counted(document) == ["GPU (scopes)", "b4", "cpu"]
    assert document["total"]["energy_j"] == approx(386)
    message = joulekit(
        "analyze", "log.csv", *rig(), "--total", "b1+rig/GPU/scopes", status=1
    ).stderr
    assert "measure the same watts" in message


def test_compare_gives_each_rail_against_the_scopes_and_all_against_the_wall():
    flags = (bench_log(), *rig(reference="scopes", wall="wall", pulses="sync"))
    tables = compare(*flags)
    assert {(c["rail"], c["sensor"]): c["deviation_pct"] for c in tables["channels"]} == approx(
        {
            ("slot", "bricklets"): 2,
            ("12VHPWR", "bricklets"): 2,
            ("GPU", "bricklets"): 2,
            ("GPU", "board"): -10,
            ("CPU", "bricklets"): 5,
        }
    )
    frames = region(channel(tables, "csv/nvml"), "frame")["occurrences"]
    assert [(f["energy_j"], f["reference_j"]) for f in frames] == [approx((27, 30))] * 9
    assert [(w["sensor"], w["energy_j"], w["rails"], w["lacks"]) for w in tables["wall"]] == [
        ("scopes", approx(380), ["GPU", "CPU"], ["3.3V"]),
        ("bricklets", approx(396), ["GPU", "CPU", "3.3V"], []),
        ("board", approx(270), ["GPU"], ["CPU", "3.3V"]),
    ]
    assert tables["wall"][1]["deviation_pct"] == approx(-10)
    lines = [" ".join(line.split()) for line in joulekit("compare", *flags).stdout.splitlines()]
    assert "GPU board (measured) 270 J 300 J -10.00% 270 W 9 27.0 J -10.00% -10.00%" in lines
    assert "All rails against the wall (measured)" in lines
    assert "GPU by board, against rig/GPU/scopes" in joulekit("compare", *flags, "-v").stdout


def test_a_sensor_that_sees_a_part_of_a_rail_is_not_held_against_the_whole():
    rails = [
        {"name": "slot", "sensors": {"bricklets": "b0"}},
        RAILS[1],
        {**RAILS[2], "sensors": {}},
    ]
    tables = compare(bench_log(), *rig(rails, reference="scopes", wall="wall"))
    assert [c["rail"] for c in tables["channels"]] == ["12VHPWR"]
    assert (tables["wall"][1]["rails"], tables["wall"][1]["lacks"]) == (["12VHPWR"], ["slot"])


def test_compare_needs_some_ground_truth():
    assert "--rig FILE" in joulekit("compare", bench_log(), status=2).stderr
    assert "names no ground truth" in joulekit("compare", "log.csv", *rig(), status=1).stderr


def test_a_recording_keeps_its_rig_and_another_replaces_it():
    machines.orin_nano()
    both = [{"name": "chips", "sensors": {"ina": ["VDD_SOC", "VDD_CPU_GPU_CV"]}}]
    flags = ("--sensor", "jetson", "--no-settle", "--method", "raw")
    plain = run("sleep 0.1", *flags)
    document = run("sleep 0.1", *flags, *rig(both), *KEEP)
    parts_w = sum(channel(plain, name)["mean_w"] for name in ("VDD_SOC", "VDD_CPU_GPU_CV"))
    assert counted(document) == ["chips (ina)"] and document["total"]["mean_w"] == approx(parts_w)
    assert counted(analyze("run.jk")) == ["chips (ina)"]
    again = analyze("run.jk", *rig([{"name": "all", "sensors": {"ina": "VDD_IN"}}]))
    assert counted(again) == ["VDD_IN"]
    assert [(c["id"], c["parent"]) for c in again["channels"]] == [
        (c["id"], c["parent"]) for c in plain["channels"]
    ]
    overlapping = [{"name": "twice", "sensors": {"ina": ["VDD_IN", "VDD_SOC"]}}]
    assert "are in the rail 'twice' already" in refusal("--sensor", "jetson", *rig(overlapping))


@pytest.mark.parametrize(
    ("role", "total"), [("gpu", ["GPU", "package-0"]), ("cpu", ["GPU"]), ("other", ["GPU"])]
)
def test_a_sensor_outside_the_rig_counts_only_if_it_cannot_overlap(role, total):
    machines.hwmon("meter", {"name": "ina226", "power1_input": 5000000, "power1_label": "GPU"})
    machines.put(
        "sys/class/powercap/intel-rapl:0",
        {"name": "package-0", "energy_uj": 1, "max_energy_range_uj": 10**12},
    )
    rails = [{"name": "card", "role": role, "sensors": {"shunt": "GPU"}}]
    assert counted(run("true", "--sensor", "hwmon", "--sensor", "rapl", *rig(rails))) == total


@pytest.mark.parametrize(
    ("rails", "keys", "words"),
    [
        (RAILS, {"schema": 2}, "version 2"),
        (RAILS, {"referance": "scopes"}, "there is no key 'referance'"),
        (RAILS, {"reference": "scope"}, "is no sensor of any rail"),
        (RAILS, {"wall": "socket"}, "no power channel is called 'socket'"),
        ([], {}, '"rails"'),
        ([RAILS[0], RAILS[0]], {}, 'rail 2: it needs a "name" of its own'),
        ([RAILS[0], {**RAILS[0], "name": "again"}], {}, "are in the rail 'slot' already"),
        ([{"name": "a", "sensors": {"s": ["b1", "b1"]}}], {}, "are in the rail 'a' already"),
        ([{"name": "a", "sensors": {"s": ["b1", 2]}}], {}, "those of 1 to 32 channels"),
        ([{"name": "a", "sensors": {"s": "sync"}}], {}, "no power channel is called 'sync'"),
        ([{"name": "a", "sensors": ["b1"]}], {}, '"sensors" is an object'),
        ([{"name": "a"}], {}, "no sensor sees all of 'a'"),
        ([RAILS[2]], {}, "no rail above it is called 'slot'"),
        ([*RAILS, {"name": "a", "adds": ["slot", "CPU"]}], {}, "'slot' is a part of 'GPU' already"),
        ([{**RAILS[0], "role": "graphics"}], {}, "is one of: other, cpu"),
    ],
)
def test_a_wrong_rig_is_named(rails, keys, words):
    message = joulekit("analyze", bench_log(), *rig(rails, **keys), status=1).stderr
    assert "rig.json" in message and words in message


def test_a_rig_as_an_editor_saves_it():
    expected = analyze(bench_log(), *rig())["total"]
    text = json.dumps({"schema": 1, "rails": RAILS}, indent="\t").replace("\n", "\r\n")
    Path("rig.json").write_bytes(text.replace('"b1"', '"B1"').encode("utf-8-sig"))
    assert analyze("log.csv", "--rig", "rig.json")["total"] == expected
    Path("rig.json").write_text('{"schema": 1,\n"rails": [],}')
    assert "rig.json:2: " in joulekit("analyze", "log.csv", "--rig", "rig.json", status=1).stderr


def frame_times(*flags, name="frame"):
    document = analyze("log.csv", "--each", "--total", "cpu", *flags)
    return [(r["start_s"], r["duration_s"]) for r in document["regions"] if r["name"] == name]


@pytest.mark.parametrize(
    ("settings", "first_s", "count"),
    [
        ("", 0.05, 9),
        (",edge=falling", 0.07, 9),
        (",threshold=825mV", 0.0495, 9),
        (",delay=6ms", 0.044, 9),
    ],
)
def test_pulses_become_frames(settings, first_s, count):
    bench_log()
    expected = [approx((first_s + i / 10, 0.1), abs=5e-5) for i in range(count)]
    assert frame_times("--pulses", f"sync,name=swap{settings}", name="swap") == expected


def test_only_whole_frames_count():
    bench_log()
    assert len(frame_times("--pulses", "sync,edge=both")) == 19
    assert len(frame_times("--pulses", "sync", "--from", "0.1s", "--to", "0.5s")) == 3
    frames = region(analyze("log.csv", "--pulses", "sync", "--total", "cpu"), "frame")
    assert frames["total"]["per_unit_j"] == {"frame": approx(8)}
    lines = Path("log.csv").read_text().splitlines(keepends=True)
    Path("log.csv").write_text("".join(lines[:420] + lines[500:]))
    starts = [start for start, _ in frame_times("--pulses", "sync")]
    assert starts == approx([0.05, 0.15, 0.25, 0.55, 0.65, 0.75, 0.85], abs=5e-5)


def test_noise_neither_makes_frames_nor_splits_them():
    noise = np.random.default_rng(1).normal(0, 0.1, 1001)
    bench_log(lambda times: pulses(times) + noise)
    assert len(frame_times("--pulses", "sync")) == 9
    for signal in (
        lambda t: noise,
        lambda t: 0.01 * (noise > 0),
        lambda t: np.sin(50 * t),
        np.zeros_like,
    ):
        message = joulekit("analyze", bench_log(signal), "--pulses", "sync", status=1).stderr
        assert "sync shows no pulses" in message


def test_pulses_that_are_barely_seen_are_doubted():
    log = bench_log(lambda times: np.arange(len(times)) % 100 == 50, header="trigger")
    document = analyze(log, "--pulses", "trigger")
    assert region(document, "frame")["count"] == 9 and warns(document, "one sample wide")


def test_marked_frames_of_the_same_name_stay_apart():
    log = bench_log()
    joulekit(
        "export",
        log,
        "--regions",
        write_table("r.csv", "name,start_s,end_s", [("frame", 0.1, 0.2)]),
        "-o",
        "log.jk",
    )
    document = analyze("log.jk", "--pulses", "sync")
    assert [region(document, name)["count"] for name in ("frame", "frame (pulses)")] == [1, 9]


def test_a_scopes_own_file_gives_rails_and_frames():
    times = np.arange(1001) / 1000
    rows = [(f"{t - 0.1:.5E}", 12, 0.5, f"{v:.4f}") for t, v in zip(times, pulses(times))]
    log = write_table("WFM01.CSV", "in s,C1 in V,C2 in V,C3 in V", rows)
    columns = ("--column", "voltage=C1", "--column", "current=C2:10A")
    frames = region(analyze(log, *columns, "--pulses", "C3"), "frame")
    assert (frames["count"], frames["total"]["energy_j"]) == (9, approx(54))


def test_stored_rigs_apply_whole():
    for stored in sorted(FIXTURES.glob("rig-*.json")) or ["absent"]:
        tables = compare(FIXTURES / "recording-1-instruments.jk", "--rig", stored)
        assert [c["rail"] for c in tables["channels"]] == ["slot", "cables", "GPU"]
        assert [w["rails"] for w in tables["wall"]] == [["GPU"], ["GPU"]]
        assert only(tables["channels"][0]["regions"])["name"] == "swap"
