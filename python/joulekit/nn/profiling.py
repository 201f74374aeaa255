"""The tree of a PyTorch model, with each node's FLOPs, bytes and latency."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _native
from .._native import Handle
from ..errors import ArgumentError
from ._step import Step
from ._table import NodeStruct, SampleStruct, table_of
from ._timing import time_tree
from ._tree import Tree
from .documents import Profile


def _table(tree: Tree, sample: SampleStruct) -> Handle:
    calls = list(tree.root.walk())
    parents = {child: index for index, call in enumerate(calls) for child in call.children}
    nodes = [
        NodeStruct(
            name=_native.text(call.name, "name"),
            type=_native.text(call.type, "type"),
            signature=call.signature.encode(),
            level=call.level,
            parent=parents.get(call, 0),
            flops=call.flops,
            bytes=call.bytes,
            latency_s=call.latency_s,
        )
        for call in calls
    ]
    return table_of(sample, nodes)


def profile(
    model: Any,
    inputs: Any,
    *,
    train: bool = False,
    loss: Callable[[Any], Any] | None = None,
    optimizer: Any = None,
    steps: float | None = None,
    repeats: int = 5,
    name: str | None = None,
    batch: int | None = None,
    sequence: int | None = None,
    tokens: int | None = None,
) -> Profile:
    """Profiles an inference, or with `train`, `loss` or `optimizer` a training step.

    `inputs` is a dict of keywords, a tuple of arguments, or one argument, on the model's device.
    `loss` makes a number of the model's output; by default it is the output's own loss. The
    optimiser is AdamW by default. `steps` is the length of the whole run. Each latency is the
    median of `repeats`. The sizes are by default those of the first tensor.

    The model and the optimiser are left as they were found, also when the model raises.
    """
    if _native.count(repeats, "repeats") == 0:
        raise ArgumentError("repeats must be 1 or more")
    step = Step(model, inputs, train, loss, optimizer)
    name = name or getattr(step.model, "name_or_path", "") or type(step.model).__name__
    sample = step.sample(name, batch=batch, sequence=sequence, tokens=tokens, steps=steps)
    with step.borrowed():
        tree = Tree(step, name)
        time_tree(step, tree, repeats)
    return Profile(_table(tree, sample), tree.unused(step.model))
