"""Waits for the GPU work that PyTorch, JAX or CuPy has queued.

No framework is imported here, and none is made to start a GPU that it has not started itself.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from sys import modules
from typing import Any, Union

from .errors import ArgumentError

Sync = Union[bool, str, Callable[[], object], None]


class _Torch:
    @staticmethod
    def on_gpu(torch: Any) -> bool:
        # Either is False in a forked child, which cannot use its parent's GPU.
        xpu = modules.get("torch.xpu")
        return bool(torch.cuda.is_initialized() or (xpu and xpu.is_initialized()))

    @staticmethod
    def capturing(torch: Any) -> bool:
        if not torch.cuda.is_initialized():
            return False
        if torch.cuda.is_current_stream_capturing():
            return True
        # Waiting for the device would also spoil a capture that another thread is making.
        stream = torch.cuda.graph.default_capture_stream
        if stream is None or not torch._C._cuda_hasPrimaryContext(torch.cuda.current_device()):
            return False
        with torch.cuda.stream(stream):
            return bool(torch.cuda.is_current_stream_capturing())

    @staticmethod
    def wait(torch: Any) -> None:
        if torch.cuda.is_initialized():
            for device in range(torch.cuda.device_count()):
                if torch._C._cuda_hasPrimaryContext(device):
                    torch.cuda.synchronize(device)
        elif _Torch.on_gpu(torch):
            torch.xpu.synchronize()


class _Jax:
    @staticmethod
    def started() -> bool:
        # Every public way to ask would start the backends.
        return bool(getattr(modules.get("jax._src.xla_bridge"), "_backends", None))

    @staticmethod
    def on_gpu(jax: Any) -> bool:
        return _Jax.started() and jax.default_backend() != "cpu"

    @staticmethod
    def capturing(jax: Any) -> bool:
        return not modules["jax._src.core"].trace_state_clean()

    @staticmethod
    def wait(jax: Any) -> None:
        # JAX cannot wait for a device, only for results.
        if _Jax.started():
            jax.block_until_ready(jax.live_arrays())
            jax.effects_barrier()


class _CuPy:
    @staticmethod
    def on_gpu(cupy: Any) -> bool:
        try:
            return bool(cupy.cuda.driver.ctxGetCurrent())
        except RuntimeError:  # there is no driver, or it has not been started in this process
            return False

    @staticmethod
    def capturing(cupy: Any) -> bool:
        if not _CuPy.on_gpu(cupy) or cupy.cuda.runtime.is_hip:  # CuPy has no capture on HIP
            return False
        return bool(cupy.cuda.get_current_stream().is_capturing())

    @staticmethod
    def wait(cupy: Any) -> None:
        if _CuPy.on_gpu(cupy):
            cupy.cuda.runtime.deviceSynchronize()


_FRAMEWORKS: dict[str, Any] = {"torch": _Torch, "jax": _Jax, "cupy": _CuPy}


def _loaded() -> list[tuple[str, Any, Any]]:
    """One that is still being imported lacks what is asked of it here."""
    found = [(name, framework, modules.get(name)) for name, framework in _FRAMEWORKS.items()]
    return [
        (name, framework, module)
        for name, framework, module in found
        if module and not getattr(module.__spec__, "_initializing", False)
    ]


def _wait(sync: Sync) -> None:
    loaded = _loaded()
    if sync is None:
        chosen = [(each, module) for _, each, module in loaded if each.on_gpu(module)]
    else:
        chosen = [(each, module) for name, each, module in loaded if sync in (True, name)]
    # They share the device, so while one captures, none may wait.
    if (chosen or callable(sync)) and not any(each.capturing(m) for _, each, m in loaded):
        for framework, module in chosen:
            framework.wait(module)
        if callable(sync):
            sync()


def by_default() -> None:
    """Every region pays for this twice, so it finds out quickly that no GPU is in use."""
    try:
        in_use = (
            ("torch" in modules and _Torch.on_gpu(modules["torch"]))
            or ("jax" in modules and _Jax.on_gpu(modules["jax"]))
            or ("cupy" in modules and _CuPy.on_gpu(modules["cupy"]))
        )
    except AttributeError:  # one is half imported
        in_use = True
    if in_use:
        _wait(None)


def waiter(sync: Sync) -> Callable[[], None]:
    if sync is None:
        return by_default
    if sync is False:
        return _never
    if sync is True or callable(sync) or (isinstance(sync, str) and sync in _FRAMEWORKS):
        return functools.partial(_wait, sync)
    raise ArgumentError(
        f"sync is None, True, False, a function, or one of: {', '.join(_FRAMEWORKS)}; not {sync!r}"
    )


def _never() -> None:
    pass
