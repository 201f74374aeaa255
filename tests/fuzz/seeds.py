"""Sound inputs for each harness to start from. As a program: seeds.py HARNESS FOLDER."""

import gzip
import json
import struct
import sys
import tempfile
from pathlib import Path

import chips
import test_model_table as profilers
import test_regions as regions
import test_tools as tools
from product import FIXTURES
from recordings import Recording


def made(*pieces, **options):
    """An input, as README.md lays it out."""
    lines = "".join(f"--{key}={value}\n" for key, value in options.items())
    return lines.encode() + b"\n--8<--\n".join(
        piece if isinstance(piece, bytes) else piece.encode() for piece in pieces
    )


def fixtures(pattern):
    return [path.read_bytes() for path in sorted(FIXTURES.glob(pattern))]


def with_uses(piece, uses="page svg csv jk parquet timeline regions calibrate compare diff"):
    return [made(piece, use=use) for use in uses.split()]


def rank(number, host="n1", **keys):
    run = Recording(1, 4, host, rank=number, ranks=3, job=7)
    run.channel(f"nvml/GPU-{number}", lambda t: 50 + 20 * (t // 1 % 2), 0.2, **keys)
    run.channel("rapl/0", lambda t: 9 * t, 0.5, quantity="energy", kind="cumulative", role="cpu")
    run.channel("perf/cycles", lambda t: t * t, 0.5, quantity="count", kind="cumulative")
    run.region("solve", 2, 3, tokens=5).region("open", 3, None)
    run.kernel("scale(float *, int)", 1.5, 2.5, f"GPU-{number}")
    with tempfile.NamedTemporaryFile() as file:
        return Path(run.save(file.name)).read_bytes()


def recording():
    lagging = [rank(0, response=spec) for spec in ("lag:415ms@200ms", "boxcar:1s@200ms")]
    return [*fixtures("*.jk"), *lagging, *with_uses(rank(0)), made(rank(0), use="training")]


def smi(row=lambda s, g: f"{g}, NVIDIA A100, {100 + 30 * (s % 4)}.00 W, 400.00 W, 0x4"):
    header = "timestamp, index, name, power.draw [W], power.limit [W], clocks_event_reasons.active"
    stamp = "2026/03/01 10:00:{:02}.000, ".format
    return tools.lines(header, lambda i: stamp(i // 2) + row(i // 2, i % 2), 16)


def log():
    rail = "RAM 93/396MB GR3D_FREQ 40%@[305,0] gpu@41.5C VDD_IN {0}mW/9mW VDD_SOC 20/20".format
    plain = tools.lines("time_s,power_w,sync", lambda i: f"{i / 2},{100 + i % 3},{i % 2}")
    markers = {10: '1.02 "start a"', 20: '2.02 "end"'}
    texts = [
        plain,
        smi(),
        tools.lines("power.draw [W], power.draw.instant [W]", lambda i: f"{i} W, {i} W"),
        'Bench 3\n\nZeit;"Energie\nkumuliert [Wh]"\n01.03.2026 10:00;1,5\n01.03.2026 10:01;2,5\n',
        tools.lines("Date Time Power", lambda i: f"3/1/26 11:59:{50 + i % 10} PM\t{i} mW", 9),
        tools.lines("timestamp,gpu,socket_power", lambda i: f"{1772359200 + i // 2},{i % 2},90"),
        tools.lines("$ tegrastats", lambda i: f"03-01-2026 10:00:{i:02} {rail(900 + i)}"),
        *map(tools.dmon, tools.DMON_FORMS),
        *map(tools.perf, tools.PERF_FORMS),
        tools.PERF_RUN,
        *(3 * form.format(10, 50, 5, 12) for form in tools.TURBOSTAT_FORMS.values()),
        tools.energibridge("PACKAGE_ENERGY (J)", lambda t: (262130 + 30 * t) % 262144),
        tools.power_gadget(),
        tools.pmt("timestamp gpu_instant gpu_average", lambda i: "30 30", markers),
        tools.pmt("", lambda i: "10.000", markers, start=0, prefix="S "),
        tools.hwinfo(tools.RYZEN + tools.APU + tools.RADEON),
        tools.gpu_z({"Board Power Draw [W]": 200, "GPU Temperature [°C]": 70}, 10),
        tools.hmc8015("P[W];WH[Wh]", lambda i: f"6;{i}"),
        tools.waveform("in s,C1 in V,C2 in A", "1.2E+01,2.0E+00"),
    ]
    return [
        *(made(text, period=1) if text.startswith("power.draw") else made(text) for text in texts),
        gzip.compress(plain.encode(), mtime=0),
        made(plain.encode("utf-16"), encoding="UTF-16"),
        made(plain, pulses="sync", use="page"),
        *with_uses(smi()),
    ]


def region_files():
    events = [
        regions.event("X", "kernel", 1, 0.01, cat="kernel"),
        regions.event("B", "outer", 2),
        regions.event("b", "task", 3, id2={"local": "0x1"}),
        regions.event("e", "task", 4, id2={"local": "0x1"}),
        regions.event("E", "", 5),
    ]
    texts = [
        "name,start_s,end_s\nload,1,2\nsolve,3,4\nTotal,4,6\n",
        "phase;begin;duration_ms\na;2026-03-01 10:00:01;1500\nb;10:00:04,5;20\n",
        json.dumps(events),
        json.dumps({"baseTimeNanoseconds": 1772359200 * 10**9, "traceEvents": events}),
        regions.NSYS_TITLE + regions.GPU_TRACE,
        regions.NVTX + "2000000000,4000000000,2000000000,0,:f,5,5,1,:x\n",
        regions.ZONES + "f<a, b>,main.cpp,12,2000000000,2000000000,1,size 3, or 4\n",
    ]
    return [*map(made, texts), *with_uses(texts[2])]


def ring():
    def mark(kind, time_s, word, name=b"", amount=0):
        heading = kind | len(name) << 8 | 77 << 32
        return b"w" + struct.pack("<QqQd", heading, int(time_s * 1e9), word, amount) + name

    marks = [mark(1, 2, 1, b"solve"), mark(3, 3, 1, b"token", 5), b"d", mark(2, 4, 1)]
    marks += [mark(4, second, 0, b"swap") for second in (5, 6, 7)]
    marks += [mark(19, 1, 2), mark(17, 1, 0, b"kernel"), mark(18, 1, 0, b"GPU-0")]
    marks += [mark(16, 8, 1, amount=1e6), mark(22, 8, 9, b"range"), mark(23, 9, 9)]
    return [made(*marks), made(b"s" + bytes(range(64)), b"h\2", b"d", b"t\1", *marks, use="page")]


def bulk():
    return [
        made("time_s,power_w,temp_c\n", "@.25,10@.5,4e1\n@.75,-0.001,\n", times=50),
        made("t [ms];P [mW];note\r\n", "@00,5;1234,567 mW;a\r\n", "99999;1;\r\n", times=1500),
        made("timestamp, power.draw [W]\n", "2026/03/01 10:00:00.@, 18.81 W\n", times=9),
        made("power_w\tenergy_j\n", "123456.7890123\t@\n", times=20, period=0.1),
        made("time_s,power_w\n", "@.000125,100.25\n", times=120000),  # for several threads
        made("time_s power_w\n", "1772359200.@ 12345678901234567890\n", times=9),
    ]


def words():
    return [
        b"2026-03-01T10:00:00.25+01:00\n2026-03-01T10:00:59+01:00\n1 Mar 26 9:05 pm CET\n59:30.5",
        b"01/02/2026 23:59:59:5\n02/02/2026 00:00:01\n20260301 100000Z\n[Sun Mar 1 10:00:00 2026]",
        "1,234.5e-3\n0.1\n12345678901234567890123\n−５\n10ms\n250 W\n998MHz\n5%".encode(),
        b"none@1s\nlag:13ms@101ms-3ms\nboxcar:1s\nparport:a,pin=2,width=1ms\ntoken=5\nAb1",
        b"TCPIP0::[::1]::5025::SOCKET\nTCPIP::a,9::inst0::INSTR\nUSB0::0x0aad::1::x::0::INSTR",
        b"gpu=all\ngpu=min,max",
    ]


def progress():
    head, *events = fixtures("sweep-progress-*")[0].splitlines(keepends=True)
    return [b"".join(events), b"".join(events[:2]) + events[1].replace(b'"point":0', b'"point":2')]


def training():
    table = chips.chip(workloads=4, rows=3, noise=0.01, volts={200: 0.8, 400: 0.8, 800: 1})
    table = chips.without(table, "idle_b", "idle_c")
    cells = [[c if isinstance(c, str) else f"{c:.3g}" for c in row] for row in zip(*table.values())]
    text = "".join(",".join(row) + "\n" for row in [table, *cells])
    seconds = {
        "split": "train,test\nw0,w3\nw1,\nw2,\n",
        "test": text[:400].rpartition("\n")[0].replace("w0", "w9"),
        "together": "alu,loads\nfpu,alu\n",
        "voltages": "frequency_mhz,voltage_v\n200,0.8\n400,0.8\n800,1\n",
    }
    idle = "frequency_mhz,voltage_v,power_w\n200,0.8,0.6\n300,0.8,0.7\n400,0.8,0.8\n800,1,2\n"
    return [
        made(text, use="cluster"),
        made(text, use="page", kind="physical", counts="per-cycle"),
        made(text, idle, second="idle", anchor=2e8),
        *(made(text, piece, second=what, form="MLR") for what, piece in seconds.items()),
    ]


def profiler():
    texts = [profilers.NCU_DETAILS, profilers.NCU_RAW, profilers.NCU_GERMAN, profilers.NVPROF]
    return [
        *map(made, texts),
        made(rank(0), profilers.NCU_RAW),
        made(rank(0), rank(0), rows="runs"),
    ]


def network_table():
    rows = ["batch_size,seq_len,flops,mem_bytes,times_mean,energy_mean,level_name,model_name"]
    own = ["network,batch,node,parent,type,level,flops,bytes,latency_s,energy_j"]
    for n, name in enumerate("abc", 1):
        for batch in (1, 2):
            numbers = [f"{k * n * batch},{k + n},{k * batch},{k * batch + n}" for k in (5, 3, 1, 2)]
            nodes = [f"{name}:Net", "e:Block", "e.0:Linear", "head:Linear"]
            rows += [f"{batch},8,{x},{node},{name}" for x, node in zip(numbers, nodes)]
            nodes = ["r,,Net,model", "e,,Block,module", "e.0,e,Linear,primitive"]
            own += [f"{name},{batch},{node},{x}" for x, node in zip(numbers, nodes)]
    fixture = b"".join(fixtures("nn-table-*")[0].splitlines(keepends=True)[:16])
    return [made("\n".join(rows), method="auto"), made("\n".join(own), use="page"), fixture]


def block(content):
    return b"#%d%d%s\n" % (len(str(len(content))), len(content), content)


DONE = ["1\n", '0,"No error"\n']


def meter():
    log = tools.hmc8015("P[W]", lambda i: 6).encode()
    name, reading = "Simulated,HMC8015,1,1\n", "6,230,0.1,0.02\n"
    start, stop = [*DONE, "1\n", *DONE], [name, "1\n", reading]
    return [
        made(name, '"JK1.CSV",INT\n', *start, *stop, block(log), *DONE),
        made(
            name, "JK1\n", *start, *stop, block(log)[:300], "close", b"#(%d)%s\n" % (len(log), log)
        ),
        made(name, *start, reading, *stop, log="none"),
    ]


def scope():
    name = "Simulated,RTB2004,1,1\n"
    wave = ["1\n", "-0.01\n", "0.005\n", block(struct.pack("<20f", *range(20)))]
    run = [name, "8\n", "8\n", name, "1\n", *wave, *wave]
    return [made(name, "1\n", *DONE, *["20\n", "0\n"] * 2, *run, *run)]


def vxi11():
    def reply(*numbers, text=None):
        body = struct.pack(f">{6 + len(numbers)}I", 0, 1, 0, 0, 0, 0, *numbers)
        if text is not None:
            body += struct.pack(">I", len(text)) + text + bytes(-len(text) % 4)
        return struct.pack(">I", 1 << 31 | len(body)) + body

    link = [reply(1024), reply(0, 1, 0, 512)]
    name = [reply(0, 6), reply(0, 4, text=b"Simulated,RTB2004,1,1\n")]
    counted = [reply(0, 6), reply(0, 0, text=b"#15ab"), reply(0, 4, text=b"cde\n")]
    endless = [reply(0, 6), reply(0, 4, text=b"#0abcde\n")]
    broken = [reply(0, 6), "close", *link, reply(0)]
    return [made(*link, *name, *first, *endless, reply(0)) for first in (counted, broken)]


def brickd():
    uid = 34 * 58**2 + 10 * 58  # Ab1

    def packet(payload=b"", function=0, sequence=0xF0, error=0):
        return struct.pack("<IBBBB", uid, 8 + len(payload), function, sequence, error) + payload

    def samples(function, stamped):
        payloads = [struct.pack("<II", 5000, ms)[: 4 + 4 * stamped] for ms in range(10, 60, 10)]
        return [packet(payload, function, 0) for payload in payloads]

    hello = packet(struct.pack("<8s8sc6BHB", b"Ab1", b"0", b"a", *[0] * 6, 2105, 0), 253, 0)
    averaging, done = packet(b"\1\4\4"), packet()
    stock = [packet(error=0x80), averaging, packet(bytes(14)), done, done, *samples(12, False)]
    clock = [packet(struct.pack("<I", ms)) for ms in range(8)]
    stamping = [packet(bytes(8)), averaging, packet(b"\0"), done, *clock, done, *samples(28, True)]
    return [
        made(hello, "", *stock, "stop", *samples(12, False)[:3], averaging, done, done),
        made(hello, *stamping, "close", hello, *stamping[3:], uid="Ab1"),
    ]


def powersensor3():
    def word(sensor, level, marker=0):
        return bytes([0x80 | sensor << 4 | level >> 6, marker | level & 0x3F])

    def frame(i):
        return word(7, 500 * i % 1024, 0x40) + b"".join(word(s, 600 + i) for s in range(8))

    sensors = [struct.pack("<16s16sffB", b"simulated", b"slot", 1.65, 0.1, s < 4) for s in range(8)]
    stream = [frame(i) + frame(i + 1) for i in range(0, 12, 2)]
    return [made("", *sensors, "D", *stream, "", "", *stream)]


SEEDS = {
    "recording": recording,
    "log": log,
    "export": lambda: [b"".join(text.splitlines(True)[:60]) for text in fixtures("export-*.csv")],
    "several-files": lambda: [
        made(rank(0), rank(1), rank(2, "n2"), use="page"),
        made(rank(0), "time_s,power_w\n1780000001,5\n1780000004,6\n", use="jk"),
        made(smi(), "time,wall_w\n10:00:01,5\n10:00:04,6\n", "t_s,p_w\n0,1\n3,2\n"),
    ],
    "regions": region_files,
    "profile": lambda: fixtures("profile-*"),
    "rig": lambda: [made(text, use="compare") for text in fixtures("rig-*")],
    "ring": ring,
    "bulk": bulk,
    "words": words,
    "scope-setup": lambda: fixtures("scopes-*"),
    "progress": progress,
    "journal": lambda: fixtures("settings-*"),
    "model": lambda: fixtures("model-*.json"),
    "training": training,
    "profiler": profiler,
    "network-table": network_table,
    "network-model": lambda: fixtures("nn-model-*"),
    "meter": meter,
    "scope": scope,
    "vxi11": vxi11,
    "brickd": brickd,
    "powersensor3": powersensor3,
}


def save(harness, folder):
    paths = []
    for number, seed in enumerate(SEEDS[harness]()):
        paths.append(Path(folder) / f"seed-{number}")
        paths[-1].write_bytes(seed)
    return paths


if __name__ == "__main__":
    save(*sys.argv[1:])
