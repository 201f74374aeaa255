"""Nothing that Python passes can crash the interpreter, and the binding agrees with the headers."""

import ctypes
import importlib
import re
from pathlib import Path

import binding
import product
import pytest

jk = binding.package()

MODULES = (
    *("analysis", "calibration", "output", "reading", "session", "trace"),
    *("model.clustering", "model.fitting", "model.predicting", "model.training"),
    *("nn._table", "nn.fitting"),
)


def test_every_struct_is_laid_out_as_its_header_says():
    structs = {
        each
        for name in MODULES
        for each in vars(importlib.import_module(f"joulekit.{name}")).values()
        if isinstance(each, type) and issubclass(each, jk._native.Sized)
    }
    lines = ["#include <joulekit/joulekit.h>"]
    for struct in structs:
        words = re.findall("[A-Z][a-z]+", struct.__name__.removesuffix("Struct"))
        name = "_".join(["jk", *["nn"] * (".nn." in struct.__module__), *words]).lower()
        for member, kind in struct._fields_:
            size = f"sizeof(((({name} *)0)->{member})) == {ctypes.sizeof(kind)}"
            offset = f"offsetof({name}, {member}) == {getattr(struct, member).offset}"
            lines.append(f'_Static_assert({offset} && {size}, "{name}.{member}");')
    assert len(structs) >= 21
    Path("layout.c").write_text("\n".join(lines))
    product.call("cc", "-fsyntax-only", f"-I{product.PROJECT}/include", "layout.c")


def test_declared_attributes_are_keys_of_the_schema():
    schema = (product.PROJECT / "schemas/result.json").read_text()
    for kind in vars(jk.result).values():
        if isinstance(kind, type) and issubclass(kind, jk._document.Record):
            for name in vars(kind).get("__annotations__", ()):
                assert name.startswith("_") or f'"{name}":' in schema, (kind, name)


def test_errors_carry_the_librarys_message_and_remedy():
    product.write_table("log.csv", "time_s,power_w", [(0, 1), (1, 1)])
    with pytest.raises(OSError, match="absent.csv: .*No such file"):
        jk.read("absent.csv")
    with pytest.raises(jk.ArgumentError) as raised:
        jk.analyze("log.csv", responses="slow")
    printed = product.joulekit("analyze", "log.csv", "--response=slow", status=2).stderr
    assert raised.value.remedy and str(raised.value) in printed
    with pytest.raises(TypeError, match="did you mean 'responses'"):
        jk.analyze("log.csv", response="lag:1s")
    with pytest.raises(jk.ArgumentError, match="NUL"):
        jk.read("log.csv\0.gz")
    with pytest.raises(jk.ArgumentError, match="period: .*unit"):
        jk.measure(period="10")


def test_a_misspelt_channel_fails_before_the_block_runs():
    with pytest.raises(jk.Error, match="tx3"), jk.measure("sim:tx2", channels="tx3"):
        pytest.fail("it ran")


ODD_VALUES = r"""
    import faulthandler, inspect, threading, warnings, numpy as np, joulekit as jk
    faulthandler.enable()
    warnings.simplefilter("ignore")
    table = {"time_s": [0, 1, 2], "power_w": [1, 2, 3]}
    trace = jk.read(table)
    result = jk.analyze(trace)
    ODD = [None, True, -1, 2**70, 1e300, 1e-300, float("nan"), float("inf"), "", "\0", "\ud800",
           "%s%n", "x" * 70000, b"\xff", [], [None], [[]], [("a", 2, 1)], ["a"] * 3000, {}, {1: 2},
           {"a": [[]]}, np.zeros((2, 2)), object(), trace, [trace, trace], result, print]

    def measure(**options):
        with jk.measure(**{"sensors": "sim:tx2", "settle": False, **options}) as run:
            pass
        return run.result

    def region(unit="u", amount=1, **options):
        with jk.region(**{"name": "r", **options}) as opened:
            opened.work(unit, amount)

    def keywords(function, *more):
        named = inspect.signature(function).parameters.values()
        own = [each.name for each in named if each.kind != each.VAR_KEYWORD]
        return own + [key for each in more for key in each.__annotations__]

    tried = 0
    def sweep(function, names, **usual):
        global tried
        for name in names:
            for value in ODD[: -1 if name in ("sensors", "name") else None]:  # it would decorate
                tried += 1
                try:
                    repr(function(**{**usual, name: value}))
                except (jk.Error, TypeError, ValueError, KeyError, OverflowError, OSError):
                    pass

    sweep(jk.analyze, keywords(jk.analyze, jk.analysis.Options), source="log.csv")
    sweep(jk.calibrate, ["channels", "reference", "reference_channels", "offset"], source=trace)
    sweep(jk.export, keywords(jk.export), source=trace, path="out.csv")
    sweep(jk.report, keywords(jk.report), results=result, path="out.svg")
    recording = [key for key in jk.session.SessionOptions.__annotations__ if key != "settle"]
    sweep(measure, ["sensors", "on_result", *recording])
    sweep(jk.sensors, ["sensors"])
    sweep(result.curve, ["channel"])
    sweep(jk.Trace, ["handle"])
    sweep(jk.Result, ["handle"])
    with jk.measure("sim:tx2", settle=False) as run:
        sweep(region, ["name", "work", "sync", "unit", "amount"])
        sweep(jk.frame, ["name"])
        sweep(jk.work, ["unit", "amount"], unit="u")
    repr(run.result)

    # One measurement, pulled at from several threads.
    def pull(action):
        for _ in range(20):
            try:
                action()
            except jk.ArgumentError:
                pass
    actions = (run.start, run.start, run.lap, run.stop, run.stop, lambda: jk.analyze(trace).curve())
    threads = [threading.Thread(target=pull, args=(each,)) for each in actions]
    [each.start() for each in threads]
    [each.join() for each in threads]
    print(tried)
"""


def test_odd_values_in_every_argument_raise_and_never_crash():
    product.write_table("log.csv", "time_s,power_w", [(0, 1), (1, 2), (2, 3)])
    done = binding.python(ODD_VALUES)
    assert int(done.stdout.split()[-1]) > 1000 and not done.stderr


def test_keywords_are_spelt_and_shaped_alike_everywhere():
    log = product.write_table("log.csv", "a,b", [(0, 2000), (1, 2000)])
    assert jk.analyze(log, columns={"time": 1, "power": "b:mW"}).total.energy_j == 2
    jk.export(log, "timeline", output_format="json", columns=["time=a:s", "power=b:W"])
    assert "traceEvents" in Path("timeline").read_text()
    with jk.measure("sim:tx2", settle=False, counters="task-clock") as run:
        pass
    assert "task-clock" in run.result.to_json()  # as a channel, or as a warning that it is refused
