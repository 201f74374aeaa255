"""PowerSensor3, on a pseudo-terminal."""

import contextlib
import os
import select
import struct
import tty
from pathlib import Path

import numpy as np

from .server import in_background
from .signals import now

FRAME_US = 50
# The reference in volts, and the volts for each amp or volt.
CURRENT, VOLTAGE = (1.65, 0.06), (0.0, 0.2)


class PowerSensor3:
    """`loads` maps the names of up to four pairs to what they measure. `path` becomes a link to
    its port. `tamper(bytes)` may change what it streams."""

    def __init__(self, path, loads, drift_ppm=0, streaming=False):
        self.path, self.loads, self.rate = Path(path).absolute(), loads, 1 + drift_ppm / 1e6
        self.sensor = f"powersensor3:{self.path}"
        self.tamper = lambda data: data
        self.heard = b""
        self.noise = np.random.default_rng(1)
        self.plug(streaming)

    def plug(self, streaming=False):
        self.ours, self.theirs = os.openpty()
        if streaming:
            tty.setraw(self.theirs)
        os.set_blocking(self.ours, False)
        self.path.symlink_to(os.ttyname(self.theirs))
        self.since, self.frames, self.unsent = now() if streaming else None, 0, b""
        self.records_left, self.plugged = [], True
        self.thread = in_background(self.serve)

    def close(self):
        if self.plugged:
            self.plugged = False
            self.thread.join()
            self.path.unlink()
            os.close(self.ours)
            os.close(self.theirs)

    def records(self):
        # By that type, joulekit knows a simulator.
        names = [*self.loads, *[""] * (4 - len(self.loads))]
        return [
            struct.pack("<16s16sff?", b"simulated", name.encode(), *scale, bool(name))
            for name in names
            for scale in (CURRENT, VOLTAGE)
        ]

    def obey(self, byte):
        self.heard += byte
        if byte == b"R" and not self.records_left:
            self.records_left = [*self.records(), b"D"]
        if self.records_left:
            self.unsent += self.records_left.pop(0)
        elif byte in b"ST":
            self.since, self.frames = now() if byte == b"S" else None, 0

    def stream(self):
        numbers = np.arange(self.frames, int((now() - self.since) * self.rate * 1e6 / FRAME_US))
        self.frames += len(numbers)
        times = self.since + numbers * FRAME_US / 1e6 / self.rate
        levels = np.zeros((len(numbers), 9), int)
        levels[:, 0] = numbers * FRAME_US % 1024
        for pair, load in enumerate(self.loads.values()):
            signals = ((load.current(times), *CURRENT), (load.voltage(times), *VOLTAGE))
            for i, (values, reference, sensitivity) in enumerate(signals):
                exact = (reference + sensitivity * values) * 1023 / 3.3
                noisy = np.round(exact + self.noise.normal(0, 0.7, len(times)))
                levels[:, 1 + 2 * pair + i] = np.clip(noisy, 0, 1023)
        first = 0x80 | np.array([7, *range(8)]) << 4 | levels >> 6
        second = np.array([0x40, *[0] * 8]) | levels & 0x3F
        return np.stack([first, second], axis=2).astype(np.uint8).tobytes()

    def serve(self):
        while self.plugged:
            if select.select([self.ours], [self.ours] * bool(self.unsent), [], 0.002)[0]:
                for byte in os.read(self.ours, 64):
                    self.obey(bytes([byte]))
            if self.since and not self.unsent:
                self.unsent = self.tamper(self.stream())
            with contextlib.suppress(BlockingIOError):
                self.unsent = self.unsent[os.write(self.ours, self.unsent) :]
