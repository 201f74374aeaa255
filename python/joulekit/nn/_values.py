"""The tensors in whatever a module takes or gives."""

from __future__ import annotations

import copy
import enum
from collections.abc import Callable
from typing import Any

import torch

Tensor = Any
_DEEPEST = 8  # objects may refer to each other in a circle


def is_plain(value: object) -> bool:
    """Whether a call cannot change it, or is meant to share it."""
    plain = (type(None), int, float, str, enum.Enum, torch.dtype, torch.device, torch.Size)
    return isinstance(value, plain) or callable(value)


def rebuild(value: Any, change: Callable[[Tensor], Tensor] = lambda t: t, depth: int = 0) -> Any:
    """A copy with each tensor changed. Objects are copied too: a call may add to its cache."""
    if isinstance(value, torch.Tensor):
        return change(value)
    if is_plain(value) or depth == _DEEPEST:
        return value
    if isinstance(value, (list, tuple)):
        items = [rebuild(item, change, depth + 1) for item in value]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    if not isinstance(value, dict) and not getattr(value, "__dict__", None):
        return value
    copied = copy.copy(value)
    members = copied if isinstance(copied, dict) else vars(copied)
    for key, item in list(members.items()):
        members[key] = rebuild(item, change, depth + 1)
    return copied


def tensors(value: Any, depth: int = 0) -> list[Tensor]:
    if isinstance(value, torch.Tensor):
        return [value]
    if is_plain(value) or depth == _DEEPEST:
        return []
    if not isinstance(value, (list, tuple)):
        value = (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
    return [tensor for item in value for tensor in tensors(item, depth + 1)]


def shape(tensor: Tensor) -> tuple[int, ...]:
    return (tensor.numel(),) if tensor.is_nested else tuple(tensor.shape)


def describe(value: Any) -> object:
    """What decides the work that is done on it, but for its tensors' values."""
    if isinstance(value, torch.Tensor):
        dense = value.layout == torch.strided and not value.is_nested
        return shape(value), value.dtype, value.requires_grad, dense and value.stride()
    if isinstance(value, dict):
        return [(key, describe(item)) for key, item in value.items()]
    if isinstance(value, (list, tuple)):
        return [*map(describe, value)]
    # The repr of other things may hold an address. A cache grows from layer to layer, and what a
    # layer does with it shows in its FLOPs and bytes.
    return value if is_plain(value) and not callable(value) else type(value).__name__


def detached(tensor: Tensor) -> Tensor:
    return tensor.detach().requires_grad_(tensor.requires_grad)
