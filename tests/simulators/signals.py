"""What the instruments are wired to. Times are seconds on the clock that joulekit records by."""

import bisect
import time
from pathlib import Path

import numpy as np

FRAME_S = 0.0167
BUSY_PART = 0.6
# How hard each frame works. They differ, so that being a frame off shows.
EFFORTS = (1.0, 0.7, 0.9, 0.55, 0.8, 0.95, 0.6)
PULSE_S = 200e-6
HIGH_V = 3.3


def now():
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Load:
    """A rail that renders frames for ever: busy, and then idle."""

    def __init__(self, volts, idle_w, busy_w):
        self.volts, self.idle_w, self.busy_w = volts, idle_w, busy_w
        self.edges = [(i + p) * FRAME_S for i in range(len(EFFORTS)) for p in (0, BUSY_PART)]
        self.edges.append(len(EFFORTS) * FRAME_S)
        self.levels = [w for e in EFFORTS for w in (idle_w + e * (busy_w - idle_w), idle_w)]
        self.sums = [0.0, *np.cumsum(np.diff(self.edges) * self.levels).tolist()]

    def scaled(self, factor):
        return Load(self.volts, factor * self.idle_w, factor * self.busy_w)

    def watts(self, times):
        places = np.searchsorted(self.edges[1:-1], np.mod(times, self.edges[-1]), side="right")
        return np.take(self.levels, places)

    def voltage(self, times):
        return self.volts * (1 - 0.02 * self.watts(times) / self.busy_w)

    def current(self, times):
        return self.watts(times) / self.voltage(times)

    def joules_by(self, moment):
        laps, rest = divmod(moment, self.edges[-1])
        i = bisect.bisect_right(self.edges, rest) - 1
        return laps * self.sums[-1] + self.sums[i] + self.levels[i] * (rest - self.edges[i])

    def joules(self, start, end):
        return self.joules_by(end) - self.joules_by(start)

    def mean_w(self, start, end):
        return self.joules(start, end) / (end - start)


def steady(watts, volts=12):
    return Load(volts, watts, watts)


def frame_pulses(times):
    """One at the start of each of a Load's frames."""
    return HIGH_V * (np.mod(times, FRAME_S) < PULSE_S)


class Pin:
    """An output of this computer, as tests/programs/pins.c logs it, at the end of a slow wire."""

    def __init__(self, log, name, delay_s=0):
        self.log, self.name, self.delay_s = Path(log).absolute(), name, delay_s

    def changes(self):
        found = []
        for line in self.log.read_text().split("\n")[:-1] if self.log.exists() else []:
            time_ns, name, level = line.split()
            if name == self.name and int(level) != (found[-1][1] if found else 0):
                found.append((int(time_ns) / 1e9 + self.delay_s, int(level)))
        return found

    def rises(self):
        return [moment for moment, level in self.changes() if level]

    def __call__(self, times):
        moments = [moment for moment, _ in self.changes()]
        return HIGH_V * (np.searchsorted(moments, times, side="right") % 2)
