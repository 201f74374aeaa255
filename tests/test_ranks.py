"""Each rank of a job records alone. Launchers are played by their variables here, and are real in
test_launchers.py."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import machines
import pytest
from product import (
    JOULEKIT,
    analyze,
    call,
    joulekit,
    needs_root,
    started,
    wait_until,
)
from pytest import approx

HOST = socket.gethostname()
SRUN = {
    "SLURM_JOB_ID": "77",
    "SLURM_STEP_ID": "2",
    "SLURM_PROCID": "5",
    "SLURM_NTASKS": "16",
    "SLURM_STEP_NUM_TASKS": "8",
}
MPIRUN = {"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "4", "PMIX_NAMESPACE": "4242"}
IN_STEP = {"job": "77", "step": "2", "rank": "5", "ranks": "8"}


@pytest.fixture(autouse=True)
def package(own_folder, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLURM_", "OMPI_", "PMI", "PBS_", "LSB_", "FLUX_", "PALS_")):
            monkeypatch.delenv(name)
    return machines.rapl("0", "package-0")


def under(variables):
    return {**os.environ, **variables}


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ({}, {}),
        (SRUN, IN_STEP),
        ({**SRUN, "PMIX_RANK": "5", "PMIX_NAMESPACE": "slurm.pmix.77.2"}, IN_STEP),
        ({**SRUN, "PMI_RANK": "5", "PMI_SIZE": "8", "PMI_JOBID": "77.2"}, IN_STEP),
        (MPIRUN, {"job": "4242", "rank": "3", "ranks": "4"}),
        ({**SRUN, **MPIRUN}, {"job": "77", "rank": "3", "ranks": "4"}),
        (
            {**SRUN, "MPI_LOCALRANKID": "0", "PMI_RANK": "5", "PMI_SIZE": "6"},
            {"job": "77", "rank": "5", "ranks": "6"},
        ),
        (
            {**SRUN, "TORCHELASTIC_RUN_ID": "x", "RANK": "9", "WORLD_SIZE": "32"},
            {"job": "77", "rank": "9", "ranks": "32"},
        ),
        ({"MV2_COMM_WORLD_RANK": "1", "MV2_COMM_WORLD_SIZE": "2"}, {"rank": "1", "ranks": "2"}),
        (
            {"FLUX_JOB_ID": "f2x", "FLUX_TASK_RANK": "1", "FLUX_JOB_SIZE": "2"},
            {"job": "f2x", "rank": "1", "ranks": "2"},
        ),
        ({"PBS_JOBID": "9.head", "PALS_RANKID": "1"}, {"job": "9.head", "rank": "1"}),
        # A batch script, and the shell of an interactive job: neither is one of eight.
        (
            {"SLURM_JOB_ID": "77", "SLURM_PROCID": "0", "SLURM_NTASKS": "8"},
            {"job": "77", "rank": "0"},
        ),
        ({**SRUN, "SLURM_STEP_ID": "4294967290"}, {"job": "77", "rank": "5"}),
        ({"RANK": "7", "WORLD_SIZE": "8", "PMI_RANK": "../x"}, {}),
    ],
)
def test_the_launcher_names_the_file_and_the_rank(variables, place):
    joulekit("run", "-q", "-o", "%h-%j.%s-%r.jk", "--", "true", env=under(variables))
    job, step, rank = (place.get(key, "0") for key in ("job", "step", "rank"))
    metadata = analyze(f"{HOST}-{job}.{step}-{rank}.jk")["metadata"]
    assert {key: metadata[key] for key in IN_STEP if key in metadata} == place
    assert metadata["host"] == HOST


def test_every_file_of_a_rank_is_its_own_and_folders_are_made():
    files = ("-o", "out/%j/%r.jk", "--summary", "out/%r.txt", "--curve", "out/%r 100%%r %d%")
    joulekit("run", *files, "--", "true", env=under(SRUN))
    joulekit("record", "-o", "idle/%r.jk", "--duration", "10ms", env=under(SRUN))
    made = {str(p) for folder in ("out", "idle") for p in Path(folder).rglob("*") if p.is_file()}
    assert made == {"out/77/5.jk", "out/5.txt", "out/5 100%r %d%", "idle/5.jk"}
    assert "No such file" in joulekit("run", "-o", "typo/a.jk", "--", "true", status=125).stderr


def test_a_job_id_cannot_lead_out_of_the_folder():
    joulekit("run", "-o", "out/%j/a.jk", "--", "true", env=under({"PBS_JOBID": "../../x"}))
    assert [str(p) for p in Path("out").rglob("*.jk")] == ["out/_._.._x/a.jk"]
    assert "too long" in joulekit("run", "-o", "%r" * 5000, "--", "true", status=125).stderr


def test_quiet_only_records(package):
    script = machines.moves((package, 4000000)) + "; exit 3"
    assert joulekit("run", "-q", "-o", "a.jk", "--", "sh", "-c", script, status=3).stderr == ""
    assert analyze("a.jk")["total"]["energy_j"] == approx(3)
    assert "needs -o" in joulekit("run", "-q", "--", "true", status=2).stderr


def test_a_request_for_a_checkpoint_reaches_the_command_and_spares_the_recorder():
    script = "trap 'exit 7' USR1; touch ready; while :; do sleep 0.05; done"
    with started(JOULEKIT, "run", "-q", "-o", "a.jk", "--", "sh", "-c", script) as rank:
        wait_until(Path("ready").exists)
        os.killpg(rank.pid, signal.SIGUSR1)
        assert rank.wait(60) == 7
    assert analyze("a.jk")["exit_status"] == 7


def test_two_jobs_on_a_node_keep_their_marks_apart():
    def job(name, other):
        script = (
            f"joulekit mark begin {name}; touch {name}.began; "
            f"until [ -e {other}.began ]; do sleep 0.02; done; joulekit mark end {name}"
        )
        return started(JOULEKIT, "run", "-q", "-o", f"{name}.jk", "--", "sh", "-c", script)

    with job("a", "b") as first, job("b", "a") as second:
        assert (first.wait(60), second.wait(60)) == (0, 0)
    for name in "ab":
        assert [(r["name"], r["count"]) for r in analyze(f"{name}.jk")["regions"]] == [(name, 1)]


@needs_root
def test_another_user_can_neither_read_nor_write_a_job_s_marks():
    # The job is nobody's, as under sudo. Root without its powers is the other user, since it can
    # still reach a build that lies in root's own folders.
    nobody = under({"SUDO_UID": "65534", "SUDO_GID": "65534"})
    stranger = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    command = ("run", "-q", "-o", "a.jk", "--", "sh", "-c", 'echo "$JOULEKIT_MARKS"; cat')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started(JOULEKIT, *command, env=nobody, **pipes) as job:
        variable = job.stdout.readline().strip()
        ring = Path(variable.split(":")[-1])
        assert "Permission denied" in call(*stranger, "cat", ring, status=1).stderr
        joulekit("mark", "--to", "a.jk", "begin", "theirs", before=stranger, status=1)
        copied = under({"JOULEKIT_MARKS": variable})
        joulekit("mark", "begin", "theirs", before=stranger, env=copied)
        joulekit("run", "--", "true", before=stranger)  # which clears away rings that are left over
        assert ring.exists()
        joulekit("mark", "--to", "a.jk", "begin", "ours")
        job.communicate("")
    assert [r["name"] for r in analyze("a.jk")["regions"]] == ["ours"]
