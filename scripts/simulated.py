"""Known loads seen through known sensors, for the tests and for docs/accuracy.md."""

from __future__ import annotations

import math
import random
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

TICK_S = 0.0005


@dataclass
class Load:
    """True power, as one value for each tick."""

    idle_w: float
    watts: list[float] = field(default_factory=list)
    regions: list[tuple[str, float, float]] = field(default_factory=list)

    @property
    def now_s(self) -> float:
        return len(self.watts) * TICK_S

    def draw(self, seconds: float, watts: float, name: str | None = None) -> None:
        start_s = self.now_s
        self.watts += [watts] * round(seconds / TICK_S)
        if name:
            self.regions.append((name, start_s, self.now_s))

    def rest(self, seconds: float) -> None:
        self.draw(seconds, self.idle_w)

    def energy_j(self, name: str) -> float:
        spans = [(round(a / TICK_S), round(b / TICK_S)) for n, a, b in self.regions if n == name]
        return sum(sum(self.watts[a:b]) for a, b in spans) * TICK_S

    def write_regions(self, path: Path, late_s: float = 0) -> Path:
        rows = (f"{name},{a - late_s:.6f},{b - late_s:.6f}\n" for name, a, b in self.regions)
        path.write_text("name,start_s,end_s\n" + "".join(rows))
        return path


@dataclass(frozen=True)
class Sensor:
    """`kind` is lag, boxcar or counter. It is polled a little less often than `poll_s`, unless
    the polls are `even`."""

    kind: str
    constant_s: float
    step: float
    noise_w: float = 0
    update_s: float = 0
    poll_s: float = 0.014
    even: bool = False

    @property
    def response(self) -> str:
        update = f"@{self.update_s}s" if self.update_s else ""
        return ("none" if self.kind == "counter" else f"{self.kind}:{self.constant_s}s") + update

    def follow(self, load: Load) -> list[float]:
        """Its inner value after each tick."""
        window = deque([load.idle_w] * round(self.constant_s / TICK_S))
        value = 0.0 if self.kind == "counter" else load.idle_w
        values = []
        for watts in load.watts:
            if self.kind == "lag":
                value += (watts - value) * -math.expm1(-TICK_S / self.constant_s)
            elif self.kind == "boxcar":
                window.append(watts)
                value += (watts - window.popleft()) / len(window)
            else:
                value += watts * TICK_S
            values.append(value)
        return values

    def record(self, load: Load, path: Path, seed: int) -> Path:
        rng = random.Random(seed)
        values = self.follow(load)
        phase_s = rng.uniform(0, self.update_s)
        rows = ["time_s,energy_j" if self.kind == "counter" else "time_s,power_w"]
        tick, shown_tick, shown = 1 + round(self.update_s / TICK_S), -1, 0.0
        while tick <= len(values):
            stale_s = (tick * TICK_S - phase_s) % self.update_s if self.update_s else 0
            updated = max(1, tick - int(stale_s / TICK_S))
            if updated - shown_tick > 1:
                noisy = values[updated - 1] + rng.gauss(0, self.noise_w)
                shown_tick, shown = updated, round(noisy / self.step) * self.step
            rows.append(f"{tick * TICK_S:.6f},{shown:.4f}")
            tick += round(self.poll_s / TICK_S) + (0 if self.even else rng.randrange(3))
        path.write_text("\n".join(rows) + "\n")
        return path


TX2 = Sensor("lag", 0.415, step=0.075, noise_w=0.0085)
AVERAGE = Sensor("boxcar", 1, step=0.01, noise_w=0.3, update_s=0.1)
GLIMPSE = Sensor("boxcar", 0.025, step=0.01, noise_w=0.3, update_s=0.1)
COUNTER = Sensor("counter", 0, step=0.001, update_s=0.1)
LEVELS_W = {TX2: (0.152, 8.5), AVERAGE: (70, 300), GLIMPSE: (60, 200), COUNTER: (70, 300)}


def lone_kernels(sensor: Sensor, lengths_s: list[float], each: int, seed: int) -> Load:
    """Named LENGTH/N. Like a real card, it sometimes idles higher for a while after one."""
    rng = random.Random(seed)
    idle_w, peak_w = LEVELS_W[sensor]
    load = Load(idle_w)
    load.rest(3)
    for number in range(each):
        for seconds in lengths_s:
            watts = rng.uniform(0.85, 1) * peak_w
            load.draw(seconds, watts, f"{seconds}/{number}")
            load.draw(1.8, idle_w + rng.choice((0, 0.1)) * (watts - idle_w))
            load.rest(rng.uniform(2, 2.5))
    return load


def train(
    sensor: Sensor, on_s: tuple[float, float], off_s: tuple[float, float], count: int, seed: int
) -> Load:
    """Kernels that are all called "on", with lengths and pauses drawn from the two ranges."""
    rng = random.Random(seed)
    idle_w, peak_w = LEVELS_W[sensor]
    load = Load(idle_w)
    load.rest(3)
    for _ in range(count):
        load.draw(rng.uniform(*on_s), peak_w * rng.gauss(1, 0.01), "on")
        load.rest(rng.uniform(*off_s))
    load.rest(3)
    return load
