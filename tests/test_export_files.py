"""An export is written whole or not at all."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from exports import RECORDING, export, ramp
from product import JOULEKIT, PROGRAMS, analyze, joulekit, needs_root, started, wait_until


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("ending", ["parquet", "csv", "json", "jk"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_failed_write_leaves_the_folder_as_it_was(ending, exists):
    if exists:
        Path(f"out.{ending}").write_text("precious")
    before = folder()
    done = joulekit(
        *("export", RECORDING, "-o", f"out.{ending}"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        status=1,
    )
    assert f"out.{ending}: cannot write it: File too large" in done.stderr and folder() == before


def bytes_written(process):
    lines = Path(f"/proc/{process.pid}/fdinfo").glob("*")
    try:
        return max(int(line.read_text().split()[1]) for line in lines if int(line.name) > 2)
    except (OSError, ValueError):
        return 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_the_folder_as_it_was(number):
    Path("out.csv").write_text("precious")
    log, before = ramp(), folder()
    with started(JOULEKIT, "export", log, "--resample", "20ns", "-o", "out.csv") as process:
        wait_until(lambda: bytes_written(process) > 10000)
        process.send_signal(number)
        assert process.wait() == -number
    assert folder() == before


def test_where_files_cannot_be_nameless(monkeypatch):
    expected = export(ramp(), to="out.csv").read_bytes()
    monkeypatch.setenv("LD_PRELOAD", str(PROGRAMS / "libno_tmpfile.so"))
    done = joulekit("export", "log.csv", "-o", "other.csv")
    assert "refused O_TMPFILE" in done.stderr and Path("other.csv").read_bytes() == expected
    assert Path("other.csv").stat().st_mode == Path("out.csv").stat().st_mode
    assert sorted(folder()) == ["log.csv", "other.csv", "out.csv"]


def test_a_link_and_a_mode_are_kept():
    Path("real.csv").touch(mode=0o640)
    Path("link.csv").symlink_to("real.csv")
    assert export(ramp(), to="link.csv").is_symlink()
    assert analyze("real.csv")["duration_s"] == 10
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == 0o640


def test_a_recording_is_replaced_only_by_force():
    before = export(RECORDING, to="out.jk").read_bytes()
    assert "--force" in joulekit("export", ramp(), "-o", "out.jk", status=1).stderr
    assert Path("out.jk").read_bytes() == before
    assert analyze(export(ramp(), "--force", to="out.jk"))["duration_s"] == 10


@pytest.mark.parametrize("ending", ["parquet", "csv", "json", "jk"])
def test_standard_output_and_pipes(ending):
    expected = export(ramp(), to=f"out.{ending}").read_bytes()
    command = [JOULEKIT, "export", "log.csv", "--output-format", ending, "-o"]
    assert subprocess.check_output([*command, "-"]) == expected
    Path("all").write_bytes(b"first")
    with open("all", "ab") as file:
        subprocess.check_call([*command, "/dev/stdout"], stdout=file)
    assert Path("all").read_bytes() == b"first" + expected
    os.mkfifo("pipe")
    with started(*command, "pipe") as process:
        assert Path("pipe").read_bytes() == expected and process.wait() == 0


@needs_root
def test_under_sudo_the_file_is_the_user_s_but_not_through_a_link(monkeypatch):
    monkeypatch.setenv("SUDO_UID", "1234")
    monkeypatch.setenv("SUDO_GID", "1234")
    Path("roots.csv").touch()
    Path("link.csv").symlink_to("roots.csv")
    assert export(ramp(), to="out.csv").stat().st_uid == 1234
    assert export(ramp(), "--as-root", to="other.csv").stat().st_uid == 0
    assert export(ramp(), to="link.csv").stat().st_uid == 0
