"""Seeing the calls of modules and functions while a model runs."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

_TYPES = {
    "MatMul": "matmul __matmul__ __rmatmul__ linalg_matmul mm bmm baddbmm mv einsum tensordot",
    "Softmax": "softmax special_softmax",
    "LogSoftmax": "log_softmax",
    "FusedAttention": "scaled_dot_product_attention flex_attention",
    "MultiheadAttention": "multi_head_attention_forward",
    "Linear": "linear addmm",
    "Conv1d": "conv1d",
    "Conv2d": "conv2d",
    "Conv3d": "conv3d",
    "ConvTranspose1d": "conv_transpose1d",
    "ConvTranspose2d": "conv_transpose2d",
    "ConvTranspose3d": "conv_transpose3d",
    "Embedding": "embedding",
    "LayerNorm": "layer_norm",
    "RMSNorm": "rms_norm",
    "GroupNorm": "group_norm",
    "BatchNorm": "batch_norm",
    "ReLU": "relu relu_",
    "GELU": "gelu",
    "SiLU": "silu",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "MaxPool2d": "max_pool2d",
    "AvgPool2d": "avg_pool2d",
    "AdaptiveAvgPool2d": "adaptive_avg_pool2d",
    "Upsample": "interpolate",
    "CrossEntropyLoss": "cross_entropy",
}
# The functions that become nodes, with the type of the module that would do the same.
FUNCTIONS = {name: kind for kind, names in _TYPES.items() for name in names.split()}


class Key(NamedTuple):
    """Finds a call again in another run."""

    callee: int | str  # the id of a module, or the type of a function
    number: int  # among its calls


class Watcher:
    """Is told of each call. Calls nest, and `leave` is for the latest that has not ended."""

    def __init__(self) -> None:
        self.counts: collections.Counter[int | str] = collections.Counter()

    def enter(self, key: Key, callee: Any, args: Any, kwargs: Any) -> None:
        raise NotImplementedError

    def leave(self, output: Any) -> None:
        raise NotImplementedError

    def _enter(self, name: int | str, callee: Any, args: Any, kwargs: Any) -> None:
        self.counts[name] += 1
        self.enter(Key(name, self.counts[name]), callee, args, kwargs)

    @contextlib.contextmanager
    def watching(self, modules: Iterable[Any], functions: bool) -> Iterator[None]:
        def before(module: Any, args: Any, kwargs: Any) -> None:
            self._enter(id(module), module, args, kwargs)

        def after(module: Any, args: Any, output: Any) -> None:
            self.leave(output)

        with contextlib.ExitStack() as undo:
            for module in modules:
                undo.enter_context(
                    module.register_forward_pre_hook(before, prepend=True, with_kwargs=True)
                )
                undo.enter_context(module.register_forward_hook(after, always_call=True))
            if functions:
                undo.enter_context(_Functions(self))
            yield


class _Functions(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self._watcher = watcher

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        kind = FUNCTIONS.get(getattr(func, "__name__", ""))
        if not kind:
            return func(*args, **kwargs)
        self._watcher._enter(kind, func, args, kwargs)
        output = None
        try:
            output = func(*args, **kwargs)
        finally:
            self._watcher.leave(output)
        return output


def hookable(model: Any) -> list[Any]:
    """Its modules but itself. TorchScript takes no hooks, so it counts towards its caller."""
    scripts = getattr(torch.jit, "ScriptModule", ())
    return [part for part in model.modules() if part is not model and not isinstance(part, scripts)]
