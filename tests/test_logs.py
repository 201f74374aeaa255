"""`analyze` on other tools' logs, and on tables as people save them."""

import csv
import datetime
import gzip
import random
from pathlib import Path

import pytest
from product import (
    analyze,
    channel,
    condition,
    joulekit,
    only,
    region,
    warns,
    write_table,
)
from pytest import approx

RAMP = [(i / 2, 100.5 + i) for i in range(21)]
RAMP_J = 1105
CLEAN = "time_s,power_w\n" + "".join(f"{t},{w}\n" for t, w in RAMP)
LINES = CLEAN.splitlines(keepends=True)


def table(header, row):
    return header + "\n" + "".join(row(t, w) + "\n" for t, w in RAMP)


def dated(form, start="2026-03-01 23:59:55"):
    origin = datetime.datetime.fromisoformat(start)
    return lambda t, w: f"{(origin + datetime.timedelta(seconds=t)).strftime(form)},{w}"


def saved(content, name="log.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": table("time_s,power_w", lambda t, w: f'"{t}","{w}"'.replace(".", ",")),
    "BOM, capitals and CRLF": "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "title and tabs": "Power log, time 10:00\nRun,2\n\n" + CLEAN.replace(",", "\t") + "\n\n",
    "padded title and empty rows": "Bench 3,,\n,,\n" + CLEAN.replace("\n", ",\n,,\n"),
    "aligned with spaces": table("Time (s)   Power (W)", lambda t, w: f"  {t:6}   {w} W"),
    "numpy's header": table("# time_s power_w", lambda t, w: f"{t:e} {w:e}"),
    "repeated header and comments": "".join(LINES[:9] + ["# paused\n"] + LINES[:1] + LINES[9:]),
    "row of units": table("time,power\n[ms],[mW]", lambda t, w: f"{t * 1000},{w * 1000}"),
    "grouped thousands": table("t_ms;power_mW", lambda t, w: f"{t * 1000:,.1f};{w * 1000:,.1f}"),
    "index and notes": table(
        ",note,power_w,time_s", lambda t, w: f'{t * 2:.0f},"a,\n""b""",{w},{t}'
    ),
    "newest first": "".join(LINES[:1] + LINES[:0:-1]),
    "two rows swapped": "".join(LINES[:5] + [LINES[6], LINES[5]] + LINES[7:]),
    "crash left NULs": "".join(LINES[:9] + ["\0" * 99] + LINES[9:]),
    "tabs over spaces": table("#Time (s)\tRun no\tGPU Power(W)", lambda t, w: f"{t} 1 {w}"),
    "NULs pad a cell": table("note,time_s,power_w", lambda t, w: f"a\0\0,{t},{w}"),
    "full-width digits": CLEAN.replace("102.5", "１０２．５"),
    "another header later": "".join(LINES[:9])
    + "power_w,note,time_s\n"
    + "".join(f"{w},x,{t}\n" for t, w in RAMP[8:]),
    "date and time between spaces": table("Date Time power_w", dated("%F %T.%f")).replace(",", " "),
    "gzip": gzip.compress(CLEAN.encode()),
    "Unix milliseconds": table("timestamp,power_w", lambda t, w: f"{1.7e12 + t * 1000:.0f},{w}"),
    "ISO dates": table("timestamp,power_w", dated("%Y-%m-%dT%H:%M:%S.%f+01:00")),
    "day first, over midnight": table("time,power_w", dated("%d/%m/%Y %H:%M:%S.%f")),
    "month first, over midnight": table("time,power_w", dated("%m/%d/%y %I:%M:%S.%f %p")),
    "date and time apart": table("Date,Time,power_w", dated("%d.%m.%Y,%H:%M:%S.%f")),
    "time of day alone": table("time,power_w", dated("%H:%M:%S.%f")),
    "Excel's minutes": table("time,power_w", dated("%M:%S.%f")),
    "volts and amps": table("time_s,U [V],I [mA]", lambda t, w: f"{t},10,{w * 100}"),
    "counter": table("time_s,energy_wh", lambda t, w: f"{t},{(100.5 * t + t * t) / 3600 + 5}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_as_people_save_it(form):
    document = analyze(saved(FORMS[form]))
    assert (document["total"]["energy_j"], document["total"]["status"]) == (approx(RAMP_J), "ok")
    assert not warns(document, "could not be used")


def test_standard_input_and_other_encodings():
    assert analyze("-", input=CLEAN)["total"]["energy_j"] == approx(RAMP_J)
    wide = saved(CLEAN.replace("power_w", "Größe [W]").encode("utf-16"))
    assert "--encoding" in joulekit("analyze", wide, status=1).stderr
    assert only(analyze(wide, "--encoding", "UTF-16")["channels"])["label"] == "Größe"


def test_a_file_longer_than_any_buffer():
    text = "time_s,power_w\r\n" + "".join(f"{i / 100},{i % 7}\r\n" for i in range(350001))
    for content, flags in ((text, ()), (text.encode("utf-16"), ("--encoding=UTF-16",))):
        document = analyze(saved(content), *flags)
        assert document["total"]["energy_j"] == approx(10500) and not document["warnings"]


@pytest.mark.parametrize("separator", [",", ";", " ", "\t"])
@pytest.mark.parametrize("dates", [False, True])
def test_rows_read_in_bulk_equal_rows_read_one_by_one(separator, dates):
    """A quoted cell keeps a row off the fast way, and changes nothing else."""
    chance = random.Random(1)
    start = datetime.datetime.fromisoformat("2026-03-01T23:58:00+01:00")
    odd = ["", "n/a", "5 mW", "7W", "+3", "1e400", "9.91e37", "-0", "1" * 25, ".5", "5.", "2 V"]
    rows = []
    for i in range(3000):
        watts = chance.uniform(0, 10 ** chance.randint(0, 4))
        cell = chance.choice([f"{watts:.2f}", repr(watts), f"{watts:e}", f"{watts:.0f} W"])
        stamp = (start + datetime.timedelta(seconds=i / 8)).isoformat() if dates else i / 8
        stamp = chance.choice(["#", "1e30", "soon"]) if i % 499 == 498 else stamp
        rows.append((stamp, chance.choice(odd) if i % 50 == 49 else cell))

    def read(last):
        text = "".join(f"{t}{separator}{w}{separator}{last}\r\n" for t, w in rows)
        return analyze(saved(separator.join(["time", "power_w", "id\n"]) + text))

    bulk, one_by_one = read("1"), read('"1"')
    assert bulk == one_by_one and bulk["total"]["energy_j"] > 0


def test_a_long_log_from_a_file_a_pipe_and_gzip():
    text = "time_s,power_w\n" + "".join(f"{i},{i % 7}\n" for i in range(700001))
    packed = saved(gzip.compress(text.encode(), 1), "log.gz")
    for document in (analyze(saved(text)), analyze("-", input=text), analyze(packed)):
        assert document["total"]["energy_j"] == approx(2100000)


def test_one_reading_for_each_gpu_adds_up():
    rows = [(t, gpu, 100 + 50 * gpu) for t in range(11) for gpu in (0, 1)]
    assert analyze(write_table("log.csv", "time_s,gpu,power_w", rows))["total"]["energy_j"] == 2500
    assert analyze(write_table("log.csv", "time_s,rail,power_w", rows))["total"] is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n\n", "no table"),
        ("Dear reader,\nthis is a letter.\n", "no table"),
        (bytes(range(256)) * 9, "UTF-8"),
        ("time_s,power_w\n", "no rows"),
        ("time_s,temperature\n0,40\n1,41\n", "no power"),
        ("name,age\nAda,36\nAlan,41\n", "no power"),
        ("Start (ns),Duration (ns),Ctx\n1,5,1\n9,5,1\n", "no power"),
        ("time_s,power_w\n0,N/A\n1,N/A\n", "no numbers"),
        ("power_w\n100\n101\n", "--assume-period"),
        ("0,100\n1,101\n", "--column"),
        ("time_s,power_w\n0,100,5\n1,101,5\n2,102,5\n", "log.csv"),
        ("time_s\tpower_w\n0\t1,234\n1\t1,250\n", "log.csv:2: the mark in '1,234' is ambiguous"),
        ("timestamp,power_w\n46082.5001,100\n46082.5002,100\n", "spreadsheet's days"),
        ('time_s,power_w\n0,100\n1,"100\n2,100\n', "log.csv:3: a quotation mark"),
        ("time_s,power_w\n" + "".join(f"{i * 37 % 101},5\n" for i in range(101)), "not in order"),
        (CLEAN + "1," * 5000, "more than 4096 columns"),
        pytest.param(CLEAN + "9" * 3000000, "longer than", id="long line"),
        pytest.param("9" * 3000000, "longer than 1048576", id="long first line"),
        pytest.param("t,p_w,x\n0,1,\n1,1," + "x" * 1100000 + "\n", ":3: the line", id="long cell"),
        pytest.param("time_s" + ",p_w" * 4096 + "\n0,1\n", "more than 4096", id="wide header"),
        ("RAM 284/7860MB (lfb 1808x4MB) CPU [48%@2034] GPU@27.5C\n", "sudo"),
        ('[{"ph": "X", "ts": 1, "dur": 2},\n{"ph": "X", "ts": 3, "dur": 2}]', "after --regions"),
        (b"\x89JKR\r\n\x1a\n\x02\0\0\0", "newer joulekit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_input_gets_one_message_that_names_the_file_and_the_cause(content, cause):
    done = joulekit("analyze", saved(content), status=1)
    assert done.stdout == "" and done.stderr.count("joulekit: ") == 1
    assert "log.csv" in done.stderr and cause in done.stderr


def test_a_pulse_column_needs_no_power_beside_it():
    log = write_table("log.csv", "time_s,pin [V]", [(0, 0), (1, 3.3)])
    assert "no power" in joulekit("export", log, "-o", "out.csv", status=1).stderr
    joulekit("export", log, "--column=pulse=pin", "-o", "out.csv")
    assert "3.3" in Path("out.csv").read_text()


def test_what_is_no_file():
    assert "absent.csv: cannot open" in joulekit("analyze", "absent.csv", status=1).stderr
    assert "directory" in joulekit("analyze", ".", status=1).stderr


def test_what_was_assumed_or_skipped_is_said():
    document = analyze(saved("t,gpu\n0,5\noops,5\n1,5\n2"))
    for words in ("taken as watts", "taken as seconds", "2 line(s)", "being line 3"):
        assert warns(document, words)
    document = analyze(saved("power_w\n5\n5\n5\n"), "--assume-period", "100ms")
    assert document["total"]["energy_j"] == approx(1) and warns(document, "100 ms apart")
    assert warns(analyze(saved(gzip.compress(CLEAN.encode())[:-12])), "cut off")


def test_columns_and_the_decimal_mark_can_be_named():
    log = saved("0\t9\t1,000\n500\t9\t1,000\n")
    flags = ("--column", "time=1:ms", "--column", "power=3:mW", "--decimal")
    assert analyze(log, *flags, ".")["total"]["energy_j"] == approx(0.5)
    assert analyze(log, *flags, ",")["total"]["energy_j"] == approx(0.0005)
    assert (
        "time_s, power_w" in joulekit("analyze", saved(CLEAN), "--column=power=x", status=1).stderr
    )


def test_rows_with_no_header_under_a_preamble_of_numbers():
    log = saved("2\n975,3505\n11,1\n" + "".join(f"{t},{w},7\n" for t, w in RAMP))
    assert analyze(log, "--column=time=1:s", "--column=power=2:W")["total"]["energy_j"] == RAMP_J


def test_a_long_step_is_a_gap_and_a_clock_set_back_is_not():
    times = [*range(11), *range(100, 111)]
    total = analyze(write_table("log.csv", "time_s,power_w", [(t, 5) for t in times]))["total"]
    assert (total["energy_j"], total["mean_w"], total["status"]) == (100, 5, "partial")
    times = [*range(7200, 7211), *range(3611, 3621)]
    document = analyze(write_table("log.csv", "time_s,power_w", [(t, 5) for t in times]))
    assert document["duration_s"] == 20 and warns(document, "goes back")


def test_several_columns_have_no_total_until_told():
    log = write_table("log.csv", "time_s,a_w,+12V [W],limit_w", [(t, 1, 2, 400) for t in range(11)])
    assert analyze(log)["total"] is None and len(analyze(log)["channels"]) == 2
    assert analyze(log, "--total", "a + +12V")["total"]["energy_j"] == 30
    assert analyze(log, "--channel", "a")["total"]["energy_j"] == 10
    assert "same watts" in joulekit("analyze", log, "--total", "a+a", status=1).stderr


def smi(header, row, gpus=(0, 1)):
    stamps = [(f"2026/03/01 10:00:{s:02}.00{gpu}", gpu) for s in range(11) for gpu in gpus]
    return saved(header + "".join(f"{stamp}, {row(gpu)}\n" for stamp, gpu in stamps))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("timestamp, index, power.draw [W], power.limit [W]\n", "{0}, {1} W, 400.00 W"),
        ("timestamp, uuid, power.draw [W]\n", "GPU-{0}, {1}"),
        ("timestamp, name, power.draw [W]\n", "Tesla T4, {1} W"),
        ("", "{0}, {1} W"),
    ],
)
def test_nvidia_smi_with_a_row_for_each_gpu(header, row):
    log = smi(header, lambda gpu: row.format(gpu, 100 + 50 * gpu))
    total = analyze(log, "--method", "raw")["total"]
    assert (total["energy_j"], total["status"], total["covers"]) == (approx(2500), "ok", ["gpu"])
    assert "more than one" in joulekit("analyze", log, "--channel=power.draw", status=1).stderr


def test_nvidia_smi_with_a_gpu_that_gives_no_power():
    log = smi("timestamp, index, power.draw [W]\n", lambda gpu: f"{gpu}, {'[N/A]' if gpu else 9}")
    total = analyze(log)["total"]
    assert (total["energy_j"], total["status"]) == (approx(90), "partial")


@pytest.mark.parametrize(("module", "joules"), [("300 W", 6000), ("[N/A]", 2000)])
def test_nvidia_smi_with_a_module_around_each_gpu(module, joules):
    header = "timestamp, index, power.draw [W], module.power.draw.average [W]\n"
    total = analyze(smi(header, lambda gpu: f"{gpu}, 100 W, {module}"), "--method=raw")["total"]
    assert (total["energy_j"], total["status"]) == (approx(joules), "ok")


def test_nvidia_smi_throttling_and_conditions():
    header = "timestamp, power.draw [W], temperature.gpu, clocks_throttle_reasons.sw_power_cap\n"
    document = analyze(smi(header, lambda gpu: "9 W, 71, Active", gpus=[0]))
    assert warns(document, "throttled") and warns(document, "response of power.draw is not known")
    assert condition(document, "temperature.gpu") == 71


@pytest.mark.parametrize(
    ("like", "response"),
    [(1, "boxcar:100ms@100ms"), (2, "boxcar:1.08s@100ms"), (3, "boxcar:100ms@100ms")],
)
def test_power_draw_is_known_by_the_view_beside_it(like, response):
    # The instant view, the average, and the instant view read just before an update.
    views = [
        (i / 10, 100 + 200 * (i >= 20), min(300, max(100, 20 * i - 300)), 100 + 200 * (i >= 21))
        for i in range(60)
    ]
    rows = [(row[0], row[like], row[1]) for row in views]
    document = analyze(write_table("log.csv", "time_s,power.draw,power.draw.instant", rows))
    assert channel(document, "power.draw")["response"] == response
    assert sum(c["in_total"] for c in document["channels"]) == 1


def tegrastats(prefixes, rails="VDD_IN 4000mW/1mW/9mW VDD_CPU_GPU_CV 1000/1 NC 0/0"):
    rest = f"RAM 93/396MB (lfb 3x4MB) IRAM 0/252kB(lfb 2kB) GR3D_FREQ 40%@[305,0] gpu@41.5C {rails}"
    return saved("$ sudo tegrastats\n" + "".join(f"{prefix}{rest}\n" for prefix in prefixes))


@pytest.mark.parametrize(
    ("prefixes", "seconds"),
    [
        ([""] * 5, 4),
        ([f"07-01-2025 16:33:{40 + i // 4} " for i in range(13)], 3),
        ([f"{1750866191 + i / 4}::06-25-2025 09:43:11 " for i in range(5)], 1),
    ],
)
def test_tegrastats(prefixes, seconds):
    document = analyze(tegrastats(prefixes))
    assert document["duration_s"] == approx(seconds) and len(document["channels"]) == 2
    assert document["total"]["energy_j"] == approx(4 * seconds)
    assert channel(document, "VDD_IN")["response"] == "lag:430.08ms"
    assert condition(document, "GPU clock") == 305e6 and condition(document, "temperature") == 41.5


@pytest.mark.parametrize(
    "regions",
    [
        "name,start_s,end_s,colour\nforward,2,4,red\n",
        "My regions\n\nNAME;START_S;END_S\nforward;2,0;4,0\n;;\n",
        "name,start_ms,duration_ms\nforward,2000,2000\n",
        "name,start,end\nforward,2026-03-01 23:59:57,2026-03-01 23:59:59\n",
        "name,start,end\nforward,01/03/2026 23:59:57,01/03/2026 23:59:59\n",
        "name,start,end\nforward,2026-03-02T00:59:57+02:00,2026-03-01T22:59:59Z\n",
        "name,start,end\nforward,23:59:57,23:59:59\n",
        "name,start_s,end_s\nforward,1772405997,1772405999\n",
    ],
)
def test_regions_file(monkeypatch, regions):
    monkeypatch.setenv("TZ", "CET-1")
    log = saved(table("timestamp,power_w", dated("%m/%d/%Y %H:%M:%S.%f")))
    document = analyze(log, "--regions", saved(regions, "regions.csv"))
    assert region(document, "forward")["total"]["energy_j"] == approx(213)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("name,start_s,end_s\nok,1,2\nlate,3,2\n", "regions.csv:3: region 'late' ends before"),
        ("name,start_s,end_s\nok,1,2\nbad,1,soon\n", "regions.csv:3: 'soon'"),
        ("name,start_s,end_s\nok,1,2\nf(a,b),1,2\n", "regions.csv:3: the row has more cells"),
        ("name,start,end\na,10:00:00,10:00:01\n", "the log has none"),
        ("name,when\na,1\n", "needs the columns"),
    ],
)
def test_bad_regions(rows, cause):
    regions = saved(rows, "regions.csv")
    assert cause in joulekit("analyze", saved(CLEAN), "--regions", regions, status=1).stderr


def test_regions_outside_the_log_are_named_and_never_zero():
    regions = write_table("regions.csv", "name,start_s,end_s", [("far", 20, 30), ("half", 9, 11)])
    document = analyze(saved(CLEAN), "--regions", regions)
    far, half = (region(document, name)["total"] for name in ("far", "half"))
    assert (far["status"], far["energy_j"], half["status"]) == ("missing", None, "partial")
    assert warns(document, "'far' lies outside")


def test_from_and_to():
    regions = write_table("regions.csv", "name,start_s,end_s", [("a", 0, 3), ("b", 6, 7)])
    document = analyze(saved(CLEAN), "--from", "2s", "--to", "4s", "--regions", regions)
    assert (
        document["total"]["energy_j"] == approx(213)
        and only(document["regions"])["duration_s"] == 1
    )
    assert "0.000 s to 10.000 s" in joulekit("analyze", "log.csv", "--from=11s", status=1).stderr


def test_the_corrected_curve():
    analyze(saved(CLEAN), "--response", "lag:500ms", "--method=derivative", "--curve", "curve.csv")
    row = list(csv.DictReader(Path("curve.csv").read_text().splitlines()))[4]
    assert [float(row[key]) for key in ("time_s", "raw_w", "corrected_w")] == [2, 104.5, 105.5]


def test_the_text_is_a_short_aligned_table():
    rows = [(f"r{i}", i / 10, i / 10 + 0.05) for i in range(60)] + [("日本", 0, 10)]
    regions = write_table("regions.csv", "name,start_s,end_s", rows)
    text = joulekit("analyze", saved(CLEAN), "--regions", regions).stdout
    assert text.split()[:3] == ["Energy", "1.10", "kJ"] and "21 more regions" in text
    starts = {
        line.replace("日本", "xxxx").index(" 1 ") for line in text.splitlines() if " 1 " in line
    }
    assert len(starts) == 1
    assert "r0 " in joulekit("analyze", "log.csv", "--regions", regions, "-v").stdout
