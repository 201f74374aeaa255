"""Tables and recordings from `export`, and reading them back."""

import csv
import json
import math
import random
import struct
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from exports import NAMES, RAMP, RECORDING, assert_reads_back, export, ramp, rank, regions
from product import (
    DATA,
    FIXTURES,
    analyze,
    channel,
    joulekit,
    needs_data,
    parse,
    region,
    run,
    warns,
    write_table,
)
from pytest import approx


def description(path):
    return parse(pq.read_table(path).schema.metadata[b"joulekit"], "export")


def joules(frame, column):
    return (frame[column] * frame.time_s.diff()).sum()


def test_parquet_opens_in_pandas_with_its_metadata():
    path = export(RECORDING, to="out.parquet")
    about, frame = description(path), pd.read_parquet(path)
    assert about["metadata"]["host"] == "example" and about["rows"] == len(frame)
    assert list(frame) == ["time_s", *(c["name"] for c in about["columns"]), "series", "time_ns"]
    assert (frame.time_s == frame.time_ns / 1e9).all() and frame.time_s.is_monotonic_increasing
    assert channel(about, "package-0")["kind"] == "cumulative"
    assert "estimate/cpu:estimated_corrected_w" in frame
    assert pq.ParquetFile(path).metadata.row_group(0).column(0).compression == "ZSTD"
    attributes = json.loads(pq.read_schema(path).metadata[b"PANDAS_ATTRS"])
    assert attributes["channels"] == about["channels"]


def test_every_double_comes_back_the_same():
    chance = random.Random(1)
    bits = (struct.unpack("d", chance.randbytes(8))[0] for _ in range(20000))
    values = [v for v in bits if abs(v) < 1e30][:500] + [0.0, 0.1, 1e15, 1e-22, 1 / 3, math.nan]
    values += [round(chance.uniform(-1e4, 1e4), chance.randrange(12)) for _ in range(2000)]
    log = write_table("log.csv", "time_s,power_w", enumerate(values))
    expected = [None if math.isnan(v) else v for v in values]
    assert pq.read_table(export(log, to="out.parquet"))["csv/power:raw_w"].to_pylist() == expected
    with export(log, to="out.csv").open() as file:
        cells = [row["csv/power:raw_w"] for row in csv.DictReader(file)]
    assert [float(cell) if cell else None for cell in cells] == expected


def test_a_long_table_has_several_row_groups_and_no_mixed_types():
    rows = 400000
    watts = np.random.default_rng(1).integers(0, 300, rows)
    log = write_table("log.csv", "time_ms,power_w", enumerate(watts.tolist()))
    path = export(log, to="out.parquet")
    table = pq.read_table(path)
    assert pq.ParquetFile(path).num_row_groups > 1 and path.stat().st_size < table.nbytes / 3
    assert (table["csv/power:raw_w"].to_numpy() == watts).all()
    assert (table["time_ns"].to_numpy() == np.arange(rows) * 10**6).all()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        frame = pd.read_csv(export(log, to="out.csv"))
    assert (
        frame.drop(columns="joulekit").eq(table.to_pandas().drop(columns="time_ns")).all(axis=None)
    )


def test_corrected_power_leads_the_raw_and_holds_the_energy():
    rows = [(i / 100, 10 + 40 * -math.expm1(-max(0, i / 100 - 2) / 0.5)) for i in range(601)]
    log, flags = write_table("log.csv", "time_s,power_w", rows), ("--response", "lag:500ms")
    frame = pd.read_csv(export(log, *flags, to="out.csv"))
    assert frame["csv/power:corrected_w"][230] == approx(50, rel=0.02)
    assert frame["csv/power:raw_w"][230] == approx(rows[230][1])
    assert joules(frame, "csv/power:corrected_w") == approx(
        analyze(log, *flags)["total"]["energy_j"]
    )
    assert_reads_back(log, *flags)


def test_a_counter_gives_its_readings_and_its_power():
    log = write_table("log.csv", "time_s,energy_j", [(0, 100), (1, 110), (3, 170), (4, 175)])
    table = pq.read_table(export(log, to="out.parquet")).to_pydict()
    assert table["csv/energy:reading_j"] == [100, 110, 170, 175]
    assert table["csv/energy:raw_w"] == [None, 10, 30, 5]


def test_a_recording_reads_back_whole():
    document = assert_reads_back(RECORDING, analysis=["--each"])
    assert document["runs"] and document["work"] and document["lost_marks"]


def test_marks_of_threads_and_an_unfinished_region_read_back():
    script = "marker threads 5; marker frames 5; joulekit mark begin open; exit 3"
    run(script, "--sensor", "sim:tx2", "--no-settle", "-o", "run.jk", status=3)
    assert region(assert_reads_back("run.jk"), "open")["unfinished"] == 1


def test_the_ranks_of_a_job_read_back():
    files = [rank(0, 0, 4, 100), rank(1, 2, 8, 200)]
    job = analyze(*files)
    for ending in ("csv", "jk"):
        assert analyze(export(*files, to=f"job.{ending}"))["ranks"] == job["ranks"]
    again = analyze(export(*files, "--resample", "3s", to="job.csv"))
    assert [r["total"]["energy_j"] for r in again["ranks"]] == approx([400, 1200])
    assert description(export(*files, to="job.parquet"))["members"][1]["channels"] == [1]


@pytest.mark.parametrize(
    "header, rows, limit",
    [
        ("time_s,power_w", [(t - 5, w) for t, w in RAMP], "-1s"),
        ("time_s,power_w", [(f"{t + 9e7:.0f}.000000007", w) for t, w in RAMP[::2]], "90000002s"),
        ("time,power_w", [(f"01/02/2026 10:00:{t:04.1f}", w) for t, w in RAMP], "10:00:03"),
        ("time_s,voltage_v,current_a", [(t, 12, w / 7) for t, w in RAMP], "1s"),
        (
            "time_s,power_w,temp_c",
            [(t + 50 * (t > 5), "" if t == 2 else w, 40) for t, w in RAMP],
            "1s",
        ),
    ],
    ids=["negative", "late", "dates", "volts-x-amps", "gap"],
)
def test_logs_read_back(header, rows, limit):
    assert_reads_back(write_table("log.csv", header, rows), analysis=[f"--from={limit}"])


@needs_data
def test_real_logs_read_back():
    with (DATA / "logs/expected.tsv").open() as file:
        names = {row["file"] for row in csv.DictReader(file, delimiter="\t")}
    for name in sorted(names):
        assert_reads_back(DATA / "logs" / name, analysis=["--method", "raw"])


def test_the_total_and_the_choice_of_channels_are_kept():
    log = write_table("log.csv", "time_s,a_w,b_w,c_w", [(t, w, 10, 1) for t, w in RAMP])
    assert assert_reads_back(log)["total"] is None
    assert assert_reads_back(log, "--total", "a+c")["total"]["energy_j"] == approx(1115)
    assert assert_reads_back(log, "--channel", "b")["total"]["energy_j"] == approx(100)


@pytest.mark.parametrize("ending", ["csv", "jk"])
@pytest.mark.parametrize("flags", [(), ("--resample", "1s")])
def test_from_and_to_cut_the_samples(ending, flags):
    cut = analyze(export(ramp(), "--from", "2.25s", "--to", "4s", *flags, to=f"out.{ending}"))
    assert cut["duration_s"] == 1.75 and cut["total"]["energy_j"] == approx(106.75 * 1.75)
    assert ending == "jk" or len(pd.read_csv("out.csv")) == (3 if flags else 5)


def test_a_description_longer_than_the_samples():
    flags = regions([(f"step {i} " + "é " * 700, i / 20, i / 19) for i in range(160)])
    assert_reads_back(ramp(), *flags)
    frame = pd.read_csv("out.csv")
    assert len(frame) > len(RAMP) == frame.time_s.count() and frame.joulekit.str.len().max() < 32767


@pytest.mark.parametrize("how", [{}, {"sep": ";", "decimal": ",", "index": False}], ids=str)
def test_our_csv_reads_back_after_pandas_saved_it(how):
    frame = pd.read_csv(export(RECORDING, to="out.csv"), engine="pyarrow")
    frame.to_csv("again.csv", **how)
    assert analyze("again.csv") == analyze(RECORDING)


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda f: f.drop(columns="csv/power:raw_w"), "lacks the column 'csv/power:raw_w'"),
        (lambda f: f[1:], "damaged or incomplete"),
        (lambda f: pd.concat([f[:1], f[:0:-1]]), "row 3 is before"),
        (lambda f: pd.concat([f, f]), "another export begins"),
        (lambda f: f.assign(series=1), "no series"),
        (lambda f: f.replace('"schema":1', '"schema":2', regex=True), "newer joulekit"),
    ],
    ids=["column", "description", "order", "twice", "series", "version"],
)
def test_our_csv_when_it_has_been_spoilt(change, cause):
    change(pd.read_csv(export(ramp(), to="out.csv"))).to_csv("spoilt.csv", index=False)
    assert cause in joulekit("analyze", "spoilt.csv", status=1).stderr


def test_our_csv_cut_off_or_read_as_a_plain_table():
    whole = export(ramp(), to="out.csv")
    plain = analyze(whole, "--column", "power=csv/power:corrected_w")
    assert plain["total"]["energy_j"] == approx(1105)
    Path("cut.csv").write_text(whole.read_text()[: -len("0.5,120.5,0,.\n")])
    cut = analyze("cut.csv")
    assert cut["duration_s"] == 9.5 and warns(cut, "was exported with 21")
    assert "Python" in joulekit("analyze", export(ramp(), to="out.parquet"), status=1).stderr


@pytest.mark.parametrize("name", ["export-1.csv", "export-1.jk", "export-1-resampled.csv"])
def test_stored_exports_open_whole(name):
    stored, original = analyze(FIXTURES / name), analyze(RECORDING)
    assert stored["total"]["energy_j"] == approx(original["total"]["energy_j"])
    assert [r["work"] for r in stored["regions"]] == [r["work"] for r in original["regions"]]
    assert "resampled" in name or stored == original


@pytest.mark.parametrize("period", ["1ms", "700ms", "2s", "1h"])
def test_resampling_keeps_the_energy_and_the_gaps(period):
    rows = [(t + 0.3 + 20 * (t > 5), w, "" if 2 <= t <= 3 else 2 * w, 40) for t, w in RAMP]
    log, flags = write_table("log.csv", "time_s,a_w,b_w,temp_c", rows), ("--total", "a+b")
    original = analyze(log, *flags)
    frame = pd.read_csv(export(log, *flags, "--resample", period, to="out.csv"))
    assert frame[frame.time_s.between(5.31, 25.799)].filter(like=":").isna().all(axis=None)
    assert frame[frame.time_s == 25.8].filter(like="_w").isna().values.tolist() == [[True] * 5]
    assert set(frame["csv/temp:reading_c"].dropna()) == {40}
    both = frame["csv/a:corrected_w"] + frame["csv/b:corrected_w"]
    assert list(frame["total:power_w"]) == approx(list(both), nan_ok=True)
    for path in ("out.csv", export(log, *flags, "--resample", period, to="out.jk")):
        again = analyze(path)
        assert warns(again, "resampled") and again["total"]["status"] == "partial"
        for before, after in zip(original["channels"], again["channels"]):
            assert joules(frame, before["id"] + ":raw_w") == approx(before["energy_j"])
            assert (after["energy_j"], after["mean_w"]) == approx(
                (before["energy_j"], before["mean_w"])
            )


def test_resampled_rows_are_even_and_hold_means():
    frame = pd.read_parquet(export(ramp(), "--resample", "2s", to="out.parquet"))
    assert list(frame.time_s) == [0, 2, 4, 6, 8, 10]
    assert list(frame["csv/power:raw_w"][1:]) == [102.5, 106.5, 110.5, 114.5, 118.5]


@pytest.mark.parametrize("period", ["10ms", "1s"])
def test_resampling_keeps_each_run_s_energy_and_corrects_once(period):
    flags = ("--response", "rapl/package-0=lag:50ms")
    original = analyze(RECORDING, *flags)
    again = analyze(export(RECORDING, *flags, "--resample", period, to="out.csv"))
    assert [c["energy_j"] for c in again["channels"]] == approx(
        [c["energy_j"] for c in original["channels"]]
    )
    assert again["total"]["energy_j"] == approx(original["total"]["energy_j"])


def test_finer_steps_resolve_no_more_than_the_sensor_did():
    log = write_table("log.csv", "time_s,power_w", [(t, 10 + 90 * (t == 5)) for t in range(11)])
    again = analyze(export(log, *regions([("blip", 4.5, 4.52)]), "--resample", "1ms", to="out.csv"))
    assert region(again, "blip")["total"]["status"] == "unresolved"


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_table_of_regions(ending):
    document = analyze(RECORDING)
    path = export(RECORDING, "--table", "regions", to=f"out.{ending}")
    frame = pd.read_csv(path) if ending == "csv" else pd.read_parquet(path)
    assert list(frame.name) == [r["name"] for r in document["regions"]]
    for row, expected in zip(frame.to_dict("records"), document["regions"]):
        total = expected["total"]
        for key in ("energy_j", "attributed_j", "mean_w", "status", "origin"):
            assert row[key] == approx(total[key])
        assert (row["count"], row["low_j"]) == approx((expected["count"], total["interval_j"][0]))
        assert row["rapl/package-0:energy_j"] == approx(channel(expected, "package-0")["energy_j"])
        for unit, amount in expected["work"].items():
            assert row[f"work:{unit}"] == amount
            assert row[f"per_unit_j:{unit}"] == approx(total["per_unit_j"][unit])
    assert ending == "csv" or description(path)["table"] == "regions"
    each = pd.read_csv(export(RECORDING, "--table", "regions", "--each", to="each.csv"))
    assert len(each) == 2 * frame["count"].sum() and set(each.run) == {1, 2}


def test_names_are_no_formulas_and_come_back_the_same():
    events = [{"ph": "X", "name": n, "ts": i * 1e6, "dur": 1e6} for i, n in enumerate(NAMES)]
    Path("trace.json").write_text(json.dumps(events))
    log = Path("=log.csv")
    log.write_text('time_s,"=SUM(1,2) [W]"\n0,1\n10,1\n')
    flags = ("--regions", "trace.json")
    assert [r["name"] for r in assert_reads_back(log, *flags)["regions"]] == NAMES
    table = export(log, *flags, "--table", "regions", "--each", to="table.csv")
    for path in (table, Path("out.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            assert not [c for row in csv.reader(file) for c in row if c[:1] in tuple("=+-@\t\r")]
    assert [r["name"] for r in analyze(log, "--regions", table)["regions"]] == NAMES
    assert (
        list(pd.read_parquet(export(log, *flags, "--table", "regions", to="t.parquet")).name)
        == NAMES
    )


def test_a_channel_s_id_is_no_formula_either():
    text = export(ramp(), to="out.csv").read_text()
    Path("odd.csv").write_text(
        text.replace(",csv/power", ",'=power").replace("csv/power", "=power")
    )
    assert analyze(export("odd.csv", to="again.csv"))["channels"][0]["id"] == "=power"
    assert Path("again.csv").read_text().startswith('time_s,"\'=power:raw_w",')


@pytest.mark.parametrize(
    "flags, status, cause",
    [
        ((), 2, "name the file to write"),
        (("-o", "out.txt"), 2, "End it with .parquet"),
        (("-o", "log.csv"), 2, "one of the files that are read"),
        (("-o", "out.jk", "--table", "regions"), 2, "only as Parquet or CSV"),
        (("-o", "out.csv", "--table", "regions"), 1, "no regions"),
        (("-o", "out.csv", "--resample", "1ns"), 1, "longer period"),
        (("-o", "out.csv", "--channel", "absent"), 1, "no channel is called"),
        (("-o", "absent/out.csv"), 1, "No such file"),
    ],
)
def test_refusals_write_nothing(flags, status, cause):
    before = Path(ramp()).read_text()
    assert cause in joulekit("export", "log.csv", *flags, status=status).stderr
    assert [p.name for p in Path().iterdir()] == ["log.csv"] and Path(
        "log.csv"
    ).read_text() == before


def test_warnings_are_shown_and_stored():
    Path("log.csv").write_text("time_s,power_w\n0,1\n1,1\noops\n2,1\n")
    assert "could not be used" in joulekit("export", "log.csv", "-o", "out.jk").stderr
    assert warns(analyze("out.jk"), "could not be used")
