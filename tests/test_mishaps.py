"""Full disks, read-only folders, closed pipes, stopped processes, lost sensors and long runs.

tests/unit/recording.c kills the recorder and cuts its file.
"""

import contextlib
import json
import os
import re
import signal
import subprocess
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
    joulekit,
    parse,
    region,
    run,
    started,
    unsanitized,
    wait_until,
    warns,
)
from pytest import approx
from writers import MEASURING, PRINTERS, RECORDING, WRITERS, prepare


@pytest.fixture
def disk():
    """A file system of 256 kB, which is mounted only for a process that holds it for us."""
    Path("mount").mkdir()
    script = "mount -t tmpfs -o size=256k none mount && cd mount && echo mounted && exec cat"
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started(*unshare, "sh", "-c", script, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("no file system can be mounted here")
        Path("disk").symlink_to(f"/proc/{holder.pid}/cwd")
        yield Path("disk")


FILL = "head -c 300000 /dev/zero >disk/filler 2>/dev/null"


def fill():
    call("sh", "-c", FILL, status=1)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_harms_no_earlier_file(disk, writer):
    arguments, path, status = prepare(writer, disk)
    path.write_text("precious")
    fill()
    before = contents(disk)
    said = joulekit(*arguments, status=status).stderr
    assert re.search(f"{path}: cannot write .*: No space left on device", said)
    assert contents(disk) == before
    assert writer not in MEASURING or " J" in said


@pytest.mark.parametrize("writer", WRITERS)
def test_a_read_only_folder_is_noticed_before_anything_is_measured(writer):
    Path("folder").mkdir()
    arguments, path, status = prepare(writer, Path("folder"))
    path.write_text("precious")
    Path("folder").chmod(0o555)
    said = joulekit(*arguments, before=WITHOUT_PRIVILEGE, status=status).stderr
    assert f"{path}: cannot write it: Permission denied" in said
    assert contents(Path("folder")) == {path.name: b"precious"} and not Path("ran").exists()


def test_a_recording_needs_a_folder_that_can_be_written(monkeypatch):
    machines.rapl("0", "package-0")
    Path("folder").mkdir(mode=0o555)

    def refusal(*arguments, status):
        return joulekit(*arguments, before=WITHOUT_PRIVILEGE, status=status).stderr

    assert "Permission denied" in refusal("record", "-o", "folder/a.jk", status=1)
    assert "Permission denied" in refusal("run", "-o", "folder/a.jk", "touch", "ran", status=125)
    monkeypatch.setenv("TMPDIR", "folder")
    assert "Set TMPDIR" in refusal("run", "touch", "ran", status=125)
    assert not Path("ran").exists()


def test_a_sweep_in_a_read_only_folder_goes_on_without_its_progress():
    machines.rapl("0", "package-0")
    Path("folder").mkdir(mode=0o555)
    command = ("sweep", "-L", "n", "1,2", "true", "{n}")
    said = joulekit(*command, before=WITHOUT_PRIVILEGE, cwd="folder").stderr
    assert "progress is not being kept" in said and " J" in said


# Far more marks than the disk has room for, and then 2 J.
def overflow(counter):
    return f"marker crowd 100; sleep 0.3; {machines.moves((counter, 3000000))}"


@pytest.mark.threads
@pytest.mark.parametrize("full_at_the_start", [False, True])
def test_a_run_has_its_whole_result_though_its_recording_fills_the_disk(disk, full_at_the_start):
    counter = machines.rapl("0", "package-0")
    if full_at_the_start:
        fill()
    document = run(f"sleep 0.3; {overflow(counter)}", "-o", "disk/a.jk", status=125)
    assert (document["total"]["energy_j"], document["total"]["status"]) == (approx(2), "ok")
    assert sum(r["count"] for r in document["regions"]) == 6400
    assert warns(document, "disk/a.jk holds only the start") and document["exit_status"] == 0
    assert full_at_the_start or warns(analyze("disk/a.jk"), "cut off")


def test_a_full_temporary_folder_costs_a_run_nothing(disk, monkeypatch):
    counter = machines.rapl("0", "package-0")
    monkeypatch.setenv("TMPDIR", "disk")
    document = run(overflow(counter))
    assert document["total"]["energy_j"] == approx(2) and not warns(document, "No space")
    assert sum(r["count"] for r in document["regions"]) == 6400 and contents(disk) == {}


def test_record_ends_when_the_disk_is_full_and_keeps_what_was_written(disk):
    machines.rapl("0", "package-0")
    said = joulekit("record", "-o", "disk/a.jk", "--period", "20us", status=1).stderr
    assert "disk/a.jk: the recording ended early" in said and "No space" in said
    assert Path("disk/a.jk").stat().st_size == 256 << 10
    assert warns(analyze("disk/a.jk"), "cut off")


def test_a_sweep_keeps_its_result_when_its_progress_fills_the_disk(disk):
    machines.rapl("0", "package-0")
    flags = (
        "--progress",
        "disk/p.jsonl",
        "-L",
        "n",
        "1,2,3,4,5,6,7,8",
        "--json",
        "--summary=s.json",
    )
    joulekit("sweep", *flags, "sh", "-c", f"{FILL}; true", "{n}")
    document = parse(Path("s.json").read_text(), "sweep")
    assert [point["status"] for point in document["points"]] == ["measured"] * 8
    assert warns(document, "No space")


@contextlib.contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def status_of(*arguments, **streams):
    command = [str(each) for each in (JOULEKIT, *arguments)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, timeout=120, **streams).returncode


@pytest.mark.parametrize("command", PRINTERS, ids=lambda command: " ".join(map(str, command[:2])))
def test_output_that_goes_nowhere_is_never_a_success(command):
    machines.rapl("0", "package-0")
    with closed_pipe() as pipe:
        assert status_of(*command, stdout=pipe) in (1, -signal.SIGPIPE)
    with open("/dev/full", "w") as full, open("errors", "w") as errors:
        assert status_of(*command, stdout=full, stderr=errors) == 1
    assert "No space" in Path("errors").read_text()


@pytest.mark.parametrize("writer", WRITERS)
def test_closed_pipes_cost_no_file(writer):
    arguments, path, status = prepare(writer, Path())
    with closed_pipe() as pipe:
        assert status_of(*arguments, stdout=pipe, stderr=pipe) in (0, status, -signal.SIGPIPE)
    assert path.stat().st_size > 100


def test_a_run_whose_result_cannot_be_shown_fails_and_keeps_its_recording():
    counter = machines.rapl("0", "package-0")
    script = machines.moves((counter, 3000000))
    with closed_pipe() as pipe:
        assert status_of("run", "-o", "a.jk", "sh", "-c", script, stderr=pipe) == 125
    assert analyze("a.jk")["total"]["energy_j"] == approx(2)


@pytest.mark.parametrize("closing", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_no_file_takes_the_place_of_a_closed_stream(closing):
    machines.rapl("0", "package-0")
    script = f'"$0" sweep -L n 1,2 --progress p.jsonl --summary s.txt true {{n}} {closing}'
    call("sh", "-c", script, JOULEKIT)
    assert len([json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]) >= 3


def test_record_into_a_pipe_ends_when_its_reader_leaves():
    machines.rapl("0", "package-0")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(JOULEKIT, "record", "-o", "/dev/stdout", "--force", **pipes) as recorder:
        assert recorder.stdout.read(4) == RECORDING.read_bytes()[:4]
        recorder.stdout.close()
        assert recorder.wait(60) == 1 and b"Broken pipe" in recorder.stderr.read()
        recorder.stdout = None
    said = joulekit("run", "-o", "/dev/stdout", "--force", "touch", "ran", status=125).stderr
    assert "--quiet" in said and not Path("ran").exists()


@pytest.mark.threads
@pytest.mark.parametrize("who", ["recorder", "command", "both"])
def test_stopped_and_resumed(faults, who):
    """A counter runs on meanwhile, so no energy is lost, and marks wait in the ring."""
    faults(file=machines.rapl("0", "package-0"), counter="20:200000")
    script = "joulekit mark begin a; echo $$; read go; marker handover; joulekit mark end a; exit 3"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started(JOULEKIT, "run", "--json", "--summary=s.json", "sh", "-c", script, **pipes) as job:
        command = int(job.stdout.readline())
        stopped = {"recorder": [job.pid], "command": [command], "both": [command, job.pid]}[who]
        for pid in stopped:
            os.kill(pid, signal.SIGSTOP)
            wait_until(lambda pid=pid: ") T " in Path(f"/proc/{pid}/stat").read_text())
        time.sleep(0.5)
        print("go", file=job.stdin, flush=True)
        for pid in stopped:
            os.kill(pid, signal.SIGCONT)
        assert job.wait(60) == 3
    document = parse(Path("s.json").read_text())
    assert (document["total"]["status"], document["lost_marks"]) == ("ok", 0)
    assert document["total"]["mean_w"] == approx(20, rel=0.1)
    assert region(document, "a")["duration_s"] >= 0.5 and region(document, "handed over")
    assert who == "command" or document["late_ticks"] >= 45


def test_a_counter_that_vanishes_and_comes_back_has_lost_nothing(faults):
    faults(file=machines.rapl("0", "package-0"), counter="20:200000", gone="gone")
    document = run("sleep 0.2; touch gone; sleep 0.3; rm gone; sleep 0.2")
    assert document["total"]["mean_w"] == approx(20, rel=0.1) and warns(document, "failed reading")
    assert document["total"]["energy_j"] == approx(20 * document["duration_s"], rel=0.1)


@pytest.mark.parametrize("ending", ["", "rm gone; sleep 0.2; joulekit mark begin back; sleep 0.3"])
def test_what_a_vanished_power_sensor_missed_is_not_zero(faults, ending):
    faults(file=machines.nano() / "in_power1_input", gone="gone")
    away = "joulekit mark begin away; sleep 0.3; joulekit mark end away"
    script = f"sleep 0.3; touch gone; sleep 1; {away}; sleep 1; {ending}"
    document = run(script, "--no-settle", "--method=raw")
    assert (document["total"]["mean_w"], document["total"]["status"]) == (approx(4), "partial")
    assert channel(region(document, "away"), "POM_5V_IN")["energy_j"] is None
    assert channel(region(document, "away"), "POM_5V_CPU")["mean_w"] == approx(1.5)
    assert not ending or region(document, "back")["total"]["mean_w"] == approx(4)


@unsanitized
def test_a_simulated_week():
    """tests/programs/week.c has the load. Its counter wraps 3,024 times."""
    counter = machines.rapl("0", "package-0", range_uj=10**10)
    memory_kb = [int(line) for line in call("week", "week.jk", counter).stdout.split()]
    assert len(memory_kb) == 7 and memory_kb[-1] <= memory_kb[0] + 256  # the file gains 4,400 kB
    document = analyze("week.jk")
    assert (document["duration_s"], document["total"]["status"]) == (7 * 86400, "ok")
    assert document["total"]["energy_j"] == approx(7 * (86400 * 50 + 10 * 30), abs=0.01)
    for day in range(1, 8):
        assert region(document, f"burst {day}")["total"]["energy_j"] == approx(800, rel=1e-8)
        assert region(document, f"short {day}")["total"]["energy_j"] == approx(0.16, rel=1e-6)
    first, last = (region(document, f"short {day}")["total"]["interval_j"] for day in (1, 7))
    assert last == approx(first, rel=1e-4)
    os.remove("week.jk")
