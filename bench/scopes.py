"""16 channels x 6 s at 1 MS/s, from downloaded to the energy of each frame. Four simulated scopes
make the recording. It needs `joulekit` on the PATH and numpy, and writes 800 MB into the folder
that is its argument."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import time
import zlib
from pathlib import Path

from figures import all_met, show

PROJECT = Path(__file__).resolve().parent.parent
RAILS = 7
SAMPLES_MB = 16 * 6e6 * 4 / 1e6


def write_bench(folder: Path) -> None:
    """The record begins a twelfth before the trigger, so 5.5 s after it make 6 s."""
    channels: list[dict[str, object]] = []
    for rail in range(RAILS):
        channels.append({"rail": f"rail {rail}", "range": "2V", "offset": "12V"})
        channels.append({"rail": f"rail {rail}", "range": "20A", "offset": "9A"})
    channels += [{"frames": "frame", "range": "8V"}, {"label": "spare", "range": "8V"}]
    wired = [{"input": i % 4 + 1, "attenuation": 10, **one} for i, one in enumerate(channels)]
    scopes = [{"resource": "simulated", "channels": wired[i : i + 4]} for i in range(0, 16, 4)]
    rails = [{"name": f"rail {i}", "sensors": {"scopes": f"rail {i}"}} for i in range(RAILS)]
    setup = {"schema": 1, "duration": "5.5s", "rate": "1MHz", "scopes": scopes}
    (folder / "scopes.json").write_text(json.dumps(setup))
    (folder / "rig.json").write_text(json.dumps({"schema": 1, "rails": rails}))


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Its seconds and megabytes. Its output goes into the file `output`."""
    start = time.perf_counter()
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit((folder / "output").read_text())
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def record(folder: Path, repeats: int) -> float:
    """Gives the megabytes that `run` takes, its download and its own result included."""
    files = ["--scopes", str(folder / "scopes.json"), "--rig", str(folder / "rig.json")]
    command = [sys.executable, "-m", "tests.simulators", str(folder / "simulated"), *files]
    with subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True) as simulator:
        try:
            line = next(text for text in simulator.stdout or [] if text.startswith("joulekit run"))
            words = shlex.split(line)
            flags = ["--force", "--instrument-timeout=2min", "-r", str(repeats)]
            return measure([*words[:2], *flags, *words[2:]], folder)[1]
        finally:
            simulator.terminate()


def read_and_check(path: Path) -> float:
    start = time.perf_counter()
    with path.open("rb") as file:
        while chunk := file.read(1 << 18):
            zlib.crc32(chunk)
    return time.perf_counter() - start


def main() -> int:
    folder = Path(sys.argv[1]).absolute() / "scopes"
    folder.mkdir(exist_ok=True)
    write_bench(folder)
    run_mb = record(folder, 1)
    command = ["joulekit", "analyze", "bench.jk", "--each", "--json"]
    seconds, megabytes = min(measure(command, folder) for _ in range(3))
    frames = json.loads((folder / "output").read_text())["regions"]
    if len(frames) < 290 or any(frame["total"]["status"] != "ok" for frame in frames):
        sys.exit("the frames are not all there")
    floor_s = min(read_and_check(folder / "bench.jk") for _ in range(3))
    record(folder, 2)
    _, repeated_mb = measure(command, folder)
    (folder / "bench.jk").unlink()
    what = "16 x 6 M samples to frames / checksumming them"
    show(what, seconds, floor_s, "s", most=2, note=f"{len(frames)} frames")
    show("  its memory / the samples'", megabytes, SAMPLES_MB, "MB", most_ratio=1.5)
    show("  the same for `run`", run_mb, SAMPLES_MB, "MB", most_ratio=1.5)
    show("  the same for two runs' samples", repeated_mb, 2 * SAMPLES_MB, "MB", most_ratio=1.5)
    return 0 if all_met() else 1


if __name__ == "__main__":
    sys.exit(main())
