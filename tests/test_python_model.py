"""joulekit.model gives what the command line does."""

import gc
import pickle
from pathlib import Path

import binding
import chips
import numpy as np
import pandas
import pytest
from chips import COSTS, chip, save
from pytest import approx

jk = binding.package()


def test_fit_takes_every_option_of_the_command_line():
    table = chip(noise=0.02, leakage=0.01)
    Path("sets.txt").write_text("alu,loads,idle_a\nfpu,idle_b\n")
    Path("volts.csv").write_text("MHz,V\n200,0.8\n600,0.8\n1000,1.1\n")
    Path("idle.csv").write_text("MHz,W\n200,0.6\n400,0.9\n")
    common = {"counts": "per-cycle", "split": chips.split(["w0", "w1", "w2"], ["w3", "w4"])}
    for options in (
        {"select": "exhaustive", "criterion": "deviation", "max_counters": 2, "kind": "physical"},
        {"select": "pearson", "min_correlation": 0.1, "max_correlation": 0.5, "exclude": "loads"},
        {"form": "QMLR", "temperature": True, "compare": True, "counters": "alu,loads"},
        {"counters": "alu", "candidates": "loads,fpu", "together": "sets.txt"},
        {"anchor": "400MHz", "static": "0.3W", "frequencies": "400MHz"},
        {"idle": "idle.csv", "voltage_table": "volts.csv", "workloads": "w0,w1,w3"},
    ):
        words = [(f"--{key.replace('_', '-')}", value) for key, value in (common | options).items()]
        flags = [word for pair in words for word in pair if word is not True]
        expected = chips.fit(table, *flags, counts=None)
        assert jk.model.fit("table.csv", **common, **options).to_dict() == expected


def test_frames_and_python_values():
    frame = pandas.DataFrame(chip()).rename(columns={"power_w": "y"})
    fitting = jk.model.fit(
        frame,
        counts="per-cycle",
        columns={"power": "y"},
        counters=["alu", 7, "fpu"],
        split={"train": ["w0", "w1", "w2"], "test": ["w3"]},
        anchor=400e6,
        static=0.32,
    )
    assert fitting.counters == list(COSTS) and fitting.test.mape < 1e-6
    assert fitting.test.workloads[0].name == "w3" and "Anchor" in str(fitting)
    fitting.save_html("fit.html")
    model = pickle.loads(pickle.dumps(fitting)).model
    del fitting
    gc.collect()
    model.save("model.json")
    model.save_header("model.h", "board")
    assert "board_watts" in Path("model.h").read_text() and "<svg" in Path("fit.html").read_text()
    prediction = jk.model.load("model.json").predict(frame)
    assert prediction.to_numpy() == approx(frame.y) and prediction.errors.mape < 1e-6
    prediction.save_csv("out.csv")
    assert pandas.read_csv("out.csv").predicted_w.to_numpy() == approx(frame.y)


def test_one_reading_at_a_time():
    table = chip()
    model = jk.model.fit(table, counts="per-cycle").model
    row = pandas.DataFrame(table).iloc[20]
    assert model.power(row, frequency="400MHz") == approx(row.power_w)
    assert model.power([row[n] for n in model.counters], frequency=4e8, voltage=1.6) == approx(
        4 * row.power_w
    )
    assert model.outside(row, frequency="400MHz") == []
    assert model.outside(row, frequency="100MHz", temperature=-5)[:2] == [
        "frequency",
        "temperature",
    ]
    with pytest.raises(jk.ArgumentError, match="needs frequency, fpu"):
        model.power({"alu": 1, "loads": 1})

    own = chips.rows_of({**table, "power_w": 1.3 * table["power_w"]}, slice(60))
    adapter = jk.model.Adapter(model)
    for _ in range(2):
        rows = pandas.DataFrame(own).to_dict("records")
        watts = [adapter.power(r, r["power_w"], frequency=1e6 * r["frequency_mhz"]) for r in rows]
        assert watts == approx(model.predict(own, adapt=True).power_w)
        adapter.reset()


def test_cluster():
    table = chip(workloads=9)
    clusters = jk.model.cluster(save(table), 3, variance=0.8, counts="per-cycle")
    assert clusters.to_dict() == chips.cluster(table, "-k", 3, "--variance", "80%")
    clusters.save_split("split.csv")
    clusters.save_html("clusters.html")
    fitting = jk.model.fit(table, split="split.csv", counts="per-cycle")
    assert {w.name for w in fitting.train.workloads} == set(clusters.chosen)
    assert np.array(clusters.linkage).shape == (8, 4)


def test_errors():
    with pytest.raises(jk.InputError, match="its columns are workload"):
        jk.model.fit(chip(), counters="nothing")
    with pytest.raises(jk.ArgumentError, match="kind is one of"):
        jk.model.fit(chip(), kind="magic")
    with pytest.raises(jk.InputError, match="power model"):
        jk.model.load(save(chip()))
    with pytest.raises(jk.ArgumentError, match="identifier"):
        jk.model.fit(chip()).model.save_header("model.h", "1st")
    assert not Path("model.h").exists()
