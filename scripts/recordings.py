"""Writes simulated recordings with a known truth, by docs/formats.md alone."""

from __future__ import annotations

import json
import struct
import zlib
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
EPOCH_S = 1_780_000_000
ROWS_PER_BLOCK = 4096
BEGIN, END, WORK, KERNEL, KERNEL_NAME, GPU = 1, 2, 3, 16, 17, 18


def block(kind: bytes, content: bytes | dict[str, Any]) -> bytes:
    body = content if isinstance(content, bytes) else json.dumps(content).encode()
    start = kind + struct.pack("<I", len(body)) + body
    return start + struct.pack("<I", zlib.crc32(start))


class Recording:
    """Times are seconds since EPOCH_S in UTC. The host's own clock started `booted_s` before."""

    def __init__(
        self, start_s: float, end_s: float, host: str, booted_s: int = 100, **metadata: object
    ) -> None:
        self.start_s, self.end_s, self.host, self.booted_s = start_s, end_s, host, booted_s
        facts = {"host": host, "command": "./app", **metadata}
        self.metadata = {key: str(value) for key, value in facts.items() if value is not None}
        self.channels: list[dict[str, Any]] = []
        self.rows: list[NDArray[np.int64]] = []
        self.marks = bytearray()
        self.numbers: dict[str, int] = {}

    def ns(self, time_s: float) -> int:
        return round((time_s + self.booted_s) * 1e9)

    def channel(
        self, name: str, value: Callable[[Floats], Floats], period_s: float = 0.01, **keys: object
    ) -> Recording:
        """Power, unless the keys say otherwise, from a little before the run to a little after."""
        times_s = np.arange(self.start_s - 2.3 * period_s, self.end_s + 2 * period_s, period_s)
        times_ns = np.round((times_s + self.booted_s) * 1e9).astype(np.int64)
        self.rows.append(np.column_stack([times_ns, value(times_s).astype(float).view(np.int64)]))
        usual = {"quantity": "power", "kind": "instant", "role": "gpu", "origin": "measured"}
        known = {"id": name, "host": self.host, "counting": "part", "response": "none"}
        self.channels.append({**usual, **known, "series": len(self.channels), **keys})
        return self

    def mark(self, kind: int, time_s: float, word: int, text: str = "", amount: float = 0) -> None:
        heading = kind | len(text) << 8 | 77 << 32
        self.marks += struct.pack("<QqQd", heading, self.ns(time_s), word, amount)
        self.marks += text.encode() + bytes(-len(text) % 8)

    def region(
        self, name: str, start_s: float, end_s: float | None, tokens: float = 0
    ) -> Recording:
        serial = 1 << 32 | len(self.marks) + 1
        self.mark(BEGIN, start_s, serial, name)
        if tokens:
            self.mark(WORK, start_s, serial, "token", tokens)
        if end_s is not None:
            self.mark(END, end_s, serial)
        return self

    def number(self, kind: int, text: str) -> int:
        if text not in self.numbers:
            self.numbers[text] = len(self.numbers)
            self.mark(kind, 0, self.numbers[text], text)
        return self.numbers[text]

    def kernel(
        self, name: str, start_s: float, end_s: float, gpu: str, stream: int = 1
    ) -> Recording:
        word = self.number(GPU, gpu) << 48 | self.number(KERNEL_NAME, name) << 24 | stream
        self.mark(KERNEL, start_s, word, amount=self.ns(end_s) - self.ns(start_s))
        return self

    def save(self, path: str | Path, exit_status: int | None = 0) -> str | Path:
        """With no exit status, the recorder was killed."""
        head = {
            "utc_offset_ns": (EPOCH_S - self.booted_s) * 10**9,
            "metadata": self.metadata,
            "series": [{"polled": True} for _ in self.rows],
            "channels": self.channels,
        }
        span = {"kind": "run", "start_ns": self.ns(self.start_s)}
        samples = [
            block(b"SMPL", struct.pack("<II", series, 1) + rows[at : at + ROWS_PER_BLOCK].tobytes())
            for at in range(0, max(map(len, self.rows)), ROWS_PER_BLOCK)
            for series, rows in enumerate(self.rows)
        ]
        lead_in = len(self.rows)
        blocks = [block(b"HEAD", head), *samples[:lead_in], block(b"SPAN", span)]
        blocks += [*samples[lead_in:], block(b"MARK", bytes(self.marks))]
        if exit_status is not None:
            ended = {**span, "end_ns": self.ns(self.end_s), "exit_status": exit_status}
            blocks += [block(b"SPAN", ended), block(b"END ", b"")]
        Path(path).write_bytes(b"\x89JKR\r\n\x1a\n" + struct.pack("<I", 1) + b"".join(blocks))
        return path
