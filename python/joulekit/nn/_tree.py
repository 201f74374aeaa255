"""The tree of a step's calls, with the work that each does."""

from __future__ import annotations

import collections
import dataclasses
import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import _values
from ._counting import Counter
from ._step import Step
from ._table import MODEL, MODULE, PRIMITIVE
from ._watching import FUNCTIONS, Key, Watcher, hookable

# A module that does one of these shows it as a node, however little else it does.
_ALWAYS_SHOWN = ("MatMul", "Softmax", "FusedAttention")


@dataclasses.dataclass(eq=False)
class Call:
    type: str
    key: Key | None = None  # None for the whole step and for its phases
    callee: Any = None
    about: object = None  # what decides its work
    name: str = ""
    level: int = MODULE
    children: list[Call] = dataclasses.field(default_factory=list)
    mirrors: Call | None = None  # in the backward pass: the forward call
    flops: int = 0
    bytes: int = 0
    latency_s: float = 0
    signature: str = ""

    @property
    def is_function(self) -> bool:
        return self.key is not None and isinstance(self.key.callee, str)

    def walk(self) -> Iterator[Call]:
        yield self
        for child in self.children:
            yield from child.walk()

    def count(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        self.flops += end[0] - start[0]
        self.bytes += end[1] - start[1]


class Graph(Watcher):
    """Finds out which call made each node of autograd's graph."""

    def __init__(self, active: bool) -> None:
        super().__init__()
        self._active = active
        self._open: list[Key | None] = [None]
        self.owners: dict[Any, Key | None] = {}

    def claim(self, value: Any) -> None:
        """What is new in its history belongs to the call that is open."""
        found = [tensor.grad_fn for tensor in _values.tensors(value)] if self._active else []
        while found:
            node = found.pop()
            if node is not None and node not in self.owners:
                self.owners[node] = self._open[-1]
                found += [earlier for earlier, _ in node.next_functions]

    def enter(self, key: Key, callee: Any, args: Any, kwargs: Any) -> None:
        self.claim((args, kwargs))
        self._open.append(key)

    def leave(self, output: Any) -> None:
        self.claim(output)
        self._open.pop()

    def backward(self, loss: Any, mark: Callable[[], Any]) -> list[tuple[Key | None, Any, Any]]:
        """Runs it, and gives each node's owner with a mark from before it and one from after."""
        self.claim(loss)
        starts, spans, hooks = {}, [], []

        def watch(number: int, node: Any, owner: Key | None) -> None:
            def before(*_: object) -> None:
                starts[number] = mark()

            def after(*_: object) -> None:
                spans.append((owner, starts[number], mark()))

            hooks.extend([node.register_prehook(before), node.register_hook(after)])

        try:
            for number, (node, owner) in enumerate(self.owners.items()):
                watch(number, node, owner)
            loss.backward()
        finally:
            for hook in hooks:
                hook.remove()
        return spans


class _Tracer(Graph):
    def __init__(self, top: Call, counter: Counter, train: bool) -> None:
        super().__init__(train)
        self._counter = counter
        self._stack = [(top, counter.mark())]

    def enter(self, key: Key, callee: Any, args: Any, kwargs: Any) -> None:
        super().enter(key, callee, args, kwargs)
        about = _values.describe((args, kwargs)), torch.is_grad_enabled()
        kind = key.callee if isinstance(key.callee, str) else type(callee).__name__
        call = Call(kind, key, callee, about)
        self._stack[-1][0].children.append(call)
        self._stack.append((call, self._counter.mark()))

    def leave(self, output: Any) -> None:
        call, start = self._stack.pop()
        call.count(start, self._counter.mark())
        super().leave(output)


def _find_primitives(top: Call) -> dict[Key | None, Call]:
    """Cuts off their insides. Gives, for the key of every call, the node that it is now part of."""
    nodes = {call.key: call for call in top.walk()}
    for call in top.walk():
        if call is top or not all(child.is_function for child in call.children):
            continue
        is_torch = call.is_function or type(call.callee).forward.__module__.startswith("torch.")
        shown = len(call.children) > 1 or any(c.type in _ALWAYS_SHOWN for c in call.children)
        if is_torch or not shown:
            nodes.update({child.key: call for child in call.children})
            call.level, call.children = PRIMITIVE, []
    return nodes


class _Namer:
    """A call is named by its path from its caller, and from the second on by a number too."""

    def __init__(self, model: Any) -> None:
        self._paths = collections.defaultdict(list)
        self._taken: collections.Counter[str] = collections.Counter()
        for path, module in model.named_modules(remove_duplicate=False):
            self._paths[id(module)].append(path)

    def name_children(self, parent: Call, parent_path: str, prefix: str) -> None:
        for call in parent.children:
            if call.is_function:
                own = call.callee.__name__
                own = own if FUNCTIONS[own] != "MatMul" or own == "einsum" else "matmul"
                options = {prefix + own.strip("_"): ""}
            else:
                paths = self._paths[id(call.callee)]
                inside = [path for path in paths if path.startswith(parent_path)]
                options = {prefix + path[len(parent_path) :]: path for path in inside}
                options = options or {prefix + paths[0].rpartition(".")[2]: paths[0]}
            name = min(options, key=self._taken.__getitem__)
            self._taken[name] += 1
            call.name = name if self._taken[name] == 1 else f"{name}#{self._taken[name]}"
            self.name_children(call, options[name] + ".", call.name + ".")


def _mirror(call: Call, own: dict[Call, Call], name: str) -> Call | None:
    """The backward pass of a call, if it has one."""
    mirror = own.get(call) or Call("")
    mirrors = (_mirror(c, own, name + c.name[len(call.name) :]) for c in reversed(call.children))
    mirror.children = [child for child in mirrors if child]
    mirror.type, mirror.name = f"{call.type}Backward", name
    mirror.level, mirror.mirrors = call.level, call
    mirror.flops += sum(child.flops for child in mirror.children)
    mirror.bytes += sum(child.bytes for child in mirror.children)
    return mirror if call in own or mirror.children else None


def _sign(call: Call) -> None:
    """Calls with one signature do the same work, in whichever network."""
    for child in call.children:
        _sign(child)
    parts = [call.type, call.level, call.about, call.flops, call.bytes]
    if isinstance(call.callee, torch.nn.Module):
        module = call.callee
        weights = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
        parts += [module.extra_repr(), getattr(module, "training", None), _values.describe(weights)]
    elif call.is_function:
        parts.append(call.callee.__name__)
    parts += [other.signature for other in (call.mirrors, *call.children) if other]
    call.signature = "n" + hashlib.sha256(repr(parts).encode()).hexdigest()[:15]


class Tree:
    """Made by running the step twice: the first run fills caches and the optimiser's state."""

    def __init__(self, step: Step, name: str) -> None:
        step.whole(*step.start())
        arguments = step.start()
        kind, about = type(step.model).__name__, _values.describe(arguments)
        self.forward = Call(kind, callee=step.model, about=about, name="forward")
        self.root = self.forward
        with Counter() as counter:
            tracer = _Tracer(self.forward, counter, step.train)
            with tracer.watching(hookable(step.model), functions=True):
                result = step.forward(*arguments)
            self.forward.count((0, 0), counter.mark())
            self.counts = tracer.counts
            self.nodes = _find_primitives(self.forward)
            _Namer(step.model).name_children(self.forward, "", "forward." if step.train else "")
            if step.train:
                phases = [self.forward, *self._trace_training(step, tracer, result, counter)]
                self.root = Call(kind, children=phases)
                self.root.count((0, 0), counter.mark())
        self.root.name, self.root.level = name, MODEL
        _sign(self.root)

    def _trace_training(self, step: Step, graph: Graph, loss: Any, counter: Counter) -> list[Call]:
        own: dict[Call, Call] = collections.defaultdict(lambda: Call(""))
        before = counter.mark()
        for key, start, end in graph.backward(loss, counter.mark):
            own[self.nodes[key]].count(start, end)
        backward = _mirror(self.forward, own, "backward") or Call("Backward", name="backward")
        backward.flops = backward.bytes = 0
        backward.count(before, counter.mark())  # autograd adds gradients up between its nodes
        update = Call(type(step.optimizer).__name__, name="optimizer", level=PRIMITIVE)
        update.about = _values.describe(step.optimizer.param_groups)
        start = counter.mark()
        step.update()
        update.count(start, counter.mark())
        return [backward, update]

    def unused(self, model: Any) -> list[str]:
        """The modules that neither ran nor hold one that did, without those inside them."""
        ran = {id(module) for module in model.modules()} - set(map(id, hookable(model)))
        ran.update(key for key in self.counts if isinstance(key, int))
        idle = [
            path
            for path, module in model.named_modules()
            if not any(id(inner) in ran for inner in module.modules())
        ]
        return [path for path in idle if path.rpartition(".")[0] not in idle]
