"""`govern`, and what a simulated board's settings do. How closely a budget is held is shown by
unit/governor.c in simulated time; what is asserted here is true however busy the machine is."""

import os
import signal
import sys
import time
from pathlib import Path

import machines
import pytest
from product import (
    JOULEKIT,
    WITHOUT_PRIVILEGE,
    analyze,
    call,
    channel,
    condition,
    joulekit,
    only,
    parse,
    started,
    wait_until,
    warns,
    write_table,
)

SIM = ["--sensor", "sim:tx2"]
TOP_MHZ = 1300.5

# Computes for a fixed CPU time. Prints that, how long it took, and how long it waited for a CPU.
JOB = """
import time
def clocks():
    waited = int(open("/proc/self/schedstat").read().split()[1]) / 1e9
    return time.process_time(), time.monotonic(), waited
before = clocks()
while time.process_time() - before[0] < 0.6:
    pass
print(*(now - then for now, then in zip(clocks(), before)))
"""


def spin(seconds):
    return f"timeout {seconds} sh -c 'while :; do :; done'; true"


def govern(script, *flags, **options):
    flags = ["--json", "--summary", "summary.json", *flags]
    joulekit("govern", *flags, "--", "sh", "-c", script, **options)
    return parse(Path("summary.json").read_text())


def limits(folder):
    return [int((folder / name).read_text()) for name in ("min_freq", "max_freq")]


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def wait_for_pid(name):
    wait_until(lambda: Path(name).exists() and Path(name).read_text().endswith("\n"))
    return int(Path(name).read_text())


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="the kernel counts no waits")
def test_half_the_clock_makes_a_fixed_job_take_twice_as_long():
    """A busy machine adds waiting to the time taken. So that is at least twice the computing, and
    at most twice the computing and waiting; on a quiet machine the two bounds meet."""
    Path("job.py").write_text(JOB)
    script = f"sh -c '{sys.executable} job.py; true'; true"

    def is_slowed_as_due(megahertz):
        done = call("turner", "sensor", "sim:tx2", "clock", f"gpu={megahertz}MHz", "run", script)
        computed, taken, waited = map(float, done.stdout.split())
        print(f"{megahertz} MHz: computed {computed} s, waited {waited} s, took {taken} s")
        factor = TOP_MHZ / megahertz
        return 0.9 * factor * computed < taken < 1.1 * factor * (computed + waited)

    # The host of a virtual machine can take time that is counted nowhere.
    for megahertz in (TOP_MHZ, 624.75):
        assert any(is_slowed_as_due(megahertz) for _ in range(8))


@pytest.mark.threads
def test_power_goes_with_the_square_of_the_voltage_and_both_are_recorded():
    document = govern(spin(1), *SIM, "--budget", "100W", "--clock", "gpu=420MHz")
    volts = 0.65 + 0.45 * (420.75 - 114.75) / (TOP_MHZ - 114.75)
    assert condition(document, "sim/clock") == pytest.approx(420.75e6, rel=0.3)
    assert channel(document, "sim/voltage", "conditions")["min"] == pytest.approx(volts, abs=1e-3)
    dynamic_j = channel(document, "sim/true")["energy_j"] - 2 * document["duration_s"]
    assert dynamic_j == pytest.approx(8 * (volts / 1.1) ** 2 * document["command_cpu_s"], abs=0.2)


def test_a_simulated_cap_lowers_the_clock():
    def clock_mhz(script):
        steps = ["sensor", "sim:tx2", "cap", "gpu=3W", "run", script, "list", "-"]
        lines = call("turner", *steps).stdout.splitlines()
        return float(only(line for line in lines if "clock" in line).split()[-1]) / 1e6

    # A load that gets little of the CPU needs no lower clock.
    wait_until(lambda: 300 < clock_mhz(f"({spin(0.8)}) & sleep 0.5") < TOP_MHZ)


def test_nothing_stays_stopped_when_all_of_ours_is_killed():
    script = "setsid sh -c 'echo $$ > pid; exec sleep 30'"
    steps = ["sensor", "sim:tx2", "clock", "gpu=min", "run", script]
    with started("turner", *steps) as process:
        pid = wait_for_pid("pid")

        def caught_stopped():
            process.send_signal(signal.SIGCONT)
            wait_until(lambda: is_stopped(pid))
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            return is_stopped(pid)

        try:
            wait_until(caught_stopped)
            process.kill()
            process.wait()
            wait_until(lambda: not is_stopped(pid))
        finally:
            os.kill(pid, signal.SIGKILL)


def test_a_process_that_somebody_else_stopped_is_not_continued():
    script = "echo $$ > pid; exec sleep 600"
    with started("turner", "sensor", "sim:tx2", "clock", "gpu=1122MHz", "run", script):
        pid = wait_for_pid("pid")

        # A stop that comes while the board has stopped it too is lost, so it may take another.
        def stays_stopped():
            os.kill(pid, signal.SIGSTOP)
            return all(time.sleep(0.007) or is_stopped(pid) for _ in range(40))

        wait_until(stays_stopped)


@pytest.mark.threads
def test_a_budget_is_held_and_the_recording_says_which():
    document = govern(spin(3), *SIM, "--budget", "4W", "-o", "run.jk")
    assert channel(document, "sim/true")["mean_w"] < 4.4
    assert document["metadata"]["govern/budget_w"] == "4"
    assert analyze("run.jk")["metadata"] == document["metadata"]


@pytest.mark.parametrize(("budget", "hertz"), [("100W", 918000000), ("3W", 306000000)])
def test_a_jetsons_clock_goes_where_the_budget_says_and_back(budget, hertz):
    """Its sensor says 6 W whatever is done."""
    machines.orin_nano()
    gpu = machines.devfreq()
    script = f"until grep -q {hertz} {gpu}/max_freq && cmp -s {gpu}/m??_freq; do sleep 0.05; done"
    document = govern(f"{script}; sleep 1; exit 7", "--budget", budget, "--no-settle", status=7)
    assert limits(gpu) == [306000000, 918000000]
    assert warns(document, "could not be held") == (budget == "3W")


def test_without_a_gpu_it_turns_the_cpu():
    machines.rapl("0", "package-0")
    cpu = machines.cpufreq()
    script = f"until grep -q 2400000 {cpu}/scaling_min_freq; do sleep 0.05; done"
    assert govern(script, "--budget", "50W", "--no-settle")["metadata"]["govern/clock"] == "cpu"
    assert (cpu / "scaling_min_freq").read_text() == "800000\n"


def test_without_readings_it_takes_the_lowest_clock():
    rails = machines.orin_nano()
    gpu = machines.devfreq()
    reach = f"until grep -q %d {gpu}/max_freq; do sleep 0.05; done"
    script = f"{reach % 918000000}; : > {rails}/curr1_input; {reach % 306000000}; sleep 0.1"
    assert warns(govern(script, "--budget", "100W", "--no-settle"), "had no readings")


def test_a_clock_that_can_no_longer_be_set_fails_but_keeps_the_result():
    machines.orin_nano()
    gpu = machines.devfreq()
    script = f"ln -sf /dev/null {gpu}/min_freq; sleep 1"
    assert govern(script, "--budget", "100W", "--no-settle", status=125)["exit_status"] == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_clock_is_put_back_after_a_signal(number):
    machines.orin_nano()
    gpu = machines.devfreq()
    flags = ["--budget", "3W", "--no-settle", "--summary", "summary.txt"]
    script = "echo $$ > pid; exec sleep 60"
    with started(JOULEKIT, "govern", *flags, "--", "sh", "-c", script) as process:
        wait_for_pid("pid")
        assert limits(gpu) != [306000000, 918000000]
        process.send_signal(number)
        assert process.wait() == (-9 if number == signal.SIGKILL else 128 + number)
        wait_until(lambda: not list(Path("root/var/lib/joulekit").glob("*.journal")))
        assert limits(gpu) == [306000000, 918000000]


def fit_model(clocks):
    def watts(mhz, work):
        return 2 + 8 * work * (0.65 + 0.45 * (mhz - 114.75) / 1185.75) ** 2 / 1.21 * mhz / TOP_MHZ

    rows = [
        (f"w{i}", mhz, 0.65 + 0.45 * (mhz - 114.75) / 1185.75, work * mhz, watts(mhz, work))
        for i, work in enumerate((0.5, 0.8, 1, 1.2, 1.5))
        for mhz in clocks
    ]
    write_table("table.csv", "workload,frequency (MHz),voltage (V),busy,power (W)", rows)
    joulekit("model", "fit", "table.csv", "--counters", "busy", "-o", "model.json")
    return ["--model", "model.json"]


def test_a_model_starts_at_the_right_clock():
    """Its usual work is 0.77 of a core, which draws 2.96 W at 421 MHz and 4.91 W at 854 MHz."""
    model = fit_model((114.75, 420.75, 726.75, 1032.75, TOP_MHZ))

    def first_mhz(budget):
        document = govern("true", *SIM, "--no-settle", "--budget", budget, *model)
        return int(document["metadata"]["govern/first_clock_hz"]) / 1e6

    assert [first_mhz(budget) for budget in ("3W", "5W", "20W")] == [420.75, 854.25, TOP_MHZ]


def test_a_model_of_other_clocks_is_warned_of_and_one_of_no_clocks_refused():
    flags = [*SIM, "--no-settle", "--budget", "5W"]
    assert warns(govern("true", *flags, *fit_model((300, 400, 500))), "is it this device's?")
    Path("model.json").unlink()
    done = joulekit("govern", *flags, *fit_model((300,)), "--", "touch", "ran", status=125)
    assert "changes with the clock" in done.stderr and not Path("ran").exists()


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ([], 2, "give a budget"),
        (["--budget", "6"], 2, "unit"),
        (["--budget", "0W"], 2, "--budget"),
        (["--budget", "6W", "--clock", "gpu=5GHz"], 125, "918MHz"),
        (["--budget", "6W", "--clock", "cpu"], 125, "names no clock"),
        (["--budget", "6W", "--model", "none.json"], 125, "none.json"),
        (["--budget", "6W", "--sensor", "estimate"], 125, "no live reading"),
    ],
)
def test_bad_input_changes_and_runs_nothing(flags, status, words):
    gpu = machines.devfreq()
    before = (gpu / "min_freq").stat().st_mtime_ns
    assert words in joulekit("govern", *flags, "--", "touch", "ran", status=status).stderr
    assert (gpu / "min_freq").stat().st_mtime_ns == before and not Path("ran").exists()


def test_no_permission_and_no_command_are_told_apart():
    machines.orin_nano()
    gpu = machines.devfreq()
    joulekit("govern", "--budget", "6W", "--", "no-such-command", status=127)
    (gpu / "max_freq").chmod(0o444)
    done = joulekit("govern", "--budget", "6W", "--", "true", before=WITHOUT_PRIVILEGE, status=125)
    assert "no permission" in done.stderr
