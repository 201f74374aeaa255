"""Model files, `model predict`, `model export`, and what `model` writes for people."""

import csv
import html
import json
import re
from pathlib import Path

import chips
import numpy as np
import pytest
from chips import COSTS, chip, fit, mape, predict, rows_of, save, without
from product import FIXTURES, call, joulekit, parse, warns
from pytest import approx

TRUE = ("--counters", ",".join(COSTS), "-o", "model.json")
STORED = sorted(FIXTURES.glob("model-*.json"))


def test_the_file_predicts_what_the_fit_did():
    found = fit(chip(noise=0.05), *TRUE)
    parse(Path("model.json").read_text(), "model")
    assert predict("table.csv")["errors"] == found["train"]
    new = chip(2)
    fit(chip(), *TRUE)
    shuffled = dict(reversed(without(new, "power_w", "voltage_v", "workload").items()))
    found = predict(shuffled)
    assert found["power_w"] == approx(new["power_w"]) and found["errors"] is None
    assert warns(found, "gives no voltage")


def test_rows_outside_training_are_flagged():
    fit(chip(), *TRUE)
    table = {name: column.astype(object) for name, column in rows_of(chip(), [30] * 7).items()}
    for row, (name, value) in enumerate(
        [("alu", 2.5), ("frequency_mhz", 150), ("voltage_v", 0.7), ("temperature_c", 95)], 1
    ):
        table[name][row] = value
    table["loads"][5], table["frequency_mhz"][6] = "", 500
    found = predict(table, "-o", "out.csv")
    expected = [[], ["alu"], ["frequency"], ["voltage"], ["temperature"], [], []]
    assert found["outside"] == expected and found["rows_outside"] == 4
    assert [w is None for w in found["power_w"]] == [False] * 5 + [True, False]
    assert warns(found, "4 of 7 rows lie outside") and warns(found, "first at rows.csv:7")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["outside"] for row in rows] == ["".join(names) for names in expected]
    assert float(rows[0]["predicted_w"]) == approx(table["power_w"][0])
    fit("table.csv", *TRUE, "--kind", "per-frequency")
    assert predict(table)["outside"][6] == ["frequency"]


def test_what_a_table_lacks_is_named():
    fit(chip(), *TRUE)
    for lacking, words, flags in (
        (("alu", "fpu"), "no column 'alu' or 'fpu'", ()),
        (("frequency_mhz",), "no column gives the frequency", ()),
        (("power_w",), "no column gives the power", ("--adapt",)),
    ):
        table = save(without(chip(), *lacking), "rows.csv")
        assert words in joulekit("model", "predict", "model.json", table, *flags, status=1).stderr


def drifting(watts=1):
    """Each workload has costs of its own, which no counter shows."""
    table = chip(3, workloads=3, rows=30, noise=0.005)
    own = np.array([0.7, 1, 1.4]).repeat(150)
    return {**table, "power_w": watts * own * table["power_w"]}


@pytest.mark.parametrize("kind", ["physical", "per-frequency", "unified"])
def test_adapting(kind):
    anchor = ("--anchor", "400MHz", "--static", "0.32W") if kind == "unified" else ()
    fit(chip(), *TRUE, "--kind", kind, *anchor)
    table = drifting()
    found, plain = predict(table, "--adapt"), predict(table)
    assert found["errors"]["mape"] < 2 and found["unadapted"] == plain["errors"]
    assert plain["errors"]["mape"] > 20
    assert found["power_w"][::150] == plain["power_w"][::150]
    last = np.roll(table["power_w"], 1)
    last[::150] = plain["power_w"][::150]
    assert found["last_sample"]["mape"] == approx(mape(last, table["power_w"]))
    assert (
        "Same as the last sample"
        in joulekit("model", "predict", "model.json", "rows.csv", "--adapt").stdout
    )

    table["power_w"][200] *= 2
    changed = np.flatnonzero(np.array(predict(table, "--adapt")["power_w"]) != found["power_w"])
    assert changed[0] == 201 and changed[-1] < 300


def test_adapting_is_the_same_for_any_size_of_chip_and_order_of_workloads():
    fit(chip(), *TRUE)
    small = np.array(predict(drifting(), "--adapt")["power_w"])
    mixed = np.arange(450).reshape(3, 150).T.ravel()
    assert predict(rows_of(drifting(), mixed), "--adapt")["power_w"] == approx(small[mixed])
    fit({**chip(), "power_w": 100 * chip()["power_w"]}, *TRUE)
    assert predict(drifting(100), "--adapt")["power_w"] == approx(100 * small)


def stored_rows():
    """Every column that any kind of model can need. Counts are totals over the duration."""
    table = chip(workloads=3, rows=8, leakage=0.01)
    table["memory_frequency_mhz"] = np.resize([800.0, 1600.0], 120)
    table["duration_s"] = np.resize([0.5, 1.0, 2.0], 120)
    return table | {n: table[n] * table["frequency_mhz"] * table["duration_s"] for n in COSTS}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_stored_models_open_whole(stored):
    reopened = joulekit("model", "export", stored, "-o", "model.h", "--json").stdout
    assert parse(reopened, "model").items() >= json.loads(stored.read_text()).items()
    found = predict(FIXTURES / "model-rows.csv", model=stored)
    rows = csv.DictReader((FIXTURES / "model-rows.csv").read_text().splitlines())
    assert found["power_w"] == approx([float(row[stored.stem]) for row in rows])


def damaged(model):
    """Each member missing or of the wrong type, and then finer faults."""
    for key in set(model) - {"schema", "cv_mape", "anchor", "reference_temperature_c"}:
        yield {**model, key: "x"}
    first = model["fits"][0]
    yield {**model, "fits": [{**first, "coefficients": first["coefficients"][1:]}]}
    yield {**model, "fits": [{**first, "coefficients": [None] * len(model["terms"])}]}
    yield {**model, "fits": [first, first]}
    yield {**model, "terms": [{"factor": "1", "counters": [-1]}] * len(model["terms"])}
    yield {**model, "voltage": {"source": "table", "curve": [[400, 1], [400, 2]]}}
    yield {**model, "kind": "unified"}


def test_a_damaged_model_is_refused():
    fit(chip(rows=2), *TRUE)
    text = Path("model.json").read_text()
    model = json.loads(text)
    for content in (*map(json.dumps, damaged(model)), text[:200], "[]"):
        Path("bad.json").write_text(content)
        refused = joulekit("model", "predict", "bad.json", "table.csv", status=1).stderr
        assert re.search("^joulekit: bad.json.*(damaged|not a power model|of version)", refused)
    Path("later.json").write_text(json.dumps({**model, "version": 2}))
    assert "model of version 2" in joulekit("model", "export", "later.json", status=1).stderr


PROGRAM = """
#include <stdio.h>
#include "model.h"
int main(void)
{
    static const board_reading rows[] = {%s};
    for (unsigned i = 0; i < sizeof rows / sizeof *rows; i++)
        printf("%%.9g\\n", (double)board_watts(&rows[i]));
    return 0;
}
"""


def check_header(model, table):
    """Compiles it as firmware would, in single precision."""
    joulekit("model", "export", model, "-o", "model.h", "--prefix", "board")
    members = re.findall(r"^    board_real (\w+);", Path("model.h").read_text(), re.M)
    names = json.loads(Path(model).read_text())["counters"]
    rows = []
    for i in range(len(table["power_w"])):
        state, counters = ("".join(f"{table[k][i]}f, " for k in keys) for keys in (members, names))
        rows.append(f"{{{state}{{{counters}}}}}")
    Path("main.c").write_text(PROGRAM % ",\n".join(rows))
    strict = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wdouble-promotion")
    call("gcc", *strict, "-Werror", "main.c", "-o", "main")
    watts = [float(line) for line in call("./main").stdout.split()]
    assert watts == approx(predict(table, model=model)["power_w"], rel=1e-4)


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_the_header_predicts_as_the_library_does(stored):
    table = stored_rows()
    check_header(stored, table)
    table["frequency_mhz"] = np.linspace(101, 1203, 120)
    table["memory_frequency_mhz"] = np.resize(np.linspace(500, 2000, 7), 120)
    check_header(stored, table)


@pytest.mark.parametrize("kind", ["physical", "per-frequency"])
@pytest.mark.parametrize(
    "lacking", [["voltage_v"], ["frequency_mhz"], ["voltage_v", "frequency_mhz"]]
)
def test_headers_of_plainer_models(kind, lacking):
    table = without(chip(rows=2), *lacking)
    table["a */ #error ??/"] = table.pop("alu")
    fit(table, "--kind", kind, "-o", "model.json", counts="per-second")
    check_header("model.json", table)
    assert joulekit("model", "export", "model.json", "--prefix", "a b", status=2).stderr


def test_users_names_stay_text():
    table = chip(noise=0.02, rows=3)
    names = {"w0": "<script>alert(1)</script>", "w1": "=1+1", "w2": "\x1b[2Jw2"}
    table["workload"] = np.array([names.get(name, name) for name in table["workload"]])
    table["<img src=x>"] = table.pop("alu")
    fit(table, "-o", "model.json", "-o", "fit.html")
    predict("table.csv", "--adapt", "-o", "predict.html", "-o", "out.csv")
    found = chips.cluster("table.csv", "-k", 3, "-o", "cluster.html", "-o", "split.csv")
    for name, words in (
        ("fit", "Predicted against measured power"),
        ("predict", "Same as the last sample"),
        ("cluster", "Dendrogram"),
    ):
        page = Path(f"{name}.html").read_text()
        assert words in page and "<svg" in page and "<script>alert" in html.unescape(page)
        assert "<script>alert" not in page and "<img" not in page
    assert not re.search(
        "(^|,)=", Path("out.csv").read_text() + Path("split.csv").read_text(), re.M
    )
    trained = fit("table.csv", "--split", "split.csv")
    assert {w["name"] for w in trained["train"]["workloads"]} == set(found["chosen"])
    assert len(trained["test"]["workloads"]) == 3
    for verb in (("fit",), ("cluster",), ("predict", "model.json")):
        assert "\x1b" not in joulekit("model", *verb, "table.csv", "-v").stdout


def test_the_dendrogram_as_text():
    table = {"workload": np.array(list("acbd")), "x": np.array([0, 9, 1, 12])}
    lines = joulekit("model", "cluster", save(table), "-k", 2).stdout.splitlines()
    assert [re.sub("─+", "─", re.sub(" +", " ", line)) for line in lines[-4:]] == [
        "1 * a ─┬─┐",
        "1 b ─┘ │",
        "2 * c ─┬─┘",
        "2 d ─┘",
    ]
    assert "too few workloads: 4 for 5" in chips.refusal(table, "-k", 5, verb="cluster")
    assert "--column workload" in chips.refusal(without(chip(), "workload"), verb="cluster")


def test_clusters_ignore_the_clocks_that_a_workload_ran_at():
    table = chip()
    rates = table | {name: table[name] * table["frequency_mhz"] for name in chips.NAMES}
    linkage = chips.cluster(rates, counts="per-second")["linkage"]
    assert np.array(linkage) == approx(np.array(chips.cluster(table)["linkage"]))


def test_a_failure_leaves_the_old_file():
    Path("model.json").write_text("old")
    chips.refusal(chip(), "--counters", "nothing", "-o", "model.json")
    assert "cannot write" in chips.refusal(chip(), "-o", "absent/model.json")
    assert Path("model.json").read_text() == "old"
