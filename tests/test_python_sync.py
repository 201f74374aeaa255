"""When a region waits for a GPU. Stand-ins play PyTorch and CuPy, which need one to be tried."""

import contextlib
import sys
import types
from types import SimpleNamespace as Space

import binding
import machines
import pytest

jk = binding.package()


@pytest.fixture
def gpu(monkeypatch):
    """The state of both stand-ins. `waits` has an entry for each wait."""
    state = Space(waits=[], contexts={1}, capturing=set(), stream="default", cupy_started=False)

    @contextlib.contextmanager
    def use_stream(stream):
        before, state.stream = state.stream, stream
        yield
        state.stream = before

    def cupy_context():
        if not state.cupy_started:
            raise RuntimeError("CUDA_ERROR_NOT_INITIALIZED")
        return 0x1000

    torch, cupy = types.ModuleType("torch"), types.ModuleType("cupy")
    torch._C = Space(_cuda_hasPrimaryContext=lambda device: device in state.contexts)
    torch.cuda = Space(
        is_initialized=lambda: bool(state.contexts),
        device_count=lambda: 3,
        current_device=lambda: 1,
        synchronize=lambda device: state.waits.append(f"torch {device}"),
        is_current_stream_capturing=lambda: state.stream in state.capturing,
        stream=use_stream,
        graph=Space(default_capture_stream="side"),
    )
    cupy.cuda = Space(
        driver=Space(ctxGetCurrent=cupy_context),
        runtime=Space(is_hip=False, deviceSynchronize=lambda: state.waits.append("cupy")),
        get_current_stream=lambda: Space(is_capturing=lambda: "cupy" in state.capturing),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.delitem(sys.modules, "torch.xpu", raising=False)
    machines.orin_nano()
    with jk.measure(settle=False, sync=False) as state.run:
        yield state


def waits(gpu, **options):
    gpu.waits.clear()
    with jk.region("r", **options):
        gpu.waits.append("body")
    return gpu.waits


def test_by_default_it_waits_at_both_edges_for_the_gpus_that_are_in_use(gpu):
    assert waits(gpu) == ["torch 1", "body", "torch 1"]
    gpu.contexts, gpu.cupy_started = {0, 2}, True
    assert waits(gpu)[:4] == ["torch 0", "torch 2", "cupy", "body"]
    gpu.contexts, gpu.cupy_started = set(), False
    assert waits(gpu) == waits(gpu, sync=True) == ["body"]


def test_the_caller_can_choose(gpu):
    gpu.cupy_started = True
    assert waits(gpu, sync=False) == ["body"]
    assert waits(gpu, sync="cupy") == ["cupy", "body", "cupy"]
    assert waits(gpu, sync=lambda: gpu.waits.append("own")) == ["own", "body", "own"]
    with pytest.raises(jk.ArgumentError, match="torch, jax, cupy"):
        jk.region("r", sync="tensorflow")


@pytest.mark.parametrize("stream", ["default", "side", "cupy"])
@pytest.mark.parametrize("sync", [None, True, "torch", "cupy", pytest.fail])
def test_nothing_waits_while_a_graph_is_captured(gpu, stream, sync):
    gpu.cupy_started, gpu.capturing = True, {stream}
    assert waits(gpu, sync=sync) == ["body"]


def test_nothing_waits_when_nobody_measures(gpu):
    gpu.run.stop()
    assert waits(gpu) == ["body"]


def test_a_measurement_waits_at_its_own_edges(gpu):
    with jk.measure(settle=False):
        gpu.waits.append("body")
    assert gpu.waits == ["torch 1", "body", "torch 1"]


def test_a_wait_that_fails_still_closes_the_region(gpu):
    with pytest.raises(IndexError), jk.region("r", sync=[None].pop):
        pass
    assert gpu.run.stop().region("r").unfinished == 0


@pytest.mark.heavy
def test_real_jax_is_waited_for_but_not_while_it_traces():
    pytest.importorskip("jaxlib")
    binding.python("""
        import jax, joulekit
        from jax._src import xla_bridge

        @jax.jit
        def slow(x):
            with joulekit.region("traced", sync=lambda: 1 / 0):
                return jax.lax.fori_loop(0, 30, lambda _, x: jax.numpy.tanh(x @ x), x)

        with joulekit.measure("sim:tx2", settle=False, sync=True):
            assert not xla_bridge.backends_are_initialized()
            x = jax.numpy.ones((400, 400))
            with joulekit.region("queued", sync="jax"):
                y = slow(x)
            assert y.is_ready()
    """)


@pytest.mark.heavy
def test_real_pytorch_has_what_the_stand_in_has():
    binding.python("""
        import torch, joulekit
        with joulekit.measure("sim:tx2", settle=False), joulekit.region("r", sync="torch"):
            torch.ones(3).sum()
        assert not torch.cuda.is_initialized() and torch.cuda.graph.default_capture_stream is None
        assert callable(torch.cuda.is_current_stream_capturing) and callable(torch.xpu.synchronize)
        assert not torch.backends.cuda.is_built() or callable(torch._C._cuda_hasPrimaryContext)
    """)
