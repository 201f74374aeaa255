"""Running one node again and again, on the arguments that it gets in a real step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from ..errors import InputError
from . import _values
from ._step import Step
from ._tree import Call, Tree
from ._values import Tensor
from ._watching import Key, Watcher

Job = Callable[[], Any]


class _Reached(BaseException):
    """Ends the run at the call, past the model's own `except Exception`."""


class _Catcher(Watcher):
    def __init__(self, wanted: Key | None) -> None:
        super().__init__()
        self._wanted = wanted

    def enter(self, key: Key, callee: Any, args: Any, kwargs: Any) -> None:
        if key == self._wanted:
            raise _Reached(callee, (args, kwargs), torch.is_grad_enabled())

    def leave(self, output: Any) -> None:
        pass


def _catch(step: Step, call: Call) -> tuple[Any, Any, bool]:
    """Gives the callee, its arguments without their history, and whether gradients were on."""
    arguments = step.start()
    if call.key is None:
        return lambda *args, **kwargs: step.forward(args, kwargs), arguments, step.train
    modules = [] if call.is_function else [call.callee]
    try:
        with _Catcher(call.key).watching(modules, functions=call.is_function):
            step.forward(*arguments)
    except _Reached as reached:
        callee, arguments, with_gradients = reached.args
        leaves: dict[int, Tensor] = {}  # attention does less when its query is its key
        arguments = _values.rebuild(
            arguments, lambda t: leaves.setdefault(id(t), _values.detached(t))
        )
        return callee, arguments, with_gradients
    raise InputError(f"the model did not call {call.name} when it ran again")


def _overwritten(callee: Any, arguments: Any) -> set[int]:
    """The ids of the tensors that each call needs a copy of."""
    copies = {id(tensor): tensor.clone() for tensor in _values.tensors(arguments)}
    versions = {key: copy._version for key, copy in copies.items()}

    def run() -> None:
        args, kwargs = _values.rebuild(arguments, lambda tensor: copies[id(tensor)])
        callee(*args, **kwargs)

    run()
    once = {key: c.detach().clone() for key, c in copies.items() if c._version != versions[key]}
    if once:
        run()
    # A ReLU in place changes nothing the second time, and copying would double its cost.
    return {k for k in once if copies[k].requires_grad or not torch.equal(copies[k], once[k])}


def _repeatable(callee: Any, arguments: Any) -> Job:
    args, kwargs = arguments
    copied = _overwritten(callee, arguments)
    values = (*args, *kwargs.values())
    if not copied and all(isinstance(v, torch.Tensor) or _values.is_plain(v) for v in values):
        return lambda: callee(*args, **kwargs)

    def run() -> Any:
        args, kwargs = _values.rebuild(arguments, lambda t: t.clone() if id(t) in copied else t)
        return callee(*args, **kwargs)

    return run


def _backward(output: Any, learners: list[Tensor]) -> Job:
    results = [tensor for tensor in _values.tensors(output) if tensor.grad_fn]
    gradients = [torch.randn_like(result) for result in results]

    wanted = [tensor for tensor in learners if tensor.requires_grad]
    return lambda: torch.autograd.grad(
        results, wanted, gradients, retain_graph=True, allow_unused=True
    )


def _job(step: Step, tree: Tree, call: Call) -> tuple[Job, bool]:
    step.forget_gradients()
    if step.train and call is tree.root:
        return lambda: step.whole(*_values.rebuild(step.arguments)), True
    if step.train and call is tree.root.children[2]:
        step.forward(*step.start()).backward()
        return step.optimizer.step, True
    forward = call.mirrors or call
    callee, arguments, with_gradients = _catch(step, forward)
    with torch.set_grad_enabled(with_gradients):
        job = _repeatable(callee, arguments)
        if not call.mirrors:
            return job, with_gradients
        weights = [] if forward.is_function else list(forward.callee.parameters())
        return _backward(job(), _values.tensors(arguments) + weights), with_gradients


def repeater(step: Step, tree: Tree, call: Call) -> Callable[[int], None]:
    """Gives what runs the node so many times, and waits for the device. It has run once."""
    job, with_gradients = _job(step, tree, call)

    def repeat(count: int) -> None:
        with torch.set_grad_enabled(with_gradients):
            for _ in range(count):
                job()
        step.wait()

    repeat(1)
    return repeat
