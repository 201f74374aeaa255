"""`--sensor model:FILE.json`. Where figures must be exact, a fake Jetson gives the counter."""

import json
from pathlib import Path

import machines
import pytest
from metrics import TOTAL, serving
from product import (
    JOULEKIT,
    analyze,
    call,
    channel,
    condition,
    counted,
    joulekit,
    listing,
    run,
    wait_until,
    warns,
    write_table,
)
from pytest import approx

BOARD = ("--sensor", "sim:tx2")
BESIDE = ("--sensor", "auto", "--response", "none")
MODEL = ("--sensor", "model:m.json")


def fit(header="power_w,jetson:load [%]", rows=None, *flags, **changes):
    """By default 1 W + 0.1 W for each percent of load, from 0 to 60%, with an error of 4%."""
    write_table("t.csv", header, rows or [(1 + load / 10, load) for load in range(0, 61, 2)])
    joulekit("model", "fit", "t.csv", "-o", "m.json", *flags)
    model = json.loads(Path("m.json").read_text())
    Path("m.json").write_text(json.dumps({**model, "cv_mape": 4, **changes}))


def jetson(load_pct, mhz=612):
    """An Orin Nano that draws 6 W. Returns the file of its GPU's load."""
    if not Path("root/sys/class/devfreq").exists():
        machines.orin_nano()
    files = {"device/of_node/name": "gpu", "device/load": 10 * load_pct, "cur_freq": mhz * 10**6}
    return machines.put("sys/class/devfreq/17000000.gpu", files) / "device/load"


def half_width(energy):
    return (energy["interval_j"][1] - energy["interval_j"][0]) / 2 / energy["energy_j"]


def undisturbed(script, *flags):
    """task-clock counts time that a hypervisor takes away, and the simulated board does not."""
    for _ in range(4):
        result = run(script, *BOARD, *flags)
        counted_s = condition(result, "task-clock") / 1e9 * result["duration_s"]
        if counted_s == approx(result["command_cpu_s"], rel=0.02):
            return result
    pytest.skip("this virtual machine keeps losing its CPUs")


@pytest.mark.heavy
def test_from_counters_to_a_load_that_was_not_trained_on():
    if "counter/task-clock" not in [c["id"] for c in listing("--counters")["conditions"]]:
        pytest.skip("perf_event is not allowed here")
    stress = f"{JOULEKIT} stress --device cpu"
    for load, threads in (("mul", 1), ("sin", 2)):
        script = f"sleep 0.6; {stress} {load} --duration 1200ms --threads {threads}; sleep 0.6"
        undisturbed(script, "--counters", "task-clock,page-faults", "-o", f"{load}.jk", "--force")
    joulekit("model", "table", "mul.jk", "sin.jk", "-o", "t.csv")
    joulekit("model", "fit", "t.csv", "--max-counters", "1", "-o", "m.json")
    result = undisturbed(f"{stress} square --duration 2s --threads 1", *MODEL)
    predicted = channel(result, "model/m")
    assert predicted["energy_j"] == approx(channel(result, "sim/true")["energy_j"], rel=0.05)
    assert (predicted["origin"], counted(result)) == ("simulated", ["tx2"])


def test_alone_it_is_the_total_and_its_error_is_the_interval():
    jetson(30)
    fit()
    result = run("sleep 0.4", *MODEL)
    total = result["total"]
    assert (total["mean_w"], total["origin"], total["status"]) == (approx(4), "estimated", "ok")
    assert half_width(total) == approx(0.04 * 1.96 / 0.798, rel=0.02)
    assert not warns(result, "model/")
    assert "estimate" in joulekit("run", *MODEL, "--", "true").stderr
    assert channel(listing(*MODEL), "model/m")["origin"] == "estimated"


def test_a_model_of_unknown_error_resolves_nothing():
    jetson(30)
    fit(cv_mape=None)
    result = run("sleep 0.3", *MODEL)
    assert result["total"]["status"] == "unresolved" and warns(result, "not cross-validated")


def test_it_says_when_it_extrapolates_and_widens_the_interval():
    jetson(70)
    fit()
    result = run("sleep 0.4", *MODEL)
    assert result["total"]["mean_w"] == approx(8)
    assert half_width(result["total"]) > 0.2
    assert warns(result, "extrapolates for 100% of the time") and warns(result, "jetson:load")


def test_it_follows_the_clock():
    rows = [(1 + mhz * load / 6000, mhz, load) for mhz in (300, 600) for load in range(0, 61, 5)]
    fit("power_w,clock_mhz,jetson:load [%]", rows, "--kind", "per-frequency")
    for mhz, watts in ((300, 2.5), (600, 4)):
        jetson(30, mhz)
        assert run("sleep 0.3", *MODEL)["total"]["mean_w"] == approx(watts)
    jetson(30, 900)
    result = run("sleep 0.3", *MODEL)
    assert warns(result, "trained on: the clock") and result["total"]["status"] == "unresolved"


def test_it_never_counts_beside_a_sensor_that_may_see_the_same_watts():
    jetson(30)
    fit()
    for spec in ("model:m.json", "model:m.json,role=gpu"):
        result = run("sleep 0.3", "--sensor", spec, *BESIDE, "-o", "a.jk", "--force")
        assert counted(result) == ["VDD_IN"] and result["total"]["origin"] == "measured"
    refused = joulekit("analyze", "a.jk", "--total", "VDD_IN+m", status=1)
    assert "the same watts" in refused.stderr
    assert analyze("a.jk", "--total", "m")["total"]["mean_w"] == approx(4)


def test_told_its_role_it_fills_in_what_no_sensor_sees():
    jetson(30)
    machines.rapl("0", "package-0", 0)
    fit()
    assert counted(run("true", "--sensor", "rapl", *MODEL)) == ["package-0"]
    result = run("true", "--sensor", "rapl", "--sensor", "model:m.json,role=gpu,name=igpu")
    assert (
        counted(result) == ["model igpu", "package-0"] and result["total"]["origin"] == "estimated"
    )


def test_it_adapts_to_a_sensor():
    jetson(30)
    fit()
    result = run("sleep 2", *BESIDE, "--sensor", "model:m.json,adapt=yes", "-o", "a.jk")
    assert channel(result, "model/m")["raw_energy_j"] == approx(4 * result["duration_s"])
    late = analyze("a.jk", "--from", "1500ms", "--channel", "m")
    assert late["total"]["mean_w"] == approx(6, rel=0.01)


def test_the_recording_and_its_exports_carry_the_model():
    jetson(30)
    fit()
    live = run("sleep 0.6", *BESIDE, "--sensor", "model:m.json,adapt=VDD_IN", "-o", "a.jk")
    Path("m.json").unlink()
    for name in ("b.jk", "b.csv"):
        joulekit("export", "a.jk", "-o", name)
    for name in ("a.jk", "b.jk", "b.csv"):
        again = channel(analyze(name), "model/m")
        assert again["interval_j"] == approx(channel(live, "model/m")["interval_j"])


def test_a_counter_that_fails_is_a_gap():
    load = jetson(30)
    fit()
    fail, mend = machines.write((load, "none")), machines.write((load, 300))
    result = run(f"sleep 0.4; {fail}sleep 0.8; {mend}sleep 0.4", *MODEL)
    assert (result["total"]["status"], result["total"]["mean_w"]) == ("partial", approx(4))


def test_commands_that_were_recorded_side_by_side_are_not_taken_for_the_whole():
    if "counter/task-clock" not in [c["id"] for c in listing("--counters")["conditions"]]:
        pytest.skip("perf_event is not allowed here")
    fit("power_w,task-clock")
    one = f"{JOULEKIT} run --sensor model:m.json -o $i.jk -- sleep 0.5"
    call("sh", "-c", f"for i in 1 2; do {one} & done; wait")
    assert warns(analyze("1.jk", "2.jk"), "only one at a time")


def test_counters_that_this_machine_lacks_are_all_named():
    rows = [(1 + a + b + c, a, b, c) for a in range(3) for b in range(3) for c in range(3)]
    names = "no-such-event,gpm:dram,dram__bytes.sum"
    fit(f"power_w,{names}", rows, "--counters", names)
    message = joulekit("run", *BOARD, *MODEL, "--", "true", status=125).stderr
    assert all(name in message for name in names.split(","))


@pytest.mark.parametrize(
    ("spec", "status", "words"),
    [
        ("model", 2, "needs a file"),
        ("model:gone.json", 125, "gone.json"),
        ("model:t.csv", 125, "not a power model"),
        ("model:m.json,adapt=yes", 125, "no real sensor"),
        ("model:m.json,role=fan", 2, "role is one of"),
    ],
)
def test_a_wrong_spec_names_its_fault(spec, status, words):
    jetson(30)
    fit()
    assert words in joulekit("run", "--sensor", spec, "--", "true", status=status).stderr


@pytest.mark.threads
def test_top_and_serve_show_it_as_an_estimate():
    jetson(30)
    fit()
    shown = joulekit("top", *MODEL, "--count", "1", "--interval", "300ms").stdout
    assert "4.00 W" in shown and "estimate" in shown
    with serving(*MODEL) as server:
        wait_until(lambda: server.value(TOTAL, origin="estimated") > 1)
