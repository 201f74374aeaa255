"""Profiles, predictions and scores. Their attributes are the keys of the library's JSON."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_void_p
from typing import TYPE_CHECKING, Any

from .. import _native
from .._document import Document, Record
from .._native import Handle, Path, checked
from ..errors import ArgumentError

_write_table = checked("jk_nn_table_write", c_void_p, c_int, c_void_p)
_save_table = checked("jk_nn_table_save", c_void_p, c_char_p)
_write_prediction = checked("jk_nn_prediction_write", c_void_p, c_int, c_void_p)
_save_html = checked("jk_nn_prediction_save_html", c_void_p, c_char_p)


class Node(Record):
    """One call of a module or a function. In a profile, those from `energy_j` on are None."""

    name: str
    type: str
    level: str
    parent: int | None
    children: list[Node]
    flops: int
    bytes: int
    latency_s: float
    energy_j: float | None
    interval_j: list[float] | None
    attributed_j: float | None
    share_pct: float | None
    extrapolates_in: list[str] | None
    table_j: float | None


class Total(Record):
    """What some nodes spend themselves. `type` is None for what modules spend between layers."""

    name: str | None
    type: str | None
    count: int
    energy_j: float
    share_pct: float | None


class Run(Record):
    """A sample, scaled to many steps."""

    steps: float
    duration_s: float
    flops: float
    energy_j: float | None
    interval_j: list[float] | None


class _SampleKeys:
    network: str
    mode: str
    device: str | None
    input: str | None
    batch: int | None
    sequence: int | None
    tokens: int | None
    run: Run | None
    energy_j: float | None
    interval_j: list[float] | None
    extrapolates: bool | None
    extrapolated_nodes: int | None
    per_unit_j: dict[str, float] | None
    types: list[Total] | None
    worst: list[Total] | None


class Sample(Record, _SampleKeys):
    """One network, run on one input."""

    _parts = {"run": Run, "types": Total, "worst": Total, "nodes": Node}

    @functools.cached_property
    def nodes(self) -> list[Node]:
        """The root first, then depth first."""
        nodes = [*map(Node, self._members["nodes"])]
        for node in nodes:
            node.children = []
            if node.parent is not None:
                nodes[node.parent].children.append(node)
        return nodes


class _Samples(Document, _SampleKeys):
    """With one sample, it has that sample's attributes too."""

    _parts = {"samples": Sample}
    samples: list[Sample]

    def _only(self) -> Sample:
        if len(self.samples) != 1:
            raise ArgumentError(f"there are {len(self.samples)} samples", "Pick one of `samples`.")
        return self.samples[0]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _SampleKeys.__annotations__:
                return getattr(self._only(), name)
            return super().__getattr__(name)

    @property
    def nodes(self) -> list[Node]:
        """The root first, then depth first."""
        return self._only().nodes

    @property
    def root(self) -> Node:
        return self.nodes[0]

    def node(self, name: str) -> Node:
        for node in (*self.nodes[1:], self.root):
            if node.name == name:
                return node
        raise KeyError(name)


class Profile(_Samples):
    """A network's tree, with each node's FLOPs, bytes and latency."""

    def __init__(self, table: Handle, unused: Sequence[str] = ()) -> None:
        super().__init__(table, _write_table)
        self.unused = list(unused)  # the modules that were never called

    def save(self, path: Path) -> None:
        """Writes the CSV file that `joulekit nn predict` takes."""
        _save_table(self._handle, _native.path(path, "path"))

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "unused": self.unused}


class Prediction(_Samples):
    """A network's tree, with each node's predicted energy."""

    method: str
    origin: str
    model_origin: str
    covers: list[str]
    pue: float
    mape: dict[str, float | None]

    def __init__(self, prediction: Handle) -> None:
        super().__init__(prediction, _write_prediction)

    def save_html(self, path: Path) -> None:
        """Writes one page with the flame graph."""
        _save_html(self._handle, _native.path(path, "path"))


class Score(Document):
    """Errors in percent by level, on left-out networks or on a test table."""

    method: str
    origin: str
    scored_on: str
    mape: dict[str, float | None]
    coverage_pct: dict[str, float | None]
    networks: list[dict[str, Any]]
