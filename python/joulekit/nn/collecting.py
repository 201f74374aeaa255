"""This machine's training table: the measured energy of each node of some networks."""

from __future__ import annotations

import dataclasses
import itertools
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from ctypes import addressof
from typing import Any, NamedTuple

import torch

from .. import _native
from .._native import Path, Quantity, Texts
from ..errors import ArgumentError
from ..session import _session_options
from ._replay import repeater
from ._step import Step
from ._table import CollectOptions, SampleStruct, Task, choose, is_collected, measure
from ._timing import time_tree
from ._tree import Tree
from .profiling import _table

BATCHES = (1, 8, 16, 32)
SEQUENCES = (32, 64, 128, 256)

_HUB_KEYS = ("device", "dtype", "attention", "head")
_SESSION_KEYS = ("period", "settle", "saved_profiles", "idle_power", "peak_power")
_Say = Callable[[str], object]


@dataclasses.dataclass
class Network:
    """A model of your own, for `collect`.

    `inputs(batch, sequence)` gives what `profile` takes as inputs. Without `has_sequence`, as for
    images, it is called once for each batch size, with a sequence of 0. `loss` and `optimizer` are
    as for `profile`, and are used only with `train`.
    """

    name: str
    model: Any
    inputs: Callable[[int, int], Any]
    has_sequence: bool = True
    loss: Callable[[Any], Any] | None = None
    optimizer: Any = None


class _Source(NamedTuple):
    name: str
    load: Callable[[], Network]
    sequences: list[int]


class _Point(NamedTuple):
    source: _Source
    batch: int
    sequence: int


def _source(network: Path | Network, sequences: list[int], hub: dict[str, Any]) -> _Source:
    if isinstance(network, Network):
        return _Source(network.name, lambda: network, sequences if network.has_sequence else [0])
    if not isinstance(network, (str, os.PathLike)):
        raise TypeError(f"a network is a name or a Network, not {type(network).__name__}")
    from ._hub import HubModel  # only this needs transformers

    model = HubModel(os.fspath(network), **hub)
    fitting = [length for length in sequences if length <= (model.longest or length)]
    if fitting != sequences:
        warnings.warn(f"{model.name} takes {model.longest} tokens at most", stacklevel=4)
    return _Source(
        model.name,
        lambda: Network(model.name, model.load(), model.inputs),
        fitting if model.takes_text else [0],
    )


def _sizes(sizes: int | Iterable[int], what: str) -> list[int]:
    checked = sorted({_native.count(size, what) for size in _native.several(sizes)})
    if not checked or checked[0] == 0:
        raise ArgumentError(f"{what} must be one or more sizes, each 1 or more")
    return checked


def _grid(sources: list[_Source], batches: list[int], wanted: int) -> list[_Point]:
    if len({source.name for source in sources}) < len(sources):
        raise ArgumentError("each network needs a name of its own")
    points = [
        _Point(s, batch, length) for s in sources for batch in batches for length in s.sequences
    ]
    if not points:
        raise ArgumentError("there is nothing to collect")
    samples = [
        SampleStruct(network=_native.text(source.name, "name"), batch=batch, sequence=sequence)
        for source, batch, sequence in points
    ]
    return list(itertools.compress(points, choose(samples, wanted)))


def _collect_sample(
    network: Network, point: _Point, train: bool, output: Path, how: CollectOptions, say: _Say
) -> list[str]:
    training = (True, network.loss, network.optimizer) if train else ()
    step = Step(network.model, network.inputs(point.batch, point.sequence), *training)
    sample = step.sample(network.name, batch=point.batch, sequence=point.sequence)
    if is_collected(output, sample):
        say("in the table already")
        return []
    say("profiling")
    with step.borrowed():
        tree = Tree(step, network.name)
        time_tree(step, tree, repeats=1)
        calls = list(tree.root.walk())

        def get_ready(task: Task) -> Callable[[int], None]:
            say(f"node {task.number} of {task.count}, {calls[task.node].name}")
            return repeater(step, tree, calls[task.node])

        how.on_gpu = step.device.type == "cuda"
        return measure(output, _table(tree, sample), how, get_ready)


def _collect_points(
    points: list[_Point], train: bool, output: Path, how: CollectOptions, progress: _Say
) -> Iterator[str]:
    """Gives the warnings as they come. Of those that differ only in numbers, it gives the first."""
    network, kinds = None, set()
    for number, point in enumerate(points, 1):
        if not network or network.name != point.source.name:
            network = None  # two might not fit
            network = point.source.load()
        size = f"batch {point.batch}" + f", sequence {point.sequence}" * (point.sequence > 0)
        place = f"sample {number} of {len(points)} ({network.name}, {size})"

        def say(what: str, place: str = place) -> None:
            progress(f"{place}: {what}")

        try:
            for problem in _collect_sample(network, point, train, output, how, say):
                kind = re.sub(r"[0-9.]+( m?s)?", "", problem)
                if kind not in kinds:
                    kinds.add(kind)
                    yield problem
        except torch.cuda.OutOfMemoryError:
            yield f"{place} does not fit into the GPU's memory, so its rows are missing or empty"


def _show(line: str) -> None:
    print(f"joulekit: {line}", file=sys.stderr, flush=True)


def collect(
    networks: Path | Network | Iterable[Path | Network],
    output: Path,
    *,
    batches: int | Iterable[int] = BATCHES,
    sequences: int | Iterable[int] = SEQUENCES,
    samples: int | None = None,
    train: bool = False,
    sensors: Texts = None,
    interval: Quantity = "2%",
    longest: Quantity = "10s",
    fixed: Quantity | None = None,
    pue: float = 1,
    progress: Callable[[str], object] | None = _show,
    **options: Any,
) -> None:
    """Measures each distinct node of each network, at each size, into the CSV file `output`.

    A network is a Hugging Face name or folder, or a `Network`. `samples` picks so many points of
    the grid. A node is repeated until its 95% interval is within `interval`, for `longest` at
    most; or for the time `fixed`. What `output` holds is kept and not measured again, so the same
    call resumes after an interruption. The keywords `device`, `dtype`, `attention` and `head` are
    for Hugging Face models; `period`, `settle`, `saved_profiles`, `idle_power` and `peak_power` are
    as for `joulekit.measure`.
    """
    for key in options.keys() - {*_HUB_KEYS, *_SESSION_KEYS}:
        raise TypeError(f"unexpected keyword argument {key!r}")
    hub = {key: options[key] for key in _HUB_KEYS if key in options}
    session = _session_options(sensors, options)
    how = CollectOptions(
        session=addressof(session),
        interval_pct=100 * _native.quantity(interval, "load", "interval"),
        longest_s=_native.quantity(longest, "time", "longest"),
        fixed_s=_native.quantity(fixed, "time", "fixed"),
        pue=_native.number(pue, "pue"),
    )
    if not 0 < how.interval_pct < 100:
        raise ArgumentError(f"interval is a share such as 0.02 or '2%', not {interval!r}")
    lengths = _sizes(sequences, "sequences")
    sources = [_source(n, lengths, {**hub, "train": train}) for n in _native.several(networks)]
    points = _grid(sources, _sizes(batches, "batches"), _native.count(samples or 0, "samples"))
    for problem in _collect_points(points, train, output, how, progress or (lambda _: None)):
        warnings.warn(problem, stacklevel=2)
