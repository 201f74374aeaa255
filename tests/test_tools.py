"""The logs of other tools, in the forms that their versions and options give. All are made up."""

import csv
import gzip
from pathlib import Path

import pytest
from product import (
    DATA,
    analyze,
    channel,
    condition,
    counted,
    joulekit,
    needs_data,
    region,
    warns,
    write_table,
)
from pytest import approx


def read(text, *flags, encoding="utf-8"):
    Path("log").write_bytes(text.encode(encoding))
    return analyze("log", "--method=raw", *flags)


def refusal(text, *flags):
    Path("log").write_text(text)
    return joulekit("analyze", "log", *flags, status=1).stderr


def lines(header, row, count=11):
    return header + "\n" + "".join(row(i) + "\n" for i in range(count))


def total(document):
    return document["total"]["energy_j"]


def between(text, start, end):
    """The joules of a region that is given by the calendar."""
    regions = write_table("regions.csv", "name,start,end", [("r", start, end)])
    return total(region(read(text, "--regions", regions), "r"))


DMON_FORMS = {
    "plain": ("# gpu pwr gtemp mtemp sm pclk\n# Idx W C C % MHz", "    {} {} 50 - 9 225"),
    "old": ("# gpu   pwr  temp    sm   mem\n# Idx     W     C     %     %", "  {} {} 50 9 0"),
    "time": ("#Time gpu pwr gtemp\n#HH:MM:SS Idx W C", " 10:00:{2:02} {0} {1} 50"),
    "dated": (
        "#Date Time gpu pwr gtemp\n#YYYYMMDD HH:MM:SS Idx W C",
        "20260301  10:00:{2:02} {0} {1} 50",
    ),
    "csv": ("#gpu, pwr, gtemp\n#Idx, W, C", "{}, {}, 50"),
    "no units": ("$ nvidia-smi dmon\n# gpu pwr gtemp", "{} {} 50"),
}


def dmon(form):
    header, row = DMON_FORMS[form]
    rows = [row.format(gpu, 100 + 50 * gpu, s) for s in range(11) for gpu in (0, 1)]
    again = header.replace("$ nvidia-smi dmon\n", "")
    return "\n".join([header, *rows[:8], again, *rows[8:], ""])


@pytest.mark.parametrize("form", DMON_FORMS)
def test_dmon(form):
    document = read(dmon(form))
    assert (total(document), document["total"]["covers"]) == (approx(2500), ["gpu"])
    assert condition(document, "gpu1/" + ("temp" if form == "old" else "gtemp")) == 50
    assert warns(document, "1.00 s apart") == (form not in ("time", "dated"))
    assert not warns(document, "could not be used")


def test_dmon_s_period_calendar_and_lost_start():
    assert total(read(dmon("plain"), "--assume-period=2s")) == approx(5000)
    assert between(dmon("dated"), "2026-03-01 10:00:02", "2026-03-01 10:00:04") == approx(500)
    assert warns(read(dmon("plain").split("\n", 4)[4]), "6 row(s) above the header")
    assert "-s has p" in refusal("# gpu sm mem enc dec mclk pclk\n0 1 1 0 0 405 225\n")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("timestamp,gpu,socket_power,gfx_voltage,edge,hotspot,mem", "{t},{g},{w},N/A,N/A,61,40"),
        (
            "gpu,timestamp,average_socket_power,current_socket_power,power_limit,hotspot",
            "{g},{t},N/A,{w},750,61",
        ),
        ("timestamp,gpu,total_energy_consumption,hotspot", "{t},{g},{j},61"),
        (
            "'CTRL' + 'C' to stop\ntimestamp,gpu,xcp,power_usage,max_power,hotspot_temperature",
            "{t},{g},0,{w},750,61\n{t},1{g},1,{w},750,61",
        ),
        (
            " TIMESTAMP  GPU  XCP  POWER  PWR_CAP   GPU_T   GFX%      VRAM_USAGE",
            "{t}  {g}  0  {w} W  750 W  61 °C  12 %  2.9/ 15.9 GB",
        ),
    ],
)
def test_amd_smi(header, row):
    def both(s):
        t = 1772359200 + s
        return "\n".join(row.format(t=t, g=g, w=w, j=9e5 + w * s) for g, w in ((0, 100), (1, 150)))

    document = read(lines(header, both))
    assert (total(document), document["total"]["status"]) == (approx(2500), "ok")
    assert {c["device"] for c in document["channels"]} == {"amdgpu0", "amdgpu1"}
    assert 61 in [c["mean"] for c in document["conditions"]]


PKG, RAM = "power/energy-pkg/", "power/energy-ram/"
PERF_FORMS = {
    "commas": "  {t:.9f},{j:.2f},Joules,{e},1000000,100.00,,",
    "text": "  {t:.9f}   {j:,.2f} Joules {e}    #  0.1 K/sec",
    "tabs": "{t:.9f}\t{j:.2f}\tJoules\t{e}\t1000000\t100.00",
    "json": '{{"interval" : {t:.9f}, "counter-value" : "{j:f}", '
    '"unit" : "Joules", "event" : "{e}"}}',
    "commas in a German locale": "{t:.9f},{j:.0f},00,Joules,{e},1000000,100,00,,",
    "text in a German locale": "{t:.9f}  {de} Joules {e}",
    "text in a French locale": "{t:.9f}  {fr} Joules {e}",
    "per socket": "{t:.9f};S0;1;{h:.2f};Joules;{e};9999;100.00\n"
    "{t:.9f};S1;1;{h:.2f};Joules;{e};9999;100.00",
    "per CPU": "{t:.9f} CPU0 {h:.2f} Joules {e}\n{t:.9f} CPU18 {h:.2f} Joules {e}",
}


def perf(form):
    def count(t, j, event):
        german = f"{j:,.2f}".translate(str.maketrans(",.", ".,"))
        french = german.replace(".", "\u202f")
        return PERF_FORMS[form].format(t=t, j=j, h=j / 2, e=event, de=german, fr=french)

    events = ((3000, PKG), (1000, "power/energy-cores/"), (200, RAM), (5000, "power/energy-psys/"))
    rows = [count(10 * s, j, event) for s in (1, 2, 3) for j, event in events]
    other = ["30.000000000,<not supported>,,power/energy-gpu/,0,100.00,,", "30.0 1,234 cycles"]
    return "\n".join(["# started on Sun Mar  1 10:00:00 2026", "", *rows, *other, ""])


@pytest.mark.parametrize("form", PERF_FORMS)
def test_perf_intervals(form):
    document = read(perf(form))
    assert (total(document), document["duration_s"]) == (approx(9600), 30)
    assert set(counted(document)) == {PKG, RAM} and not document["warnings"]
    assert between(perf(form), "2026-03-01 10:00:00", "2026-03-01 10:00:10") == approx(3200)


PERF_RUN = f"""
 Performance counter stats for 'system wide':

          3,352.31 Joules {PKG}
          1,000.00 Joules power/energy-cores/
    66,241,894,865        cycles

      60.500000000 seconds time elapsed
"""


def test_perf_of_whole_runs():
    document = read(PERF_RUN)
    assert (total(document), document["duration_s"]) == (approx(3352.31), 60.5)
    assert channel(document, "energy-cores")["parent"] == "perf/energy-pkg"
    assert total(read(PERF_RUN.translate(str.maketrans(",.", ".,")))) == approx(3352.31)
    twice = read(PERF_RUN * 2)
    assert (total(twice), twice["duration_s"]) == (approx(6704.62), 121) and warns(twice, "2 runs")
    repeated = PERF_RUN.replace("':", "' (5 runs):").replace("000 sec", " +- 0.01 sec")
    assert read(repeated)["duration_s"] == 60.5 and warns(read(repeated), "mean of several")
    assert total(read(perf("text") + PERF_RUN)) == approx(9600)  # as --summary adds
    assert total(read(perf("commas") * 2)) == approx(19200)


def test_perf_s_csv_of_a_whole_run_does_not_say_how_long_it_took():
    line = f"893.33,Joules,{PKG},20000000000,100.00,,\n"
    assert read(line)["duration_s"] == 20 and warns(read(line), "one socket is assumed")
    assert read(line, "--assume-period=10s")["duration_s"] == 10
    document = read(line + "10000000000,ns,duration_time,10000000000,100.00,,\n")
    assert (total(document), document["duration_s"], document["warnings"]) == (893.33, 10, [])


def test_perf_without_joules():
    assert "raw count" in refusal(PERF_RUN.replace("3,352.31 Joules", "351,217,188,864"))
    assert "no energy" in refusal(f"<not supported>,,{PKG},0,100.00,,\n")


PREAMBLE = (
    "$ sudo turbostat --show PkgWatt,RAMWatt\nturbostat version 2024.05.10\n"
    + "cpu0: PKG Limit #1: ENabled (15.000 Watts, 28.000000 sec, clamp ENabled)\n" * 150
)
TURBOSTAT_FORMS = {
    "each CPU": "Core\tCPU\tBusy%\tPkgWatt\tCorWatt\tRAMWatt\n"
    "-\t-\t9\t{0}\t5\t2\n0\t0\t9\t{0}\t5\t2\n0\t1\t9\n",
    "joules": "Package\tCPU\tBzy_MHz\tPkg_J\tCor_J\tRAM_J\n"
    "-\t-\t900\t{1}\t25\t10\n0\t0\t900\t1\t1\t1\n",
    "no column of CPUs": "Busy%\tPkgWatt\tRAMWatt\n9\t{0}\t2\n9\t{0}\t2\n8\n7\n",
    "two packages": "PkgWatt\tRAMWatt\n{0}\t2\n{2}\t1\n{2}\t1\n",
    "one package": "PkgWatt\n{3}\n{3}\n",
    "of 2013": "cor CPU   %c0  GHz  TSC  Pkg_W  RAM_W\n"
    "        0.5  1.2  2.9   {0}  2\n"
    "  0   0   0.5  1.2  2.9   {0}  2\n  0   4   0.5  1.2  2.9\n",
}


@pytest.mark.parametrize("form", TURBOSTAT_FORMS)
def test_turbostat_counts_each_interval_once(form):
    blocks = (TURBOSTAT_FORMS[form].format(w, 5 * w, w / 2, w + 2) for w in (10, 20, 60))
    document = read(PREAMBLE + "".join(blocks))
    assert (total(document), document["duration_s"]) == (approx(5 * 96), 15)
    assert len(document["warnings"]) == 1 and warns(document, "5.00 s apart")


def test_turbostat_s_times():
    summary = "Bzy_MHz\tPkgWatt\tSysWatt\n900\t10\t99\n900\t20\t99\n900\t60\t99\n"
    assert total(read(summary, "--assume-period=1s")) == approx(90)
    stamped = lines(
        "usec\tTime_Of_Day_Seconds\tPkgWatt",
        lambda i: f"83\t{1772359202 + 2 * i}.000000\t{4**i}",
        3,
    )
    assert total(read(stamped)) == approx(42)
    assert between(stamped, "2026-03-01T10:00:00Z", "2026-03-01T10:00:04Z") == approx(10)
    run = "{} sec\nCore\tCPU\tPkgWatt\n-\t-\t10\n0\t0\t10\n"
    assert (total(read(run.format(7.5))), read(run.format(7.5))["warnings"]) == (75, [])
    assert total(read(run.format(7.5) + run.format(2.5))) == approx(100)
    assert "as root" in refusal("Core\tCPU\tBzy_MHz\n-\t-\t900\n")


def energibridge(header, row):
    def stamped(i):
        return f"200,{1772359200000 + 200 * max(0, i - 1)},5,{row(max(0, i - 1) / 5)}"

    return lines("Delta,Time,CPU_USAGE_0," + header, stamped, 12)


def test_energibridge_on_intel_with_a_gpu_and_a_counter_that_wraps():
    header = "DRAM_ENERGY (J),GPU0_POWER (mWatts),PACKAGE_ENERGY (J),PP0_ENERGY (J),PP1_ENERGY (J)"
    document = read(
        energibridge(header, lambda t: f"{2 * t},50000,{(262130 + 30 * t) % 262144},{9 * t},7")
    )
    assert (total(document), document["total"]["status"]) == (approx(2 * 82), "ok")
    assert counted(document) == ["DRAM_ENERGY", "GPU0_POWER", "PACKAGE_ENERGY"]


def test_energibridge_on_amd_and_on_a_mac():
    amd = energibridge("CORE0_ENERGY (J),CORE0_VOLT (V),CPU_ENERGY (J)", lambda t: f"{t},1,{9 * t}")
    assert (total(read(amd)), counted(read(amd))) == (approx(18), ["CPU_ENERGY"])
    mac = read(energibridge("CPU_TEMP_0,SYSTEM_POWER (Watts)", lambda t: f"45,{10 + 10 * t}"))
    assert (total(mac), mac["total"]["covers"]) == (approx(40), ["system"])
    assert condition(mac, "CPU_TEMP_0") == 45


def power_gadget(quote="", first=1):
    names = ["System Time", "RDTSC", "Elapsed Time (sec)"]
    for part in ("Processor {}_0", "IA {}_0", "DRAM {}_0", "Processor {}_1"):
        energy = "Cumulative " + part.format("Energy")
        names += [part.format("Power") + "(Watt)", energy + "(Joules)", energy + "(mWh)"]
    rows = [names + ["Package PL1_0(Watt)"]]
    for t in range(first, first + 4):
        cells = [x for w in (10, 6, 1, 20) for x in (w, w * t, w * t / 3.6)]
        rows.append([f"10:00:{t:02}:000", 4595 * t, f"{t:.3f}", *cells, 45])
    rows += [[""], ["Total Elapsed Time (sec) = 4.0"], ["Cumulative IA Energy_0 (Joules) = 24"]]
    return "".join(",".join(f"{quote}{cell}{quote}" for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("quote", ["", '"'])
def test_power_gadget_counts_from_an_implied_zero(quote):
    document = read(power_gadget(quote))
    assert (total(document), document["duration_s"], document["warnings"]) == (approx(124), 4, [])
    assert len(document["channels"]) == 8
    assert channel(document, "Processor Power_0")["energy_j"] == approx(40)
    assert between(power_gadget(quote), "10:00:00", "10:00:02") == approx(62)


def test_a_piece_of_a_power_gadget_log_has_no_implied_zero():
    assert total(read(power_gadget(first=50))) == approx(93)


def pmt(header, values, markers, start=1772359200, prefix=""):
    rows = [f"{prefix}{start + i / 10:.3f} {values(i)}" for i in range(51)]
    for row, marker in sorted(markers.items(), reverse=True):
        rows.insert(row + 1, "M " + marker)
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    ("stamp", "start_s"),
    [
        (
            lambda t: t - 0.23,
            1.05,
        ),  # on a clock of their own, so midway between two samples
        (lambda t: t + 0.02, 1.02),
        (lambda t: t + 1772359200.02, 1.02),
    ],
)
def test_pmt_s_markers_become_regions_on_the_samples_clock(stamp, start_s):
    names = {10: "start", 20: "end", 30: "start", 40: "end"}
    markers = {row: f'{stamp(row / 10):.3f} "{name}"' for row, name in names.items()}
    document = read(pmt("timestamp gpu_instant gpu_average", lambda i: "30 30", markers), "--each")
    assert total(document) == approx(150) and len(counted(document)) == 1
    assert [r["start_s"] for r in document["regions"]] == approx([start_s, start_s + 2], abs=1e-4)
    assert [total(r) for r in document["regions"]] == approx([30, 30], rel=1e-4)


def test_pmt_s_names_and_its_old_form():
    names = {5: "start solve", 10: "io_begin", 15: "io_end", 25: "end", 30: "cool down"}
    markers = {row: f'{row / 10} 0 "{name}"' for row, name in names.items()}
    document = read(pmt("", lambda i: "10.000 package-0:8", markers, start=0, prefix="S "))
    assert {r["name"]: total(r) for r in document["regions"]} == approx(
        {"solve": 20, "io": 5, "cool down": 20}
    )


@pytest.mark.parametrize(
    ("names", "values", "watts"),
    [
        ("package-0 core dram package-1 dram psys", "10 5 1 20 2 99", 33),
        (
            "gpu_instant gpu_average module_average memory_average cpu_instant",
            "90 90 200 20 50",
            200,
        ),
        ("VDD_IN VDD_CPU_GPU_CV VDD_SOC", "8 3 2", 8),
        ("device", "17", 17),
    ],
)
def test_pmt_s_back_ends(names, values, watts):
    assert total(read(pmt("timestamp " + names, lambda i: values, {}))) == approx(5 * watts)


def hwinfo(columns, closed=True):
    """Columns are (name, value, device)."""
    columns = [("Virtual Memory Load [%]", 35, "Drive [C:, D:]"), *columns]
    header = "Date,Time," + "".join(f'"{name}",' for name, _, _ in columns)
    values = "".join(f"{value}," for _, value, _ in columns)
    text = lines(header, lambda s: f"1.3.2026,10:0:{s}.250,{values}" + "7," * (s > 5))
    closing = f'{header}"Late [%]",\n,,' + "".join(f"{device}," for _, _, device in columns)
    return text + (closing + "\n" if closed else "")


RYZEN = [
    (name, value, "CPU [#0]: AMD Ryzen")
    for name, value in [
        ("CPU (Tctl/Tdie) [°C]", 60),
        ("CPU Package Power [W]", 50),
        ("Core 0 Power [W]", 4),
        ("CPU Core Power (SVI2 TFN) [W]", 30),
        ("Core+SoC Power [W]", 45),
        ("CPU PPT [W]", 49),
        ("PL1 Power Limit [W]", 200),
    ]
]
APU = [
    (name, value, "GPU [#0]: AMD Radeon Graphics")
    for name, value in [("GPU Temperature [°C]", 40), ("GPU ASIC Power [W]", 45)]
]
RADEON = [
    (name, value, "GPU [#1]: AMD Radeon RX 7900 XTX")
    for name, value in [
        ("GPU Temperature [°C]", 70),
        ("GPU Hot Spot Temperature [°C]", 80),
        ("GPU Core Power (VDDCR_GFX) [W]", 150),
        ("Total Graphics Power (TGP) [W]", 250),
        ("Total Board Power (TBP) [W]", 300),
    ]
]
GEFORCE = [
    (name, value, "GPU [#2]: NVIDIA GeForce RTX 4090")
    for name, value in [("GPU Power [W]", 100), ("GPU 8-pin #1 Input Power [W]", 80)]
]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize(
    ("columns", "watts"),
    [(RYZEN + APU, 50), (RYZEN + APU + RADEON, 350), (RYZEN + GEFORCE + GEFORCE, 250), (APU, 45)],
    ids=["APU", "APU and card", "two cards", "GPU alone"],
)
def test_hwinfo_counts_each_watt_once(columns, watts, closed):
    document = read(hwinfo(columns, closed), encoding="latin-1")
    assert total(document) == approx(10 * watts) and not warns(document, "could not be used")
    assert warns(document, "does not name its GPUs") == (not closed and watts in (50, 350))
    assert not any("Limit" in c["label"] for c in document["channels"])


def test_hwinfo_s_temperatures_and_calendar():
    for encoding in ("latin-1", "utf-8"):
        assert condition(read(hwinfo(RYZEN), encoding=encoding), "CPU (Tctl/Tdie)") == 60
    assert between(hwinfo(RYZEN), "2026-03-01 10:00:01", "2026-03-01 10:00:03") == approx(100)


def gpu_z(columns, minute):
    header = "        Date        , GPU Clock [MHz] , " + "".join(f"{n} , " for n in columns)
    values = "".join(f"  {value:.1f}   ," for value in columns.values())
    return lines(header, lambda s: f"2026-03-01 10:{minute}:{s:02} ,  1785.0   ,{values}")


def test_gpu_z_with_sessions_that_log_other_sensors():
    card = {"Board Power Draw [W]": 200, "GPU Chip Power Draw [W]": 120, "8-Pin #1 Power [W]": 150}
    card |= {"Power Consumption (%) [% TDP]": 60, "GPU Temperature [°C]": 70}
    later = {"MVDDC Power Draw [W]": 9, **dict(reversed(card.items()))}
    text = gpu_z(card, 10) + "2026-03-01 10:10:11 , 17" + "\0" * 500 + gpu_z(later, 30)
    document = read(text, encoding="latin-1")
    assert (total(document), document["total"]["status"]) == (approx(4000), "partial")
    assert counted(document) == ["Board Power Draw"] and len(document["channels"]) == 3
    assert condition(document, "GPU Temperature") == 70 and warns(document, "MVDDC")
    assert warns(read(gpu_z({"GPU Chip Power Draw [W]": 8}, 10)), "chip alone")
    assert "percentage" in refusal(gpu_z({"Power Consumption [% TDP]": 60}, 10))


def hmc8015(header, cells):
    def row(i):
        clock = f"23:59:{55 + i}" if i < 5 else f"00:00:{i - 5:02}"
        return f"231.27E+00;45.0E-03;{cells(i)};nan; 639E-03; {clock}:000"

    title = "#Device;HMC8015;\r\n#Date;2026-03-01;\r\n#Logging Interval[s];1.000;\r\n"
    return title + lines(f"URMS[V];IRMS[A];{header};EMPTY;LAMBDA[];Timestamp", row)


def test_hmc8015_gives_real_power_over_midnight():
    text = hmc8015("P[W];P[W];S[VA]", lambda i: ("9.91E37" if i == 3 else "6.0E+00") + ";6;10.4")
    document = read(text)
    assert (total(document), document["total"]["covers"]) == (approx(60), ["system"])
    assert len(document["channels"]) == 1 and condition(document, "URMS") == approx(231.27)
    assert between(text, "2026-03-01 23:59:59", "2026-03-02 00:00:01") == approx(12)
    assert total(read(hmc8015("WH[Wh]", lambda i: f"{i / 600:.6E}"))) == approx(60)
    assert "real power" in refusal(hmc8015("S[VA]", lambda i: "10.4"))


def waveform(header, cells):
    return lines(header, lambda i: f"{(i - 5) / 10:.5E},{cells}")


@pytest.mark.parametrize(
    "header", ["in s,C1 in V,C2 in A", "[s],CH1[V],CH2[A]", "in s,C1 in A,C2 in V"]
)
def test_a_waveform_of_volts_and_amps(header):
    assert channel(read(waveform(header, "1.2E+01,2.0E+00")), "rs-scope/power")[
        "energy_j"
    ] == approx(24)


def test_a_waveform_whose_channels_must_be_named():
    text = waveform("in s,C1 in V,C2 in V,C3 in V", "12,0.02,3.3")
    assert "--column current=" in refusal(text)
    document = read(text, "--column=voltage=C1", "--column=current=C2:100A")
    assert total(document) == approx(24) and condition(document, "C3") == 3.3
    assert warns(read(text, "--column=voltage=C1", "--column=current=C2"), "is in V")
    assert "not clear which" in refusal(waveform("in s,C1 in V,C2 in A,C3 in V", "12,2,3.3"))


def test_several_rails_of_volts_and_amps():
    text = waveform("time_s,u1 [V],i1 [A],u2 [V],i2 [A],sync", "12,2,5,1,1")
    assert [c["energy_j"] for c in read(text)["channels"]] == approx([24, 5])
    assert condition(read(text), "sync") == 1
    crossed = [f"--column={c}" for c in ("voltage=u2", "current=i1", "voltage=u1", "current=i2")]
    assert total(read(text, *crossed, "--total", "u2 x i1+u1 x i2")) == approx(22)
    shared = read(text, "--column=voltage=u1")
    assert [c["energy_j"] for c in shared["channels"]] == approx([24, 12])


def test_a_format_can_be_named_and_its_columns_too():
    text = hwinfo(RYZEN)
    assert read(text, "--input-format=csv")["total"] is None
    assert total(read(text, "--column=power=CPU PPT")) == approx(490)
    assert "turbostat" in joulekit("analyze", "log", "--input-format=x", status=2).stderr


@pytest.mark.parametrize(
    "text",
    [dmon("dated"), perf("text"), power_gadget(), hwinfo(RYZEN), hmc8015("P[W]", lambda i: 6)],
    ids=["dmon", "perf", "power-gadget", "hwinfo", "hmc8015"],
)
def test_a_tool_s_log_as_people_save_it(text):
    clean = read(text)
    for saved in ("\ufeffBench 3\n\n" + text.replace("\n", "\r\n\r\n"), text.upper()):
        assert total(read(saved)) == approx(total(clean))
    Path("log.gz").write_bytes(gzip.compress(text.encode()))
    assert analyze("log.gz", "--method=raw")["channels"] == clean["channels"]


@needs_data
def test_real_logs_agree_with_an_independent_reader():
    rows = csv.DictReader((DATA / "logs/expected.tsv").read_text().splitlines(), delimiter="\t")
    documents = {}
    for row in rows:
        if row["file"] not in documents:
            documents[row["file"]] = analyze(DATA / "logs" / row["file"], "--method", "raw")
        document = documents[row["file"]]
        name = row["column"].split(" [")[0].split("(J")[0].split("(Watts")[0].strip()
        found = [c for c in document["channels"] if name == c["label"] or name + "/" in c["id"]]
        assert [c["energy_j"] for c in found] == [approx(float(row["energy_j"]), rel=0.001)], row
        assert document["total"], document["warnings"]
    assert len(documents) > 25


@needs_data
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("hwinfo/laptop_2025.csv", ["CPU Package Power", "GPU Power"]),
        ("turbostat/laptop.out", ["PkgWatt", "RAMWatt"]),
        ("energibridge/redis.csv", ["CPU_ENERGY"]),
        ("power-gadget/windows.csv", ["Cumulative DRAM Energy_0", "Cumulative Processor Energy_0"]),
    ],
)
def test_the_totals_of_real_logs(name, labels):
    assert counted(analyze(DATA / "logs" / name)) == labels
