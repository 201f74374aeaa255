"""A long log is read ahead, in shares on several threads, and a word at a time."""

import datetime
import gzip
import os
import random
from pathlib import Path

import pandas
import pytest
from product import analyze, joulekit, only, warns

ROWS = 300_000


@pytest.mark.threads
@pytest.mark.parametrize("odd_every", [None, 70_001, 1_500])
def test_every_number_is_what_python_reads(odd_every):
    rng = random.Random(1)
    texts = [f"{rng.random() * 10 ** rng.randrange(10):.{rng.randrange(10)}f}" for _ in range(ROWS)]
    texts[5000::40_000] = ["1.5e2", "-3.25", ".5", "7.", "0012.50", "9999999", "0.1234567", "1E1"]
    texts[6000::60_000] = ["1234567.", "123.4567", "123.45678", "1.234567", "12.345e1"]
    lines = [f"{row},{text}\n" for row, text in enumerate(texts)]
    for row in range(odd_every, ROWS, odd_every) if odd_every else ():
        lines[row] = f'{row},"{texts[row]}"\r\n\n'
    Path("log.csv").write_text("time_s,power_w\n" + "".join(lines) + "broken\n")
    joulekit("export", "log.csv", "-o", "log.parquet")
    table = pandas.read_parquet("log.parquet")
    assert table["time_s"].tolist() == list(range(ROWS))
    assert table["csv/power:raw_w"].tolist() == [float(text) for text in texts]
    last_line = Path("log.csv").read_bytes().count(b"\n")
    assert warns(analyze("log.csv"), f"the first being line {last_line}")


def steady_rows(first=0, rows=ROWS):
    return "".join(f"{row / 100:.2f},{100000 + row % 2}.25\n" for row in range(first, first + rows))


def energy(*args, **options):
    return only(analyze(*args, **options)["channels"])["energy_j"]


@pytest.mark.threads
def test_the_way_that_it_comes_changes_nothing():
    text = "time_s,power_mW\n" + steady_rows(rows=2 * ROWS)
    Path("log.csv").write_text(text)
    Path("log.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    Path("wide.csv").write_text(text, encoding="utf-16")
    expected = energy("log.csv")
    assert expected == pytest.approx(100.00075 * (2 * ROWS - 1) / 100, rel=1e-9)
    assert energy("log.csv.gz") == energy("-", input=text) == expected
    assert energy("wide.csv", "--encoding", "utf-16") == expected
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    assert energy("log.csv", before=one_core) == expected


def test_dates_are_read_in_shares_too():
    start = datetime.datetime(2026, 3, 1)
    lines = [
        f"{start + datetime.timedelta(seconds=row / 4):%Y-%m-%d %H:%M:%S.%f},{row % 7}\n"
        for row in range(ROWS // 3)
    ]
    lines[70_000] = '"' + lines[70_000].replace(",", '",')
    Path("log.csv").write_text("time,power_w\n" + "".join(lines))
    joulekit("export", "log.csv", "-o", "log.parquet")
    table = pandas.read_parquet("log.parquet")
    assert table["time_s"].tolist() == [row / 4 for row in range(ROWS // 3)]
    assert table["csv/power:raw_w"].tolist() == [row % 7 for row in range(ROWS // 3)]


def test_a_time_out_of_range_costs_only_its_row():
    Path("log.csv").write_text("time_s,power_mW\n" + steady_rows() + "1e30,5\n" + steady_rows(ROWS))
    assert warns(analyze("log.csv"), f"line {ROWS + 2}")
    assert energy("log.csv") == pytest.approx(100.00075 * (2 * ROWS - 1) / 100, rel=1e-9)


@pytest.mark.parametrize("length", [2**20 + 1, 2**21, 2**22])
def test_a_long_line_is_refused_after_reading_ahead(length):
    Path("log.csv").write_text("time_s,power_w\n" + steady_rows() + "7" * length + "\n5000,1\n")
    said = joulekit("analyze", "log.csv", status=1).stderr
    assert f"log.csv:{ROWS + 2}: the line is longer" in said


def test_damage_that_is_read_ahead_is_reported():
    packed = bytearray(gzip.compress(("time_s,power_w\n" + steady_rows(rows=2 * ROWS)).encode(), 1))
    packed[-6] ^= 1
    Path("log.csv.gz").write_bytes(packed)
    assert "damaged" in joulekit("analyze", "log.csv.gz", status=1).stderr
