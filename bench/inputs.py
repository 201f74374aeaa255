"""Simulated inputs for commands.py. Each writes the file that it is given, `scale` times as large
as usual."""

from __future__ import annotations

import contextlib
import importlib
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from recordings import Floats, Recording

LAG_S = 0.4
QUIETLY: dict[str, Any] = {"check": True, "capture_output": True}


def save(path: Path, columns: dict[str, Any]) -> None:
    pd.DataFrame(columns).round(6).to_csv(path, index=False)


def noise(like: Floats) -> Floats:
    return np.random.default_rng(1).random(len(like))


def machine(end_s: float, host: str = "host", **metadata: Any) -> Recording:
    """A package, its memory and a GPU at 100 Hz, and a temperature."""
    made = Recording(0, end_s, host, **metadata)
    counter: dict[str, Any] = {"quantity": "energy", "kind": "cumulative"}
    made.channel("rapl/package-0", lambda t: 90 * (t + 1) + np.sin(t), role="cpu", **counter)
    made.channel("rapl/dram", lambda t: 9 * (t + 1) + np.sin(t), role="dram", **counter)
    made.channel("nvml/GPU-0", lambda t: np.round(250 + 100 * np.sin(t) + 5 * noise(t), 2))
    heat = {"quantity": "temperature", "counting": "unknown", "response": None}
    return made.channel("nvml/GPU-0/heat", lambda t: np.round(60 + np.sin(t)), 1, **heat)


def recording(path: Path, scale: int) -> None:
    made = machine(600 * scale)
    for step in range(3000 * scale):
        made.region("step", step / 5, step / 5 + 0.18, tokens=512)
        made.region(f"layer {step % 40}", step / 5 + 0.01, step / 5 + 0.1)
    made.save(path)


def names(path: Path, scale: int) -> None:
    made = machine(20 * scale)
    for step in range(2000 * scale):
        made.region(f"test {step}", step / 100, step / 100 + 0.008)
    made.save(path)


def kernels(path: Path, scale: int) -> None:
    made = machine(20 * scale)
    for step in range(20_000 * scale):
        made.kernel(f"gemm_{step % 50}", step / 1000, step / 1000 + 0.0015, "GPU-0", step % 2)
    made.save(path)


def ranks(path: Path, scale: int) -> None:
    path.mkdir()
    for rank in range(16 * scale):
        made = machine(60, f"n{rank}", rank=rank, ranks=16 * scale, job=1)
        for step in range(59):
            made.region("solve", step, step + 0.8)
        made.save(path / f"{rank}.jk")


def counted(path: Path, scale: int) -> None:
    made = machine(600 * scale)
    keys = {"quantity": "count", "kind": "cumulative", "counting": "unknown", "response": None}
    for index in range(6):
        made.channel(f"counter/c{index}", lambda t: np.cumsum(1e6 * noise(t)), 0.05, **keys)
    made.save(path)


def square_wave(scale: int) -> tuple[Floats, Floats]:
    """Its edges, and the power after each."""
    lengths_s = np.random.default_rng(1).uniform(0.3, 1.5, 120 * scale)
    return np.cumsum(lengths_s).round(3), np.resize(np.array([100.0, 300.0]), len(lengths_s))


def meter(path: Path, scale: int) -> None:
    edges_s, levels_w = square_wave(scale)
    times_s = np.arange(edges_s[0], edges_s[-1], 0.001)
    true_w = levels_w[np.searchsorted(edges_s, times_s, "right") - 1]
    save(path, {"time_s": times_s, "power_w": (true_w + noise(times_s)).round(2)})


def lagging(path: Path, scale: int) -> None:
    edges_s, levels_w = square_wave(scale)
    starts_w = levels_w.copy()
    for i, kept in enumerate(np.exp(-np.diff(edges_s) / LAG_S)):
        starts_w[i + 1] = levels_w[i] + (starts_w[i] - levels_w[i]) * kept
    times_s = np.arange(edges_s[0], edges_s[-1], 0.01)
    at = np.searchsorted(edges_s, times_s, "right") - 1
    seen_w = levels_w[at] + (starts_w - levels_w)[at] * np.exp((edges_s[at] - times_s) / LAG_S)
    save(path, {"time_s": times_s, "power_w": (seen_w + noise(times_s)).round(2)})


def loads(path: Path, scale: int) -> None:
    edges_s, _ = square_wave(scale)
    save(path, {"name": "load", "start_s": edges_s[1:-1:2], "end_s": edges_s[2::2]})


def write_counters(path: Path, rows: int, workloads: int, counters: int, clocks: int = 13) -> None:
    """Counters that are correlated, as real ones are, and differ by workload."""
    random = np.random.default_rng(1)
    workload = np.arange(rows) * workloads // rows
    mhz = 76.0 * (1 + np.arange(rows) % clocks)
    volts = 0.82 + np.maximum(0, mhz - 540) / 1800
    units = random.random((workloads, 8))[workload] + random.random((rows, 8))
    shares = units @ random.random((8, counters)) + random.random((rows, counters))
    activity = shares[:, [0, 3, 5, 7]] @ [3, 2, 4, 1] + random.normal(0, 0.5, rows)
    state = {"workload": [f"w{w}" for w in workload], "frequency_mhz": mhz, "voltage_v": volts}
    rates = {f"c{i}": (1e3 * mhz * shares[:, i]).astype(int) for i in range(counters)}
    save(path, {**state, "power_w": volts**2 * (0.3 + 1e-4 * mhz * activity), **rates})


def rows(path: Path, scale: int) -> None:
    write_counters(path, 20_000 * scale, 30, 12)


def counters(path: Path, scale: int) -> None:
    write_counters(path, 4000, 30, 12 * scale)


def workloads(path: Path, scale: int) -> None:
    write_counters(path, 2600 * scale, 100 * scale, 12)


def power_model(path: Path, scale: int) -> None:
    table = path.with_name("clocks.csv")
    write_counters(table, 520 * scale, 8, 12, 13 * scale)
    flags = ["--kind=per-frequency", "--counters=c0,c3,c5,c7"]
    subprocess.run(["joulekit", "model", "fit", table, *flags, "-o", path], **QUIETLY)


def write_networks(path: Path, networks: int, samples: int) -> None:
    """Each is twelve blocks of seven primitives."""
    types = ["Linear", "Linear", "Softmax", "MatMul", "LayerNorm", "GELU", "Dropout"]
    tree = [("net", "", "Net", "model")]
    for block in range(12):
        tree.append((f"{block}", "", "Block", "module"))
        tree += [(f"{block}.{i}", f"{block}", kind, "primitive") for i, kind in enumerate(types)]
    count = networks * samples
    random = np.random.default_rng(1)

    def add_up(low: float, high: float, of: Floats | float = 1) -> tuple[Floats, Floats]:
        leaves = of * random.uniform(low, high, (count, 12, len(types)))
        blocks = np.concatenate([leaves.sum(2, keepdims=True), leaves], 2).reshape(count, -1)
        return leaves, np.column_stack([leaves.sum((1, 2)), blocks]).ravel()

    work, flops = add_up(1e6, 1e9)
    time_s, latency_s = add_up(1e-11, 2e-11, work)
    sample = np.arange(count).repeat(len(tree))
    table = pd.DataFrame(tree * count, columns=["node", "parent", "type", "level"]).assign(
        network=[f"net{n}" for n in sample // samples],
        batch=1 + sample % samples,
        sequence=128,
        flops=flops.round(),
        bytes=add_up(1e4, 1e7)[1].round(),
        latency_s=latency_s,
        energy_j=add_up(180, 220, time_s)[1],
        gpu_energy_j=add_up(140, 160, time_s)[1],
    )
    for name in ("cpu_load_pct", "memory_load_pct", "gpu_load_pct", "gpu_memory_load_pct"):
        table[name] = random.integers(20, 99, len(table))
    for name in ("gpu_clock_mhz", "gpu_memory_clock_mhz"):
        table[name] = random.integers(1400, 1900, len(table))
    save(path, dict(table))


def samples(path: Path, scale: int) -> None:
    write_networks(path, 6, 28 * scale)


def networks(path: Path, scale: int) -> None:
    write_networks(path, 4 * scale, 8)


def network_model(path: Path, _: int) -> None:
    table = path.with_name("few.csv")
    samples(table, 1)
    subprocess.run(["joulekit", "nn", "fit", table, "-o", path], **QUIETLY)


def write_files(folder: Path, files: dict[str, object]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (folder / name).write_text(f"{value}\n")


def sysroot(path: Path, scale: int) -> None:
    """Two packages and two fans."""
    for index in range(2 * scale):
        zone = {"name": f"package-{index}", "energy_uj": 10**9, "max_energy_range_uj": 2**38}
        write_files(path / f"sys/class/powercap/intel-rapl:{index}", zone)
        fan = path / f"sys/class/hwmon/hwmon{index}"
        write_files(fan, {"name": "pwmfan", "pwm1": 0, "pwm1_enable": 1})
        write_files(path / f"sys/devices/fan{index}", {})
        (fan / "device").symlink_to(f"../../../devices/fan{index}")


def leave_journal(root: Path) -> None:
    """As an experiment does that turned every fan of the sysroot, and then lost power."""
    lines: list[dict[str, object]] = [{"format": "joulekit-journal", "version": 1, "pid": 1}]
    for fan in (root / "sys/devices").iterdir():
        device = f"hwmon/{fan.name}/pwm1"
        change = {"hardware": device, "device": device, "name": "fan", "was": ["77", "2"]}
        lines += [{"event": "hold", "hardware": device}, {"event": "change", **change}]
    write_files(root / "var/lib/joulekit", {"1-1.journal": "\n".join(map(json.dumps, lines))})


def marks_script(path: Path, scale: int) -> None:
    path.write_text(
        f'for i = 1, {10_000 * scale} do joulekit.region("step"):finish()\n'
        '  if i % 1000 == 0 then joulekit.sleep("10ms") end end\n'
    )


def runs_script(path: Path, scale: int) -> None:
    path.write_text(
        f"local rows = {{}}\nfor i = 1, {10 * scale} do\n"
        '  rows[i] = { run = i, seconds = joulekit.run({ "true" }).duration_s }\n'
        'end\njoulekit.save("runs.csv", rows)\n'
    )


@contextlib.contextmanager
def simulated_scope() -> Iterator[str]:
    """Its resource string, on loopback."""
    sys.path.append(str(Path(__file__).resolve().parent.parent))
    with contextlib.closing(importlib.import_module("tests.simulators.scope").Scope({})) as scope:
        yield scope.on_socket()


BY_NAME = {
    "run.jk": recording,
    "names.jk": names,
    "kernels.jk": kernels,
    "ranks": ranks,
    "counted.jk": counted,
    "meter.csv": meter,
    "lagging.csv": lagging,
    "loads.csv": loads,
    "rows.csv": rows,
    "counters.csv": counters,
    "workloads.csv": workloads,
    "model.json": power_model,
    "samples.csv": samples,
    "networks.csv": networks,
    "network.json": network_model,
    "root": sysroot,
    "marks.lua": marks_script,
    "runs.lua": runs_script,
}
