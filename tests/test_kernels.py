"""`run --kernels`, through a stub CUPTI, and kernels' energy on simulated recordings."""

import re

import numpy as np
import pytest
from product import PROGRAMS, analyze, channel, joulekit, only, region, run, warns
from pytest import approx
from recordings import Recording

STUB = PROGRAMS / "cupti" / "libcupti.so"
PROGRAM = PROGRAMS / "cuda_program"
needs_stub = pytest.mark.skipif(not STUB.exists(), reason="no CUPTI headers to build the stub with")
GROUP = "[short kernels]"


@pytest.fixture
def traced(gpus, monkeypatch):
    """Two stub GPUs at 100 W and 200 W, which CUDA numbers the other way round."""
    gpus(gpus=2)
    monkeypatch.setenv("JOULEKIT_CUPTI", str(STUB))

    def trace(steps, *flags):
        named = f"gpu 0 {'1' * 8}aaaabbbbcccc{'0' * 12} gpu 1 {'0' * 8}aaaabbbbcccc{'0' * 12} "
        options = ("--kernels", "--sensor", "nvml", "--no-settle", "--method", "raw", *flags)
        return run([PROGRAM, *(named + steps).split()], *options)

    return trace


def joules(figures, key="energy_j"):
    return figures["total"][key]


@needs_stub
@pytest.mark.parametrize("old", [False, True])
def test_kernels_copies_and_ranges_are_regions_on_their_own_gpus(traced, monkeypatch, old):
    if old:
        monkeypatch.setenv("STUB_CUPTI_OLD", "1")
    found = traced(
        "work _Z4gemmIfEvPT_i 0 7 100000 150000 2 200000 work copy 1 3 100000 200000 1 0 "
        "work memset 1 3 300000 100000 1 0 range forward 50000 500000 wait 600000",
        "--channel",
        "nvml/GPU-00000000-aaaa-bbbb-cccc-000000000000/instant",
        "--channel",
        "nvml/GPU-11111111-aaaa-bbbb-cccc-000000000000/instant",
    )
    gemm = region(found, "void gemm<float>(float*, int)")
    assert (gemm["count"], gemm["duration_s"], gemm["on_gpu"]) == (2, approx(0.3), True)
    assert joules(gemm) == approx(200 * 0.3)
    assert joules(region(found, "[copy from GPU]")) == approx(100 * 0.2)
    assert joules(region(found, "[memset]")) == approx(100 * 0.1)
    forward = region(found, "forward")
    assert joules(forward) == approx(300 * 0.45, rel=1e-3) and "on_gpu" not in forward
    assert joules(forward, "attributed_j") == approx(300 * 0.45 - 60 - 20 - 10, rel=1e-2)
    assert not warns(found, "CUDA") and not warns(found, "CUPTI")


@needs_stub
def test_full_buffers_lose_nothing_though_they_outrun_the_ring(traced):
    found = traced("work tiny 0 7 1000 1 150000 2 wait 400000")
    assert (region(found, "tiny")["count"], found["lost_marks"]) == (150000, 0)
    assert region(found, "tiny")["grouped"] and region(found, GROUP)["count"] == 1


@needs_stub
def test_long_names_stay_apart_and_whole(traced):
    names = ["k" * 700 + ending for ending in "ab"]
    found = traced("".join(f"work {name} 0 7 1000 10 1 0 " for name in names) + "wait 20000")
    assert [region(found, name)["count"] for name in names] == [1, 1]


@needs_stub
def test_dropped_and_unfinished_records_are_counted(traced):
    found = traced("work a 0 7 1000 300000 1 0 drop 5 unfinished wait 400000")
    assert found["lost_marks"] == 6 and warns(found, "CUPTI dropped 6 record(s)")
    assert region(found, "a")["total"]["status"] == "partial"


@needs_stub
def test_an_exit_without_a_flush_keeps_the_earlier_kernels_and_says_so(traced):
    found = traced("work early 0 7 1000 1000 1 0 flushed _exit")
    assert region(found, "early")["count"] == 1 and warns(found, "1 CUDA process(es) were killed")


@needs_stub
def test_a_forked_child_does_not_send_the_kernels_again(traced, monkeypatch):
    # In the child, the search for leaks would wait for ever on a lock that another thread had.
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    found = traced("work a 0 7 1000 1000 3 2000 fork wait 20000")
    assert region(found, "a")["count"] == 3 and not warns(found, "CUDA")


@needs_stub
def test_repeats_and_a_stored_recording(traced):
    found = traced("work a 0 7 1000 150000 1 0 wait 200000", "-r", "2", "-o", "kernels.jk")
    assert [joules(region(one, "a")) for one in found["runs"]] == approx([30, 30], rel=0.2)
    joulekit("export", "kernels.jk", "-o", "copy.jk")
    assert analyze("copy.jk", "--method", "raw")["regions"] == found["regions"]


@needs_stub
@pytest.mark.parametrize(
    "variable, value, words",
    [
        ("STUB_CUPTI_FAIL", "35", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("STUB_CUPTI_FAIL", "39", "another profiler is attached"),
        ("JOULEKIT_CUPTI", "absent.so", "CUPTI cannot be loaded; install"),
        ("CUDA_INJECTION64_PATH", "other.so", "another profiler has set CUDA_INJECTION64_PATH"),
    ],
)
def test_what_stops_the_tracer_is_a_warning_with_a_remedy(
    traced, monkeypatch, variable, value, words
):
    monkeypatch.setenv(variable, value)
    found = run([PROGRAM], "--kernels", "--sensor", "nvml", "--no-settle")
    assert words in only(w for w in found["warnings"] if "kernels" in w)
    assert found["exit_status"] == 0 and found["total"]


def test_a_program_without_cuda_is_still_measured():
    found = run("exit 7", "--kernels", "--no-settle", status=7)
    assert warns(found, "the command never started CUDA") and found["total"]


def sensed(edges_s, levels_w):
    """The load as an NVIDIA GPU shows it: a 100 ms mean, renewed every 100 ms."""
    running_j = np.concatenate([[0], np.cumsum(np.diff(edges_s) * levels_w)])

    def value(t):
        renewed = np.floor((t - 0.037) * 10) / 10 + 0.037
        return (
            10 * np.diff([np.interp(renewed - d, edges_s, running_j) for d in (0.1, 0)], axis=0)[0]
        )

    return value


def simulated(kernels, end_s, **keys):
    """Kernels are (name, start, end, watts), on a GPU that idles at 60 W."""
    edges = [-5, *(time for _, a, b, _ in kernels for time in (a, b)), end_s + 5]
    levels = [60, *(watts for *_, w in kernels for watts in (w, 60))]
    keys = {"device": "GPU-a", "response": "boxcar:100ms@100ms", "limit_w": 400, **keys}
    made = Recording(0, end_s, "n1").channel("nvml/a", sensed(edges, levels), 0.0097, **keys)
    for name, start_s, stop_s, _ in kernels:
        made.kernel(name, start_s, stop_s, "GPU-a")
    return made


def test_short_kernels_are_resolved_across_their_repeats():
    random = np.random.default_rng(1)
    kernels, now = [], 1.0
    while now < 40:
        name, length, watts = [("hot", 0.008, 350), ("cool", 0.005, 150)][random.random() < 0.5]
        kernels.append((name, now, now + length, watts))
        now += length + random.exponential(0.02)
    found = analyze(simulated(kernels, 42).save("run.jk"))
    for name in ("hot", "cool"):
        true_j = sum((b - a) * w for n, a, b, w in kernels if n == name)
        total = region(found, name)["total"]
        assert total["status"] == "ok" and total["energy_j"] == approx(true_j, rel=0.001)
        assert total["interval_j"][0] <= true_j <= total["interval_j"][1]


@pytest.mark.parametrize("period_s, first, second", [(0.001, 0.45, 0.45), (0.004, 0.25, 0.65)])
def test_kernels_that_always_run_together_are_grouped_and_marked(period_s, first, second):
    kernels = [
        (name, at + start * period_s, at + (start + part) * period_s, watts)
        for burst in range(4)
        for at in 1 + 2 * burst + np.arange(round(1 / period_s)) * period_s
        for name, start, part, watts in (
            ("first", 0, first, 380),
            ("second", first + 0.05, second, 120),
        )
    ]
    path = simulated(kernels, 10).save("run.jk")
    found = analyze(path)
    assert joules(region(found, GROUP)) == approx(
        4 * (first * 380 + second * 120 + 0.1 * 60), rel=0.01
    )
    for name in ("first", "second"):
        assert region(found, name)["grouped"]
        assert region(found, name)["total"]["status"] == "unresolved"
    assert re.search(r"^first .*see \[short kernels\]", joulekit("analyze", path).stdout, re.M)


def test_a_kernels_interval_ends_within_its_runs():
    made = Recording(0, 5, "n1").channel(
        "nvml/a", lambda t: 100 + 50 * np.sin(3 * t), 0.1, response=None, response_stdev_s=0.5
    )
    for start_s in np.arange(1, 4, 0.002):
        made.kernel("a", start_s, start_s + 1e-4, "GPU-a")
    found = analyze(made.save("run.jk"))
    assert region(found, "a")["total"]["interval_j"] == [0, found["total"]["interval_j"][1]]


def steady(watts):
    return lambda t: np.full_like(t, watts)


def test_concurrent_kernels_share_the_energy():
    made = Recording(0, 5, "n1").channel("nvml/a", steady(100), device="GPU-a")
    path = made.kernel("a", 1, 3, "GPU-a").kernel("b", 2, 4, "GPU-a", stream=2).save("run.jk")
    assert [joules(r, "attributed_j") for r in analyze(path)["regions"]] == approx([150, 150])
    assert re.search(r"^a +1 +2.00 s +150 J .*shared", joulekit("analyze", path).stdout, re.M)


def test_on_a_jetson_a_kernel_draws_on_the_gpus_rail_or_else_the_module():
    module = Recording(0, 5, "n1").channel("jetson/in", steady(10), role="module")
    module.kernel("a", 1, 3, "GPU-a").save("module.jk")
    module.channel("jetson/gpu", steady(4), parent="jetson/in").save("rail.jk")
    assert joules(region(analyze("module.jk"), "a")) == approx(20)
    kernel = region(analyze("rail.jk"), "a")
    assert (joules(kernel), kernel["total"]["covers"]) == (approx(8), ["gpu"])
    assert not channel(kernel, "jetson/in")["in_total"]


@pytest.mark.parametrize("devices", [["GPU-b"], ["GPU 0", "GPU 1"]])
def test_a_kernel_on_a_gpu_that_was_not_measured_has_no_energy(devices):
    made = Recording(0, 5, "n1")
    for device in devices:
        made.channel(f"nvml/{device}", steady(100), device=device)
    found = analyze(made.kernel("a", 1, 3, "GPU-a").save("run.jk"))
    assert region(found, "a")["total"]["status"] == "missing"
    assert warns(found, "no channel is known to measure GPU-a")
