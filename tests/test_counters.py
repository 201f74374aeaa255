"""Performance counters: real software events, and stand-ins for the GPUs'."""

import sys
from pathlib import Path

import pytest
from product import JOULEKIT, PROGRAMS, analyze, condition, joulekit, listing, run, started, warns
from pytest import approx

QUICK = ("--no-settle", "--method", "raw")
BURN = "import time\nwhile time.process_time() < 0.4: pass"
STUB = PROGRAMS / "cupti" / "libcupti.so"
needs_stub = pytest.mark.skipif(not STUB.exists(), reason="no CUPTI headers to build the stub with")


def listed():
    return [c["label"] for c in listing("--counters")["conditions"]]


@pytest.fixture
def perf():
    if "task-clock" not in listed():
        pytest.skip("perf_event is not allowed here")


def counted(document, name):
    return condition(document, f"counter/{name}") * document["duration_s"]


def test_events_follow_the_commands_whole_tree_and_not_the_recorder(perf):
    script = f"{sys.executable} -c '{BURN}' & {sys.executable} -c '{BURN}'; wait; sleep 1"
    found = run(
        script, "--counters", "task-clock,PERF_COUNT_SW_PAGE_FAULTS", "--period", "0", *QUICK
    )
    assert counted(found, "task-clock") / 1e9 == approx(found["command_cpu_s"], rel=0.25)
    assert found["command_cpu_s"] > 0.8 and counted(found, "PERF_COUNT_SW_PAGE_FAULTS") > 100


def test_events_of_a_process_that_is_already_running(perf):
    program = f"import os, time\nwhile not os.path.exists('a.jk'): time.sleep(0.01)\n{BURN}"
    with started(sys.executable, "-c", program) as process:
        flags = ("--counters", "task-clock", "--sensor", "sim:tx2", "--no-settle")
        with started(JOULEKIT, "record", "-o", "a.jk", "--pid", process.pid, *flags) as recorder:
            process.wait()
            assert recorder.wait() == 0
    assert 0 < counted(analyze("a.jk"), "task-clock") / 1e9 < 0.6


def test_the_whole_machines_task_clock_leaves_idle_time_out():
    joulekit(
        "record",
        "-o",
        "a.jk",
        "--duration",
        "0.3s",
        "--counters",
        "task-clock",
        "--sensor",
        "estimate",
    )
    found = analyze("a.jk")
    cores = int(found["metadata"]["cpus"])
    assert condition(found, "counter/task-clock") / 1e9 / cores == approx(
        condition(found, "cpu/load"), abs=0.25
    )


@pytest.mark.parametrize("name", ["no-such-event", "gpm:nothing", "jetson:nothing", "nvml:"])
def test_a_name_that_means_nothing_stops_the_run_before_it_starts(name):
    done = joulekit("run", "--counters", name, "--", "touch", "ran", status=125)
    assert name in done.stderr and "list --counters" in done.stderr and not Path("ran").exists()


@pytest.mark.parametrize("name", ["gpm:dram", "nvml:load", "cupti:dram__bytes.sum", "jetson:load"])
def test_one_that_this_machine_lacks_is_named_and_the_run_is_measured(name):
    found = run("true", "--counters", name, *QUICK)
    assert warns(found, f"the counter {name} is not recorded: ") and found["total"]
    assert f"counter/{name}" in [entry["id"] for entry in found["unavailable"]]


def test_nvml_load_and_gpm_on_each_measured_gpu(gpus):
    gpus(gpus=3)
    names = "nvml:load,gpm:sm-busy,gpm:pcie-in@2"
    found = run("sleep 0.6", "--sensor", "nvml:0,2", "--counters", names, *QUICK)
    assert {c["label"]: c["mean"] for c in found["conditions"] if "counter/" in c["id"]} == approx(
        {
            "nvml:load@0": 0.9,
            "nvml:load@2": 0.9,
            "gpm:sm-busy@0": 0.02,
            "gpm:sm-busy@2": 0.02,
            "gpm:pcie-in@2": 21 << 20,
        }
    )


def test_gpm_says_which_gpus_have_it(gpus):
    gpus(gpus=1)
    assert {"nvml:load", "gpm:tensor"} <= set(listed())
    gpus(gpus=1, no_gpm=1)
    assert "gpm:tensor" not in listed()
    assert warns(run("true", "--counters", "gpm:tensor", *QUICK), "GPM needs Hopper")


@pytest.fixture
def sampling(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(PROGRAMS / "cuda"))
    monkeypatch.setenv("JOULEKIT_CUPTI", str(STUB))


@needs_stub
def test_pm_sampling_gives_rates_and_means(sampling):
    assert "cupti:dram__bytes.sum" in listed()
    names = ("cupti:dram__bytes.sum", "cupti:sm__throughput.avg.pct_of_peak_sustained_elapsed")
    found = run("sleep 0.3", "--counters", ",".join(names), *QUICK)
    assert [condition(found, name) for name in names] == approx([1000 / 0.005, 40])


@needs_stub
@pytest.mark.parametrize(
    "metrics, failure, words",
    [
        ("sm__a.sum", "35", "NVreg_RestrictProfilingToAdminUsers"),
        ("sm__a.sum", "39", "Another profiler"),
        ("nothing.sum", "0", "is not known on this GPU"),
        ("sm__a.sum sm__b.sum sm__c.sum", "0", "cannot all be counted at once"),
    ],
)
def test_what_stops_pm_sampling_is_a_warning(sampling, monkeypatch, metrics, failure, words):
    monkeypatch.setenv("STUB_CUPTI_FAIL", failure)
    names = ",".join(f"cupti:{metric}" for metric in metrics.split())
    assert warns(run("true", "--counters", names, *QUICK), words)


def test_a_jetsons_load_clock_and_voltage(monkeypatch):
    root = Path("root/sys/class")
    files = {
        "devfreq/gpu/device/of_node/name": "gp10b",
        "devfreq/gpu/device/load": 375,
        "devfreq/gpu/cur_freq": 998400000,
        "regulator/regulator.7/name": "vdd-gpu",
        "regulator/regulator.7/microvolts": 1070000,
    }
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{value}\n")
    names = ("jetson:load", "jetson:clock", "jetson:voltage")
    assert set(names) <= set(listed())
    found = run("sleep 0.1", "--counters", ",".join(names), *QUICK)
    assert [condition(found, name) for name in names] == approx([0.375, 998.4e6, 1.07])
    Path("volts").write_text("900000\n")
    monkeypatch.setenv("JOULEKIT_GPU_VOLTAGE", "volts")
    assert condition(run("true", "--counters", names[2], *QUICK), names[2]) == approx(0.9)
