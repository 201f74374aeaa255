"""Goes to each figure of docs/limits.md, and just past it, with little memory and CPU time."""

import gzip
import json
import os
import re
import struct
from pathlib import Path

import pytest
from lab import own  # noqa: F401
from product import JOULEKIT, PROJECT, joulekit
from recordings import block
from simulators.brickd import Brickd, Bricklet
from simulators.hmc8015 import Hmc8015
from simulators.signals import steady

PAGE = (PROJECT / "docs" / "limits.md").read_text()
ROWS = re.findall(r"^\| (?!What \|)(.+?) \| (.+?) \| .+ \|$", PAGE, re.MULTILINE)
SIZES = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "million": 10**6}
# A sanitizer maps terabytes, and is several times slower.
CAPS = ["--cpu=200"] if os.environ.get("JOULEKIT_SANITIZE") else ["--cpu=20", f"--as={1 << 30}"]
PULSED = "time_s,power_w,sync\n0,5,0\n1,5,1\n2,5,0\n3,5,1\n"
LOG = "time_s,power_w\n0,5\n1,5\n2,5\n"


def figure(what, place=0):
    number, unit = re.findall(r"(\d[\d,.e]*\d|\d) ?(\w*)", dict(ROWS)[what])[place]
    return int(float(number.replace(",", ""))) * SIZES.get(unit, 1)


def saved(content, name="input"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def said(*args, status=0):
    done = joulekit(*args, status=status, before=["prlimit", *CAPS])
    return done.stdout + done.stderr


def each(form, count, between=""):
    return between.join(form.format(i, i + 1) for i in range(count))


def analyze(content, *flags):
    return "analyze", saved(content), *flags


def regions(content, *flags, command="analyze"):
    return command, saved(LOG, "log"), "--regions", saved(content), *flags


def wide(count, form="x{} [MiB]"):
    return f"time_s,power_w,{each(form, count, ',')}\n" + each("{},5" + ",1" * count + "\n", 3)


def recording(*blocks, count=1, keys=lambda i: {}, last_ns=2 * 10**9, **head):
    usual = {"quantity": "power", "kind": "instant", "role": "gpu", "origin": "measured"}
    channels = [
        {**usual, "id": f"c{i}", "counting": "part", "series": 0, **keys(i)} for i in range(count)
    ]
    rows = [struct.pack(f"<q{count}d", time_ns, *[5] * count) for time_ns in (0, 10**9, last_ns)]
    return b"".join(
        [
            b"\x89JKR\r\n\x1a\n\1\0\0\0",
            block(b"HEAD", {"series": [{}], "channels": channels, **head}),
            block(b"SMPL", struct.pack("<II", 0, count) + b"".join(rows)),
            *blocks,
            block(b"END ", b""),
        ]
    )


def ranks(count):
    run = block(b"SPAN", {"kind": "run", "start_ns": 0, "end_ns": 10**9})
    facts = [{"job": "7", "rank": str(rank), "ranks": str(count)} for rank in (0, 1)]
    return "analyze", *(saved(recording(run, metadata=one), one["rank"]) for one in facts)


def rig(rails, columns):
    document = {"schema": 1, "rails": [{"name": f"r{i}", "sensors": {"s": r}} for i, r in rails]}
    return analyze(wide(columns, "p{}_w"), "--rig", saved(json.dumps(document), "rig"))


def profile(count):
    channels = [{"id": f"c{i}", "kind": "none"} for i in range(count)]
    return json.dumps({"schema": 1, "channels": channels})


def scopes(count=1, duration="1s", rate="1kHz"):
    """No setup here gets as far as connecting."""
    one = {"resource": "none", "channels": [{"input": 1, "range": "1V", "attenuation": 1}]}
    setup = {"schema": 1, "duration": duration, "rate": rate, "scopes": [one] * count}
    return "list", "--sensor", "scope:" + saved(json.dumps(setup))


def table(rows, counters, workloads):
    lines = [
        f"w{i % workloads},{2 + i % 7}," + ",".join(str(hash((i, k)) % 97) for k in range(counters))
        for i in range(rows)
    ]
    return saved("\n".join([f"workload,power_w,{each('c{}x', counters, ',')}", *lines, ""]))


def ncu(kernels, metrics):
    rows = [
        f"{i % kernels},1,k{i % kernels},m{i % metrics},,1\n" for i in range(max(kernels, metrics))
    ]
    header = '"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n'
    return "model", "table", saved(header + "".join(rows)), "-o", "out.csv"


def networks(count, types):
    nodes = each("NET,n{0},,T{0},primitive,{1},1,1,1\n", types)
    trees = [f"NET,r,,Net,model,1,1,1,1\n{nodes}".replace("NET", f"n{i}") for i in range(count)]
    header = "network,node,parent,type,level,flops,bytes,latency_s,energy_j\n"
    return "nn", "fit", saved(header + "".join(trees)), "-o", "out.json"


def sweep(*lists):
    flags = [part for i, values in enumerate(lists) for part in ("-L", f"p{i}", values)]
    return "sweep", "--dry-run", *flags, "--", "true"


def run(*flags):
    return "run", "--sensor", "sim:tx2", "--no-settle", *flags, "--", "true"


def nested(depth):
    return run()[:-1] + ((JOULEKIT, *nested(depth - 1)) if depth > 1 else ("true",))


EVENT = '{"ph": "X", "ts": 0, "dur": 9, "args": %s}'
RIG = '{"schema": 1, "rails": [{"name": "a", "sensors": {"s": "power"}}], "comment": %s}'

# For each: the command for a given size, and the status and the words that are past the limit.
# These are tried at the limit too, where the words must not come.
AT_AND_PAST = {
    "A line": (lambda n: analyze(LOG + "#" * n + "\n"), 1, "longer than {} bytes"),
    "Columns": (lambda n: analyze(wide(n - 2)), 1, "more than {} columns"),
    "Lines of one quoted cell": (
        lambda n: analyze(wide(1) + '3,5,"' + "a\n" * (n - 1) + '"\n'),
        1,
        "within {} lines",
    ),
    "Lines down to a known tool's header": (
        lambda n: analyze("title\n" * (n - 1) + "PkgWatt\tRAMWatt\n5\t1\n6\t1\n"),
        1,
        "holds no table of numbers",
    ),
    "Digits of a number": (lambda n: analyze(LOG + f"3,5.{'1' * (n - 1)}\n"), 0, "failed reading"),
    "A rig, scope setup, profile or model": (
        lambda n: analyze(LOG, "--rig", saved((RIG % 0).ljust(n), "rig")),
        1,
        "larger than the {mib} MiB",
    ),
    "Nesting in those": (
        lambda n: analyze(LOG, "--rig", saved(RIG % ("[" * (n - 1) + "]" * (n - 1)), "rig")),
        1,
        "maximum parsing depth",
    ),
    "A time as a number": (lambda n: analyze(LOG + f"{n},5\n"), 0, "could not be used"),
    "A date's year": (
        lambda n: analyze("time,power_w\n" + each(f"{n}-03-01 10:00:0{{}},5\n", 3)),
        1,
        "no time",
    ),
    "A time in a recording": (
        lambda n: analyze(recording(last_ns=n * 31557600 * 10**9)),
        0,
        "recording is damaged",
    ),
    "A response's constant, update period or delay": (
        lambda n: analyze(LOG, "--response", f"lag:{n}s"),
        2,
        "is not a sensor response",
    ),
    "Rows that are spaced by an assumed period": (
        lambda n: analyze("power_w\n5\n5\n", f"--assume-period={n * 365.25}days"),
        1,
        "more than {} years",
    ),
    "`--period`": (lambda n: run(f"--period={n}s"), 2, "between 0 and a day"),
    "`--instrument-timeout`": (
        lambda n: run(f"--instrument-timeout={n}s"),
        2,
        "between 0 and an hour",
    ),
    "`--window` of a training table": (
        lambda n: (*ncu(1, 1), "--force", f"--window={n}s"),
        2,
        "from 1ms to a day",
    ),
    "Devices in one column": (
        lambda n: analyze("time_s,gpu,power_w\n" + each("{0},{0},5\n{0}.5,{0},5\n", n)),
        0,
        "over {} values",
    ),
    "Currents to multiply by voltages": (
        lambda n: analyze(wide(n, "i{} [A]").replace("power_w", "u_v"), "--column=voltage=u"),
        1,
        "more than {} currents",
    ),
    "Events in perf's output": (
        lambda n: analyze(each("1.0,CPU{},5.00,Joules,power/energy-pkg/,1000,100.00,,\n", n)),
        1,
        "more than {} events",
    ),
    "Readings in a line of tegrastats": (
        lambda n: analyze(f"RAM 1/2MB {each('VDD_{} 5/5', n, ' ')}\n" * 3),
        1,
        "more than {} readings",
    ),
    "PMT markers that are open at once": (
        lambda n: analyze("timestamp device\n0.0 5\n" + 'M 0.5 "start"\n' * n + "1.0 5\n2.0 5\n"),
        0,
        "more than {} markers",
    ),
    "A recording's block": (
        lambda n: analyze(recording(b"SMPL" + struct.pack("<I", n))),
        0,
        "more than {mib} MiB",
    ),
    "Keys of metadata": (
        lambda n: analyze(recording(metadata=dict.fromkeys(range(n), ""))),
        1,
        "more than {} keys",
    ),
    "Ranks of a job": (ranks, 1, "more than {} ranks"),
    "Nesting in a Chrome trace": (
        lambda n: regions("[" + EVENT % ("[" * (n - 2) + "]" * (n - 2)) + "]"),
        1,
        "more than {} levels",
    ),
    "Open events on one thread of a Chrome trace": (
        lambda n: regions(json.dumps([{"ph": "B", "ts": i} for i in range(n)])),
        1,
        "more than {} events are open",
    ),
    "Channels within each other": (
        lambda n: analyze(
            recording(count=n + 1, keys=lambda i: {"parent": f"c{i - 1}"} if i else {})
        ),
        1,
        "more than {} deep",
    ),
    "Units of work": (
        lambda n: analyze(
            recording(
                block(b"SPAN", {"kind": "run", "start_ns": 0, "end_ns": 10**9}),
                *(block(b"WORK", {"unit": f"u{i}", "amount": 1, "time_ns": 5}) for i in range(n)),
            )
        ),
        0,
        "first {} units",
    ),
    "Warnings": (
        lambda n: analyze(
            recording(warnings=[*map(str, range(n))], keys=lambda i: {"response": "none"})
        ),
        0,
        "more than {} warnings",
    ),
    "Rails of a rig": (lambda n: rig([(i, f"p{i}") for i in range(n)], n), 1, "1 to {} "),
    "Channels that a rail adds": (
        lambda n: rig([(0, [f"p{i}" for i in range(n)])], n),
        1,
        "1 to {} channels",
    ),
    "Regions that overlap without nesting on a timeline's thread": (
        lambda n: regions(
            "name,start_s,end_s\n" + each("r,0.{0:05},1.{0:05}\n", n),
            *("--force", "-o", "out.json"),
            command="export",
        ),
        1,
        "more than {} regions",
    ),
    "Uses of a repeatable option": (
        lambda n: analyze(LOG, *["--channel=power"] * n),
        2,
        "more than {} times",
    ),
    "A spec with its settings": (
        lambda n: analyze(PULSED, "--pulses", "sync,name=".ljust(n, "x")),
        2,
        "longer than {} bytes",
    ),
    "Sessions and runs within each other": (nested, 2, "more than {} deep"),
    "Things that a sweep varies": (lambda n: sweep(*"1" * n), 2, "{} things at most"),
    "Counters of a model": (
        lambda n: ("model", "fit", table(40, 2, 4), f"--max-counters={n}"),
        2,
        "{} counters at most",
    ),
    "Lines of a `--split` or `--together` file": (
        lambda n: ("model", "fit", table(40, 2, 4), "--together", saved("c0x,c1x\n" * n, "sets")),
        1,
        "more than {} lines",
    ),
    "Counters of a training table": (
        lambda n: (*ncu(1, n), "--force"),
        1,
        "more than {} counters",
    ),
}

# At the limit, these would take long or reach for hardware.
PAST = {
    "Channels of a log": (
        lambda n: analyze(
            f"gpu,time_s,{each('p{}_w', n // 3, ',')}\n"
            + "".join(f"{i % 3},{i // 3}{',1' * (n // 3)}\n" for i in range(6))
        ),
        1,
        "more than {} channels",
    ),
    "Channels of a recording": (lambda n: analyze(recording(count=n)), 1, "more than {} channels"),
    "Channels of a profile": (
        lambda n: analyze(LOG, "--profile", saved(profile(n), "profile")),
        1,
        "more than {} channels",
    ),
    "Channels of an export": (
        lambda n: (
            "export",
            saved(recording(count=n - 1, keys=lambda i: {"quantity": "count"} if i else {}), "a"),
            saved(LOG),
            *("-o", "out.jk"),
        ),
        1,
        "more than {} channels",
    ),
    "A value in a Chrome trace": (
        lambda n: regions("[" + EVENT % f'"{"a" * (n + (1 << 20))}"' + "]"),
        1,
        "longer than {mib} MiB",
    ),
    "Figures: channels x regions x runs": (
        lambda n: (
            *analyze(wide(999, "p{}_w")),
            *("--regions", saved("name,start_s,end_s\n" + each("r{},0,1\n", n // 1000), "regions")),
        ),
        1,
        "more than {} figures",
    ),
    "Resampled rows": (
        lambda n: (
            "export",
            saved(f"time_s,power_w\n0,5\n{n - 1},5\n"),
            "--resample=1s",
            "-oa.csv",
        ),
        1,
        "more than {} rows",
    ),
    "A trigger's delay or width": (
        lambda n: run(f"--frame-pin=gpio:none,line=1,delay={n}s"),
        2,
        "over {}s",
    ),
    "Threads of `stress`": (
        lambda n: ("stress", "mul", "--device=cpu", f"--threads={n}"),
        2,
        "at most {} threads",
    ),
    "Points of a sweep": (
        lambda n: sweep(each("{}", 11, ","), each("{}", -(-n // 11), ",")),
        2,
        "more than {} points",
    ),
    "Scopes in a chain": (scopes, 1, "1 to {} "),
    "Samples of a scope's channel": (lambda n: scopes(rate=f"{n}Hz"), 1, "to {million} million"),
    "A scope's duration": (lambda n: scopes(duration=f"{n}s"), 1, "a day at most"),
    "Terms of a model": (
        lambda n: (
            *("model", "fit", table(60, 45, 4), "--form=MLR+I"),
            *("--counters", each("c{}x", 45, ","), "--max-counters=45"),
        ),
        1,
        "and {} is the most",
    ),
    "A clock in a table": (
        lambda n: ("model", "fit", saved(f"power_w,frequency_mhz,alu\n1,{n - 1},2\n3,5,4\n")),
        1,
        "the {} MHz",
    ),
    "Workloads to cluster": (
        lambda n: ("model", "cluster", table(n, 2, n)),
        1,
        "more than {} workloads",
    ),
    "Cells of a training table": (lambda n: ncu(n // 4000 + 1, 4000), 1, "more than {} cells"),
    "Networks to fit to": (lambda n: networks(n, 1), 1, "more than {} networks"),
    "Types of node": (lambda n: networks(2, n), 1, "more than {} types"),
}

# These are not tried here: most need hardware, a browser or gigabytes. Each names its constant.
CONSTANTS = {
    "Parquet's metadata, which holds the regions": "src/export LONGEST_METADATA",
    "A mark's name": "include JK_NAME_MAX",
    "Open regions that an end by name looks through": "src/trace MOST_OPEN_BY_NAME",
    "A traced kernel's name": "src/marks JK_LONGEST_KERNEL_NAME",
    "A line for `--work-from`": "src/capture LONGEST_LINE",
    "A recording in memory, once the disk is full": "src/capture MOST_IN_MEMORY",
    "GPUs": "src/devices JK_MOST_GPUS",
    "RAPL packages or dies, by perf or MSR": "src/devices JK_MOST_RAPL_SITES",
    "Batteries": "src/devices MOST_BATTERIES",
    "Links on the way to an output file": "src/base MOST_LINKS",
    "Sessions that a Lua script has running": "plugins/lua JK_LUA_MOST_SESSIONS",
    "Sets of an exhaustive search, times its fits": "src/model/select MOST_STEPS",
    "A request with its headers": "plugins/http LARGEST_REQUEST",
    "A connection": "plugins/http LONGEST_CONNECTION_S",
    "Connections": "plugins/http MOST_CONNECTIONS",
    "Regions in text": "src/report MOST_REGIONS",
    "Kernels in text": "src/report MOST_KERNELS",
    "Sensors on a page's timeline": "src/report MOST_SUBJECTS",
    "Sensors that are shown at first": "src/report MOST_SHOWN",
    "Lanes of regions": "src/report JK_MOST_LANES",
    "Bars of regions": "src/report/html MOST_BARS",
    "Rows of regions": "src/report MOST_ROWS",
    "Rows of regions by sensor": "src/report MOST_SENSOR_ROWS",
    "Sensors in those rows": "src/report MOST_SENSOR_COLUMNS",
    "Levels of a flame graph": "src/report MOST_LEVELS",
}


def constant(place):
    folder, name = place.split()
    texts = (path.read_text() for path in (PROJECT / folder).rglob("*.[ch]"))
    definition = rf"(?:#define {name}|\b{name} =) (?:\(\(\w+\))?([\de]+)(?: << (\d+))?"
    ((number, shift),) = re.findall(definition, "".join(texts))
    return int(float(number)) << int(shift or 0)


def words_of(what, words):
    return words.format(figure(what), mib=figure(what) >> 20, million=figure(what) // 10**6)


def test_no_row_goes_untested():
    named = re.findall(r'figure\("(.+?)"[,)]', Path(__file__).read_text())
    assert sorted({*AT_AND_PAST, *PAST, *CONSTANTS, *named}) == sorted(what for what, _ in ROWS)


@pytest.mark.parametrize("what", AT_AND_PAST)
def test_at_the_limit_all_is_well(what):
    command, _, words = AT_AND_PAST[what]
    assert words_of(what, words) not in said(*command(figure(what)))


@pytest.mark.parametrize("what", [*AT_AND_PAST, *PAST])
def test_just_past_the_limit_it_says_so(what):
    command, status, words = {**AT_AND_PAST, **PAST}[what]
    assert words_of(what, words) in said(*command(figure(what) + 1), status=status)


@pytest.mark.parametrize("what", CONSTANTS)
def test_the_page_has_the_source_s_figure(what):
    assert constant(CONSTANTS[what]) == figure(what)


def test_figures_that_follow_from_others():
    slots = constant("src/marks JK_RING_SLOTS") // 8 * 7
    assert (figure("A burst of marks"), figure("A burst of marks", 1)) == (slots, slots // 2)
    inputs = constant("src/trace JK_MOST_INPUTS")
    assert figure("Counters of a live model") == inputs - 4  # two clocks, volts and temperature


def test_a_header_far_down():
    most = figure("Lines down to a header")
    said(*analyze("title\n" * (most - 1) + LOG))
    said(*analyze("title\n" * most + LOG), status=1)
    assert f"first {most} lines" in said(*analyze("title\n" * (most + 9) + LOG), status=1)


def test_a_gzip_bomb():
    free, ratio = figure("What gzip unpacks to"), figure("What gzip unpacks to", 1)
    mib = gzip.compress((b"#" * 1023 + b"\n") * 1024)
    start = gzip.compress(LOG.encode())
    assert "10.0 J" in said(*analyze(start + mib * (free >> 20)))
    bomb = analyze(start + mib * 4096)
    assert f"more than {free >> 20} MiB and {ratio} times" in said(*bomb, status=1)


def test_rows_that_leave_out_most_cells():
    free = figure("Cells that short rows leave out")
    ratio = figure("Cells that short rows leave out", 1)
    rows = (free + ratio * 3 * 1002) // (1000 - 2 * ratio)
    short = [f"{3 + i},5\n" for i in range(rows + 1)]
    said(*analyze(wide(1000) + "".join(short[:-1])))
    found = said(*analyze(wide(1000) + "".join(short)), status=1)
    assert f"more than {free} cells and {ratio} for each" in found


def test_what_is_cut_or_left_out():
    most = figure("A heading")
    result = json.loads(said(*analyze(LOG.replace("power_w", "power " + "x" * most), "--json")))
    assert len(result["channels"][0]["label"]) == most
    most = figure("A region's name in a file")
    rows = [f"{'x' * length}{end},0,1\n" for length in (most - 1, most) for end in "ab"]
    result = json.loads(said(*regions("name,start_s,end_s\n" + "".join(rows), "--json")))
    assert [(len(r["name"]), r["count"]) for r in result["regions"]] == [
        (most, n) for n in (1, 1, 2)
    ]
    most = figure("A reading")
    assert "failed reading" not in said(*analyze(LOG + f"3,{most * 0.999}\n"))
    assert "failed reading" in said(*analyze(LOG + f"3,{most}\n"))


def test_a_reply_that_is_too_long(own):  # noqa: F811
    most = figure("A line of SCPI")
    meter = own(Hmc8015(steady(400)))
    sensor = f"hmc8015:{meter.on_socket()}"
    meter.tamper = lambda command, reply: b"Simulated,HMC8015,1,".ljust(most - 1) + b"\n"
    said("list", "--sensor", sensor)
    meter.tamper = lambda command, reply: b"Simulated,HMC8015,1,".ljust(most) + b"\n"
    assert f"{most} bytes or more" in said("list", "--sensor", sensor, status=1)


def test_too_many_bricklets(own):  # noqa: F811
    most = figure("Bricklets on one connection")
    uids = [a + b + c for a in "ABCDEF" for b in "abcdef" for c in "123456"]
    brickd = own(Brickd(Bricklet(uid, steady(5)) for uid in uids[: most + 1]))
    assert f"{most} bricklets at most" in said("list", "--sensor", brickd.sensor, status=2)


@pytest.mark.parametrize(
    "content",
    [
        lambda: wide(4000, "power_w"),
        lambda: wide(4000) + ("x," * 4000 + "\n") * 60 + each("1{:03},5\n", 200),
    ],
    ids=["columns of one name", "wide rows of words"],
)
def test_within_the_limits_nothing_takes_quadratic_time(content):
    said(*analyze(content()))
