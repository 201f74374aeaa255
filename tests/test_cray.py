"""HPE Cray's pm_counters, in a fake tree with the files of an EX node."""

import machines
import pytest
from product import channel, condition, counted, glance, joulekit, listing, run
from pytest import approx

STAMP = "7810213855886 us"
START_J = 12044825101


def node(*parts, stamp=STAMP):
    files = {f"{part}_energy": f"{START_J} J {stamp}" for part in (*parts, "capped", "overshoot")}
    files |= {"energy": f"{START_J} J {stamp}", "power": f"724 W {stamp}", "power_cap": "2894 W"}
    files |= {"cpu0_temp": f"41 C {stamp}", "freshness": 60043284, "raw_scan_hz": 10}
    return machines.put("sys/cray/pm_counters", files)


def drawing(folder, **joules):
    """Well inside the run, since a jump is spread over the update before it."""
    changes = [(folder / name, START_J + amount) for name, amount in joules.items()]
    writes = "".join(f"printf '%s J' {value} 1<>'{file}'; " for file, value in changes)
    return f"sleep 0.5; {writes}sleep 0.5"


@pytest.mark.parametrize("stamp", [STAMP, ""], ids=["stamped", "plain"])
def test_the_parts_make_the_total_and_the_node_stands_beside_it(stamp):
    folder = node("cpu", "memory", "accel0", "accel1", stamp=stamp)
    script = drawing(
        folder, energy=700, cpu_energy=90, memory_energy=50, accel0_energy=200, accel1_energy=210
    )
    document = run(script, "--method", "raw")
    assert counted(document) == ["accel0", "accel1", "cpu", "memory"]
    assert document["total"]["energy_j"] == approx(550) and document["total"]["lacks"] == []
    assert channel(document, "cray/node")["energy_j"] == approx(700)
    assert channel(document, "cray/node")["response"] == "none@100ms"
    assert channel(document, "node/power")["mean_w"] == approx(724)
    assert len(document["channels"]) == 6
    assert condition(document, "cpu0/temperature") == 41
    assert document["metadata"]["cray/power_cap"] == "2894 W"


def test_sockets_lie_inside_the_cpu_counter_and_an_absent_accelerator_is_left_out():
    folder = node("cpu", "cpu0", "cpu1")
    (folder / "accel_energy").write_text("0 J\n")
    document = glance()
    assert counted(document) == ["cpu"] and "gpu" in document["total"]["lacks"]
    assert channel(document, "cpu1")["parent"] == "cray/cpu"


def test_the_node_is_the_total_when_it_is_alone_or_named():
    node()
    assert glance()["total"]["covers"] == ["system"]
    node("cpu")
    assert glance("--total", "cray/node")["total"]["covers"] == ["system"]


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--sensor", "cray", "--sensor", "auto"),
        ("--sensor=nvml", "--sensor=cray", "--sensor=rapl"),
    ],
)
def test_what_rapl_and_nvml_read_is_not_counted_again(gpus, flags):
    gpus(gpus=2, visible="1")
    node("cpu", "memory", "accel0", "accel1")
    machines.rapl("0", "package-0")
    sources = [
        (c["id"].split("/")[0], c["role"]) for c in glance(*flags)["channels"] if c["in_total"]
    ]
    assert sorted(sources) == [("cray", "dram"), ("nvml", "gpu"), ("rapl", "cpu")]


def test_a_package_s_own_graphics_do_not_displace_the_accelerators():
    node("accel0")
    machines.rapl("0", "package-0")
    machines.rapl("0:0", "uncore")
    assert counted(glance()) == ["accel0", "package-0"]


def test_elsewhere_it_says_why_not():
    assert "cray" in [entry["id"] for entry in listing()["unavailable"]]
    assert "pm_counters" in joulekit("run", "--sensor", "cray", "--", "true", status=125).stderr
