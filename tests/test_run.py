"""`run` and `record`: the command, repeats, work, files and signals."""

import os
import pty
import resource
import signal
import statistics
import subprocess
from pathlib import Path

import machines
import pytest
from machines import moves, rapl
from product import (
    JOULEKIT,
    analyze,
    channel,
    joulekit,
    needs_root,
    parse,
    region,
    run,
    started,
    unsanitized,
    wait_for_recorder,
    wait_until,
    warns,
)
from pytest import approx

pytestmark = pytest.mark.threads


@pytest.fixture(autouse=True)
def counter(own_folder):
    return rapl("0", "package-0")


def test_the_commands_streams_and_options_are_its_own():
    done = joulekit(
        "run", "--summary", "s.txt", "sh", "-c", "cat; echo $0 >&2", "--json", input="in"
    )
    assert (done.stdout, done.stderr) == ("in", "--json\n")
    assert Path("s.txt").read_text().startswith("Energy")


def test_the_command_inherits_no_signal_state_and_one_descriptor():
    show = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert joulekit("run", *show).stdout == subprocess.check_output(show, text=True)
    assert len(joulekit("run", "-o", "a.jk", "ls", "/proc/self/fd").stdout.split()) == 5


def test_a_command_that_cannot_start_costs_no_recording():
    Path("plain").touch()
    Path("old.jk").write_text("precious")
    for command, status in (("./absent", 127), ("absent", 127), ("./plain", 126), ("/", 126)):
        assert command in joulekit("run", "-o", "old.jk", "--force", command, status=status).stderr
    assert Path("old.jk").read_text() == "precious"


def test_a_program_in_this_folder_needs_its_dot():
    Path("app").touch(mode=0o755)
    assert "write ./app" in joulekit("run", "app", status=127).stderr
    assert "./" not in joulekit("run", "absent", status=127).stderr


def test_a_script_with_no_interpreter_line_runs_as_under_env():
    Path("script").write_text("exit 7\n")
    Path("script").chmod(0o755)
    joulekit("run", "./script", status=7)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--period", "10"], 2),
        (["--period", "-1s"], 2),
        (["-r", "0"], 2),
        (["-r", "1.5"], 2),
        (["--work", "image"], 2),
        (["--work", "image=0"], 2),
        (["--work-from", "token=("], 2),
        (["--response", "slow"], 2),
        (["--sensor", "sim:pi"], 2),
        (["--channel", "absent"], 125),
        (["--total", "package-0+absent"], 125),
        (["--summary", "absent/result.txt"], 125),
        (["-o", "absent/run.jk"], 125),
    ],
)
def test_mistakes_are_caught_before_the_command_runs(flags, status):
    assert joulekit("run", *flags, "touch", "ran", status=status).stderr
    assert not Path("ran").exists()


def test_a_recording_gives_the_same_result_later(counter):
    flags = ("-r", "2", "--warmup", "1", "--baseline", "50ms", "--work", "image=3", "-o", "run.jk")
    live = run(f"marker nested; {moves((counter, 4000000))}", *flags)
    assert analyze("run.jk") == live and live["metadata"]["command"].startswith("sh -c 'marker")


def test_a_recording_is_overwritten_only_by_force():
    joulekit("run", "-o", "run.jk", "true")
    kept = Path("run.jk").read_bytes()
    assert "--force" in joulekit("run", "-o", "run.jk", "touch", "ran", status=125).stderr
    joulekit("record", "-o", "run.jk", status=1)
    joulekit("run", "--summary", "run.jk", "true", status=125)
    joulekit("analyze", "run.jk", "--curve", "run.jk", status=1)
    assert Path("run.jk").read_bytes() == kept and not Path("ran").exists()
    joulekit("run", "-o", "run.jk", "--force", "false", status=1)
    assert analyze("run.jk")["exit_status"] == 1


def test_repeats_give_mean_spread_and_interval(counter):
    """The warm-up adds 1 J, and the runs 2, 3 and 4 J."""
    step = machines.write((counter, "$(((n + 1) * n / 2 + 1))000000"))
    document = run(
        f"echo >>count; n=$(wc -l <count); joulekit mark begin a; sleep 0.15; {step}sleep 0.15;"
        "joulekit mark end a",
        *("-r", "3", "--warmup", "1"),
    )
    assert [r["total"]["energy_j"] for r in document["runs"]] == approx([2, 3, 4])
    assert document["duration_s"] == approx(
        statistics.mean(r["duration_s"] for r in document["runs"])
    )
    assert region(document, "a")["count"] == 1
    for total in (document["total"], region(document, "a")["total"]):
        assert [total[k] for k in ("energy_j", "stdev_j", "min_j", "max_j")] == approx([3, 1, 2, 4])
        assert total["interval_j"] == approx([3 - 2.484, 3 + 2.484], abs=0.02)


def test_a_failed_repeat_ends_them_and_stays_out_of_the_mean():
    document = run("echo >>count; sleep 0.1; test $(wc -l <count) -lt 3", "-r", "9", status=1)
    assert [r["exit_status"] for r in document["runs"]] == [0, 0, 1] and warns(document, "run 3")
    assert document["duration_s"] == approx(
        statistics.mean(r["duration_s"] for r in document["runs"][:2])
    )
    assert warns(run("false", "--warmup", "2", status=1), "during a warm-up")


def test_progress_shows_only_on_a_terminal():
    command = [JOULEKIT, "run", "-r", "2", "--warmup", "1", "true"]
    ours, theirs = pty.openpty()
    subprocess.run(command, stderr=theirs, check=True)
    shown = os.read(ours, 100).decode()
    assert "warm-up" in shown and "run 2 of 2" in shown
    assert "2 of 2" not in joulekit(*command[1:]).stderr


def test_baseline(faults, counter):
    faults(file=counter, counter="20:200000")
    document = run("sleep 0.3", "--baseline", "0.3s")
    assert document["baseline_s"] >= 0.3 and document["total"]["idle_w"] == approx(20, rel=0.05)
    assert document["total"]["above_idle_j"] == approx(0, abs=0.05 * document["total"]["energy_j"])


def test_work_from_the_output_passes_it_on_unchanged():
    script = r"printf 'made 1,200 tokens\rmade 34.5 tokens ok ok'; echo 'made 5 tokens' >&2"
    patterns = ("--work-from", r"token=(\d[\d,.]*) tokens", "--work-from", r"check=\bok")
    flags = ("--json", "--summary", "s.json", "-r", "2", "--work-from", "none=absent", *patterns)
    done = joulekit("run", *flags, "sh", "-c", script)
    assert done.stdout == "made 1,200 tokens\nmade 34.5 tokens ok ok" * 2  # Python turns \r into \n
    assert done.stderr == "made 5 tokens\n" * 2
    document = parse(Path("s.json").read_text())
    assert document["work"] == {"token": 1239.5, "check": 2} and warns(document, "'none'")


def test_a_closed_pipe_reaches_a_command_whose_output_is_watched():
    line = f"{JOULEKIT} run --json --summary s.json --work-from line=y yes | head -n 1"
    assert subprocess.check_output(line, shell=True, timeout=60) == b"y\n"
    assert parse(Path("s.json").read_text())["exit_status"] == 128 + signal.SIGPIPE


def test_stated_work_wins_over_marks():
    assert run("marker nested", "--work", "token=7")["work"] == {"token": 7, "layer": 12}


def test_other_work_on_the_cpu_is_reported():
    other = "until test -e running; do sleep 0.01; done; marker burn 2000; touch done"
    with started("sh", "-c", other):
        document = run("touch running; until test -e done; do sleep 0.2; done")
    assert document["cpu_share_pct"] < 50 and warns(document, "other work used")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_reaches_the_command_and_the_result_is_written(number):
    script = "touch running; exec sleep 600"
    with started(
        JOULEKIT, "run", "--json", "--summary=s.json", "-r5", "sh", "-c", script
    ) as process:
        wait_until(Path("running").exists)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert "runs" not in parse(Path("s.json").read_text())


def test_record_until_interrupted_or_for_a_time():
    with started(JOULEKIT, "record", "-o", "a.jk") as recorder:
        wait_for_recorder("a.jk")
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0
    assert not warns(analyze("a.jk"), "cut off")
    joulekit("record", "-o", "b.jk", "--duration", "0.3s")
    assert analyze("b.jk")["duration_s"] >= 0.3 and analyze("b.jk")["exit_status"] is None
    assert "no process" in joulekit("record", "-o", "c.jk", "--pid", "4194303", status=1).stderr


def test_a_lagging_sensor_is_read_before_and_after():
    machines.orin_nano()

    def covered(*flags):
        document = run("true", "--sensor=jetson", "--curve=curve.csv", *flags)
        times = [float(row.split(",")[2]) for row in Path("curve.csv").read_text().split()[1:]]
        return -min(times), max(times) - document["duration_s"]

    lead_in, tail = covered()
    assert lead_in >= 0.4 and tail >= 3 * 0.43
    assert covered("--no-settle")[1] < tail


def test_a_stopped_recorder_leaves_a_gap_in_power_but_not_in_a_counter(faults, counter):
    machines.nano()
    faults(file=counter, counter="20:200000")
    document = run("sleep 0.2; kill -STOP $PPID; sleep 2.3; kill -CONT $PPID; sleep 0.2")
    assert channel(document, "POM_5V_IN")["status"] == "partial"
    package = channel(document, "package-0")
    assert package["status"] == "ok" and package["mean_w"] == approx(20, rel=0.05)


def test_free_running(counter):
    document = run(moves((counter, 3000000)), "--period", "0", "-o", "fast.jk")
    assert document["total"]["energy_j"] == approx(2) and document["late_ticks"] < 10
    assert Path("fast.jk").stat().st_size > 16 * 1000


@unsanitized
def test_the_recorders_memory_does_not_grow():
    with started(JOULEKIT, "record", "-o", "long.jk", "--period", "0") as recorder:

        def peak_kb_after(megabytes):
            wait_until(
                lambda: Path("long.jk").exists() and os.path.getsize("long.jk") > megabytes << 20
            )
            return int(
                Path(f"/proc/{recorder.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            )

        early = peak_kb_after(4)
        assert peak_kb_after(32) < early + 6000
    os.remove("long.jk")


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (5 << 20, 5 << 20))


def test_a_full_disk_keeps_what_was_written_and_leaves_the_command_running():
    script = "until grep -q early errors; do sleep 0.05; done; touch finished"
    command = [JOULEKIT, "run", "-o", "full.jk", "--period", "0", "sh", "-c", script]
    with open("errors", "w") as errors:
        assert (
            subprocess.run(command, stderr=errors, preexec_fn=small_disk, timeout=120).returncode
            == 125
        )
    assert Path("finished").exists() and Path("errors").read_text().count("full.jk") == 1
    assert analyze("full.jk")["duration_s"] > 0
    assert "No space" in joulekit("record", "-o", "/dev/full", "--force", status=1).stderr


@needs_root
@pytest.mark.parametrize(("flags", "user"), [((), 65534), (("--as-root",), 0)])
def test_under_sudo_the_command_and_the_files_are_the_users(monkeypatch, flags, user):
    monkeypatch.setenv("SUDO_UID", "65534")
    monkeypatch.setenv("SUDO_GID", "65534")
    Path("summary.json").write_text("an older one, which is root's")
    script = 'echo $(id -u) $(id -G) $(stat -c %u "${JOULEKIT_MARKS##*:}")'
    files = ("-o", "run.jk", "--summary", "summary.json", "--curve", "curve.csv")
    assert joulekit("run", *files, *flags, "sh", "-c", script).stdout.split() == [str(user)] * 3
    assert [os.stat(name).st_uid for name in files[1::2]] == [user] * 3
