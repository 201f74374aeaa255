"""Each node's latency inside a real run.

A hook costs microseconds, as a small layer does. So a run times only nodes that do not contain each
other, and no node's time has a hook in it.
"""

from __future__ import annotations

import collections
import statistics
import time
from typing import Any

import torch

from ..errors import InputError
from ._step import Step
from ._tree import Call, Graph, Tree
from ._watching import Key, Watcher, hookable

Span = tuple[Call, Any, Any]


class Clock:
    """A GPU runs behind its caller, so there a mark is an event in its stream."""

    def __init__(self, step: Step) -> None:
        self._on_gpu = step.device.type == "cuda"

    def mark(self) -> Any:
        if not self._on_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        return event

    def seconds(self, start: Any, end: Any) -> float:
        """Only once the device has finished."""
        return float(start.elapsed_time(end) / 1000 if self._on_gpu else end - start)


class _Timer(Watcher):
    def __init__(self, calls: list[Call], clock: Clock) -> None:
        super().__init__()
        self._calls = {call.key: call for call in calls}
        self._clock = clock
        self._open: list[tuple[Call | None, Any]] = []
        self.spans: list[Span] = []

    def enter(self, key: Key, callee: Any, args: Any, kwargs: Any) -> None:
        call = self._calls.get(key)
        self._open.append((call, call and self._clock.mark()))

    def leave(self, output: Any) -> None:
        call, start = self._open.pop()
        if call:
            self.spans.append((call, start, self._clock.mark()))


def _height(call: Call) -> int:
    return 1 + max(map(_height, call.children), default=0)


def _check(watcher: Watcher, tree: Tree, calls: list[Call]) -> None:
    callees = {call.key.callee for call in calls if call.key}
    if any(watcher.counts[callee] != tree.counts[callee] for callee in callees):
        raise InputError(
            "the model makes other calls each time that it runs on the same inputs",
            "Profile a part of it that does not, or fix what it draws at random or remembers.",
        )


def _time_phases(step: Step, tree: Tree, clock: Clock) -> list[Span]:
    arguments = step.start()
    start = clock.mark()
    result = step.forward(*arguments)
    marks = [start, clock.mark()]
    if not step.train:
        return [(tree.root, start, marks[1])]
    result.backward()
    marks.append(clock.mark())
    step.update()
    marks.append(clock.mark())
    return [(tree.root, start, marks[-1]), *zip(tree.root.children, marks, marks[1:])]


def _time_calls(step: Step, tree: Tree, clock: Clock, calls: list[Call]) -> list[Span]:
    timer = _Timer(calls, clock)
    modules = {id(call.callee): call.callee for call in calls if not call.is_function}
    arguments = step.start()
    with timer.watching(modules.values(), functions=not modules):
        step.forward(*arguments)
    _check(timer, tree, calls)
    return timer.spans


def _time_backward(step: Step, tree: Tree, clock: Clock) -> list[Span]:
    """Autograd runs one node at a time, and each counts for its owner and all above that."""
    graph = Graph(active=True)
    arguments = step.start()
    with graph.watching(hookable(step.model), functions=True):
        loss = step.forward(*arguments)
    _check(graph, tree, list(tree.nodes.values()))
    spans = graph.backward(loss, clock.mark)
    step.forget_gradients()
    above = collections.defaultdict(list)
    for layer in tree.root.children[1].children:
        for mirror in layer.walk():
            for inner in mirror.walk():
                above[inner.mirrors].append(mirror)
    return [(call, start, end) for key, start, end in spans for call in above[tree.nodes.get(key)]]


def time_tree(step: Step, tree: Tree, repeats: int) -> None:
    """Sets each latency to its median."""
    clock = Clock(step)
    groups = collections.defaultdict(list)
    for call in tree.forward.walk():
        if call.key:
            groups[0 if call.is_function else _height(call)].append(call)
    rounds = []
    for _ in range(repeats):
        spans = _time_phases(step, tree, clock)
        for calls in groups.values():
            spans += _time_calls(step, tree, clock, calls)
        if step.train:
            spans += _time_backward(step, tree, clock)
        step.wait()
        seconds: dict[Call, float] = collections.defaultdict(float)
        for call, start, end in spans:
            seconds[call] += clock.seconds(start, end)
        rounds.append(seconds)
    for call in tree.root.walk():
        call.latency_s = statistics.median(seconds[call] for seconds in rounds)
