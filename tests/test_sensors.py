"""Each kind of sensor, on a fake tree of a machine that has it."""

import os
import struct
from pathlib import Path

import machines
import pytest
from machines import hwmon, moves, put, rapl
from product import (
    WITHOUT_PRIVILEGE,
    channel,
    condition,
    counted,
    glance,
    joulekit,
    listing,
    needs_root,
    only,
    run,
    warns,
)
from pytest import approx


@pytest.mark.parametrize(
    ("board", "watts", "rails", "response"),
    [
        (machines.tx1, 5, 6, None),
        (machines.nano, 4, 3, "lag:53.76ms"),
        (machines.tx2, 7, 9, "lag:430.08ms"),
        (machines.agx_xavier, 10, 6, "lag:430.08ms"),
        (machines.orin_nano, 6, 3, "lag:430.08ms"),
        (machines.agx_orin, 8, 4, "lag:430.08ms"),
        (machines.thor, 13.5, 4, "lag:430.08ms"),
    ],
)
def test_jetson_totals(board, watts, rails, response):
    board()
    document = glance()
    assert document["total"]["mean_w"] == approx(watts) and document["total"]["lacks"] == []
    assert len(document["channels"]) == rails and document["channels"][0]["response"] == response


def test_thors_input_stands_beside_the_total():
    machines.thor()
    whole = channel(glance(), "jetson/VIN")
    assert (whole["mean_w"], whole["in_total"]) == (approx(20), False)
    assert whole["response"] == "boxcar:50.496ms@50.496ms"


@pytest.mark.parametrize(
    ("third", "samples", "interval", "response"),
    [
        (1, 64, 1, "lag:53.76ms"),
        (None, 512, 1, "lag:286.72ms"),
        (1, 16, 7, "lag:105.6ms"),
        (1, 1, 7, "none"),
    ],
)
def test_ina3221_lag_follows_its_settings(third, samples, interval, response):
    machines.ina3221("1-0040", {"VDD_IN": 6, "VDD_SOC": 1, "VDD_CPU": third}, samples, interval)
    assert channel(listing(), "VDD_IN")["response"] == response


@pytest.mark.parametrize(
    ("settings", "response"), [({"config": 0x7A07}, "lag:215.04ms"), ({"running_mode": 0}, "none")]
)
def test_iio_lag_follows_the_device_tree(settings, response):
    machines.ina3221_iio("0-0040", {"VDD_IN": 6, "VDD_SYS_GPU": 1}, **settings)
    assert channel(listing(), "VDD_IN")["response"] == response


def test_jetson_conditions_and_throttling():
    machines.orin_nano()
    gpu = {"cur_freq": 612000000, "device/of_node/name": b"gpu\0", "device/load": 735}
    put("sys/class/devfreq/17000000.gpu", {**gpu, "governor": "nvhost_podgov"})
    zones = {"gpu-thermal": 51500, "cv0-thermal": -256000, "PMIC-Die": 100000}
    for number, (kind, value) in enumerate(zones.items()):
        put(f"sys/class/thermal/thermal_zone{number}", {"type": kind, "temp": value})
    put("sys/class/thermal/cooling_device0", {"type": "pwm-fan", "cur_state": 2})
    put("sys/class/thermal/cooling_device1", {"type": "cpufreq-cpu0", "cur_state": 0})
    events = hwmon("soctherm", {"name": "soctherm_oc", "oc3_event_cnt": 7}) / "oc3_event_cnt"
    document = glance()
    assert condition(document, "gpu/clock") == 612e6 and condition(document, "gpu/load") == 0.735
    assert condition(document, "temperature") == 51.5 and not warns(document, "throttled")
    assert document["metadata"]["devfreq/gpu/governor"] == "nvhost_podgov"
    assert warns(run(moves((events, 9)), "--no-settle"), "throttled (over-current: oc3)")


def test_an_unreadable_input_rail_is_not_replaced_by_its_parts():
    (machines.nano() / "in_power1_input").chmod(0)
    total = glance(before=WITHOUT_PRIVILEGE)["total"]
    assert (total["status"], total["energy_j"]) == ("missing", None)


def test_two_sockets_with_dram():
    changes = []
    for socket in (0, 1):
        changes.append((rapl(f"{1 - socket}", f"package-{socket}"), 3000000))
        changes.append((rapl(f"{1 - socket}:0", "dram"), 1500000 + socket * 250000))
    document = run(moves(*changes))
    assert document["total"]["energy_j"] == approx(5.25)
    assert (document["total"]["covers"], document["total"]["lacks"]) == (["cpu", "dram"], ["gpu"])
    assert channel(document, "rapl/package-1/dram")["energy_j"] == approx(0.75)


def test_a_socket_that_cannot_be_read_makes_the_total_partial():
    counter = rapl("0", "package-0")
    rapl("1", "package-1").chmod(0)
    total = run(moves((counter, 3000000)), before=WITHOUT_PRIVILEGE)["total"]
    assert (total["energy_j"], total["status"]) == (approx(2), "partial")


def test_cpu_conditions_and_throttling():
    rapl("0", "package-0")
    hwmon("coretemp.0", {"name": "coretemp", "temp1_input": 64000, "temp1_label": "Package id 0"})
    files = {"cpufreq/policy0/scaling_cur_freq": 3100000, "cpufreq/policy0/scaling_governor": "x"}
    count = "cpu0/thermal_throttle/package_throttle_count"
    cpus = put("sys/devices/system/cpu", {**files, count: 12})
    document = glance()
    assert condition(document, "temp1") == 64 and condition(document, "clock") == 3.1e9
    assert not warns(document, "throttled")
    assert warns(run(moves((cpus / count, 15))), "CPU throttled")


@needs_root
def test_rapl_by_perf_event():
    """The kernel's own cpu-clock event stands in for the counter: 1e-8 J each nanosecond."""
    events = {"events/energy-pkg": "event=0x00", "events/energy-pkg.scale": "1e-8"}
    put("sys/bus/event_source/devices/power", {"type": 1, "cpumask": 0, **events})
    refusals = [u for u in listing()["unavailable"] if "perf_event refuses" in u["reason"]]
    if refusals:
        pytest.skip(refusals[0]["reason"])
    assert channel(run("sleep 0.5"), "rapl/package-0")["mean_w"] == approx(10, rel=0.05)


def poke(path, offset, data):
    """A shell command that changes some bytes of a file in one write."""
    name = f"bytes-{offset}"
    Path(name).write_bytes(data)
    return f"dd if={name} of={path} bs=64 seek={offset} oflag=seek_bytes conv=notrunc status=none; "


@pytest.mark.parametrize(("model", "dram_j"), [(0x9E, 4), (0x55, 1)])
def test_rapl_by_msr_wraps_and_knows_server_units(model, dram_j):
    machines.x86(model=model, packages=(0, 0))
    registers = {0x606: 0x0A0E03, 0x611: 2**32 - 2**14, 0x619: 1}
    device = machines.msr(0, registers)
    machines.msr(1, registers)
    package = poke(device, 0x611, struct.pack("<Q", 7 << 32 | 2**15))
    dram = poke(device, 0x619, struct.pack("<Q", 1 + 2**16))
    document = run(f"sleep 0.15; {package}{dram}sleep 0.15")
    assert [c["energy_j"] for c in document["channels"]] == approx([3, dram_j])


def test_rapl_by_msr_on_amd():
    machines.x86(vendor=2, family=0x19, model=1)
    device = machines.msr(0, {0xC0010299: 0x1003, 0xC001029B: 1})
    change = poke(device, 0xC001029B, struct.pack("<Q", 1 + 2**17))
    assert run(f"sleep 0.15; {change}sleep 0.15")["total"]["energy_j"] == approx(2)
    device.unlink()  # sparse, but it looks 3 GB long


def test_amdgpu_with_its_metrics_table():
    table = machines.gpu_metrics((1, 3), 120, {24: ("Q", 2**32 - 2**16), 68: ("I", 0)})
    files = {"power1_average": 30000000, "temp1_input": 55000, "freq1_input": 2100000000}
    card = machines.amdgpu("0000:03:00.0", files, gpu_metrics=table, gpu_busy_percent=40)
    metrics = card / "device/gpu_metrics"
    changes = poke(metrics, 24, struct.pack("<Q", 2**17)) + poke(metrics, 68, struct.pack("<I", 4))
    document = run(f"sleep 0.15; {changes}sleep 0.15")
    assert channel(document, "0000:03:00.0/average")["mean_w"] == approx(30)
    assert channel(document, "counter")["energy_j"] == approx(3)
    assert condition(document, "temp1") == 55 and condition(document, "00.0/load") == 0.4
    assert len(counted(document)) == 1 and warns(document, "throttled")


def test_an_unknown_metrics_table_is_not_guessed_at():
    table = machines.gpu_metrics((1, 9), 400, {24: ("Q", 12345)})
    machines.amdgpu("0000:03:00.0", {"power1_input": 30000000}, gpu_metrics=table)
    assert only(glance()["channels"])["id"] == "amdgpu/0000:03:00.0/instant"


def test_an_apu_counts_as_its_package():
    table = machines.gpu_metrics((2, 1), 120, {})
    machines.amdgpu("0000:c1:00.0", {"power1_input": 9000000}, gpu_metrics=table)
    total = glance()["total"]
    assert total["mean_w"] == approx(9) and total["covers"] == ["cpu", "gpu"]
    rapl("0", "package-0")
    assert len(counted(glance())) == 1


def test_a_sleeping_card_is_woken_only_when_named():
    machines.amdgpu(
        "0000:03:00.0", {"power1_input": 5000000}, **{"power/runtime_status": "suspended"}
    )
    assert any("asleep" in u["reason"] for u in listing()["unavailable"])
    assert glance("--sensor", "amdgpu:0")["total"]["mean_w"] == approx(5)
    joulekit("list", "--sensor", "amdgpu:1", status=1)


def test_intel_arc_under_both_drivers():
    limit = {"power1_max": 190000000}
    throttled = {"tile0/gt0/freq0/throttle/status": 1, "tile0/gt0/freq0/act_freq": 2400}
    old = hwmon("pci/0000:03:00.0", {"name": "i915", "energy1_input": 0, **limit})
    part = hwmon("pci/0000:03:00.0", {"name": "i915_gt0", "energy1_input": 0})
    new = hwmon(
        "pci/0000:04:00.0", {"name": "xe", "energy1_input": 0, "energy2_input": 0}, throttled
    )
    files = (
        old / "energy1_input",
        part / "energy1_input",
        new / "energy1_input",
        new / "energy2_input",
    )
    document = run(moves(*zip(files, (3000000, 2000000, 5000000, 4000000))))
    assert document["total"]["energy_j"] == approx(8) and len(document["channels"]) == 3
    assert condition(document, "clock") == 2.4e9 and warns(document, "0000:04:00.0 throttled")


def acpi_meter(number, watts, info=""):
    files = {
        "power1_average": watts * 10**6,
        "power1_average_interval": 50,
        "power1_oem_info": info,
    }
    hwmon(f"ACPI000D:0{number}", {"name": "power_meter"}, files)


def test_a_wall_meter_is_the_total_only_when_alone():
    acpi_meter(0, 240)
    total = glance()["total"]
    assert total["mean_w"] == approx(240) and total["covers"] == ["system"]
    rapl("0", "package-0")
    assert counted(glance()) == ["package-0"]


def test_grace_hopper(gpus):
    for number, (part, watts) in enumerate(
        {"Module": 300, "Grace": 90, "CPU": 70, "SysIO": 5}.items()
    ):
        acpi_meter(number, watts, f"{part} Power Socket 0")
    gpus()
    assert glance()["total"]["mean_w"] == approx(190)


def test_meters_that_may_overlap_give_no_total_until_told():
    hwmon("i2c/1-0044", {"name": "ina226", "power1_input": 2000000, "update_interval": 2})
    machines.ina3221("1-0040", {"motor": 3, "lamp": 1})
    document = glance()
    assert document["total"] is None and warns(document, "--total")
    assert channel(document, "hwmon/motor")["mean_w"] == approx(3)
    assert glance("--total", "ina226+lamp")["total"]["mean_w"] == approx(3)


def test_batteries():
    machines.battery("BAT0", voltage_now=12000000, current_now=-1250000)
    machines.battery("BAT1", "Not charging", power_now=9000000)
    machines.battery("hidpp_battery_0", scope="Device", power_now=1000000)
    hwmon("ACPI/power_supply/BAT0", {"name": "BAT0", "power1_input": 15000000})
    document = glance()
    assert document["total"]["mean_w"] == approx(15) and counted(document) == ["BAT0", "BAT1"]


@pytest.mark.parametrize("extra", [0, 1])
def test_devices_past_a_limit_are_not_dropped_in_silence(gpus, extra):
    gpus(gpus=64 + extra)
    for number in range(8 + extra):
        machines.battery(f"BAT{number}", power_now=1000000)
    machines.x86(packages=range(64 + extra))
    for cpu in range(64 + extra):
        machines.msr(cpu, {0x606: 0x0A0E03, 0x611: 1 << 14})
    said = [warning for warning in listing()["warnings"] if "only the first" in warning]
    assert len(said) == 3 * extra


def test_a_battery_on_mains_says_nothing():
    status = machines.battery("BAT0", power_now=9000000) / "status"
    document = run(f"sleep 0.3; printf Charging 1<>{status}; sleep 0.3", "--period", "20ms")
    assert (document["total"]["mean_w"], document["total"]["status"]) == (approx(9), "partial")
    assert glance()["total"]["origin"] == "estimated"


@pytest.mark.parametrize(("model", "idle", "full"), [(0, 0.74, 3.5), (0x3F, 1.0, 4.74)])
def test_the_estimate_is_a_line_through_the_load(model, idle, full):
    machines.x86(model=model)
    document = run("marker burn 300")
    total, cpus = document["total"], os.cpu_count()
    load = condition(document, "cpu/load")
    assert total["mean_w"] == approx(cpus * (idle + (full - idle) * load), rel=0.1)
    assert total["interval_j"][0] < 0.7 * total["energy_j"] < 0.5 * total["interval_j"][1]
    assert total["origin"] == only(document["regions"])["total"]["origin"] == "estimated"


def test_the_estimate_takes_the_users_watts_and_gives_way_to_a_sensor():
    total = glance("--idle-power", "20W", "--peak-power", "20W")["total"]
    assert total["mean_w"] == approx(20) and total["interval_j"][1] > 1.5 * total["interval_j"][0]
    joulekit("run", "--idle-power", "20W", "true", status=2)
    rapl("0", "package-0")
    assert counted(glance("--sensor", "estimate", "--sensor", "rapl")) == ["package-0"]


@pytest.mark.parametrize(
    ("flags", "word"), [((), "estimate"), (("--sensor=sim:a100",), "simulated")]
)
def test_every_line_with_joules_says_that_they_are_not_measured(flags, word):
    text = joulekit("run", *flags, "marker", "nested").stderr
    rows = [line for line in text.splitlines() if line.startswith(("Energy", "outer", "inner"))]
    assert len(rows) == 3 and all(word in row for row in rows), text


@pytest.mark.parametrize(("name", "idle_w"), [("tx2", 2), ("rtx3090", 125), ("a100", 56)])
def test_simulated_boards(name, idle_w):
    document = run("marker burn 600", "--sensor", f"sim:{name}", "--baseline", "0.3s")
    sensor, truth = (channel(document, f"sim/{which}") for which in (name, "true"))
    assert truth["idle_w"] == approx(idle_w, rel=0.01) and not truth["in_total"]
    assert truth["above_idle_j"] > idle_w and sensor["origin"] == "simulated"
    if name != "a100":  # which sees a quarter of the time
        missed_j = truth["energy_j"] - sensor["raw_energy_j"]
        assert abs(sensor["energy_j"] - truth["energy_j"]) < missed_j / 2


def test_list_says_what_there_is_and_what_to_do_about_the_rest():
    machines.orin_nano()
    rapl("0", "package-0").chmod(0)
    text = joulekit("list", "--verbose", before=WITHOUT_PRIVILEGE).stdout
    for words in (
        "jetson/VDD_SOC",
        "part of VDD_IN",
        "Permission denied",
        "Run with sudo",
        "battery",
    ):
        assert words in text
    assert "there is no sensor 'rappel'" in joulekit("list", "--sensor", "rappel", status=2).stderr
