"""`calibrate`, `compare` and `stress`."""

import dataclasses
import json
import shutil
from pathlib import Path

import machines
import pytest
from product import (
    PROGRAMS,
    analyze,
    call,
    channel,
    joulekit,
    listing,
    only,
    parse,
    region,
    run,
    warns,
    write_table,
)
from pytest import approx
from simulated import AVERAGE, COUNTER, GLIMPSE, TICK_S, TX2, train

RANDOM = (0.03, 0.4)


def calibrate(*args):
    return parse(joulekit("calibrate", "--json", *args).stdout, "profile")


def compare(*args):
    return parse(joulekit("compare", "--json", *args).stdout, "compare")


def record(sensor, on_s=RANDOM, off_s=RANDOM, count=30, seed=1):
    load = train(sensor, on_s, off_s, count, seed)
    sensor.record(load, Path("sensor.csv"), seed)
    load.write_regions(Path("regions.csv"))
    return load


def write_meter(load, gain=1, offset_w=0, shift_s=0, rails=(1,)):
    rows = [
        (
            f"{(i + 0.5) * TICK_S + shift_s:.5f}",
            *(part * (gain * load.watts[i] + offset_w) for part in rails),
        )
        for i in range(0, len(load.watts), 2)
    ]
    return write_table(
        "meter.csv", "time_s" + "".join(f",rail{i}_w" for i in range(len(rails))), rows
    )


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("sensor", "key", "tolerance"),
    [(TX2, "tau_s", 0.03), (AVERAGE, "window_s", 0.03), (GLIMPSE, "window_s", 0.2)],
)
def test_the_response_is_found_from_a_square_wave(sensor, key, tolerance, seed):
    record(sensor, count=60, seed=seed)
    found = only(calibrate("sensor.csv", "--regions", "regions.csv")["channels"])
    assert (found["kind"], found[key]) == (sensor.kind, approx(sensor.constant_s, rel=tolerance))
    assert found["update_s"] == approx(sensor.update_s, rel=0.01) and found["step_w"] == approx(
        sensor.step
    )
    assert abs(found["delay_s"]) < 0.008 and found["residual_pct"] < 5
    assert (found["gain"], found["offset_w"], found["metered"]) == (1, 0, False)
    assert 0.014 <= found["sampling"]["min_s"] + 1e-9 < found["sampling"]["max_s"] <= 0.0151


def test_a_delay_is_found_with_its_sign():
    record(TX2).write_regions(Path("regions.csv"), late_s=0.02)
    found = only(calibrate("sensor.csv", "--regions", "regions.csv")["channels"])
    assert found["delay_s"] == approx(0.02, abs=0.002)


def test_a_sensor_with_no_lag_and_a_stepping_counter():
    load = record(COUNTER)
    found = only(calibrate("sensor.csv", "--regions", "regions.csv")["channels"])
    assert (found["kind"], found["update_s"]) == ("none", approx(0.1, rel=0.01))
    dataclasses.replace(TX2, constant_s=1e-6, noise_w=0.3).record(load, Path("sensor.csv"), 1)
    assert only(calibrate("sensor.csv", "--regions", "regions.csv")["channels"])["kind"] == "none"


def test_a_load_that_cannot_tell_responses_apart_gives_a_warning():
    record(GLIMPSE, (1, 1), (1, 1), count=3)
    document = calibrate("sensor.csv", "--regions", "regions.csv")
    assert only(document["channels"])["ambiguous"] and warns(document, "cannot tell")
    assert warns(document, "a square wave of random lengths can")


def test_a_random_wave_that_cannot_tell_them_apart_is_not_advised_again():
    load = train(GLIMPSE, RANDOM, RANDOM, 15, 1)
    dataclasses.replace(GLIMPSE, noise_w=25).record(load, Path("sensor.csv"), 1)
    document = calibrate("sensor.csv", "--regions", load.write_regions(Path("regions.csv")))
    assert "quiet machine" in only(w for w in document["warnings"] if "cannot tell" in w)


def test_a_meter_gives_gain_and_offset_and_the_profile_applies_them():
    load = record(AVERAGE)
    found = only(
        calibrate("sensor.csv", "--reference", write_meter(load, 1.05, 2), "-o", "p.json")[
            "channels"
        ]
    )
    assert (found["gain"], found["offset_w"]) == (approx(1.05, rel=0.005), approx(2, abs=0.7))
    on = region(analyze("sensor.csv", "--regions", "regions.csv", "--profile", "p.json"), "on")
    assert on["total"]["energy_j"] == approx(
        1.05 * load.energy_j("on") + 2 * on["duration_s"], rel=0.01
    )
    assert "x sensor" in joulekit("calibrate", "sensor.csv", "--reference", "meter.csv").stdout


def test_what_cannot_be_calibrated_says_why():
    load = record(TX2)
    far = write_meter(load, shift_s=1000)
    assert "--regions" in joulekit("calibrate", "sensor.csv", status=1).stderr
    assert (
        "does not overlap"
        in joulekit("calibrate", "sensor.csv", "--reference", far, status=1).stderr
    )
    flat = write_table("flat.csv", "time_s,power_w", [(i / 50, 5 + i % 2) for i in range(900)])
    assert (
        "follows the load" in joulekit("calibrate", flat, "--regions=regions.csv", status=1).stderr
    )
    assert "no sensor here" in joulekit("calibrate", status=1).stderr
    assert (
        "machine"
        in joulekit("calibrate", "sensor.csv", "--regions=regions.csv", "--save", status=1).stderr
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not a profile"),
        ('{"schema": 1, "channels": []}', "not a profile"),
        ('{"schema": 2}', "newer joulekit"),
        ('{"schema": 1, "channels": [{"id": "csv/power", "kind": "lag"}]}', "no valid"),
        (
            '{"schema": 1, "channels": [{"id": "csv/power", "kind": "none", "gain": -1}]}',
            "no valid",
        ),
        ('{"schema": 1, "channels": [{"id": "other", "kind": "none"}]}', "none of its channels"),
    ],
)
def test_bad_profiles(content, cause):
    Path("p.json").write_text(content)
    log = write_table("log.csv", "time_s,power_w", [(0, 1), (1, 1)])
    message = joulekit("analyze", log, "--profile", "p.json", status=1).stderr
    assert "p.json" in message and cause in message


@pytest.mark.threads
def test_live_calibration_is_kept_for_later_runs():
    """How near it comes to 415 ms depends on the machine being quiet, so that is not looked at."""
    done = joulekit("calibrate", "--sensor=sim:tx2", "--duration=6s", "--json", "--save")
    found = only(parse(done.stdout, "profile")["channels"])
    assert (found["id"], found["origin"], found["replaces"]) == (
        "sim/tx2",
        "simulated",
        "lag:415ms",
    )
    run("true", "--sensor=sim:tx2", "--no-settle", "-o", "later.jk")
    assert (
        channel(run("true", "--sensor=sim:tx2", "--no-settle", "--no-profiles"), "tx2")["response"]
        == "lag:415ms"
    )
    only(Path(".config/joulekit/profiles").iterdir()).unlink()
    assert channel(analyze("later.jk"), "tx2")["response"] == found["response"]
    assert "saved profile" in joulekit("analyze", "later.jk").stdout
    assert "saved profile" not in joulekit("analyze", "later.jk", "--response=lag:1s").stdout


def test_a_saved_profile_is_dropped_when_the_chips_settings_change():
    chip = machines.ina3221("1-0040", {"VDD_IN": 6})
    host = listing()["metadata"]["host"]
    entry = {
        "id": "jetson/VDD_IN",
        "kind": "lag",
        "tau_s": 0.4,
        "gain": 1.5,
        "replaces": "lag:143.36ms",
    }
    name = "".join(c if c.isalnum() or c == "-" else "_" for c in f"{host}_jetson/VDD_IN")
    machines.put(
        "../.config/joulekit/profiles",
        {f"{name}.json": json.dumps({"schema": 1, "channels": [entry]})},
    )
    (chip / "update_interval").write_text("0\n")
    assert run("sleep 0.1", "--no-settle")["total"]["mean_w"] == approx(9)
    (chip / "samples").write_text("64\n")
    document = run("sleep 0.1", "--no-settle")
    assert document["total"]["mean_w"] == approx(6) and warns(document, "settings have changed")


def test_compare_in_total_by_region_and_by_frame():
    load = record(TX2)
    load.regions = [("frame", start, end) for _, start, end in load.regions]
    flags = ("--regions", load.write_regions(Path("regions.csv")), "--response", TX2.response)
    document = compare(
        "sensor.csv", "--reference", write_meter(load, 1.25, rails=(0.2, 0.8)), *flags
    )
    sensor = only(document["channels"])
    frames = only(sensor["regions"])
    assert document["reference"]["aligned_by"] == "axis" and warns(document, "rails, and added")
    assert [sensor["deviation_pct"], frames["deviation_pct"]] == approx([-20, -20], abs=0.5)
    assert frames["raw_deviation_pct"] < -40 and len(frames["occurrences"]) == 30
    assert all(frame["deviation_pct"] == approx(-20, abs=3) for frame in frames["occurrences"])
    rail = compare("sensor.csv", "--reference=meter.csv", "--reference-channel=rail1", *flags)
    assert only(rail["channels"])["deviation_pct"] == approx(0, abs=0.5)
    assert "30 times" in joulekit("compare", "sensor.csv", "--reference=meter.csv", *flags).stdout


@pytest.mark.parametrize(
    ("shift_s", "flags", "how"),
    [
        (2.345, (), "correlation"),
        (-500, ("--offset=auto",), "correlation"),
        (-500, ("--offset=500s",), "offset"),
    ],
)
def test_compare_lines_the_clocks_up(shift_s, flags, how):
    meter = write_meter(record(TX2), shift_s=shift_s)
    document = compare("sensor.csv", "--reference", meter, "--response", TX2.response, *flags)
    assert document["reference"]["offset_s"] == approx(-shift_s, abs=0.015)
    assert document["reference"]["aligned_by"] == how
    assert only(document["channels"])["deviation_pct"] == approx(0, abs=0.5)


def test_compare_by_the_calendar_over_the_time_that_both_cover():
    sensor = write_table(
        "s.csv", "time,a_w,b_w", [(f"2026-03-01 10:00:{s:02}", 3, 8) for s in range(30)]
    )
    meter = write_table("m.csv", "time,power_w", [(1772359220 + s, 10) for s in range(30)])
    document = compare(sensor, "--reference", meter, "--total", "a+b")
    assert (document["total"]["duration_s"], document["total"]["deviation_pct"]) == approx((9, 10))
    assert document["reference"]["aligned_by"] == "clock"
    later = write_table("m.csv", "time,power_w", [(1772369220 + s, 10) for s in range(30)])
    assert "does not overlap" in joulekit("compare", sensor, "--reference", later, status=1).stderr
    assert (
        "no pattern"
        in joulekit("compare", sensor, "--reference", later, "--offset=auto", status=1).stderr
    )


def test_compare_with_a_channel_of_the_same_recording():
    run("marker burn 300", "--sensor=sim:tx2", "-o", "run.jk")
    document = compare("run.jk", "--reference-channel", "sim/true")
    assert (
        only(document["channels"])["id"] == "sim/tx2"
        and document["reference"]["origin"] == "simulated"
    )


@pytest.mark.threads
@pytest.mark.parametrize("load", ["mul", "mem", "sin"])
def test_loads_on_the_cpu(load):
    flags = ("--duration=100ms", "-r2", "--pause=50ms", "--threads=2", "--device=cpu")
    document = run(["joulekit", "stress", load, *flags], "--each")
    first, second = document["regions"]
    assert first["name"] == load and min(first["duration_s"], second["duration_s"]) >= 0.1
    assert second["start_s"] - first["start_s"] >= 0.15 and document["command_cpu_s"] > 0


def test_the_square_wave_has_random_lengths():
    document = run("joulekit stress square --duration 3s --threads 1 --device cpu", "--each")
    lengths = [r["duration_s"] for r in document["regions"] if r["name"] == "on"]
    assert len(lengths) >= 4 and max(lengths) > 1.5 * min(lengths) and document["duration_s"] >= 3


@pytest.fixture
def cuda(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(PROGRAMS / "cuda"))


def test_a_load_on_the_gpu_fills_it_in_short_kernels(cuda):
    assert region(run("joulekit stress mul --duration 350ms"), "mul")["duration_s"] >= 0.35
    *launches, last = [line.split() for line in Path("launches.txt").read_text().splitlines()]
    assert {threads for threads, _ in launches} == {str(82 * 1536)} and last == ["released"]
    assert max(int(ns) for _, ns in launches) == 100000000


def test_no_gpu_means_the_cpu_but_a_failing_one_is_an_error(cuda, monkeypatch):
    monkeypatch.setenv("STUB_CUDA_FAIL", "init")
    joulekit("stress", "mul", "--duration=10ms")
    assert "no CUDA-capable" in joulekit("stress", "mul", "--device=gpu", status=1).stderr
    monkeypatch.setenv("STUB_CUDA_FAIL", "launch")
    assert "launch failure" in joulekit("stress", "mul", status=1).stderr


@pytest.mark.skipif(not shutil.which("ptxas"), reason="no CUDA toolkit")
@pytest.mark.parametrize("load", ["mul", "mem", "sin"])
def test_nvidias_assembler_accepts_the_kernels(cuda, load):
    joulekit("stress", load, "--duration=1ms")
    report = call("ptxas", "-v", "-arch=sm_75", "load.ptx").stderr
    # With more than 32 registers not every thread would run at once, and the load would last twice.
    assert int(report.split("Used ")[1].split()[0]) <= 32
