"""The FLOPs and bytes of every operator that runs."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch.utils import flop_counter
from torch.utils._python_dispatch import TorchDispatchMode

from . import _values
from ._values import Tensor

_aten = torch.ops.aten


def _product(matrix: Any, *_: Any, **__: Any) -> int:
    return 2 * math.prod(matrix)


def _recurrence(steps: Any, weights: Any) -> int:
    return 2 * math.prod(steps[:-1]) * sum(math.prod(w) for w in weights if len(w) == 2)


def _convolution_backward(gradient: Any, x: Any, weight: Any, *rest: Any, **_: Any) -> int:
    """Each gradient costs what the convolution did. PyTorch's formula forgets the groups."""
    transposed, wanted = rest[4], rest[7]
    forward = 2 * math.prod(x if transposed else gradient) * math.prod(weight[1:])
    return int(forward * sum(wanted[:2]))


# What PyTorch's counter lacks, or lacked in some version. These take shapes.
_MORE_FORMULAS = {
    "convolution_backward": _convolution_backward,
    "mv": _product,
    "dot": _product,
    "addmv": lambda _, matrix, *__, **___: _product(matrix),
    "mkldnn_rnn_layer": lambda x, a, b, *_, **__: _recurrence(x, [a, b]),
    "mkldnn_rnn_layer_backward": lambda x, a, b, *_, **__: 2 * _recurrence(x, [a, b]),
    "_cudnn_rnn": lambda x, weights, *_, **__: _recurrence(x, weights),
    "_cudnn_rnn_backward": lambda x, weights, *_, **__: 2 * _recurrence(x, weights),
    "_scaled_dot_product_flash_attention_for_cpu": (
        lambda q, k, v, *_, **__: flop_counter.sdpa_flop_count(q, k, v)
    ),
    "_scaled_dot_product_flash_attention_for_cpu_backward": (
        lambda grad, q, k, v, *_, **__: flop_counter.sdpa_backward_flop_count(grad, q, k, v)
    ),
}

# These read only as much of their first argument as they give.
_LOOKUPS = {"embedding", "index_select", "index", "gather", "take"}
# These touch no data, though they are not declared views.
_FREE = {"_unsafe_view", "empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}


def _formulas() -> Any:
    more = {getattr(_aten, name): f for name, f in _MORE_FORMULAS.items() if hasattr(_aten, name)}
    return flop_counter.FlopCounterMode(display=False, custom_mapping=more).flop_registry


def _size(tensor: Tensor) -> int:
    """A broadcast dimension is read once."""
    if tensor.layout != torch.strided or tensor.is_nested:
        count = tensor.values().numel() if tensor.is_sparse_csr else tensor.numel()
        count = tensor._nnz() if tensor.is_sparse else count
    else:
        count = math.prod(
            n if step else min(n, 1) for n, step in zip(tensor.shape, tensor.stride())
        )
    return int(count * tensor.element_size())


class Counter(TorchDispatchMode):  # type: ignore[misc]
    """Running totals, by the formulas of FlopCounterMode.

    That mode's own totals are by module, so they cannot tell two calls of one module apart.
    """

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self._formulas = _formulas()
        self._flops = self._bytes = 0

    def mark(self) -> tuple[int, int]:
        return self._flops, self._bytes

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        output = func(*args, **kwargs)
        operator = getattr(func, "overloadpacket", func)
        name = operator.__name__
        if operator in self._formulas:
            self._flops += self._formulas[operator](*args, **kwargs, out_val=output)
        tags = getattr(func, "tags", ())
        if name in _FREE or getattr(func, "is_view", False) or torch.Tag.inplace_view in tags:
            return output
        read = _values.tensors((output, args[1:], kwargs) if name in _LOOKUPS else (args, kwargs))
        written = _values.tensors(args[0] if output is None and name.endswith("_") else output)
        self._bytes += sum(map(_size, read + written))
        return output
