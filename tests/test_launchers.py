"""Real Slurm and Open MPI, in namespaces of their own that have only loopback."""

import json
import os
import re
import shutil
from pathlib import Path

import machines
import pytest
from product import (
    BUILD,
    JOULEKIT,
    PROJECT,
    analyze,
    call,
    needs_root,
    only,
    region,
    started,
    unsanitized,
    wait_until,
)
from pytest import approx
from test_terminal import bars, on_terminal

pytestmark = [pytest.mark.heavy, needs_root, unsanitized]


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        pytest.skip(f"not installed: {', '.join(missing)}")


# Whatever is started in there ends with its first process. The second address is for getaddrinfo,
# which finds nothing on a machine that has only 127.0.0.1.
APART = ("unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc")
LOOPBACK = "ip link set lo up; ip address add 127.0.0.2/8 dev lo; hostname localhost"

SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={folder}/prolog
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
NodeName=n1 NodeAddr=127.0.0.1 Port=17001 CPUs=2
NodeName=n2 NodeAddr=127.0.0.1 Port=17002 CPUs=2
PartitionName=all Nodes=n1,n2 Default=YES State=UP
"""

# Each node has a host name and sensors of its own.
PROLOG = '#!/bin/sh\necho "export JOULEKIT_SYSROOT=$SLURM_SUBMIT_DIR/root/$SLURMD_NODENAME"\n'
DAEMONS = f"""
set -e; {LOOPBACK}
head -c 64 /dev/urandom > key; chmod 600 key
munged -F -f --key-file="$PWD/key" --socket="$PWD/munge" --pid-file="$PWD/munge.pid" \
    --seed-file="$PWD/seed" &
until [ -S munge ]; do sleep 0.05; done
slurmctld -D -c &
until scontrol ping | grep -q UP; do sleep 0.1; done
for node in n1 n2; do
    mkdir $node; unshare --uts sh -c "hostname $node; exec slurmd -D -N $node" &
done
until [ "$(sinfo -h -t idle -o %D)" = 2 ]; do sleep 0.1; done
touch ready; wait
"""


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    """Gives the words that run a command on the cluster's login node."""
    needs("slurmctld", "slurmd", "srun", "munged", "ip")
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
    (folder / "prolog").write_text(PROLOG)
    (folder / "prolog").chmod(0o755)
    settings = ("env", f"SLURM_CONF={folder}/slurm.conf")
    with (
        (folder / "log").open("w") as log,
        started(*settings, *APART, "sh", "-c", DAEMONS, cwd=folder, stderr=log) as holder,
    ):
        wait_until(lambda: (folder / "ready").exists() or holder.poll() is not None)
        assert holder.poll() is None, (folder / "log").read_text()
        first = Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text().strip()
        enter = ("nsenter", "-t", first, "--net", "--uts", "--pid", "--mount")
        yield lambda: (*settings, *enter, f"--wdns={Path.cwd()}")


@pytest.fixture
def nodes():
    for node in ("n1", "n2"):
        machines.rapl("0", "package-0", 0)
        Path("root/sys").rename("sys")
        Path("root", node).mkdir()
        Path("sys").rename(f"root/{node}/sys")


# The first rank of each node makes it draw 30 J or 10 J, while all four are in "solve".
APP = """#!/bin/sh
meet() {
    touch "$1.$SLURM_PROCID"
    until [ "$(ls "$1".* | wc -l)" = 4 ]; do sleep 0.05; done
}
joulekit mark begin solve
joulekit mark begin "rank $SLURM_PROCID"
meet began; sleep 0.5
[ "$SLURMD_NODENAME" = n1 ] && drawn=30000000 || drawn=10000000
counter=$JOULEKIT_SYSROOT/sys/class/powercap/intel-rapl:0/energy_uj
[ "$SLURM_LOCALID" != 0 ] || echo $drawn 1<>"$counter"
meet drew; sleep 1
if [ "$SLURM_PROCID" = "${1-}" ]; then kill -9 $PPID $$; fi
joulekit mark end "rank $SLURM_PROCID"
joulekit mark end solve
"""


@pytest.fixture
def app(nodes):
    Path("app").write_text(APP)
    Path("app").chmod(0o755)
    return "./app"


SRUN = ("srun", "-N2", "-n4", "--distribution=block")
MEASURED = (JOULEKIT, "run", "-q", "-o", "out/%h-%r.jk", "--")


def check_truth(job):
    assert job["total"]["energy_j"] == approx(40) and job["total"]["status"] == "ok"
    assert {n["host"]: n["total"]["energy_j"] for n in job["nodes"]} == approx({"n1": 30, "n2": 10})
    assert job["imbalance"]["energy_pct"] == approx(50) and job["missing_ranks"] == []
    assert region(job, "solve")["total"]["energy_j"] == approx(40, rel=0.01)
    for number, rank in enumerate(job["ranks"]):
        assert (rank["rank"], rank["host"]) == (number, f"n{1 + number // 2}")
        assert sorted(r["name"] for r in rank["regions"]) == [f"rank {number}", "solve"]
    assert len(job["ranks"]) == 4


def test_srun_on_two_nodes(slurm, app):
    call(*slurm(), *SRUN, *MEASURED, app)
    files = sorted(Path("out").iterdir())
    assert [file.name for file in files] == ["n1-0.jk", "n1-1.jk", "n2-2.jk", "n2-3.jk"]
    check_truth(analyze(*files))
    text = on_terminal("analyze", *files, NO_COLOR="1")
    assert re.fullmatch("▁+[^ ]*█[^ ]*▁+", bars(text)[0].strip()) and "Sensor" not in text
    assert re.search(r"^n2 +rapl/package-0 +10\.0 J", on_terminal("analyze", "-v", *files), re.M)
    assert analyze(*files[:2], files[3])["missing_ranks"] == [2]


def test_the_example_job_script(slurm, app):
    sent = call(*slurm(), "sbatch", "--parsable", "-o", "log", PROJECT / "deploy/job.sh", app)
    wait_until(lambda: not call(*slurm(), "squeue", "-h").stdout)
    check_truth(json.loads(Path(f"energy-{sent.stdout.strip()}/result.json").read_text()))
    assert re.search(r"^Energy +40\.0 J", Path("log").read_text(), re.M)


def test_a_rank_that_is_killed_loses_under_a_second_and_is_named(slurm, app):
    call(*slurm(), *SRUN, *MEASURED, app, "3", status=137)
    files = sorted(Path("out").iterdir())
    job = analyze(*files)
    killed = only(rank for rank in job["ranks"] if rank["cut_off"])
    assert killed["rank"] == 3 and any("n2-3.jk" in warning for warning in job["warnings"])
    # It was killed a second after its node's energy had been drawn.
    assert killed["total"]["energy_j"] == approx(10)
    assert job["total"]["energy_j"] == approx(40)


def test_slurm_s_checkpoint_signal_spares_the_recorder(slurm, nodes):
    script = "trap 'exit 0' USR1; touch ready.$SLURM_PROCID; while :; do sleep 0.1; done"
    with started(*slurm(), "srun", "-N2", *MEASURED, "sh", "-c", script) as job:
        wait_until(lambda: len(list(Path().glob("ready.*"))) == 2)
        number = call(*slurm(), "squeue", "-h", "-t", "running", "-o", "%A").stdout.strip()
        call(*slurm(), "scancel", "--signal=USR1", f"{number}.0")
        assert job.wait(60) == 0
    assert [rank["cut_off"] for rank in analyze(*Path("out").iterdir())["ranks"]] == [False] * 2


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    """The Fortran example, built as its first lines say."""
    needs("mpifort", "mpirun", "ip")
    folder = tmp_path_factory.mktemp("heat")
    sources = (PROJECT / "include/joulekit/marks.f90", PROJECT / "examples/heat.f90")
    library = (f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ljoulekit-marks")
    call("mpifort", "-O2", "-Wall", "-Werror", *sources, *library, "-o", "heat", cwd=folder)
    return folder / "heat"


MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def check_heat(job):
    assert [rank["rank"] for rank in job["ranks"]] == [0, 1, 2, 3] and job["missing_ranks"] == []
    for rank in job["ranks"]:
        counts = {r["name"]: r["count"] for r in rank["regions"]}
        assert counts == {"solve": 1, "exchange": 200, "compute": 200}
    assert region(job, "compute")["work"] == {"cell": 4 * 200 * 1000000}


def test_mpirun_with_four_ranks_that_share_a_board_and_have_a_gpu_each(heat, gpus):
    gpus(gpus=4, watts=100)
    machines.hwmon("board", {"name": "power_meter", "power1_input": 1500_000_000})
    own_gpu = ("sh", "-c", 'CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK exec "$@"', "-")
    mpirun = ("mpirun", "--oversubscribe", "-n", "4", *own_gpu, *MEASURED, heat)
    apart = (*APART, "sh", "-c", f'{LOOPBACK}; "$@"', "-")
    assert "4 piece(s): 1000000.0" in call(*apart, *mpirun, env={**os.environ, **MPI}).stdout
    files = sorted(Path("out").iterdir())
    assert [file.name for file in files] == [f"localhost-{rank}.jk" for rank in range(4)]
    job = analyze(*files, "--method", "raw")
    check_heat(job)
    # Means are of the time that was seen, so a machine that stalls does not change them.
    assert [rank["total"]["mean_w"] for rank in job["ranks"]] == approx([100, 200, 300, 400])
    truth = sum(100 * (1 + rank["rank"]) * rank["duration_s"] for rank in job["ranks"])
    assert job["total"]["energy_j"] == approx(truth, rel=0.01)
    board = only(c for c in job["channels"] if c["role"] == "system")
    assert board["mean_w"] == approx(1500) and board["energy_j"] <= 1500.001 * job["duration_s"]


def test_an_mpi_program_under_srun(slurm, nodes, heat):
    done = call(*slurm(), *SRUN, "--mpi=pmix", *MEASURED, heat, env={**os.environ, **MPI})
    assert "4 piece(s): 1000000.0" in done.stdout
    check_heat(analyze(*Path("out").iterdir()))
