"""joulekit.nn without PyTorch: models, tables, and the collector on a board that draws 6 W."""

import ctypes
import itertools
import json
import pickle
import time
from pathlib import Path

import binding
import machines
import networks
import pandas
import pytest
from product import parse
from pytest import approx

jk = binding.package()

from joulekit.nn import _table  # noqa: E402
from joulekit.session import _session_options  # noqa: E402


def about(network="net", device="A", **sizes):
    return _table.SampleStruct(network=network.encode(), device=device.encode(), **sizes)


def tree(*signatures, names=None, **sample):
    """A root, with a leaf for each further signature."""
    nodes = [
        _table.NodeStruct(
            name=(names[i] if names else f"node{i}").encode(),
            type=b"Sleep",
            signature=signature and signature.encode(),
            level=_table.PRIMITIVE if i else _table.MODEL,
            flops=10**15 + i,
            bytes=8,
            latency_s=1,
        )
        for i, signature in enumerate(signatures)
    ]
    return _table.table_of(about(**sample), nodes)


def collect(table, sensors=None, stop_at=None, busy=None, **options):
    """Gives the nodes that ran, the seconds that each was repeated for, and the warnings."""
    ran = {}

    def get_ready(task):
        node = task.node
        if node == stop_at:
            raise KeyboardInterrupt
        ran[node] = 0

        def repeat(count):
            began = time.monotonic()
            while busy and busy(ran[node]) and time.monotonic() < began + 0.002 * count:
                pass
            time.sleep(max(0, began + 0.002 * count - time.monotonic()))
            ran[node] += time.monotonic() - began

        return repeat

    session = _session_options(sensors, {"settle": False})
    options = _table.CollectOptions(
        session=ctypes.addressof(session), **options or {"fixed_s": 0.1}
    )
    return ran, _table.measure("table.csv", table, options, get_ready)


def test_fit_predict_and_save_agree_with_the_command_line():
    table = networks.save("table.csv", networks.machine((1, 1.1, 0.9, 1)))
    profile = networks.save("profile.csv", networks.sample("emu", 448, 8, 64))
    model = jk.nn.fit(Path(table), exclude="dog")
    assert model.to_dict() == networks.nn("fit", table, "--exclude", "dog")
    assert (
        jk.nn.evaluate([table], "flops").mape
        == networks.nn("eval", table, "--method=flops")["mape"]
    )
    assert jk.nn.evaluate(table, test=profile).scored_on == "test"
    frame = pandas.read_csv(table)
    assert jk.nn.fit(frame[frame.network != "dog"]).cv["mape"] == approx(model.cv["mape"])
    model.save("model.json")
    assert jk.nn.load("model.json").to_text(True) == model.to_text(True)
    found = jk.nn.predict("model.json", profile, steps=10)
    assert found.to_dict() == networks.nn("predict", "model.json", profile, "--steps", 10)
    assert found.run.energy_j == approx(10 * found.energy_j) == approx(10 * found.root.energy_j)
    assert [child.type for child in found.node("blocks.1").children] == ["Linear"] * 2 + ["Softmax"]
    assert found.worst[0].name == "blocks.*.up" and "Worst offenders" in str(found)
    assert pickle.loads(pickle.dumps(found)).energy_j == found.energy_j
    found.save_html("page.html")
    assert "blocks.*.up" in Path("page.html").read_text()
    with pytest.raises(jk.ArgumentError, match="48 samples"):
        _ = model.predict(table).energy_j
    with pytest.raises(jk.InputError, match="only one network"):
        jk.nn.evaluate(profile)


def test_models_need_no_pytorch():
    binding.python("import sys, joulekit.nn; assert 'torch' not in sys.modules")


def test_a_saved_profile_keeps_every_name_and_digit():
    names = ["=net", "a,b", 'say "x"', "-1", "'quoted", "é;ü"]
    profile = jk.nn.Profile(tree(*"abcdef", names=names, batch=2, tokens=6, steps=3))
    parse(profile.to_json(), "nn-profile")
    assert profile.run.flops == approx(3e15) and "A run of 3 steps" in str(profile)
    profile.save("profile.csv")
    assert not [row for row in networks.load("profile.csv") if row["node"][0] in "=-"]
    model = jk.nn.fit(networks.save("table.csv", networks.machine()))
    read = model.predict("profile.csv")
    assert [node.name for node in read.nodes] == names and read.root.flops == 10**15
    assert read.to_dict() == model.predict(profile).to_dict() and read.run.steps == 3
    with pytest.raises(jk.ResourceError, match="training table"):
        profile.save("table.csv")


def test_a_tree_must_be_a_tree():
    with pytest.raises(jk.ArgumentError, match="two nodes are named 'a'"):
        tree("x", "y", "z", names=["a", "a", "a"])
    nodes = [_table.NodeStruct(name=b"%d" % i, type=b"T", level=i, parent=2 * i) for i in (0, 1)]
    with pytest.raises(jk.ArgumentError, match="out of order"):
        _table.table_of(about(), nodes)


def test_samples_are_spread_over_networks_and_sizes():
    grid = [("text", batch, length) for batch in (1, 2, 4) for length in (10, 30, 90)]
    grid += [("image", batch, 0) for batch in (1, 2)]
    samples = [about(name, batch=batch, sequence=length) for name, batch, length in grid]

    def chosen(wanted):
        return [point for point, yes in zip(grid, _table.choose(samples, wanted)) if yes]

    assert chosen(5) == [("text", 1, 10), ("text", 2, 30), ("text", 4, 90), *grid[-2:]]
    assert [len(chosen(wanted)) for wanted in range(13)] == [11, *range(1, 12), 11]


def test_identical_nodes_are_measured_once_and_a_pue_multiplies():
    machines.orin_nano()
    ran, warnings = collect(tree("root", "a", "b", "a"), fixed_s=0.1, pue=1.5)
    assert list(ran) == [0, 1, 2]
    rows = networks.load("table.csv")
    for row in rows:
        assert float(row["energy_j"]) / float(row["latency_s"]) == approx(1.5 * 6, rel=0.01)
        assert float(row["latency_s"]) >= 0.002 and 0 < float(row["memory_load_pct"]) < 100
        assert (row["origin"], row["covers"], row["pue"]) == ("measured", "module", "1.5")
    assert rows[1]["energy_j"] == rows[3]["energy_j"]
    ran, _ = collect(tree("other", "b", network="next"), fixed_s=0.1, pue=1.5)
    assert list(ran) == [0] and networks.load("table.csv")[:4] == rows
    assert not collect(tree("a", "b", network="known"), fixed_s=0.1, pue=1.5)[0]
    assert jk.nn.fit("table.csv").networks == ["net", "next", "known"]


@pytest.mark.parametrize("signatures", [("root", "a", "b"), (None, None, None)])
def test_an_interruption_loses_only_the_node_in_hand(signatures):
    machines.orin_nano()
    with pytest.raises(KeyboardInterrupt):
        collect(tree(*signatures), stop_at=2)
    before = networks.load("table.csv")
    assert [bool(row["energy_j"]) for row in before] == [True, True, False]
    assert not _table.is_collected("table.csv", about())
    assert list(collect(tree(*signatures))[0]) == [2]
    after = networks.load("table.csv")
    assert after[:2] == before[:2] and len(after) == 3
    assert _table.is_collected("table.csv", about())
    assert not _table.is_collected("table.csv", about(batch=2))


def test_a_steady_node_stops_at_once_and_an_unsteady_one_gets_longer():
    machines.orin_nano()
    collect(tree("steady"), interval_pct=10, longest_s=200)
    assert float(networks.load("table.csv")[0]["interval_pct"]) <= 10
    Path("table.csv").unlink()
    ran, warnings = collect(
        tree("bursts"), "sim:tx2", busy=lambda s: s % 1 < 0.5, interval_pct=0.001, longest_s=3.5
    )
    row = networks.load("table.csv")[0]
    assert row["origin"] == "simulated" and float(row["interval_pct"]) > 0.001
    assert ran[0] > 1.7 and any("did not reach ±0.001%" in warning for warning in warnings)
    assert any("simulated" in warning for warning in warnings)


@pytest.mark.parametrize("lasting", [False, True])
def test_a_round_without_readings_is_tried_again_but_not_for_ever(lasting):
    machines.orin_nano()
    files = {path: path.read_text() for path in Path("root").rglob("curr*_input")}
    session = _session_options("jetson", {"settle": False})
    options = _table.CollectOptions(session=ctypes.addressof(session), fixed_s=0.2)
    calls = itertools.count(1)

    def repeat(count):
        """Each call is a whole round, but for the first, which warms up."""
        call = next(calls)
        for path in files if call == 2 or (call > 2 and lasting) else ():
            path.write_text("garbage")
        time.sleep(0.5)
        for path, text in files.items():
            if path.read_text() != text:
                path.write_text(text)

    if lasting:
        with pytest.raises(jk.SensorError, match="no whole total"):
            _table.measure("table.csv", tree("root"), options, lambda task: repeat)
    else:
        _table.measure("table.csv", tree("root"), options, lambda task: repeat)
        row = networks.load("table.csv")[0]
        assert float(row["energy_j"]) == approx(6 * float(row["latency_s"]), rel=0.01)
    assert next(calls) > (4 if lasting else 3)


def test_a_gpus_share_and_conditions_are_kept(gpus):
    gpus()
    program = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from test_python_nn import collect, tree
        collect(tree("root"), "nvml:0", fixed_s=0.3, on_gpu=sys.argv[1] == "gpu")
    """  # only a new process finds the stub
    failed = binding.python(program, "cpu", status=1)
    assert "runs on the CPU, which no sensor sees" in failed.stderr
    assert not Path("table.csv").exists()
    binding.python(program, "gpu")
    row = networks.load("table.csv")[0]
    assert row["covers"] == "gpu" and row["gpu_energy_j"] == row["energy_j"]
    assert 0 < float(row["gpu_load_pct"]) <= 100 and 100 < float(row["gpu_clock_mhz"]) < 4000


def test_a_table_is_not_mixed_or_cut_down():
    machines.orin_nano()
    collect(tree("root"))
    before = Path("table.csv").read_bytes()
    with pytest.raises(jk.InputError, match="it is a table of A, and this is B"):
        collect(tree("new", device="B"))
    with pytest.raises(jk.InputError, match="PUE of 1.2"):
        collect(tree("new", batch=2), pue=1.2)
    with pytest.raises(jk.InputError, match="cannot be mixed with these .estimated"):
        collect(tree("new", batch=2), "estimate")
    with pytest.raises(jk.ArgumentError, match="PUE is 1 or more"):
        collect(tree("new", batch=2), pue=0.5)
    assert Path("table.csv").read_bytes() == before
    networks.save("table.csv", [{**row, "notes": "mine"} for row in networks.load("table.csv")])
    with pytest.raises(jk.InputError, match="would be lost"):
        collect(tree("new", batch=2))
    Path("table.csv").write_text(json.dumps({"not": "a table"}))
    with pytest.raises(jk.InputError):
        collect(tree("new"))
