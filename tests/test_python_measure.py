"""measure() and region(), on a board that always draws 6 W unless a test says otherwise."""

import asyncio
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import binding
import machines
import product
import pytest
from pytest import approx

jk = binding.package()


@pytest.fixture(autouse=True)
def board(own_folder):
    machines.orin_nano()


def measure(**options):
    return jk.measure(settle=False, method="raw", **options)


def counts(result):
    return {region.name: region.count for region in result.regions}


def test_regions_nest_and_carry_work():
    with measure() as run:
        with jk.region("outer", work={"token": 100}) as outer:
            with jk.region("inner"):
                time.sleep(0.1)
            outer.work("token", 20)
        jk.work("request")
    result = run.result
    product.parse(result.to_json())
    outer, inner = result.region("outer"), result.region("inner")
    assert result.total.mean_w == approx(6) and result.total.origin == "measured"
    assert 0.1 <= inner.duration_s <= outer.duration_s <= result.duration_s
    assert outer.total.energy_j == approx(6 * outer.duration_s)
    assert outer.total.per_unit_j == {"token": approx(outer.total.energy_j / 120)}
    assert result.work == {"token": 120, "request": 1}
    assert "inner" in str(result) and str(result) == repr(run)


def test_the_result_is_what_the_command_gives_for_the_recording():
    with measure(output="run.jk") as run, jk.region("a"):
        time.sleep(0.05)
    assert run.result.to_dict() == product.analyze("--method=raw", "run.jk")
    assert str(run.result) == product.joulekit("analyze", "--method=raw", "run.jk").stdout.strip()
    with pytest.raises(jk.ResourceError, match="run.jk: it exists already"):
        measure(output="run.jk").start()
    measure(output="run.jk", overwrite=True).start().stop()
    assert not product.analyze("run.jk")["regions"]


def test_decorators_span_the_work_of_every_kind_of_function():
    @jk.region
    def plain(depth):
        time.sleep(0.02)
        return depth and plain(depth - 1) + 1

    @jk.region("generator")
    def generator():
        time.sleep(0.02)
        return (yield 1)

    @jk.region("coroutine", work={"call": 1})
    async def coroutine():
        await asyncio.sleep(0.02)

    @jk.region("stream")
    async def stream():
        await asyncio.sleep(0.02)
        yield (yield 1)

    async def use():
        await asyncio.gather(coroutine(), coroutine())
        items = stream()
        return [await items.asend(None), await items.asend(2)] + [item async for item in items]

    with measure() as run:
        assert plain(2) == 2 and list(generator()) == [1] and asyncio.run(use()) == [1, 2]
    assert counts(run.result) == {
        plain.__qualname__: 3,
        "generator": 1,
        "coroutine": 2,
        "stream": 1,
    }
    assert all(each.duration_s >= 0.019 and not each.unfinished for each in run.result.regions)
    assert run.result.region("coroutine").work == {"call": 2}


def test_a_measured_function_keeps_its_value_and_gives_each_result():
    results = []

    @measure(on_result=results.append)
    def countdown(n):
        with jk.region("level"):
            return n and countdown(n - 1) + 1

    assert (countdown(10), countdown(1)) == (10, 1)
    assert [counts(each) for each in results] == [{"level": 11}, {"level": 2}]
    assert countdown.measurement.result is results[-1]


def test_one_region_object_serves_many_threads():
    shared, together = jk.region("shared"), threading.Barrier(4)

    def worker(amount):
        with shared:
            together.wait()
            shared.work("item", amount)
            with jk.region(f"inner {amount}"):
                together.wait()

    with measure(each=True) as run:
        threads = [threading.Thread(target=worker, args=(n,)) for n in (1, 2, 3, 4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    found = [each for each in run.result.regions if each.name == "shared"]
    assert sorted(each.work["item"] for each in found) == [1, 2, 3, 4]
    for each in found:
        inner = run.result.region(f"inner {each.work['item']:.0f}")
        assert each.start_s <= inner.start_s and each.duration_s >= inner.duration_s


def test_frames():
    with measure() as run:
        for _ in range(4):
            jk.frame("swap")
    assert counts(run.result) == {"swap": 3}


def test_an_exception_closes_the_region_and_keeps_the_recording():
    with (
        pytest.raises(ZeroDivisionError),
        measure(output="run.jk") as run,
        jk.region("fails", work={"token": 5}),
    ):
        time.sleep(0.02)
        raise ZeroDivisionError
    for document in (run.result.to_dict(), product.analyze("run.jk")):
        failed = product.region(document, "fails")
        assert (failed["count"], failed["unfinished"], failed["work"]) == (1, 0, {})
    assert "JOULEKIT_MARKS" not in os.environ


def test_measurements_nest_and_overlap():
    first, second = measure().start(), measure().start()
    with jk.region("both"):
        pass
    first.stop()
    product.joulekit("mark", "work", "from a child", "2")
    assert counts(second.stop()) == counts(first.result) == {"both": 1}
    assert (first.result.work, second.result.work) == ({}, {"from a child": 2})
    assert "JOULEKIT_MARKS" not in os.environ


def test_a_measurement_out_of_turn_says_so():
    run = measure()
    for action in (run.stop, run.lap, lambda: run.result):
        with pytest.raises(jk.ArgumentError, match="not running|recorded nothing"):
            action()
    with run:
        for action in (run.start, lambda: run.result):
            with pytest.raises(jk.ArgumentError, match="running"):
                action()
    measure().start()  # and forgotten
    assert "JOULEKIT_MARKS" not in os.environ


def test_laps_add_up_to_the_whole():
    counter = machines.rapl("0", "package-0", energy_uj=10**6)
    with measure(sensors="rapl") as run:
        laps = []
        for joules, pause_s in ((1, 1.1), (2, 1.1), (3, 0.05), (4, 0.05)):
            time.sleep(0.03)
            with jk.region("step", work={"token": joules}):
                product.call(
                    "sh", "-c", machines.write((counter, int(counter.read_text()) + joules * 10**6))
                )
                time.sleep(pause_s)
            laps.append(run.lap())
    assert [lap.total.energy_j for lap in laps] == approx([1, 2, 3, 4])
    assert [(counts(lap), lap.work) for lap in laps] == [
        ({"step": 1}, {"token": n}) for n in (1, 2, 3, 4)
    ]
    assert not any("matched no open" in warning for lap in laps for warning in lap.warnings)
    assert run.result.total.energy_j == approx(10)
    # A lap holds the lap before it, for the correction, and not the whole session.
    assert laps[-1]._trace.channel("package-0").values[0] >= 2


WORKERS = """
    import multiprocessing, sys, joulekit

    def task(n):
        with joulekit.region("task", work={"item": n}):
            pass

    def measured(use):
        with joulekit.measure(settle=False) as run:
            use()
        print([(each.name, each.count, each.work["item"]) for each in run.result.regions])

    def own_pool():
        with context.Pool(2) as pool:
            pool.map(task, range(4))

    if __name__ == "__main__":
        context = multiprocessing.get_context(sys.argv[1])
        with context.Pool(2) as older:
            older.map(task, range(4))
            for _ in range(10):  # more than can be attached at a time
                measured(lambda: older.map(task, range(4)))
        measured(own_pool)
        measured(own_pool)
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_mark_whether_they_are_older_or_younger_than_the_measurement(method):
    assert binding.python(WORKERS, method).stdout == "[('task', 4, 6.0)]\n" * 12


def test_regions_reach_joulekit_run_and_a_measurement_inside_it_once_each():
    script = binding.script(WORKERS.replace("range(10)", "range(1)"))
    document = product.run([*script, "spawn"], "--no-settle", env=binding.environment())
    assert product.region(document, "task")["count"] == 16


def test_a_forked_child_that_leaves_the_blocks_ends_neither_the_region_nor_the_measurement():
    done = binding.python("""
        import os, joulekit
        with joulekit.measure(settle=False) as run, joulekit.region("around"):
            child = os.fork()
            if child:
                assert os.waitpid(child, 0)[1] == 0
            with joulekit.region("parent" if child else "child"):
                pass
        if child:
            print([name for name, _, _ in sorted(run.result.occurrences(), key=lambda o: o[2])])
    """)
    assert done.stdout == "['child', 'parent', 'around']\n" and "Error" not in done.stderr


def interrupt(program):
    """Sends SIGINT once the program has printed a line, and gives what it prints after that."""
    options = {"stdout": subprocess.PIPE, "text": True, "env": binding.environment()}
    with product.started(*binding.script(program), **options) as process:
        process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        return process.communicate(timeout=60)[0], process.returncode


def test_ctrl_c_ends_a_measurement_and_keeps_it():
    printed, status = interrupt("""
        import time, joulekit
        try:
            with joulekit.measure(output="run.jk") as run, joulekit.region("long"):
                print(flush=True)
                time.sleep(100)
        finally:
            print(run.result.region("long").unfinished)
    """)
    assert (printed, status) == ("0\n", -signal.SIGINT)
    assert not product.warns(product.analyze("run.jk"), "cut off")


@pytest.mark.parametrize("call", ["read('fifo')", "calibrate(sensors='sim:tx2', duration=100)"])
def test_ctrl_c_does_not_wait_for_the_library(call):
    os.mkfifo("fifo")
    program = f"""
        import joulekit
        try:
            print(flush=True)
            joulekit.{call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert interrupt(program) == ("interrupted\n", 0)


def test_importing_it_loads_nothing_large():
    done = binding.python("""
        import sys, joulekit
        with joulekit.region("nobody measures") as region:
            region.work("token")
        print("libjoulekit.so" in open("/proc/self/maps").read())
        with joulekit.measure(settle=False) as run:
            pass
        str(run.result), run.result.total
        print({"numpy", "pandas", "torch", "transformers"} & set(sys.modules), joulekit.__version__)
    """)
    version = product.joulekit("--version").stdout.split()[1]
    assert done.stdout.split() == ["False", "set()", version]


def test_sensors_are_listed_as_the_command_lists_them():
    assert json.loads(jk.sensors().to_json())["channels"] == product.listing()["channels"]
    with pytest.raises(jk.SensorError, match="rapl") as raised:
        jk.measure("rapl").start()
    assert raised.value.message in product.joulekit("list", "--sensor=rapl", status=1).stderr
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.remedy) == (str(raised.value), raised.value.remedy)


def test_the_example_runs():
    example = product.PROJECT / "examples" / "measure.py"
    done = product.call(sys.executable, example, env=binding.environment())
    assert "J/number" in done.stdout and not list(Path().glob("*.jk"))
