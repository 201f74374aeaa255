"""NVIDIA GPUs, against a stub library."""

import json
import os
import sys
from pathlib import Path

import machines
import pytest
from product import (
    JOULEKIT,
    analyze,
    call,
    channel,
    condition,
    counted,
    glance,
    joulekit,
    listing,
    run,
    started,
    warns,
)
from pytest import approx

AS_NVIDIA_READS_IT = """
import json, pynvml as n
n.nvmlInit()
gpu = n.nvmlDeviceGetHandleByIndex(1)
fields = n.nvmlDeviceGetFieldValues(gpu, [n.NVML_FI_DEV_POWER_INSTANT, n.NVML_FI_DEV_POWER_AVERAGE])
print(json.dumps({
    "count": n.nvmlDeviceGetCount(), "uuid": n.nvmlDeviceGetUUID(gpu),
    "power": n.nvmlDeviceGetPowerUsage(gpu), "fields": [f.value.uiVal for f in fields],
    "counts": n.nvmlDeviceGetTotalEnergyConsumption(gpu) > 0,
    "volta": n.nvmlDeviceGetArchitecture(gpu) == n.NVML_DEVICE_ARCH_VOLTA,
    "clock": n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_MEM),
    "load": n.nvmlDeviceGetUtilizationRates(gpu).memory,
    "mig": n.nvmlDeviceGetMigMode(gpu)[0] == n.NVML_DEVICE_MIG_ENABLE,
    "slice": n.nvmlDeviceGetUUID(n.nvmlDeviceGetMigDeviceHandleByIndex(gpu, 0))[:12],
    "pids": [p.pid for p in n.nvmlDeviceGetComputeRunningProcesses(gpu)],
    "busy": [(p.pid, p.smUtil) for p in n.nvmlDeviceGetProcessUtilization(gpu, 0)],
}))
"""


def test_nvidias_own_binding_reads_the_stub_as_we_do(gpus):
    gpus("1", gpus=2, fields=1, counter=1, mig=1, pid=1, pid_gpu=1, pid_load=35)
    theirs = json.loads(call(sys.executable, "-c", AS_NVIDIA_READS_IT).stdout)
    ours = glance()
    assert (theirs["count"], theirs["power"], theirs["slice"]) == (2, 200000, "MIG-11111111")
    assert theirs["counts"] and theirs["volta"] and theirs["mig"] and ours["total"]["shared"]
    for view, milliwatts in zip(("instant", "average"), theirs["fields"]):
        assert channel(ours, f"{theirs['uuid']}/{view}")["mean_w"] == approx(milliwatts / 1000)
    assert condition(ours, "memory-clock") == theirs["clock"] * 1e6
    assert condition(ours, "memory-load") == theirs["load"] / 100
    assert condition(ours, "other-processes") == len(theirs["pids"]) == 1
    assert condition(ours, "other-load") == theirs["busy"][0][1] / 100 == 0.35


def test_of_three_views_one_counts(gpus):
    gpus(fields=1, counter=1, architecture=8, name="NVIDIA GeForce RTX 4090")
    document = run("sleep 1")
    assert len(document["channels"]) == 3 and len(counted(document)) == 1
    assert document["total"]["mean_w"] == approx(100, rel=0.15)
    assert (document["total"]["covers"], document["total"]["lacks"]) == (["gpu"], ["cpu", "dram"])
    assert "GPU only" in joulekit("run", "--no-settle", "true").stderr


@pytest.mark.parametrize(
    ("name", "architecture", "driver", "view", "response"),
    [
        ("Tesla P100", 4, 550, "instant", "boxcar:10ms@20ms"),
        ("Tesla T4", 6, 550, "instant", "boxcar:100ms@100ms"),
        ("NVIDIA A100-SXM4-40GB", 7, 550, "instant", "boxcar:25ms@100ms"),
        ("NVIDIA GeForce RTX 3090", 7, 550, "average", "boxcar:1.08s@100ms"),
        ("NVIDIA GeForce RTX 3090", 7, 530, "instant", "boxcar:100ms@100ms"),
        ("NVIDIA H100", 9, 550, "average", "boxcar:1.08s@100ms"),
        ("Graphics Device", 99, 550, "power", None),
    ],
)
def test_the_default_reading_depends_on_the_card(gpus, name, architecture, driver, view, response):
    gpus(name=name, architecture=architecture, driver=driver)
    assert channel(listing(), view)["response"] == response


def test_a_named_gpu_is_measured_whatever_is_visible(gpus):
    gpus("", gpus=4)
    assert glance("--sensor=nvml:1", "--sensor=nvml:GPU-1111", "--sensor=nvml:3")["total"][
        "mean_w"
    ] == approx(600)
    assert "no GPU '4'" in joulekit("run", "--sensor=nvml:4", "true", status=125).stderr
    assert "CUDA_VISIBLE_DEVICES" in joulekit("run", "--sensor=nvml", "true", status=125).stderr


def test_a_gpu_of_another_job_is_not_counted_in_the_numbering(gpus):
    gpus("0", gpus=2, forbidden=0)
    assert glance()["total"]["mean_w"] == approx(200)


def test_unlike_gpus_by_number_give_a_warning(gpus, monkeypatch):
    gpus("1", gpus=2, other_name="Tesla T4")
    assert warns(glance(), "CUDA_DEVICE_ORDER")
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert not warns(glance(), "CUDA_DEVICE_ORDER")


def test_a_gpu_with_no_power_makes_the_total_partial(gpus):
    gpus(gpus=2, powerless=1)
    total = glance()["total"]
    assert (total["mean_w"], total["status"]) == (approx(100), "partial")


def test_orins_nvml_is_no_loss(gpus):
    machines.orin_nano()
    gpus(powerless=0, name="Orin (nvgpu)")
    assert glance()["total"]["status"] == "ok"


def test_thors_gpu_is_inside_its_rail(gpus):
    machines.thor()
    gpus(name="NVIDIA Thor", watts=3)
    assert glance()["total"]["mean_w"] == approx(13.5)


def test_a_driver_mismatch_names_its_remedy(gpus):
    gpus(init_code=18)
    assert "reboot" in joulekit("run", "true").stderr


@pytest.mark.parametrize(
    ("reasons", "cause"), [(1, None), (4, "power-cap"), (0x20, "thermal"), (0x80, "hardware")]
)
def test_throttling(gpus, reasons, cause):
    gpus(reasons=reasons)
    assert warns(glance(), f"throttled (GPU 0 {cause or ''}") == bool(cause)


@pytest.mark.parametrize("pid", [1, 4194303])
def test_other_work_on_the_gpu(gpus, pid):
    """The second is as in a container, where NVML's process ids mean nothing."""
    gpus("0", gpus=2, pid=pid, pid_load=40)
    assert warns(glance(), "1 other process") and warns(glance(), "40.0 % busy")
    gpus("1")
    assert not warns(glance(), "other process")


def test_record_takes_the_gpus_that_a_process_runs_on(gpus):
    with started("sleep", "600") as server:
        gpus("0", gpus=4, pid=server.pid, pid_gpu=2)
        joulekit("record", "-o", "server.jk", "--pid", server.pid, "--duration", "0.2s")
    document = analyze("server.jk")
    assert document["total"]["mean_w"] == approx(300) and not warns(document, "other process")


def test_record_otherwise_takes_those_that_it_can_see(gpus):
    gpus("", gpus=4)
    with started("sleep", "600", env={**os.environ, "CUDA_VISIBLE_DEVICES": "3"}) as server:
        assert b"=3" in Path(f"/proc/{server.pid}/environ").read_bytes()
        call(JOULEKIT, "record", "-o", "server.jk", "--pid", server.pid, "--duration", "0.2s")
    assert analyze("server.jk")["total"]["mean_w"] == approx(400)
