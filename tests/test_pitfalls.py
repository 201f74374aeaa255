"""Faults that other energy tools have had. Each stands for a kind."""

import os
import signal
import time
from pathlib import Path

import machines
import pytest
from machines import RANGE_UJ, moves, rapl
from product import (
    JOULEKIT,
    WITHOUT_PRIVILEGE,
    analyze,
    call,
    channel,
    counted,
    glance,
    joulekit,
    only,
    parse,
    region,
    run,
    started,
    wait_for_recorder,
    warns,
    write_table,
)
from pytest import approx


def test_wrap():
    counter = rapl("0", "package-0", RANGE_UJ - 1000000)
    total = run(moves((counter, 2000000)))["total"]
    assert (total["energy_j"], total["status"]) == (approx(3, rel=1e-3), "ok")


@pytest.mark.parametrize("seconds", [3, pytest.param(7, marks=pytest.mark.heavy)])
def test_wraps_between_the_ends(faults, seconds):
    faults(file=rapl("0", "package-0", range_uj=100000000), counter="50:100")
    document = run(f"sleep {seconds}", "--period", "10s")
    assert document["total"]["energy_j"] == approx(50 * document["duration_s"], rel=0.01)
    assert document["duration_s"] >= seconds


def test_no_range_file():
    counter = rapl("0", "package-0", 4000000000, range_uj=None)
    document = run(f"{moves((counter, 10000))}; {moves((counter, 1010000))}")
    assert (document["total"]["energy_j"], document["total"]["status"]) == (approx(1), "partial")
    assert warns(document, "reset")


def test_reset():
    counter = rapl("0", "package-0", 100000000000)
    total = run(moves((counter, 1000000)))["total"]
    assert (total["energy_j"], total["status"]) == (0, "partial")


def test_jump_forward_is_a_gap_too():
    counter = rapl("0", "package-0")
    total = run(moves((counter, 200000000000)))["total"]
    assert (total["energy_j"], total["status"]) == (0, "partial")


def test_resume_from_suspend(faults):
    faults(file=rapl("0", "package-0"), counter="50:200000", trigger="slept", slept_s=600)
    document = run("sleep 0.5; touch slept; sleep 0.5")
    assert document["duration_s"] > 600 and warns(document, "suspended")
    assert document["total"]["status"] == "partial"
    assert document["total"]["mean_w"] == approx(50, rel=0.05)


@pytest.mark.parametrize("fault", ["fail", "empty"])
def test_bad_read(faults, fault):
    rails = machines.nano()
    faults(file=rails / "in_power1_input", **{fault: "6:1"})
    document = run("sleep 0.6", "--no-settle", "--method", "raw")
    assert (document["total"]["mean_w"], document["total"]["status"]) == (approx(4), "ok")
    assert channel(document, "POM_5V_CPU")["mean_w"] == approx(1.5)
    assert warns(document, "jetson/POM_5V_IN: 1 failed reading")


def test_a_sensor_that_vanishes_leaves_a_gap(faults):
    faults(file=machines.nano() / "in_power1_input", fail="12:1000000")
    document = run("sleep 1", "--no-settle", "--method", "raw")
    assert (document["total"]["mean_w"], document["total"]["status"]) == (approx(4), "partial")
    assert channel(document, "POM_5V_CPU")["status"] == "ok"


def test_slow_read(faults):
    faults(file=machines.nano() / "in_power1_input", slow_ms=150)
    document = run("sleep 1", "--period", "100ms", "--no-settle")
    assert document["late_ticks"] >= 3 and warns(document, "late tick")
    assert document["total"]["mean_w"] == approx(4)


def test_clock_step(faults):
    machines.nano()
    faults(trigger="stepped", wall_s=-3600)
    began = time.monotonic()
    document = run(
        "joulekit mark begin a; sleep 0.2; touch stepped; sleep 0.2; joulekit mark end a"
    )
    assert 0.4 <= region(document, "a")["duration_s"] <= document["duration_s"]
    assert document["duration_s"] <= time.monotonic() - began
    assert document["total"]["status"] == "ok"


def test_precision():
    counter = rapl("0", "package-0", 10**12, range_uj=10**13)
    assert run(moves((counter, 10**12 + 20000)))["total"]["energy_j"] == approx(0.02, rel=1e-6)


def test_nested_zones():
    changes = [
        (rapl("1", "psys"), 10610000),
        (rapl("0", "package-0"), 4780000),
        (rapl("0:0", "core"), 1840000),
        (rapl("0", "package-0", tree="intel-rapl-mmio"), 4780000),
    ]
    document = run(moves(*changes))
    assert document["total"]["energy_j"] == approx(3.78)
    assert counted(document) == ["package-0"] and len(document["channels"]) == 3
    assert channel(document, "psys")["energy_j"] == approx(9.61)
    assert channel(document, "core")["parent"] == "rapl/package-0"


@pytest.mark.parametrize(("second_uj", "joules"), [(1200000, 0.2), (1300000, 0.5)])
def test_one_counter_twice(second_uj, joules):
    first, second = rapl("0", "package-0-die-0"), rapl("1", "package-0-die-1")
    document = run(moves((first, 1200000), (second, second_uj)))
    assert document["total"]["energy_j"] == approx(joules)
    assert warns(document, "count once") == (joules == 0.2)


def test_nested_rails():
    machines.nano()
    assert glance()["total"]["mean_w"] == approx(4)


def test_no_permission_gives_the_cause_and_the_remedy():
    rapl("0", "package-0").chmod(0)
    document = glance(before=WITHOUT_PRIVILEGE)
    refusal = only(u for u in document["unavailable"] if u["id"] == "rapl/package-0")
    assert "Permission denied" in refusal["reason"] and "sudo" in refusal["remedy"]
    assert document["total"]["origin"] == "estimated" and document["total"]["mean_w"] > 0
    named = joulekit(
        "run", "--sensor", "rapl", "touch", "ran", before=WITHOUT_PRIVILEGE, status=125
    )
    assert "energy_uj: Permission denied" in named.stderr and not Path("ran").exists()


def test_no_permission_tries_the_next_interface():
    rapl("0", "package-0").chmod(0)
    machines.msr(0, {0x606: 0x0A0E03, 0x611: 1 << 14})
    document = glance(before=WITHOUT_PRIVILEGE)
    assert document["total"]["origin"] == "measured" and counted(document) == ["package-0"]
    assert not [u for u in document["unavailable"] if u["id"].startswith("rapl")]


@pytest.mark.parametrize(
    ("visible", "watts"),
    [
        ("3", [400]),
        ("", []),
        ("GPU-5555", [600]),
        ("0,2,-1,1", [100, 300]),
        ("GPU-,1", []),
        ("9", []),
    ],
)
def test_not_my_gpu(gpus, visible, watts):
    gpus(visible, gpus=8)
    found = [c["mean_w"] for c in glance()["channels"] if c["role"] == "gpu"]
    assert found == approx(watts)


@pytest.mark.parametrize(
    "visible",
    [
        ",".join(f"MIG-00000000-aaaa-bbbb-cccc-{n:012}" for n in (1, 2, 3, 4)),
        "MIG-GPU-00000000-aaaa-bbbb-cccc-000000000000/1/0",
    ],
)
def test_mig(gpus, visible):
    gpus(visible, gpus=2, mig=1, watts=52.6)
    total = glance()["total"]
    assert total["mean_w"] == approx(52.6) and total["shared"]


@pytest.mark.parametrize("code", [3, 27, 999])
def test_no_energy_counter(gpus, code):
    gpus(energy_code=code)
    document = glance()
    assert document["total"]["mean_w"] == approx(100)
    assert warns(document, f"(code {code}); its power is integrated")


@pytest.mark.parametrize(("rate", "warning"), [(187 / 327, "disagree"), (0, "frozen")])
def test_views_disagree(gpus, rate, warning):
    gpus(watts=327, counter=rate)
    document = run("sleep 1")
    assert warns(document, warning) and counted(document) == ["GPU 0 instant"]
    assert channel(document, "counter")["mean_w"] == approx(327 * rate, rel=0.25)
    assert document["total"]["mean_w"] == approx(327)


@pytest.mark.parametrize(("command", "status"), [("exit 43", 43), ("marker killed", 143)])
def test_exit_status(command, status):
    machines.nano()
    document = run(f"joulekit mark begin open; exec sh -c '{command}'", status=status)
    assert document["exit_status"] == status and document["total"]["energy_j"] > 0
    assert all(r["unfinished"] == 1 for r in document["regions"]) and warns(document, "unfinished")
    assert region(document, "open")["duration_s"] <= document["duration_s"]


@pytest.mark.threads
@pytest.mark.parametrize("script", ["{0} & {0} & wait", "({0} &); ({0} &)"])
def test_children(script):
    """The second leaves them orphans. `cat` waits until both have closed their output."""
    script = script.format("marker burn 300")
    document = run(f"({script}) | cat; sleep 0.1", "--sensor", "sim:tx2", "--no-settle")
    assert region(document, "burn")["count"] == 2
    assert 0.59 <= document["command_cpu_s"] < 0.9
    busy_j = channel(document, "sim/true")["energy_j"] - 2 * document["duration_s"]
    assert busy_j == approx(8 * document["command_cpu_s"], rel=0.1)


def test_crash():
    machines.nano()
    with started(JOULEKIT, "record", "-o", "killed.jk") as recorder:
        wait_for_recorder("killed.jk")
        time.sleep(5)
        recorder.send_signal(signal.SIGKILL)
    document = analyze("killed.jk")
    assert document["duration_s"] >= 4 and warns(document, "cut off")
    assert document["total"]["mean_w"] == approx(4)


@pytest.mark.parametrize("locale", ["de_DE", "tr_TR"])
def test_locale(monkeypatch, locale):
    call("localedef", "-i", locale, "-f", "UTF-8", f"./{locale}.UTF-8")
    monkeypatch.setenv("LOCPATH", os.getcwd())
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # glibc's own, with LOCPATH
    machines.ina3221("1-0040", {"VDD_IN": 1.5})
    write_table("log.csv", "TIME_S,POWER_W", [(0, 1.5), (0.5, 1.5), (1, 1.5)])
    live, log, text, own = call("host", f"{locale}.UTF-8", "own.jk", "log.csv").stdout.split("\f")
    assert own == "1,5", "the program's locale is in force, and is left so"
    assert parse(live)["total"]["mean_w"] == approx(1.5)
    assert only(parse(log)["channels"])["response"] == "lag:1.5ms"
    assert parse(log)["total"]["energy_j"] == approx(1.5) and "1.50 J" in text
    assert analyze("own.jk")["total"]["mean_w"] == approx(1.5)
