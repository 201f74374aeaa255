"""One inference or training step of a model, which can be run again and again."""

from __future__ import annotations

import collections
import contextlib
import itertools
import platform
import random
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from .. import _native
from ..errors import ArgumentError
from . import _values
from ._table import SampleStruct
from ._values import Tensor


def _own_loss(output: Any) -> Tensor:
    """The model's loss. Without one, any number that depends on the output costs about as much."""
    loss = output.get("loss") if isinstance(output, Mapping) else getattr(output, "loss", None)
    results = [t for t in _values.tensors(output if loss is None else loss) if t.requires_grad]
    if not results:
        raise ArgumentError("nothing in the model's output has a gradient", "Give `loss`.")
    if results[0].dim() == 0:
        return results[0]
    return sum(result.float().square().mean() for result in results)


def _only_device(tensors: list[Tensor]) -> Any:
    others = {tensor.device for tensor in tensors if tensor.device.type != "cpu"}
    if len(others) > 1 or any(device.type != "cuda" for device in others):
        names = ", ".join(sorted(map(str, others)))
        raise ArgumentError(f"the model must be on the CPU or on one CUDA device, not on {names}")
    return others.pop() if others else torch.device("cpu")


def _cpu_name() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return f"{platform.machine()} CPU"


class Step:
    def __init__(
        self,
        model: Any,
        inputs: Any,
        train: bool = False,
        loss: Callable[[Any], Tensor] | None = None,
        optimizer: Any = None,
    ) -> None:
        if not isinstance(model, torch.nn.Module):
            raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
        self.model = getattr(model, "_orig_mod", model)  # hooks cannot see into compiled code
        self.train = bool(train or loss or optimizer)
        self._loss = loss or _own_loss
        self.optimizer = optimizer
        self._learners: list[Tensor] = []
        if isinstance(inputs, Mapping):
            arguments: Any = (), dict(inputs)
        else:
            arguments = inputs if type(inputs) is tuple else (inputs,), {}
        with torch.inference_mode(False):
            self.arguments = _values.rebuild(arguments, lambda t: _values.detached(t.clone()))
        self.inputs = _values.tensors(self.arguments)
        self.device = _only_device([*self.model.parameters(), *self.model.buffers(), *self.inputs])

    def sample(self, network: str, **known: float | None) -> SampleStruct:
        """Sizes that are not `known` come from the first tensor. Integers are taken for tokens."""
        keywords = self.arguments[1]
        first = keywords.get("input_ids", self.inputs[0] if self.inputs else None)
        shape = _values.shape(first) if first is not None else ()
        is_text = len(shape) == 2 and first.dtype in (torch.int64, torch.int32)
        batch = known.get("batch") or (shape[0] if len(shape) > 1 else 0)
        sequence = known.get("sequence") or (shape[1] if is_text else 0)
        shapes = ["x".join(map(str, _values.shape(tensor))) for tensor in self.inputs[:4]]
        types = {str(p.dtype).partition(".")[2] for p in self.model.parameters()}
        threads = torch.get_num_threads()
        if self.device.type == "cuda":
            device = torch.cuda.get_device_name(self.device)
        else:
            device = f"{_cpu_name()} with {threads} thread{'s' * (threads > 1)}"
        return SampleStruct(
            network=_native.text(network, "name"),
            device=_native.text(device, "device"),
            input=" ".join(filter(None, [*shapes, *sorted(types)])).encode(),
            training=self.train,
            batch=_native.number(batch, "batch"),
            sequence=_native.number(sequence, "sequence"),
            tokens=_native.number(known.get("tokens") or batch * sequence, "tokens"),
            steps=_native.number(known.get("steps") or 0, "steps"),
        )

    def start(self) -> tuple[Any, Any]:
        """Gives fresh arguments, and makes the next run take the same branches as others."""
        torch.default_generator.manual_seed(0)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(0)
        random.seed(0)
        self.wait()
        arguments: tuple[Any, Any] = _values.rebuild(self.arguments)
        return arguments

    def forward(self, args: Any, kwargs: Any) -> Any:
        """Gives the output, or in training the loss."""
        output = self.model(*args, **kwargs)
        return self._loss(output) if self.train else output

    def update(self) -> None:
        self.optimizer.step()
        self.forget_gradients()

    def forget_gradients(self) -> None:
        for tensor in self._learners:
            tensor.grad = None

    def whole(self, args: Any, kwargs: Any) -> None:
        result = self.forward(args, kwargs)
        if self.train:
            result.backward()
            self.update()

    def wait(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Whatever is run inside, the model, the optimiser and the generators end as they began."""
        with contextlib.ExitStack() as undo:
            gpus = [self.device] if self.device.type == "cuda" else []
            undo.enter_context(torch.inference_mode(False))
            undo.enter_context(torch.set_grad_enabled(self.train))
            undo.enter_context(torch.random.fork_rng(devices=gpus))
            undo.callback(random.setstate, random.getstate())
            for gpu in gpus:
                undo.enter_context(torch.cuda.device(gpu))
            for module in self.model.modules():
                if hasattr(module, "training"):  # a frozen script has none
                    undo.callback(setattr, module, "training", module.training)
                for name, buffer in module.named_buffers(recurse=False):
                    undo.callback(setattr, module, name, buffer)
                    _keep(buffer, undo)
            # Parts of a model that is training may be frozen on purpose.
            if not (self.train and self.model.training):
                self.model.train(self.train)
            if self.train:
                self._borrow_optimizer(undo)
            yield

    def _borrow_optimizer(self, undo: contextlib.ExitStack) -> None:
        """With a learning rate of 0 it does the same work, and each run sees the same weights."""
        trained = [p for p in self.model.parameters() if p.requires_grad]
        if not trained and not self.optimizer:
            raise ArgumentError("the model has no parameter to train")
        optimizer = self.optimizer = self.optimizer or torch.optim.AdamW(trained)
        undo.callback(setattr, optimizer, "state", optimizer.state)
        optimizer.state = collections.defaultdict(dict)
        for group in optimizer.param_groups:
            undo.callback(group.update, dict(group))
            if group.get("lr") is not None:
                group["lr"] = group["lr"] * 0
        stepped = (p for group in optimizer.param_groups for p in group["params"])
        self._learners = list({id(p): p for p in itertools.chain(trained, stepped)}.values())
        for parameter in self._learners:
            undo.callback(setattr, parameter, "grad", parameter.grad)
            _keep(parameter, undo)
        self.forget_gradients()


def _keep(tensor: Tensor, undo: contextlib.ExitStack) -> None:
    """The copy is in the host's memory, which leaves the GPU's to the step."""
    if torch.nn.parameter.is_lazy(tensor) or tensor.layout != torch.strided:
        return
    saved = tensor.detach().to("cpu", copy=True)

    def restore() -> None:
        if tensor.shape == saved.shape and not torch.equal(tensor.detach().cpu(), saved):
            tensor.data.copy_(saved)

    undo.callback(restore)
