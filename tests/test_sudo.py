"""Under sudo, nothing that another user plants steers a file, a journal or a ring.

Root plays every part: it plants things and hands them to the caller or to a stranger. What they aim
at lies in the test's own folder.
"""

import fcntl
import json
import os
import re
import stat
import subprocess
import tempfile
from pathlib import Path

import machines
import pytest
from product import (
    BUILD,
    JOULEKIT,
    analyze,
    call,
    glance,
    joulekit,
    listing,
    needs_root,
    only,
    started,
    wait_for_recorder,
    warns,
)
from pytest import approx
from recordings import Recording
from sweeps import QUICK, gpu  # noqa: F401
from writers import RECORDING, WRITERS, prepare

pytestmark = needs_root

CALLER, STRANGER = 1234, 4321
SECRET = "what only root may change"


@pytest.fixture(autouse=True)
def sudo(own_folder, monkeypatch):
    """`shared` is open to all, `home` is the caller's, and `vault` is root's."""
    monkeypatch.setenv("SUDO_UID", str(CALLER))
    monkeypatch.setenv("SUDO_GID", str(CALLER))
    for name, mode, owner in (("shared", 0o1777, 0), ("home", 0o755, CALLER), ("vault", 0o755, 0)):
        Path(name).mkdir()
        Path(name).chmod(mode)
        os.chown(name, owner, owner)
    Path("vault/secret").write_text(SECRET)
    Path().chmod(0o777)


def vault_is_untouched():
    file = only(Path("vault").iterdir())
    return (file.name, file.read_text(), file.stat().st_uid) == ("secret", SECRET, 0)


def give(path, owner):
    os.chown(path, owner, owner, follow_symlinks=False)
    return Path(path)


def link(path, target, owner):
    Path(path).symlink_to(Path(target).absolute())
    return give(path, owner)


def plant(path, text=""):
    Path(path).write_text(text)
    Path(path).chmod(0o666)
    return give(path, STRANGER)


@pytest.mark.parametrize("writer", WRITERS)
def test_no_command_writes_through_a_strangers_link(writer):
    arguments, path, status = prepare(writer, Path("shared"))
    link(path, "vault/secret", STRANGER)
    assert "another user's" in joulekit(*arguments, status=status).stderr
    assert vault_is_untouched() and not Path("ran").exists()


# One for each way in which files are made: as they go, and as drafts.
WAYS = {
    "recording": ("record", "--sensor=sim:tx2", "--no-settle", "--duration=1ms", "--force", "-o"),
    "draft": ("export", RECORDING, "--method=raw", "--output-format=csv", "--force", "-o"),
}


@pytest.fixture(params=WAYS)
def write(request):
    return lambda path, *flags, **options: joulekit(*WAYS[request.param], path, *flags, **options)


@pytest.mark.parametrize("owner", [STRANGER, CALLER])
@pytest.mark.parametrize("flags", [(), ("--as-root",)])
def test_no_link_leads_into_roots_folder(write, owner, flags):
    link("shared/file", "vault/secret", owner)
    link("shared/new", "vault/new", owner)
    link("shared/folder", "vault", owner)
    link("shared/roots", "shared/file", 0)
    for name in ("file", "new", "folder/secret", "folder/new", "roots", "../shared/folder/./new"):
        assert "give the path that it leads to" in write(f"shared/{name}", *flags, status=1).stderr
    assert vault_is_untouched()


def test_the_callers_links_lead_wherever_the_caller_can_write(write):
    link("shared/home", "home", CALLER)
    link("home/out", "shared/file", CALLER)
    write("shared/home/new")
    write("home/out")
    assert [os.stat(name).st_uid for name in ("home/new", "shared/file")] == [CALLER] * 2


def test_without_sudo_only_links_in_an_open_folder_are_suspect(write, monkeypatch):
    monkeypatch.delenv("SUDO_UID")
    write(link("shared/file", "vault/secret", STRANGER), status=1)
    assert vault_is_untouched()
    write(link("home/file", "home/real", CALLER))
    assert Path("home/real").stat().st_size


@pytest.mark.parametrize(("flags", "owner"), [((), CALLER), (("--as-root",), 0)])
def test_a_planted_file_keeps_no_hold_on_its_successor(write, flags, owner):
    with plant("shared/out").open("rb") as held:
        write("shared/out", *flags)
        assert held.read() == b""
    made = Path("shared/out").stat()
    assert made.st_size and made.st_uid == owner and not made.st_mode & stat.S_IWOTH


@pytest.mark.parametrize("flags", [(), ("--as-root",)])
def test_a_second_name_of_roots_file_is_replaced_and_not_written_through(write, flags):
    os.link("vault/secret", "shared/out")
    write("shared/out", *flags)
    assert vault_is_untouched()


def test_a_planted_pipe_is_refused(write):
    os.mkfifo("shared/out")
    assert "another user's" in write(give("shared/out", STRANGER), status=1).stderr


def test_a_loop_of_links_ends(write):
    assert "Too many levels" in write(link("shared/loop", "shared/loop", 0), status=1).stderr


@pytest.mark.parametrize(
    "swap", ["ln -s ../../vault/secret home/out/secret", "rmdir home/out; ln -s ../vault home/out"]
)
def test_the_measured_command_cannot_steer_its_own_result(swap):
    machines.rapl("0", "package-0")
    Path("home/out").mkdir()
    give("home/out", CALLER)
    said = joulekit("run", "--summary=home/out/secret", "sh", "-c", swap, status=125).stderr
    assert "cannot write without sudo" in said and "Energy" in said and vault_is_untouched()


def test_folders_for_ranks_and_temporary_recordings_are_not_made_through_a_link(monkeypatch):
    machines.rapl("0", "package-0")
    for owner in (STRANGER, CALLER):
        folder = link(f"shared/{owner}", "vault", owner)
        joulekit("run", "-o", folder / "job-%j/%r.jk", "true", status=125)
    joulekit("run", "-o", "shared/job-%j/%r.jk", "true")
    assert Path("shared/job-0").stat().st_uid == CALLER
    monkeypatch.setenv("TMPDIR", f"shared/{STRANGER}")
    assert "another user's" in joulekit("run", "true", status=125).stderr
    assert vault_is_untouched()


def test_only_the_callers_saved_profile_changes_the_numbers(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", os.path.abspath("shared"))
    machines.ina3221("1-0040", {"VDD_IN": 6}).joinpath("update_interval").write_text("0\n")
    found = listing()
    entry = {"id": "jetson/VDD_IN", "kind": "none", "gain": 2, "replaces": "lag:143.36ms"}
    host = "".join(c if c.isalnum() or c == "-" else "_" for c in found["metadata"]["host"])
    path = Path(f"shared/joulekit/profiles/{host}_jetson_VDD_IN.json")
    path.parent.mkdir(parents=True)
    plant(path, json.dumps({"schema": 1, "channels": [entry]}))
    document = glance()
    assert document["total"]["mean_w"] == approx(6) and warns(document, "another user's")
    give(path, CALLER)
    assert glance()["total"]["mean_w"] == approx(12)
    path.unlink()
    link(path, "vault/secret", CALLER)
    document = glance()
    assert warns(document, "was not used") and not warns(document, "'what'")
    path.unlink()
    os.mkfifo(path)
    assert warns(glance(), "was not used")


@pytest.mark.parametrize("owner", [STRANGER, CALLER])
def test_a_profile_is_not_saved_through_a_link(monkeypatch, owner):
    monkeypatch.setenv("XDG_CONFIG_HOME", os.path.abspath("home"))
    link("home/joulekit", "vault", owner)
    made = Recording(0, 10, "host").channel("nvml/GPU-0", lambda t: 50 + 100 * (t % 1 < 0.5))
    for second in range(10):
        made.region("load", second, second + 0.5)
    command = ("calibrate", made.save("square.jk"), "--save")
    assert "give the path that it leads to" in joulekit(*command, status=1).stderr
    assert vault_is_untouched()
    Path("home/joulekit").unlink()
    joulekit(*command)
    assert [path.stat().st_uid for path in Path("home").rglob("*")] == [CALLER] * 3


def test_the_journal_is_not_kept_where_a_stranger_says(gpu, monkeypatch):  # noqa: F811
    monkeypatch.setenv("XDG_STATE_HOME", os.path.abspath("shared"))
    command = ("sweep", *QUICK, "--clock", "gpu=min", "true")
    link("root/var", "vault", STRANGER)
    assert "another user's" in joulekit(*command, status=1).stderr
    assert "another user's" in joulekit("restore", status=1).stderr
    Path("root/var").unlink()
    joulekit(*command)
    assert vault_is_untouched() and os.listdir("shared") == []


SWEEP = ("sweep", *QUICK, "-L", "n", "1,2")


def unfinished_sweep(*flags):
    """Gives its command, and its progress file, whose name anybody can work out."""
    machines.rapl("0", "package-0")
    command = (*SWEEP, "--as-root", *flags, "sh", "-c", "test -e go || kill -KILL $PPID", "{n}")
    joulekit(*command, status=-9)
    Path("go").touch()
    return command, only(Path().glob("joulekit-sweep-*.jsonl"))


def test_a_sweep_neither_resumes_from_a_strangers_progress_nor_writes_to_it():
    command, progress = unfinished_sweep()
    planted = plant(progress, progress.read_text()).read_text()
    assert "another user's" in joulekit("sweep", "--resume", *command[1:], status=1).stderr
    assert "progress is not being kept" in joulekit("sweep", "--force", *command[1:]).stderr
    assert progress.read_text() == planted


def test_a_sweep_does_not_write_through_a_second_name():
    command, progress = unfinished_sweep()
    progress.unlink()
    os.link("vault/secret", progress)
    joulekit("sweep", "--force", *command[1:])
    assert vault_is_untouched()


@pytest.mark.parametrize("kind", ["link", "folder"])
def test_a_sweep_keeps_its_recordings_in_no_strangers_folder(kind):
    command, progress = unfinished_sweep("--counters=task-clock", "--table=t.csv")
    folder = only(path for path in Path().glob(f"{progress.name}*") if path.is_dir())
    if kind == "link":
        folder.rename("moved")
        link(folder, "vault", STRANGER)
    else:
        give(folder, STRANGER)
    assert "another user's" in joulekit("sweep", "--resume", *command[1:], status=1).stderr
    assert vault_is_untouched()


def test_no_library_is_loaded_from_the_current_folder():
    for name in ("libc.so.6", "libm.so.6", "libjansson.so.4"):
        plant(name, "whatever a stranger wants run")
    joulekit("list")
    built = [path for folder in ("bin", "lib") for path in (BUILD / folder).rglob("*")]
    said = call("readelf", "-d", *(path for path in built if path.is_file())).stdout
    folders = ":".join(re.findall(r"Library r(?:un)?path: \[(.*)\]", said)).split(":")
    assert all(folder.startswith(("/", "$ORIGIN")) for folder in folders)


def test_a_forged_ring_gets_no_marks():
    command = (JOULEKIT, "record", "--sensor=sim:tx2", "--no-settle", "-o", "home/a.jk")
    with (
        started(*command, stderr=subprocess.DEVNULL) as recorder,
        tempfile.NamedTemporaryFile(dir="/dev/shm") as forged,
    ):
        wait_for_recorder("home/a.jk")
        opened = {os.readlink(each) for each in Path(f"/proc/{recorder.pid}/fd").iterdir()}
        ring = Path(only(path for path in opened if "joulekit-marks-" in path))
        assert (ring.stat().st_uid, stat.S_IMODE(ring.stat().st_mode)) == (CALLER, 0o600)
        copy = ring.read_bytes()
        forged.write(copy)
        forged.flush()
        fcntl.flock(forged, fcntl.LOCK_EX)
        name = Path(f"/dev/shm/joulekit-marks-{forged.name[-6:]}")
        os.link(give(forged.name, STRANGER), name)
        try:
            joulekit("mark", "--to", "home/a.jk", "begin", "private")
            recorder.terminate()
            assert recorder.wait(60) == 0
            joulekit("mark", "--to", "home/a.jk", "end", "private", status=1)
            assert name.read_bytes() == copy
        finally:
            name.unlink()
    assert only(analyze("home/a.jk")["regions"])["name"] == "private"
