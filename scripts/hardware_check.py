"""Tries each feature that needs real hardware, with the `joulekit` on the PATH, and prints a table.
The table names no host, user or serial number. It changes no clock or cap, and keeps no profile."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

SENSORS = ("jetson", "rapl", "nvml", "amdgpu", "arc", "hwmon", "battery", "cray")
COUNTERS = (
    "task-clock",
    "instructions",
    "nvml:load",
    "gpm:sm-busy",
    "cupti:sm__inst_executed.sum",
    "jetson:load",
    "jetson:voltage",
)
MOST_SLOWING_PCT = 3
GPU_LOAD = ("joulekit", "stress", "mul", "--device", "gpu", "--duration", "1s")
TORCH_LOAD = """
import time, torch
layer = torch.nn.TransformerEncoderLayer(1024, 16, batch_first=True).cuda()
batch = torch.randn(32, 256, 1024, device="cuda")
for steps in (20, 200):
    began = time.perf_counter()
    for _ in range(steps):
        layer(batch).sum().backward()
    torch.cuda.synchronize()
print(time.perf_counter() - began)
"""


class Absent(Exception):
    """This machine does not have it, or does not allow it."""


class Failed(Exception):
    """It is there, and did not work."""


def call(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=600
    )


def output(*command: str, otherwise: type[Exception] = Failed) -> str:
    done = call(*command)
    if done.returncode:
        raise otherwise(" ".join(done.stderr.split())[-300:] or f"exit status {done.returncode}")
    return done.stdout


def ask(*arguments: str, otherwise: type[Exception] = Failed) -> Any:
    return json.loads(
        output("joulekit", arguments[0], "--json", *arguments[1:], otherwise=otherwise)
    )


def measure(flags: tuple[str, ...], *command: str) -> tuple[Any, str]:
    """The result, and what the command printed."""
    printed = output(
        "joulekit", "run", "--json", "--summary", "result.json", *flags, "--", *command
    )
    return json.loads(Path("result.json").read_text()), printed


def require(condition: object, found: Any, what: str) -> None:
    if not condition:
        raise Failed("; ".join([what, *found["warnings"]]))


def check_sensor(spec: str) -> str:
    ask("list", "--sensor", spec, otherwise=Absent if spec in SENSORS else Failed)
    flags = ("--sensor", spec, "--baseline", "1s")
    found, _ = measure(flags, "joulekit", "stress", "mul", "--duration", "2s")
    channels = found["channels"]
    require(all(c["status"] == "ok" for c in channels), found, "a channel is not ok")
    require(any(c["mean_w"] > 0 for c in channels), found, "no channel shows power")
    readings = [
        f"{c['label']} {c.get('idle_w', float('nan')):.1f} to {c['mean_w']:.1f} W" for c in channels
    ]
    return f"{channels[0]['origin']}, idle to loaded: " + "; ".join(
        readings[:8] + found["warnings"]
    )


def check_calibration() -> str:
    if all(c["origin"] != "measured" for c in ask("list")["channels"]):
        raise Absent("no sensor")
    return "; ".join(f"{c['label']} {c['response']}" for c in ask("calibrate")["channels"])


def check_cuda_load() -> str:
    output(*GPU_LOAD, otherwise=Absent)
    for load in ("mem", "sin"):
        output("joulekit", "stress", load, "--device", "gpu", "--duration", "0.2s")
    return "mul, mem and sin ran"


def describe_kernels(found: Any) -> str:
    kernels = [r for r in found["regions"] if r.get("on_gpu") and r["name"] != "[short kernels]"]
    require(kernels, found, "no kernel was traced")
    require(
        all(k["total"]["status"] != "missing" for k in kernels), found, "a kernel has no energy"
    )
    share = sum(k["total"]["attributed_j"] for k in kernels) / found["total"]["energy_j"]
    launches = sum(k["count"] for k in kernels)
    return f"{launches} launches of {len(kernels)}, with {share:.0%} of the energy"


def check_kernels() -> str:
    output(*GPU_LOAD, otherwise=Absent)
    return describe_kernels(measure(("--kernels",), *GPU_LOAD)[0])


def check_torch() -> str:
    if not importlib.util.find_spec("torch"):
        raise Absent("this Python has no PyTorch")
    output(sys.executable, "-c", "import torch; torch.zeros(1).cuda()", otherwise=Absent)
    runs = [measure(flags, sys.executable, "-c", TORCH_LOAD) for flags in [(), ("--kernels",)] * 3]
    plain_s, traced_s = (min(float(printed) for _, printed in runs[side::2]) for side in (0, 1))
    slowing = f"tracing slows it by {100 * (traced_s / plain_s - 1):.1f}%"
    require(traced_s / plain_s - 1 < MOST_SLOWING_PCT / 100, runs[1][0], slowing)
    return f"{describe_kernels(runs[1][0])}; {slowing}"


def check_frames() -> str:
    if not (os.environ.get("DISPLAY") and shutil.which("glxgears")):
        raise Absent("no display, or no glxgears")
    found, _ = measure(("--fence",), "sh", "-c", "timeout 3 glxgears; true")
    require("frame" in found["work"], found, "no frame")
    return f"{found['work']['frame']:.0f} frames in 3 s"


def check_counter(name: str) -> str:
    found, _ = measure(("--counters", name), "joulekit", "stress", "mul")
    means = [c["mean"] for c in found["conditions"] if c["id"].startswith(f"counter/{name}")]
    for entry in found["unavailable"]:
        if entry["id"] == f"counter/{name}":
            raise Absent(entry["reason"])
    require(means, found, "no reading")
    return "mean " + ", ".join(f"{mean:.4g}" for mean in means)


def check_settings(flag: str, device: str) -> str:
    plan = ("joulekit", "sweep", "--dry-run", "--json", flag, f"{device}=all", "--", "true")
    done = call(*plan)
    if done.returncode:
        raise Absent(" ".join(done.stderr.split())[-300:])
    return (
        f"{len(json.loads(done.stdout or done.stderr)['points'])} values are offered; none was set"
    )


def checks(instruments: list[str]) -> Iterator[tuple[str, Callable[[], str]]]:
    for spec in (*SENSORS, *instruments):
        yield f"sensor {spec.split(':')[0]}", partial(check_sensor, spec)
    yield "calibrate", check_calibration
    yield "CUDA loads", check_cuda_load
    yield "--kernels", check_kernels
    yield "--kernels on PyTorch", check_torch
    yield "--frames", check_frames
    for name in COUNTERS:
        yield f"counter {name}", partial(check_counter, name)
    for device in ("cpu", "gpu", "mem"):
        yield f"clocks of {device}", partial(check_settings, "--clock", device)


def anonymous(text: str) -> str:
    return re.sub(r"GPU-[0-9a-f-]{36}", "GPU-UUID", text).replace("|", "/")


def describe_machine() -> None:
    facts = ask("list")["metadata"]
    for key, value in facts.items():
        if key in (
            "joulekit",
            "kernel",
            "architecture",
            "cpus",
            "cpu",
            "board",
            "power_mode",
        ) or key.startswith(("nvml/", "amdgpu/")):
            print(anonymous(f"- {key}: {value}"))


def main() -> int:
    failures = 0
    describe_machine()
    print("\n| Feature | Result | What was seen |\n|---|---|---|")
    for feature, check in checks(sys.argv[1:]):
        try:
            verdict, detail = "ok", check()
        except Absent as reason:
            verdict, detail = "not here", str(reason)
        except (Failed, subprocess.TimeoutExpired) as reason:
            verdict, detail = "FAILED", str(reason)
            failures += 1
        print(f"| {feature} | {verdict} | {anonymous(detail)} |", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.argv[1:] = [
        re.sub(r"^scope:(.*)", lambda m: f"scope:{Path(m[1]).absolute()}", a) for a in sys.argv[1:]
    ]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CONFIG_HOME"] = folder
        sys.exit(main())
