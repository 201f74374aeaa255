"""The procedure of a sweep, on fake sysfs trees, the simulated boards and simulated instruments."""

# Fixtures are imported, and then named again as arguments.
# ruff: noqa: F811

import json
import os
import signal
import subprocess
from pathlib import Path

import machines
import pytest
from lab import own  # noqa: F401
from product import (
    FIXTURES,
    JOULEKIT,
    WITHOUT_PRIVILEGE,
    analyze,
    condition,
    joulekit,
    needs_root,
    only,
    started,
    wait_until,
    warns,
)
from pytest import approx
from simulators.brickd import Brickd, Bricklet
from simulators.hmc8015 import Hmc8015
from simulators.signals import steady
from sweeps import FOUND, QUICK, gpu, limits, lines, notes, read_sweep, statuses, sweep  # noqa: F401


def refusal(*flags, status=2, **options):
    message = joulekit("sweep", *flags, "--", "touch", "ran", status=status, **options).stderr
    assert not Path("ran").exists()
    return message


def test_each_combination_runs_at_its_settings_with_its_warm_ups(gpu):
    cap = machines.rapl_limit()
    script = f"echo {{n}} $(cat {gpu}/max_freq {cap}/constraint_0_power_limit_uw) >> seen"
    settings = ("--clock", "gpu=612MHz,408MHz", "--cap", "cpu=30W")
    document = sweep(script, "-L", "n", "1,2", *settings, "-r", 2, "--warmup", 1)
    grid = [(n, hz) for n in "12" for hz in (612000000, 408000000)]
    turns = sorted(range(4), key=lambda i: document["points"][i]["turn"])
    assert lines("seen") == [f"{grid[i][0]} {grid[i][1]} 30000000" for i in turns for _ in range(3)]
    for point, (n, hz) in zip(document["points"], grid):
        assert point["parameters"] == {"n": n} and len(point["runs"]) == 2
        assert [(s["name"], s["value"]) for s in point["settings"]] == [("clock", hz), ("cap", 30)]
        assert point["settings"][0]["device"] == "devfreq/17000000.gpu"
        assert point["total"]["mean_w"] == approx(6)
    assert limits(gpu) == FOUND and document["complete"] and not list(Path().glob("*.jsonl"))


def test_the_order_is_shuffled_by_the_seed(gpu):
    def order(*flags):
        document = sweep("{n}", "-L", "n", ",".join("abcdefghijkl"), "--dry-run", *flags)
        return [point["turn"] for point in document["points"]]

    assert order("--in-order") == sorted(order()) == list(range(12))
    assert order("--seed", 7) == order("--seed", 7) != order("--seed", 8) != list(range(12))


def test_values_are_arguments_and_never_code(gpu):
    values = ["a b", "$(touch bad)", "'; touch bad; '", '"`touch bad`"', "x,y", "{n}", "*", ""]
    listed = ",".join(value.replace(",", "\\,") for value in values)
    prepare = """printf '%s|%s|%s\\n' {n} "<{n}>" '[{n}]' >> prepared"""
    command = ["sh", "-c", 'printf "%s\\n" "$1" >> seen', "sh", "{n}:{other}"]
    document = sweep(command, "-L", "n", listed, "--prepare", prepare, "--in-order")
    assert lines("seen") == [f"{value}:{{other}}" for value in values]
    assert lines("prepared") == [f"{value}|<{value}>|[{value}]" for value in values]
    assert [p["parameters"]["n"] for p in document["points"]] == values and not Path("bad").exists()


def test_prepare_is_unmeasured_and_comes_before_the_settings(gpu):
    """As nvpmodel does, it lowers the highest clock, which is then what is put back."""
    prepare = f"cat {gpu}/min_freq >> seen; echo 612000000 > {gpu}/max_freq; date +%s%N >> times"
    flags = ("--prepare", prepare, "--cleanup", f"cat {gpu}/min_freq >> seen", "--clock")
    sweep(f"cat {gpu}/max_freq >> seen", "-L", "n", "1,2", *flags, "gpu=408MHz", "-r", 2)
    assert lines("seen") == ["306000000", "408000000", "408000000"] * 2 + ["306000000"]
    assert limits(gpu) == ["306000000", "612000000"]
    document = sweep(["true"], "--prepare", "joulekit mark begin early; joulekit mark end early")
    assert only(document["points"])["regions"] == []


def test_failing_points_are_recorded_and_never_best(gpu):
    flags = ("-L", "do", "false,absent,sleep,true", "--prepare", "test {do} != true")
    document = sweep(["{do}", "0.3"], *flags, "-r", 2)
    assert statuses(document) == ["failed", "failed", "measured", "failed"]
    assert [point["reason"] for point in document["points"]] == [
        "the command exited with 1",
        "absent: command not found",
        None,
        "--prepare exited with 1",
    ]
    crashed = document["points"][0]
    assert (crashed["total"], crashed["exit_status"], len(crashed["runs"])) == (None, 1, 1)
    assert document["best"]["point"] not in (0, 1, 3) and notes(document, "3 point(s) failed")
    assert sweep(["false"], status=1)["best"]["point"] is None


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (("--clock", "gpu=408MHz,5000MHz"), 1, "918"),
        (("--clock", "gpu=408MHz", "--clock", "gpu0=612MHz"), 2, "is given twice"),
        (("-L", "n", "--"), 2, "-L takes a name and its values"),
        (("-L", "1,2", "n"), 2, "not a parameter's name"),
        (("-L", "n", ""), 2, "not a parameter's name"),
        (("-L", "n", "1,2,1"), 2, "the value '1' twice"),
        (("-L", "n", "1", "-L", "n=2"), 2, "given twice"),
        (("-L", "n", "1,x", "--work", "item={n}"), 2, "the work of n=x: 'x'"),
        ([w for n in "abcdef" for w in ("-L", n, "1,2,3,4,5,6,7")], 2, "more than 100000 points"),
        (("-o", "out.jk"), 2, "--recordings"),
        (("-o", "absent/out.csv"), 1, "cannot write"),
        (("--budget", "6"), 2, "with its unit"),
        (("--best", "power"), 2, "energy, edp, time"),
        (("--cool", "cold"), 2, "+3C"),
        (("--cool", "40C", "--clock", "gpu=408MHz"), 1, "no temperature"),
        (("--sensor", "none", "--clock", "gpu=408MHz"), 2, "no sensor 'none'"),
        (("--total", "absent"), 1, "absent"),
        (("--region", "a", "--each"), 2, "--each"),
        (("--retry-failed",), 2, "--resume"),
    ],
)
def test_bad_input_is_refused_before_anything_runs_or_changes(gpu, flags, status, words):
    before = (gpu / "max_freq").stat().st_mtime_ns
    assert words in refusal(*flags, "--prepare", "touch ran", status=status)
    assert (gpu / "max_freq").stat().st_mtime_ns == before and os.listdir() == ["root"]


def test_no_permission_says_so_but_allows_a_dry_run(gpu):
    (gpu / "max_freq").chmod(0o444)
    flags = ("--clock", "gpu=all", "--prepare", "touch ran")
    assert "permission" in refusal(*flags, status=1, before=WITHOUT_PRIVILEGE).lower()
    plan = refusal(*flags, "--dry-run", "-o", "out.csv", status=0, before=WITHOUT_PRIVILEGE)
    assert all(f"gpu clock={mhz} MHz" in plan for mhz in (306, 408, 612, 918))
    assert limits(gpu) == FOUND and os.listdir() == ["root"]


def test_a_missing_program_and_an_unused_parameter_are_named(gpu):
    assert "absent: command not found" in joulekit("sweep", "--", "absent", status=1).stderr
    assert warns(sweep("echo {N}", "-L", "n", "1"), "has no {n}")


@needs_root
def test_under_sudo_only_prepare_keeps_root(gpu, monkeypatch):
    monkeypatch.setenv("SUDO_UID", "65534")
    monkeypatch.setenv("SUDO_GID", "65534")
    flags = ("--prepare", "id -u", "--progress", "kept", "-o", "out.csv", "--recordings", "all")
    assert joulekit("sweep", *QUICK, *flags, "--", "id", "-u").stdout == "0\n65534\n"
    for path in ("kept", "out.csv", "all", "all/point-0000.jk"):
        assert os.stat(path).st_uid == 65534


def test_it_waits_for_the_chip_to_cool(gpu):
    zone = machines.put("sys/class/thermal/thermal_zone0", {"type": "gpu-thermal", "temp": 40000})
    script = f"cat {zone}/temp >> seen; " + machines.write((zone / "temp", 70000))
    flags = (*QUICK, "-L", "n", "1,2", "--cool", "+2C", "--", "sh", "-c", script)
    with started(JOULEKIT, "sweep", *flags, stderr=subprocess.PIPE, text=True) as process:
        assert any("cooling: from 70.0 °C to 42.0 °C" in line for line in process.stderr)
        subprocess.run(machines.write((zone / "temp", 41000)), shell=True, check=True)
        assert process.wait(60) == 0
    assert [int(line) for line in lines("seen")] == [40000, 41000]
    document = sweep(["true"], "--cool", "45C", "--cool-timeout", "50ms")
    assert warns(document, "began at 70.0 °C, having failed to cool to 45.0 °C")


def test_progress_tells_the_time_left_and_keeps_out_of_json(gpu):
    flags = (*QUICK, "-L", "n", "1,2", "--in-order")
    shown = joulekit("sweep", *flags, "--", "echo", "{n}")
    assert shown.stdout == "1\n2\n" and "point 2 of 2: n=2 (about " in shown.stderr
    assert "point 2" not in joulekit("sweep", *flags, "-q", "--", "echo", "{n}").stderr
    assert json.loads(joulekit("sweep", *flags, "--json", "--", "echo", "{n}").stderr)["complete"]


def test_idle_points_and_recordings(gpu):
    flags = ("--clock", "gpu=min,max", "--idle", "50ms", "--recordings", "kept", "-L", "n", "1")
    document = sweep("sleep 0.3 # {n}", *flags)
    idle = document["points"][2:]
    assert [(p["idle"], p["parameters"], p["settings"][0]["value"]) for p in idle] == [
        (True, {}, 306e6),
        (True, {}, 918e6),
    ]
    assert not any(p["pareto"] or p["within_limits"] for p in idle)
    for index, point in enumerate(document["points"]):
        kept = analyze(f"kept/point-{index:04}.jk", "--response", "none")
        assert kept["total"] == point["total"]
    assert "--force" in refusal(*flags, status=1)


def test_a_simulated_board_is_set_and_says_that_it_is_simulated():
    flags = ("--sensor", "sim:tx2", "--clock", "gpu=624MHz,max", "-o", "out.txt")
    document = sweep("sleep 0.3", *flags)
    for point in document["points"]:
        assert condition(point, "sim/clock") == point["settings"][0]["value"]
    assert "simulated" in lines("out.txt")[1]


def test_instruments_are_sensors_like_any_other(gpu, own):
    meter = own(Hmc8015(steady(400)))
    brickd = own(Brickd([Bricklet("A1", steady(30))]))
    sensors = ("--sensor", f"hmc8015:{meter.on_socket()}", "--sensor", f"{brickd.sensor},uid=A1")
    document = sweep("sleep 0.3", *sensors, "--clock", "gpu=min,max")
    for point in document["points"]:
        assert sorted(c["mean_w"] for c in point["channels"]) == approx([30, 400])
    assert statuses(document) == ["measured"] * 2 and limits(gpu) == FOUND


HANGS_AT_3 = "echo {n} >> seen; test -e mended -o {n} != 3 || { touch waiting; exec sleep 60; }"
FOUR = ("-L", "n", "1,2,3,4", "--clock", "gpu=408MHz", "--in-order")


def cut_short(number, *flags):
    options = (*QUICK, "--json", "--summary", "summary.json", *FOUR, *flags)
    with started(JOULEKIT, "sweep", *options, "--", "sh", "-c", HANGS_AT_3) as process:
        wait_until(Path("waiting").exists)
        process.send_signal(number)
        status = process.wait(60)
    Path("waiting").unlink()
    return status


def test_a_signal_restores_and_gives_the_points_so_far(gpu):
    assert cut_short(signal.SIGTERM) == 128 + signal.SIGTERM and limits(gpu) == FOUND
    document = read_sweep()
    assert statuses(document) == ["measured"] * 2 + ["pending"] * 2 and not document["complete"]
    assert notes(document, "--resume")
    assert "belongs to a different sweep" in refusal(*FOUR, "--resume", status=1)
    Path("mended").touch()
    resumed = sweep(HANGS_AT_3, *FOUR, "--resume")
    assert lines("seen") == list("12334") and resumed["complete"]
    assert resumed["points"][0]["runs"] == document["points"][0]["runs"]
    assert not list(Path().glob("*.jsonl"))


@pytest.mark.parametrize("tail", [b'{"event":"ended","point":2,"resu', b"\0" * 99 + b"\n"])
def test_it_resumes_after_a_power_cut(gpu, tail):
    cut_short(signal.SIGKILL, "--progress", "kept")
    wait_until(lambda: limits(gpu) == FOUND and not list(Path("root").rglob("*.journal")))
    with open("kept", "ab") as file:
        file.write(tail)
    Path("mended").touch()
    for _ in range(2):
        assert sweep(HANGS_AT_3, *FOUR, "--progress", "kept", "--resume")["complete"]
        assert lines("seen") == list("12334")


def test_a_point_that_kills_the_sweep_twice_is_given_up(gpu):
    for _ in range(2):
        cut_short(signal.SIGKILL, "--progress", "kept", "--resume")
        wait_until(lambda: not list(Path("root").rglob("*.journal")))
    flags = (*FOUR, "--progress", "kept", "--resume")
    assert "died twice" in sweep(HANGS_AT_3, *flags)["points"][2]["reason"]
    Path("mended").touch()
    assert statuses(sweep(HANGS_AT_3, *flags, "--retry-failed")) == ["measured"] * 4
    assert lines("seen") == list("123343")


def test_resuming_keeps_the_shuffled_order(gpu):
    flags = ("-L", "n", ",".join("abcdefgh"), "--progress", "kept", "--resume")
    sweep("echo {n} >> seen", *flags)
    Path("kept").write_text("\n".join(lines("kept")[:7]) + "\n")
    sweep("echo {n} >> seen", *flags)
    assert lines("seen")[8:] == lines("seen")[3:8]


def test_starting_afresh_loses_no_progress(gpu):
    cut_short(signal.SIGTERM)
    Path("mended").touch()
    assert sweep(HANGS_AT_3, *FOUR)["complete"]
    sweep(HANGS_AT_3, *FOUR, "--resume", "--progress", only(Path().glob("*.jsonl.old")))
    assert lines("seen") == list("123" + "1234" + "34")


def test_it_refuses_the_progress_of_a_different_sweep(gpu):
    same = (*QUICK, "-L", "n", "1,2", "--progress", "kept")
    joulekit("sweep", *same, "--", "touch", "ran")
    Path("ran").unlink()
    kept = Path("kept").read_text()
    assert "--resume goes on" in refusal(*same, status=1)
    for other, key in [
        (("-r", 2), "repeat"),
        (("-L", "m", "1"), "parameters"),
        (("--clock", "gpu=max"), "settings"),
        (("--sensor", "sim:tx2"), "sensors"),
    ]:
        assert f"different sweep: '{key}'" in refusal(*same, *other, "--resume", status=1)
    assert Path("kept").read_text() == kept
    for text, words in [
        (kept.replace('"schema":1', '"schema":2', 1), "version 2"),
        (kept.replace('"event"', "event", 1), "kept:2: the line is damaged"),
        (kept.replace('"point":1', '"point":2', 1), "the line is damaged"),
        ("my notes", "not a sweep's progress"),
    ]:
        Path("kept").write_text(text)
        assert words in refusal(*same, "--resume", status=1) and Path("kept").read_text() == text


def test_two_sweeps_cannot_share_a_progress_file(gpu):
    flags = (*QUICK, "--progress", "kept")
    with started(JOULEKIT, "sweep", *flags, "--", "sh", "-c", "touch waiting; sleep 60"):
        wait_until(Path("waiting").exists)
        assert "another sweep" in refusal(*flags, "--force", status=1)


def test_a_folder_that_cannot_be_written_costs_only_the_progress(gpu):
    Path("locked").mkdir(0o555)
    done = joulekit("sweep", *QUICK, "--json", "true", cwd="locked", before=WITHOUT_PRIVILEGE)
    assert warns(json.loads(done.stderr), "progress is not being kept")


def test_stored_progress_opens_whole(gpu):
    stored = (FIXTURES / "sweep-progress-1.jsonl").read_text()
    Path("kept").write_text(stored.replace('"example"', json.dumps(os.uname().nodename), 1))
    flags = ("-L", "s", "0.1,x", "--clock", "gpu=408MHz", "--progress", "kept", "--resume")
    document = sweep(["sleep", "{s}"], *flags, "--dry-run")
    ended = [line for line in map(json.loads, stored.splitlines()) if "result" in line]
    assert statuses(document) == ["measured", "failed"] and document["seed"] == 7
    for line in ended:
        assert line["result"].items() <= document["points"][line["point"]].items()
