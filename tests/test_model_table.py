"""`model table`, on recordings with a known truth and on the CSV of ncu and nvprof."""

import csv
import gzip
import sys
from pathlib import Path

import numpy as np
import pytest
from product import DATA, PROJECT, joulekit, needs_data, only, parse, warns
from pytest import approx

sys.path.insert(0, str(PROJECT / "scripts"))
from recordings import Recording

FINE_S = np.arange(-3, 30, 0.001)
OTHER = {"counting": "unknown", "response": None}


def wave(time_s):
    return 1 + np.sin(1.5 * time_s)


def count(recording, name, rate):
    total = np.cumsum(rate(FINE_S)) * 0.001
    keys = {"quantity": "count", "kind": "cumulative", **OTHER}
    return recording.channel(f"counter/{name}", lambda t: np.interp(t, FINE_S, total), 0.05, **keys)


def steady(recording, name, value, quantity, **keys):
    return recording.channel(
        name, lambda t: value + 0 * t, 0.25, quantity=quantity, **OTHER, **keys
    )


def board(power=lambda t: 2 + 3 * wave(t), end_s=6, mhz=None, command="./app", **keys):
    recording = Recording(0, end_s, "host", command=command).channel("gpu", power, **keys)
    return steady(recording, "gpu/clock", mhz * 1e6, "frequency") if mhz else recording


def table(*args):
    facts = parse(joulekit("model", "table", *args, "-o", "t.csv", "--json").stdout, "model-table")
    with Path("t.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == facts["rows"]
    return rows, facts


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def test_windows_hold_rates_and_power_of_the_same_time():
    rows, facts = table(count(board(), "ops", lambda t: 1e6 * wave(t)).save("a.jk"))
    assert column(rows, "power_w") == approx(2 + 3e-6 * column(rows, "ops"), abs=0.02)
    assert column(rows, "duration_s").sum() == approx(6)
    assert np.median(column(rows, "duration_s")) == approx(0.25)
    assert (facts["origin"], facts["workloads"], facts["warnings"]) == (
        "measured",
        {"./app": 24},
        [],
    )
    assert len(table("a.jk", "--window", "1s")[0]) == 6
    assert column(table("a.jk", "--from", "2s", "--to", "3s")[0], "duration_s").sum() == approx(1)


def test_lag_is_corrected_before_power_meets_the_counters():
    lagged = [2.0]
    for watts in 2 + 3 * wave(FINE_S[1:]):
        lagged.append(lagged[-1] + (watts - lagged[-1]) * 0.001 / 0.4)
    recording = board(lambda t: np.interp(t, FINE_S, lagged), response="lag:400ms")
    count(recording, "ops", wave).save("a.jk")

    def worst_w(*flags):
        rows = table("a.jk", *flags)[0][1:-1]
        return np.abs(column(rows, "power_w") - 2 - 3 * column(rows, "ops")).max()

    assert worst_w() < 0.15
    assert worst_w("--method", "raw") > 1


def test_the_chips_own_clock_voltage_and_temperature_are_columns():
    recording = count(board(mhz=998.4, device="gpu"), "ops", wave)
    steady(recording, "cpu/policy0/clock", 2e9, "frequency", role="cpu")
    steady(recording, "gpu/memory-clock", 1.6e9, "frequency")
    steady(recording, "supply/voltage", 19, "voltage", device="supply")
    steady(recording, "supply/current", 1, "current", device="supply")
    steady(recording, "gpu/voltage", 0.9, "voltage")
    steady(recording, "gpu/temperature", 51, "temperature")
    steady(recording, "counter/nvml:load", 0.4, "load")
    names = ["clock_mhz", "memory_clock_mhz", "voltage_v", "temperature_c", "nvml:load [%]"]
    rows, _ = table(recording.save("a.jk"))
    assert {tuple(row[n] for n in names) for row in rows} == {("998.4", "1600", "0.9", "51", "40")}


def test_passes_are_joined_by_workload_clock_and_place_in_the_run():
    for mhz in (500, 1000):
        count(board(mhz=mhz), "a", wave).save(f"a{mhz}.jk")
        slower = board(lambda t: 2 + 3 * wave(t / 1.1), 6.6, mhz)
        count(slower, "b", lambda t, mhz=mhz: mhz * wave(t / 1.1) / 1.1).save(f"b{mhz}.jk")
    rows, facts = table("a500.jk", "b1000.jk", "a1000.jk", "b500.jk", "--window", "200ms")
    assert not facts["warnings"]
    per_mhz = column(rows, "b") / column(rows, "clock_mhz")
    assert per_mhz == approx(column(rows, "a"), abs=0.06)
    assert column(rows, "duration_s").sum() == approx(12.6)


def test_passes_that_cannot_be_joined_or_are_unlike_are_pointed_out():
    count(board(), "a", wave).save("a.jk")
    count(board(lambda t: 8 - 3 * wave(t), command="./other"), "b", wave).save("b.jk")
    assert warns(table("a.jk", "b.jk")[1], "some rows lack a, b")
    rows, facts = table("n=4=a.jk", "n=4=b.jk")
    assert {row["workload"] for row in rows} == {"n=4"}
    assert warns(facts, "may not belong together")


def test_rows_may_be_runs_or_regions():
    def load(time_s):
        return 1.0 * ((time_s > 1) & (time_s <= 3))

    recording = count(board(lambda t: 2 + 6 * load(t)), "ops", lambda t: 300 * load(t))
    recording.region("solve", 1.1, 2.9).region("rest", 4, 5).save("a.jk")
    run = only(table("a.jk", "--rows", "runs")[0])
    assert (float(run["power_w"]), float(run["ops"])) == approx((4, 100), rel=0.01)
    rows, _ = table("a.jk", "--rows", "regions")
    assert [row["workload"] for row in rows] == ["solve", "rest"]
    assert [*column(rows, "power_w"), *column(rows, "ops")] == approx([8, 2, 300, 0])


def test_windows_without_power_are_left_out():
    recording = board(lambda t: np.where((t > 2.1) & (t < 2.9), np.nan, 5))
    rows, facts = table(count(recording, "ops", wave).save("a.jk"))
    assert column(rows, "power_w") == approx(5)
    assert len(rows) == 20 and warns(facts, "4 row(s) were left out")


@pytest.mark.parametrize("origin", ["estimated", "simulated"])
def test_weak_power_is_marked_from_the_table_to_the_prediction(origin):
    rows, facts = table(count(board(origin=origin), "ops", wave).save("a.jk"))
    assert {row["origin"] for row in rows} == {facts["origin"]} == {origin}
    assert f"{origin} power" in joulekit("model", "fit", "t.csv", "-o", "m.json").stdout
    predicted = joulekit("model", "predict", "m.json", "t.csv", "--json").stdout
    assert parse(predicted, "model-predict")["trained_on"] == origin
    assert origin in joulekit("model", "predict", "m.json", "t.csv").stdout


def test_an_event_named_like_power_stays_a_counter_and_a_command_stays_text():
    rows, _ = table(count(board(command="=evil()"), "CORE_POWER", wave).save("a.jk"))
    assert rows[0]["workload"] == "'=evil()"
    fitted = parse(joulekit("model", "fit", "t.csv", "--json").stdout, "model-fit")
    assert fitted["counters"] == ["counter/CORE_POWER"]


def test_bad_input_names_its_cause_and_keeps_the_old_table():
    Path("t.csv").write_text("old")
    two = count(board(counting="unknown"), "ops", wave).channel("x", wave, counting="unknown")
    for file, words in ((board().save("a.jk"), "--counters"), (two.save("b.jk"), "--power")):
        assert words in joulekit("model", "table", file, "-o", "t.csv", status=1).stderr
    assert "gone.jk" in joulekit("model", "table", "gone.jk", "-o", "t.csv", status=1).stderr
    assert Path("t.csv").read_text() == "old"
    assert table("b.jk", "--power", "x")[1]["power"] == "x"


NCU_DETAILS = """==PROF== Connected to process 7
result: 1, 2
"ID","Process ID","Kernel Name","Section","Metric Name","Metric Unit","Metric Value","Rule Name"
"0","7","scale(float *, int)","S","dram__bytes.sum","Kbyte","1,000.50",
"0","7","scale(float *, int)","S","gpu__time_duration.sum","usecond","20",
"0","7","scale(float *, int)","S","busy.pct","%","40",
"0","7","scale(float *, int)","S","","","","Advice"
"1","7","scale(float *, int)","S","dram__bytes.sum","Mbyte","3.00",
"1","7","scale(float *, int)","S","gpu__time_duration.sum","ms","0.04",
"1","7","scale(float *, int)","S","busy.pct","%","60",
"""
NCU_RAW = """"ID","Process ID","Kernel Name","dram__bytes.sum","gpu__time_duration.sum","busy.pct"
"","","","byte","nsecond","%"
"0","7","scale(float *, int)","1,000,500","20,000","40"
"1","7","scale(float *, int)","3,000,000","40,000","60"
"""
NCU_GERMAN = """ID;Process ID;Kernel Name;dram__bytes.sum;gpu__time_duration.sum;busy.pct
;;;Kbyte;nsecond;%

0;7;scale(float *, int);1.000,5;20.000;40
1;7;scale(float *, int);3.000;40.000;60
"""
NVPROF = """==9== Event result:
"Device","Kernel","Invocations","Event Name","Min","Max","Avg","Total"
"Tegra X1 (0)","void add<int>(int*)",100,"warps",1,90,50,5000
"Tegra X1 (0)","mul(float*)",10,"warps",1,900,500,5000

==9== Metric result:
"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"
"Tegra X1 (0)","void add<int>(int*)",100,"l2_throughput","L2",1MB/s,3GB/s,2.000000KB/s
"Tegra X1 (0)","void add<int>(int*)",100,"dram_utilization","D","Low (1)","Mid (5)","Low (3)"
"Tegra X1 (0)","mul(float*)",10,"l2_throughput","L2",1MB/s,3GB/s,1.000000KB/s
"Tegra X1 (0)","mul(float*)",10,"dram_utilization","D","Low (1)","Max (10)","High (8)"
"""


@pytest.mark.parametrize("text", [NCU_DETAILS, NCU_RAW, NCU_GERMAN], ids=["details", "raw", "de"])
def test_every_layout_of_ncu_gives_the_same_means(text):
    Path("p.csv.gz").write_bytes(gzip.compress(text.encode()))
    rows, facts = table("p.csv.gz")
    assert only(rows) == {
        "workload": "scale(float *, int)",
        "duration_s": "0.00003",
        "dram__bytes.sum": "2000250",
        "busy.pct [%]": "50",
    }
    assert (facts["counts"], facts["origin"], facts["warnings"]) == ("per-row", None, [])


def test_a_profile_cut_off_loses_only_its_last_line():
    Path("p.csv").write_text(NCU_RAW[:-12])
    rows, facts = table("p.csv")
    assert only(rows)["dram__bytes.sum"] == "1000500" and warns(facts, "p.csv:4")


def test_kernels_get_their_power_and_times_from_regions_of_their_name():
    Path("p.csv").write_text(NVPROF)
    recording = board(lambda t: np.where(t < 3, 4.0, 9.0))
    recording.kernel("add<int>", 0.5, 1, "gpu").kernel("add<int>", 2, 2.5, "gpu")
    recording.kernel("mul(float*)", 3.5, 5.5, "gpu").save("a.jk")
    rows, facts = table("p.csv", "a.jk")
    assert (facts["rows_are"], facts["counts"]) == ("regions", "per-second")
    for name, values in {
        "power_w": [4, 9],
        "warps": [100, 250],
        "l2_throughput": [2048, 1024],
        "dram_utilization": [3, 8],
    }.items():
        assert column(rows, name) == approx(values)


def test_on_a_jetson_a_kernel_has_the_power_of_the_gpus_rail():
    Path("p.csv").write_text(NVPROF)
    recording = Recording(0, 4, "host").channel("VDD_IN", lambda t: 7 + 0 * t, role="module")
    recording.channel("VDD_GPU", lambda t: 3 + 0 * t, parent="VDD_IN")
    rows, facts = table("p.csv", recording.kernel("mul(float*)", 1, 3, "GPU-1").save("a.jk"))
    assert (only(rows)["power_w"], facts["power"]) == ("3", "VDD_GPU")
    assert warns(facts, "were left out: void add<int>")


def test_a_profile_joins_a_whole_run_of_its_workload():
    Path("p.csv").write_text(NVPROF)
    Path("q.csv").write_text(NCU_DETAILS)
    board(lambda t: 5 + 0 * t, 4).save("a.jk")
    board(lambda t: 7 + 0 * t, 2, command="./b").save("b.jk")
    assert column(table("p.csv", "a.jk")[0], "warps") == approx([2500])
    assert "NAME=FILE" in joulekit("model", "table", "p.csv", "a.jk", "b.jk", status=1).stderr
    a, b = table("a=p.csv", "b=q.csv", "a=a.jk", "b=b.jk")[0]
    assert (a["power_w"], a["warps"], a["dram__bytes.sum"]) == ("5", "2500", "")
    assert (b["power_w"], b["dram__bytes.sum"], b["busy.pct [%]"]) == ("7", "2000250", "50")


@needs_data
def test_real_profiles():
    rows, _ = table(DATA / "logs/ncu/summary_metrics.csv")
    assert column(rows, "dram__sectors_read.sum") == approx([402339.36, 806261.76])
    row = only(table(*(DATA / "logs/nvprof").glob("*.csv"))[0])
    assert (row["gst_transactions"], row["duration_s"]) == ("524288", "0.000026445")
