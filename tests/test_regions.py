"""Regions from other tools' traces."""

import csv
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest
from product import DATA, analyze, joulekit, needs_data, region, warns, write_table
from pytest import approx

# 100.5 + 2t watts for ten seconds. The dated log begins at NOON.
RAMP = [(i / 2, 100.5 + i) for i in range(21)]
NOON = 1772366400


def ramp_j(start, end):
    return 100.5 * (end - start) + end**2 - start**2


def plain_log():
    return write_table("log.csv", "time_s,power_w", RAMP)


def dated_log(zone="Z"):
    rows = [(f"2026-03-01T12:00:{t:04.1f}{zone}", w) for t, w in RAMP]
    return write_table("log.csv", "timestamp,power_w", rows)


def saved(content, name="regions"):
    text = content if isinstance(content, (str, bytes)) else json.dumps(content)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def event(phase, name, seconds, duration=None, **more):
    timed = {"dur": duration * 1e6} if duration is not None else {}
    return {"ph": phase, "name": name, "pid": 1, "tid": 1, "ts": seconds * 1e6, **timed, **more}


def read(content, *flags, log=plain_log):
    return analyze(log(), "--regions", saved(content), "--each", *flags)


def times(document):
    found = document["regions"]
    return [(r["name"], r["start_s"], round(r["start_s"] + r["duration_s"], 9)) for r in found]


def refusal(content, *flags, log=plain_log, status=1):
    return joulekit("analyze", log(), "--regions", saved(content), *flags, status=status).stderr


FORWARD = event("X", "forward", 2, 2, args={"name": "not this", "ts": 0, "deep": [{"dur": 1}]})
BARE = json.dumps([FORWARD])


@pytest.mark.parametrize(
    "content",
    [
        {
            "otherData": {"traceEvents": [event("X", "no", 1, 1)]},
            "traceEvents": [FORWARD],
            "z": [{}],
        },
        BARE,
        BARE[:-1] + ",\n",
        BARE[:-1] + ",\n]\n",
        gzip.compress(BARE.encode()),
        "\ufeff\r\n " + BARE,
        [{**FORWARD, "ts": "2000000", "pid": "main", "tid": -1}],
        [event("E", "", 4), event("B", "forward", 2)],
        [event("b", "forward", 2, cat="c", id="0x1"), event("e", "forward", 4, cat="c", id="0x1")],
        [event("S", "forward", 2, id=7), event("F", "forward", 4, id=7, tid=2)],
        [
            FORWARD,
            event("i", "x", 1),
            event("C", "x", 1),
            event("M", "x", 0),
            event("s", "x", 1),
            {},
        ],
    ],
    ids=[
        "object",
        "list",
        "unclosed",
        "comma",
        "gzip",
        "bom",
        "strings",
        "pair",
        "async",
        "old-async",
        "others",
    ],
)
def test_the_forms_of_a_chrome_trace(content):
    document = read(content)
    assert times(document) == [("forward", 2, 4)] and not document["warnings"]
    assert document["regions"][0]["total"]["energy_j"] == approx(213)


def test_pairs_nest_on_their_own_thread_and_id():
    local = {"id2": {"local": "0x1"}}
    events = [
        event("B", "outer", 1),
        event("B", "other thread", 1.5, tid=2),
        event("B", "inner", 2),
        event("E", "", 3),
        event("E", "", 3.5, tid=2),
        event("E", "", 4),
        event("b", "first", 5, id=1),
        event("b", "second", 5.5, id=1),
        event("e", "first", 6, id=1),
        event("e", "second", 6.5, id=1),
        event("b", "job", 7, **local),
        event("b", "job", 7.5, **local, pid=2),
        event("e", "job", 8, **local),
        event("e", "job", 9, **local, pid=2),
    ]
    assert times(read(events)) == [
        ("outer", 1, 4),
        ("other thread", 1.5, 3.5),
        ("inner", 2, 3),
        ("first", 5, 6),
        ("second", 5.5, 6.5),
        ("job", 7, 8),
        ("job", 7.5, 9),
    ]


def test_threads_share_the_energy_and_children_take_it():
    events = [
        event("X", "cpu", 0, 4),
        event("X", "child", 1, 1),
        event("X", "kernel", 3, 0.5, pid=0, tid=0),
        event("X", "whole", 0, 5, pid="Spans", tid="PyTorch Profiler", cat="Trace"),
    ]
    shares = {r["name"]: r["total"]["attributed_j"] for r in read(events)["regions"]}
    assert shares["kernel"] == approx(ramp_j(3, 3.5) / 2)
    assert shares["child"] == approx(ramp_j(1, 2)) and shares["whole"] == approx(ramp_j(4, 5))
    assert sum(shares.values()) == approx(ramp_j(0, 5))


def test_what_cannot_be_used_is_reported():
    events = [event("E", "", 1), event("B", "open", 2), event("X", "no end", 3), FORWARD]
    document = read(json.dumps({"traceEvents": events})[:-2] + ', {"ph": "X", "na')
    assert sorted(times(document)) == [("forward", 2, 4), ("open", 2, 4)]
    for words in ("cut off", "1 end event(s)", "1 region(s) never end", "1 event(s) have no"):
        assert warns(document, words)


@pytest.mark.parametrize(
    "content, cause",
    [
        ('{"a": 1}', "no Chrome trace"),
        ([event("i", "x", 1)], "no event with a start and an end"),
        ('[\n{"ph": "X"},\n{"ph" "X"}]', "regions:3: it is not valid JSON"),
        ("[" * 3000000, "more than 64 levels"),
        (BARE[:-2] + ', "a":' + '{"a":' * 63, "more than 64 levels"),
    ],
    ids=["other", "empty", "syntax", "deep", "deep-event"],
)
def test_bad_json(content, cause):
    assert cause in refusal(content)


def test_the_deepest_json_and_a_trace_of_many_chunks():
    deep = json.loads("[" * 62 + "]" * 62)
    events = [event("X", "step", i / 2000, 1e-4, args=deep) for i in range(12000)]
    step = region(analyze(plain_log(), "--regions", saved(events)), "step")
    assert step["count"] == 12000 and step["duration_s"] == approx(1.2)


def test_an_epoch_lines_up_with_a_dated_log_to_the_nanosecond():
    unix = f'[{{"ph": "X", "name": "a", "ts": {NOON + 2}000000.001, "dur": 2000000}}]'
    based = {
        "traceEvents": [event("X", "a", 1002, 2)],
        "baseTimeNanoseconds": (NOON - 1000) * 10**9,
    }
    assert times(read(unix, log=dated_log)) == [("a", 2.000000001, 4.000000001)]
    assert times(read(based, log=dated_log)) == [("a", 2, 4)]
    assert times(read(based, "--offset", "500ms", log=dated_log)) == [("a", 2.5, 4.5)]
    assert "have their own" in refusal(based, "--offset", "12:00:01", log=dated_log)


def test_a_log_without_a_zone_is_in_local_time(monkeypatch):
    events = [event("X", "a", NOON - 3600 + 2, 2)]
    missed = read(events, log=lambda: dated_log(""))
    assert warns(missed, "miss the log altogether") and warns(missed, "TZ")
    monkeypatch.setenv("TZ", "CET-1")
    assert times(read(events, log=lambda: dated_log(""))) == [("a", 2, 4)]


@pytest.mark.parametrize("content", [[event("X", "a", 500, 2)], "name,start_s,end_s\na,500,502\n"])
def test_regions_that_miss_the_log_say_which_offset_meets_it(content):
    missed = read(content, "--offset", "1s")
    assert warns(missed, "miss the log altogether") and warns(
        missed, "--regions-offset -500.000000s"
    )
    assert missed["regions"][0]["total"]["energy_j"] is None
    met = read(content, "--offset", "-498s")
    assert times(met) == [("a", 2, 4)] and not met["warnings"]


def test_the_offset_may_be_the_moment_of_time_0():
    for moment in ("12:00:01.5", "2026-03-01 12:00:01.5"):
        assert times(read([FORWARD], "--offset", moment, log=dated_log)) == [("forward", 3.5, 5.5)]
    assert "the log has none" in refusal([FORWARD], "--offset", "12:00:01")
    assert "'2'" in refusal([FORWARD], "--offset", "2", status=2)


def test_slips_in_a_typed_table():
    table = "name,start_s,end_s\nload,1,2\nLoad.,3,4\n,5,6\n"
    document = read(table + "Total,9,12\n")
    assert [name for name, _, _ in times(document)] == ["load", "Load.", ""]
    for words in ("adds up the others' times", "'load' and 'Load.'", "1 row(s) have no name"):
        assert warns(document, words)
    assert ("Total", 1, 6) in times(read(table + "Total,1,6\n"))
    assert "serial number" in refusal("name,start,end\na,46082.50001,46082.50002\n", log=dated_log)


NSYS_TITLE = (
    "Generating SQLite file a.sqlite from a.nsys-rep\nProcessing [a.sqlite] with [x.py]...\n"
)
GPU_TRACE = (
    "Start (ns),Duration (ns),CorrId,GrdX,Device,Ctx,Strm,Name\n"
    '2000000000,2000000000,1,8,A100 (0),1,7,"f<a, b>"\n'
)
NVTX = "Start (ns),End (ns),Duration (ns),DurChild (ns),Name,PID,TID,RangeId,NameTree\n"
ZONES = "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\n"


@pytest.mark.parametrize(
    "content",
    [
        NSYS_TITLE + GPU_TRACE,
        'Start(sec),Duration(nsec),CorrId,Strm,Name\n2.0,2000000000,1,7,"f<a, b>"\n',
        NVTX + '2000000000,4000000000,2000000000,0,":f<a, b>",5,5,1,:x\n',
        "Name,Projected Start (ns),Projected Duration (ns),Orig Start (ns),Orig Duration (ns),PID\n"
        '":f<a, b>",2000000000,2000000000,1000,5,9\n',
        "API Start (ns),API Dur (ns),Queue Start (ns),Kernel Start (ns),Kernel Dur (ns),DevId,"
        'API Function,Kernel Name\n10,5,15,2000000000,2000000000,0,cudaLaunchKernel,"f<a, b>"\n',
        ZONES + "f<a, b>,main.cpp,12,2000000000,2000000000,1,size 3, or 4\nfps,,,5,,,60.0\n",
        ZONES.replace(",", ";") + "f<a, b>;main.cpp;12;2000000000;2000000000;1;\n",
        "name,src_file,Time from start of program,GPU execution time\n"
        "f<a, b>,main.cpp,2000000000,2000000000\n",
    ],
    ids=["gpu", "old-gpu", "nvtx", "projected", "kernels", "zones", "semicolons", "gpu-zones"],
)
def test_tables_from_profilers(content):
    document = read(content)
    assert times(document) == [("f<a, b>", 2, 4)]
    assert len(document["warnings"]) == 1 and warns(document, "give --regions-offset")
    moved = read(content, "--offset", "1s")
    assert times(moved) == [("f<a, b>", 3, 5)] and not moved["warnings"]


def test_streams_overlap_without_nesting():
    document = read(GPU_TRACE + "2500000000,1000000000,2,8,A100 (0),1,9,g\n")
    assert region(document, "g")["total"]["attributed_j"] == approx(ramp_j(2.5, 3.5) / 2)


@pytest.mark.parametrize(
    "content",
    [[event("X", "f<a, b>", 2, 2, cat="kernel", pid=1)], GPU_TRACE.replace("(0)", "(1)")],
    ids=["pytorch", "nsight"],
)
def test_a_kernel_draws_on_its_own_gpu(content):
    rows = [(f"2026/03/01 10:00:{s:02}.000", g, 100 + 50 * g) for s in range(11) for g in (0, 1)]

    def log():
        return write_table("log.csv", "timestamp, index, power.draw [W]", rows)

    document = read(content, log=log)
    assert document["regions"][0]["total"]["energy_j"] == approx(300)
    assert warns(document, "of the same number")
    other = read(content, "--channel", "nvidia-smi/gpu0/power.draw", log=log)
    assert other["regions"][0]["total"]["energy_j"] == approx(200)


def test_two_reports_in_one_file():
    document = read(
        GPU_TRACE + NSYS_TITLE + NVTX + "1000000000,6000000000,5000000000,0,:a,5,5,1,:a\n"
    )
    assert times(document) == [("a", 1, 6), ("f<a, b>", 2, 4)]


def test_tracy_names_with_numbers_and_zones_left_open():
    rows = (
        "t<1, 2, 3, 4>,a.cpp,1,1000000000,1000000000,1,\nopen,a.cpp,2,3000000000,-3000000001,1,\n"
    )
    document = read(ZONES + rows)
    assert times(document) == [("t<1, 2, 3, 4>", 1, 2)] and warns(document, "being line 3")


@pytest.mark.parametrize(
    "content, cause",
    [
        ("Time (%),Total Time (ns),Instances,Avg (ns),Name\n50.0,100,2,50.0,f\n", "cuda_gpu_trace"),
        ("name,src_file,src_line,total_ns,total_perc,counts\nf,a.cpp,1,100,5.0,2\n", "--unwrap"),
        (
            "name,start_s,end_s\na,1,2\nphase,from_ms,to_ms\nb,1,2\n",
            "regions:3: a table with other",
        ),
    ],
    ids=["nsight", "tracy", "two-tables"],
)
def test_tables_that_cannot_give_regions(content, cause):
    assert cause in refusal(content)


def ungrouped(document):
    assert region(document, "[short kernels]")["on_gpu"]
    return [r for r in document["regions"] if r["name"] != "[short kernels]"]


@needs_data
@pytest.mark.parametrize("name", ["mi250.json", "event_sync.json"])
def test_real_pytorch_traces(name):
    path = DATA / "logs/torch-trace" / name
    trace = json.loads(path.read_text())
    events = [e for e in trace["traceEvents"] if e["ph"] == "X"]
    first_s = min(e["ts"] for e in events) / 1e6 + trace.get("baseTimeNanoseconds", 0) / 1e9
    rows = [(f"{first_s + t:.3f}", 100) for t in range(-1, 3)]
    document = analyze(write_table("log.csv", "timestamp,power_w", rows), "--regions", path)
    suffixes = {"gpu_user_annotation": " (GPU)"}
    counts = Counter(e["name"] + suffixes.get(e["cat"], "") for e in events)
    assert {r["name"]: r["count"] for r in ungrouped(document)} == counts
    assert not warns(document, "outside")
    for kernel in (e for e in events if e["cat"] == "kernel" and counts[e["name"]] == 1):
        assert region(document, kernel["name"])["total"]["energy_j"] == approx(kernel["dur"] / 1e4)


@needs_data
def test_a_real_nsight_trace():
    path = DATA / "logs/nsys/a4500_torch_gpu_trace.csv"
    document = analyze(DATA / "logs/nvidia-smi/a4500_torch.csv", "--regions", path)
    seconds = Counter()
    for row in csv.DictReader(path.read_text().splitlines()):
        seconds[row["Name"]] += int(row["Duration (ns)"]) / 1e9
    assert {r["name"]: r["duration_s"] for r in ungrouped(document)} == approx(seconds)


def test_letter_case_matters_only_where_it_tells_two_channels_apart():
    log = write_table("log.csv", "time_s,Gpu_w,GPU_w,cpu_w", [(0, 1, 2, 4), (1, 1, 2, 4)])
    assert analyze(log, "--total", "GPU+CPU")["total"]["energy_j"] == 6
    assert analyze(log, "--channel", "Gpu")["total"]["energy_j"] == 1
    assert "more than one" in joulekit("analyze", log, "--channel=gpu", status=1).stderr
