"""`model fit` on simulated chips, whose laws are known."""

import json
import os
import re
from pathlib import Path

import chips
import numpy as np
import pytest
from chips import CLOCK, COSTS, STATIC, VOLTS, chip, fit, refusal, rows_of, save, split, without
from product import PROJECT, joulekit, warns, write_table
from pytest import approx

TRUE = ",".join(COSTS)


@pytest.mark.parametrize("method", ["forward", "backward", "exhaustive"])
def test_the_default_finds_the_law(method):
    found = fit(chip(), "--select", method)
    assert found["kind"] == "physical" and sorted(found["counters"]) == sorted(COSTS)
    expected = [STATIC, CLOCK, *(COSTS[name] for name in found["counters"])]
    assert found["fits"][0]["coefficients"] == approx(expected)
    assert found["cv"]["mape"] < 1e-6 and found["test"] is None and not found["warnings"]


def test_the_default_fits_each_clock_apart_where_no_law_joins_them():
    table = chip()
    table["power_w"] = 2 + np.where(table["frequency_mhz"] == 400, table["fpu"], table["alu"])
    found = fit(table)
    assert found["kind"] == "per-frequency" and found["cv"]["mape"] < 1e-6
    assert [f["frequency_mhz"] for f in found["fits"]] == list(VOLTS)


@pytest.mark.parametrize("kind", ["physical", "per-frequency", "unified"])
def test_every_way_of_counting_predicts_the_same(kind):
    flags = ["--kind", kind, "--counters", TRUE]
    flags += ["--anchor", "400MHz", "--static", f"{STATIC * 0.64}W"] if kind == "unified" else []
    table = chip(noise=0.02)
    seconds = np.random.default_rng(0).uniform(0.1, 2, len(table["alu"]))
    rates = {**table, **{n: table[n] * table["frequency_mhz"] * 1e6 for n in COSTS}}
    totals = {**rates, **{n: rates[n] * seconds for n in COSTS}}
    expected = fit(table, *flags)["cv"]["mape"]
    assert 1 < expected < 2
    for counted, counts in (
        (rates, None),
        (rates, "per-row"),
        ({**totals, "duration_ms": 1000 * seconds}, "per-row"),
        ({**totals, "time/s": seconds}, "per-row"),
        ({**rates, "time_s": np.cumsum(seconds)}, "per-row"),
    ):
        assert fit(counted, *flags, counts=counts)["cv"]["mape"] == approx(expected)
    assert warns(fit({**totals, "duration_s": seconds}, *flags, counts=None), "--counts per-row")


def test_a_percentage_is_per_cycle_beside_rates():
    table = chip()
    table |= {n: table[n] * table["frequency_mhz"] for n in ("alu", "loads")}
    table["busy [%]"] = 50 * table.pop("fpu")
    found = fit(table, "--counters", "alu,loads,busy", counts="per-second")
    assert found["counts"] == ["per-second", "per-second", "per-cycle"]
    assert found["fits"][0]["coefficients"][-1] == approx(COSTS["fpu"] / 50)


def test_voltages_from_a_table_or_learnt():
    table = without(chip(), "voltage_v")
    volts = write_table("volts.csv", "MHz,mV", [(f, 1000 * v) for f, v in VOLTS.items()])
    given = fit(table, "--voltage-table", volts, "--counters", TRUE)
    assert given["voltage"]["source"] == "table" and given["cv"]["mape"] < 1e-6
    learnt = fit(table, "--kind", "physical")
    assert learnt["voltage"] == {"source": "learnt", "curve": [[600, 1], [1000, 1.36]]}
    assert learnt["cv"]["mape"] < 1
    Path("bare.txt").write_text("200 0.8\n400 0.8\n600 0.8\n")
    assert "200 to 600 MHz, but table.csv has 800" in refusal(table, "--voltage-table", "bare.txt")


def test_the_memory_clock():
    table = chip(workloads=4)
    table["mem_clock_mhz"] = np.resize([800.0, 1600.0], len(table["alu"]))
    table["power_w"] += 0.001 * table["mem_clock_mhz"]
    found = fit(table, "--counters", TRUE)
    assert found["fits"][0]["coefficients"] == approx([STATIC, CLOCK, 0.001, *COSTS.values()])
    apart = fit(table, "--counters", TRUE, "--kind", "per-frequency")
    assert len(apart["fits"]) == 10 and apart["cv"]["mape"] < 1e-6


def test_a_share_of_the_memorys_cycles():
    table = chip(workloads=4)
    table["mem_clock_mhz"] = np.resize([800.0, 1600.0], len(table["alu"]))
    table["power_w"] += 0.002 * table["mem_clock_mhz"] * table["idle_a"]
    found = fit(table, "--kind", "physical")
    assert sorted(found["counters"]) == sorted([*COSTS, "idle_a"]) and found["cv"]["mape"] < 1e-6
    place = found["terms"].index({"factor": "m", "counters": [found["counters"].index("idle_a")]})
    assert found["fits"][0]["coefficients"][place] == approx(0.002)


def idle_sweep(path, celsius, leakage):
    """The chip warms as its clock rises."""
    rows = [(f, v, celsius + f / 200) for f, v in VOLTS.items()]
    rows = [(f, v, c, v * v * (STATIC + leakage * (c - 30) + CLOCK * f)) for f, v, c in rows]
    Path(path).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("anchor", [200, 1000])
def test_static_power_from_an_idle_sweep(anchor):
    flags = ("--counters", TRUE, "--anchor", f"{anchor}MHz", "--idle", idle_sweep("a", 30, 0))
    for table in (chip(), without(chip(), "voltage_v")):
        found = fit(table, *flags)
        assert found["kind"] == "unified" and found["cv"]["mape"] < 1e-6
        assert found["anchor"]["static_w"] == approx(STATIC * VOLTS[anchor] ** 2)
        assert found["anchor"]["static_w_per_c"] == 0


def test_idle_power_that_is_level_is_all_static():
    def flags(*watts):
        rows = zip((200, 400, 600), watts)
        sweep = write_table("idle.csv", "frequency_mhz,power_w", rows)
        return "--counters", TRUE, "--anchor", "200MHz", "--idle", sweep

    found = fit(chip(), *flags(0.321, 0.321, 0.318))
    assert found["anchor"]["static_w"] == approx(0.32) and warns(found, "taken as static")
    assert "falls by 50% from 200 to 600 MHz" in refusal(chip(), *flags(0.5, 0.4, 0.3))
    assert "positive static power" in refusal(chip(), *flags(0.1, 0.4, 0.7))


@pytest.mark.threads
@pytest.mark.parametrize("method", ["forward", "exhaustive"])
def test_the_cores_change_nothing(method):
    flags = (save(chip(workloads=11, rows=110, noise=0.02)), "--json", "--select", method)
    one_core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    alone = joulekit("model", "fit", *flags, before=one_core).stdout
    assert alone == joulekit("model", "fit", *flags).stdout


def test_sweeps_at_two_temperatures_give_the_temperature_term():
    train, test = chip(leakage=0.01), chip(2, leakage=0.01)
    cool = 40 + 0 * train["alu"]
    train["power_w"] -= 0.01 * train["voltage_v"] ** 2 * (train["temperature_c"] - cool)
    test["workload"] = np.char.add(test["workload"], "-hot")
    sweeps = [idle_sweep("a", 30, 0.01), idle_sweep("b", 50, 0.01)]
    flags = ("--counters", TRUE, "--test", save(test, "hot.csv"), "--idle", sweeps[0])
    found = fit({**train, "temperature_c": cool}, *flags, "--idle", sweeps[1])
    assert found["anchor"]["static_w_per_c"] == approx(0.01 * found["anchor"]["voltage_v"] ** 2)
    assert found["test"]["mape"] < 1e-6 and len(found["tried"]) == len(VOLTS)
    assert fit("table.csv", *flags)["test"]["mape"] > 1
    assert "several temperatures" in refusal("table.csv", *flags, "--temperature")


def test_the_physical_temperature_term():
    table = chip(leakage=0.01)
    assert fit(table, "--temperature")["cv"]["mape"] < 1e-6 < 1 < fit(table)["cv"]["mape"]


def test_forms_are_compared():
    table = chip(volts={400: 1}, rows=30)
    a, b = table["alu"], table["loads"]
    table["power_w"] = 3 + 2 * a + b + 0.5 * a * a + 0.7 * a * b + 0.01 * table["temperature_c"]
    found = fit(table, "--counters", "loads,alu", "--form", "qmlr+i", "--temperature", "--compare")
    assert found["fits"][0]["coefficients"] == approx([3, 0.01, 1, 2, 0, 0.5, 0.7], abs=1e-9)
    forms = {(f["form"], f["temperature"]): f for f in found["forms"]}
    terms = {"SLR": 2, "MLR": 3, "MLR+I": 4, "QMLR": 5, "QMLR+I": 6}
    assert {key: f["terms"] for key, f in forms.items()} == {
        (form, warm): count + warm for form, count in terms.items() for warm in (False, True)
    }
    assert forms["SLR", False]["counters"] == ["alu"]
    assert [key for key, f in forms.items() if f["cv"]["mape"] < 1e-6] == [("QMLR+I", True)]
    alone = fit(table, "--counters", "loads,alu", "--form", "MLR+I")
    assert alone["cv"]["mape"] == forms["MLR+I", False]["cv"]["mape"]
    text = joulekit("model", "fit", "table.csv", "--counters", "loads,alu", "--compare").stdout
    assert len(re.findall(r"^Q?[SM]LR\S* +with", text, re.M)) == 10


@pytest.mark.parametrize("method", ["forward", "backward", "exhaustive", "pearson"])
def test_fixed_candidates_and_what_can_be_read_together(method):
    flags = ("--select", method, "--max-counters", 3)
    found = fit(
        chip(noise=0.01), *flags, "--counters", "idle_a", "--candidates", "loads,alu,idle_b"
    )
    assert found["counters"][0] == "idle_a" and set(found["counters"][1:]) == {"loads", "alu"}
    Path("sets.txt").write_text("# one pass a line\nalu, idle_a\nloads idle_b idle_c\n")
    assert set(fit("table.csv", *flags, "--together", "sets.txt")["counters"]) in (
        {"alu", "fpu"},
        {"alu", "fpu", "idle_a"},
    )
    assert "cannot be read together" in refusal(
        "table.csv", "--counters", "alu,loads", "--together", "sets.txt"
    )


def test_more_counters_than_the_most_are_chosen_among():
    found = fit(chip(), "--counters", "alu,idle_a,loads", "--max-counters", 2)
    assert sorted(found["counters"]) == ["alu", "loads"]


def test_backward_from_many_counters():
    table = chip(noise=0.001)
    random = np.random.default_rng(0)
    table |= {f"n{i}": random.random(len(table["alu"])) for i in range(20)}
    found = fit(table, "--select", "backward", "--max-counters", 3, "--kind", "per-frequency")
    assert sorted(found["counters"]) == sorted(COSTS)


@pytest.mark.parametrize("method", ["forward", "backward", "exhaustive", "pearson"])
def test_nothing_is_learnt_from_test_rows(method):
    table = chip(noise=0.05)
    flags = ("--split", split(["w0", "w1", "w2", "w3"], ["w4", "w5"]), "--select", method)
    clean, tested = fit(table, *flags), table["workload"] >= "w4"
    for name in ("power_w", "alu", "voltage_v"):
        table[name] = np.where(tested, 1 + table["idle_a"], table[name])
    spoiled = fit(table, *flags)
    assert spoiled["test"]["mape"] > 3 * clean["test"]["mape"]
    for key in set(clean) - {"test", "warnings", "test_rows_outside"}:
        assert spoiled[key] == clean[key], key


def test_each_fold_chooses_without_the_workload_that_it_predicts():
    table = chip(noise=0.1, workloads=4)
    by_fold = {w["name"]: w["mape"] for w in fit(table)["cv"]["workloads"]}
    for name, error in by_fold.items():
        assert fit("table.csv", "--split", split([], [name]))["test"]["mape"] == approx(error)


def test_many_workloads_share_folds_only_where_there_is_a_choice():
    table = chip(workloads=70, rows=1)
    assert fit(table)["folds"] == 64
    assert fit(table, "--form", "MLR", "--counters", TRUE)["folds"] == 70


def test_one_workloads_own_model():
    table = chip(noise=0.01)
    table["power_w"] *= np.where(table["workload"] == "w2", 1.5, 1)
    found = fit(table, "--workloads", "w2", "--form", "MLR", "--counters", TRUE)
    assert found["train"]["rows"] == 60 and found["folds"] == 5 and found["cv"]["mape"] < 2
    again = save(rows_of(table, table["workload"] == "w2"), "again.csv")
    assert fit("table.csv", "--workloads", "w2", "--test", again)["test"]["mape"] < 1.5
    assert fit("table.csv", "--frequencies", "200MHz,0.4GHz")["train"]["rows"] == 144


@pytest.mark.parametrize(
    "text",
    [
        "#Train Set\tTest Set\nw0\tw4\t\nw1\tw5\nw2\t\t\nw3\n\t\n",
        "My split\r\n\r\nTEST;TRAIN\r\nW4;W0\r\nW5;W1\r\n;W2\r\n;W3\r\n",
        "workload,set\nw0,train\nw1,train\nw2,train\nw3,train\nw4,test\nw5,test",
        "train test\nw0 w4\nw1 w5\nw2\nw3\n",
        "w4 test\nw5 test\n",
    ],
)
def test_split_files(text):
    Path("split.txt").write_text(text)
    found = fit(chip(rows=2), "--split", "split.txt", "--counters", TRUE)
    assert [w["name"] for w in found["test"]["workloads"]] == ["w4", "w5"]
    assert found["train"]["rows"] == 40


def test_bad_splits():
    table = save(chip(rows=2))
    assert "'w1' is on both sides" in refusal(table, "--split", split(["w0", "w1"], ["w1"]))
    assert "both sides of the split: w1" in refusal(table, "--split", split(["w0", "w1"], ["W1"]))
    assert "both sides of the split: w0, w1" in refusal(table, "--test", table)
    assert "none of its rows to test on" in refusal(table, "--split", split(["w0"], ["w9"]))
    assert "no split file" in refusal(table, "--split", table)
    found = fit(table, "--split", split(["w0", "w1", "w2", "w9"], ["w3"]))
    assert warns(found, "names 'w9'") and warns(
        found, "neither side of the split, and left out: w4"
    )


HEADINGS = [
    ("Benchmark", "GPU Frequency (MHz)", "GPU Voltage(V)", "GPU Temperature(C)", "GPU Power(W)"),
    ("appName", "coreF", "vcore", "temp", "power/W"),
    ("KERNEL", "CLOCKS.SM [MHZ]", "VOLTAGE", "TEMPERATURE.GPU", "POWER.DRAW [W]"),
    ("program", "cpu_freq", "volts", "temp_c", "watts"),
]


@pytest.mark.parametrize("headings", HEADINGS, ids=lambda h: h[0])
def test_columns_are_found_and_printed(headings):
    table = chip(rows=3)
    own = ("workload", "frequency_mhz", "voltage_v", "temperature_c", "power_w")
    power = table["power_w"]
    table |= {heading: table.pop(name) for name, heading in zip(own, headings)}
    leaks = ("", "Timestamp", "Run(#)", "A15 Current(A)", "energy_j", "power limit [W]", "index")
    table |= {name: power * (2 + i) for i, name in enumerate(leaks)}
    table |= {"task-clock": power**0 + np.arange(90) % 2, "cpu-clock": np.arange(90) % 3}
    found = fit(table)
    assert found["selection"]["candidates"] == [*chips.NAMES, "task-clock", "cpu-clock"]
    assert found["cv"]["mape"] < 1e-6
    text = joulekit("model", "fit", "table.csv").stdout
    for role, heading in zip(
        ("Workload", "Frequency", "Voltage", "Temperature", "Power"), headings
    ):
        assert re.search(rf"^{role} column +{re.escape(heading)}", text, re.M)
    for name in ("Timestamp", "Run(#)", "A15 Current(A)", headings[-1]):
        assert "cannot be a counter" in refusal("table.csv", "--counters", name)


def test_a_clock_in_the_wrong_unit_is_refused():
    table = chip(rows=3)
    table["frequency_mhz"] *= 1e6
    assert "table.csv:2: no clock runs at the 2e+08 MHz" in refusal(table)
    assert fit("table.csv", "--column", "frequency=frequency_mhz:Hz")["cv"]["mape"] < 1e-6


def test_units_and_named_columns():
    table = chip(rows=3)
    expected = approx([STATIC, CLOCK, *COSTS.values()])
    odd = {"a": table["workload"], "b": table["frequency_mhz"] * 1000}
    odd |= {"c": table["voltage_v"] * 1000, "d": table["power_w"] * 1000}
    odd |= {name: table[name] for name in COSTS}
    roles = ("workload=a", "frequency=2", "voltage=c", "power=d:mW")
    flags = [word for role in roles for word in ("--column", role)]
    found = fit(odd, *flags, "--counters", "5,6,7", "-o", "model.json")
    assert found["fits"][0]["coefficients"] == expected
    assert [c["unit"] for c in found["columns"].values()] == ["mW", "kHz", "mV", None]
    assert chips.predict("table.csv")["errors"]["mape"] < 1e-6
    Path("bare.csv").write_text(Path("table.csv").read_text().split("\n", 1)[1])
    numbered = ("workload=1", "frequency=2", "voltage=3", "power=4:mW")
    found = fit("bare.csv", *(word for role in numbered for word in ("--column", role)))
    assert sorted(found["counters"]) == ["5", "6", "7"] and found["cv"]["mape"] < 1e-6
    table["current_a"] = table.pop("power_w") / table["voltage_v"]
    assert fit(table, "--counters", TRUE)["fits"][0]["coefficients"] == expected
    assert fit(chip(rows=3), "--column", "voltage=none")["voltage"]["source"] == "learnt"


def test_several_rails():
    table = chip(rows=3)
    table = {"A7 Voltage(V)": table["alu"], **table, "A7 Power(W)": table["alu"]}
    table["A15 Power(W)"], table["A15 Voltage(V)"] = table.pop("power_w"), table.pop("voltage_v")
    assert "several columns give power: A7 Power(W), A15 Power(W)" in refusal(table)
    assert fit(table, "--column", "power=A15 Power")["cv"]["mape"] < 1e-6


def test_faulty_counters_and_rows_are_named_and_counted():
    table = {name: column.astype(object) for name, column in chip().items()}
    table |= {"stuck": 0 * table["alu"] + 7, "twice": 2 * table["alu"]}
    table |= {"both": table["idle_a"] + table["idle_b"], "rare": table["alu"] ** 2}
    table["rare"][::2] = ""
    table["alu"][[3, 9]], table["power_w"][[20, 21]] = ("", "nan"), (0, "N/A")
    table["workload"][30] = ""
    found = fit(table, "-o", "model.json")
    assert {c["name"]: c["fault"] for c in found["faulty_counters"]} == {
        **{"rare": "empty", "stuck": "constant", "twice": "duplicate", "both": "collinear"}
    }
    assert found["rows_left_out"] == 5 and found["cv"]["mape"] < 1e-6
    for words in ("5 of 360 rows", "workload (1), alu (2), power_w (2): line 5, 11, 22, 23, 32"):
        assert warns(found, words)
    assert warns(found, "1 counter is a duplicate, and left out: twice (of alu)")
    assert not re.search("nan|inf", Path("model.json").read_text(), re.I)
    assert warns(fit(table, "--split", split([], ["w5"])), "no workload were left out: 1")
    assert "no counter that can be used" in refusal(table, "--counters", "stuck")


def test_a_row_with_the_wrong_number_of_cells_is_not_shifted():
    lines = Path(save(chip())).read_text().splitlines()
    lines[7] = "w0,400," + lines[7]
    Path("table.csv").write_text("\n".join(lines)[:-60])
    found = fit("table.csv")
    assert found["rows_left_out"] == 2 and found["cv"]["mape"] < 1e-6
    assert warns(found, "table.csv:8: rows with too many cells or too few count as empty: 2")


def test_near_collinearity_and_thin_data_are_warned_of():
    table = chip(noise=0.01, rows=2)
    table["idle_a"] = table["alu"] + 0.01 * table["idle_a"]
    found = fit(table, "--form", "MLR", "--counters", "alu,idle_a,loads")
    assert warns(
        found, "nearly collinear, so their coefficients say little one by one: alu, idle_a"
    )
    assert warns(found, "4 coefficients are more than 12 rows support")


def test_bad_input():
    table = save(chip(rows=1, workloads=3))
    assert "its columns are workload, frequency_mhz" in refusal(table, "--counters", "alu,lods")
    assert "no column 'watts'" in refusal(table, "--column", "power=watts")
    assert "it has w0, w1, w2" in refusal(table, "--workloads", "w7")
    assert "too few rows: 3 at 200 MHz cannot give 4" in refusal(
        table, "--form", "MLR", "--counters", TRUE
    )
    assert "there are 200, 400, 600" in refusal(table, "--anchor", "500MHz", "--static", "1W")
    assert "Lower --min" in refusal(table, "--select", "pearson", "--min-correlation", 0.9999)
    for rows in (0, 1, 2, 9):
        assert re.search("too few rows|no rows", refusal(rows_of(chip(), slice(rows))))
    assert "--column power=NAME" in refusal(without(chip(), "power_w"))
    flags = ("--anchor", "400MHz", "--static", "1W")
    assert "needs the voltage" in refusal(without(chip(), "voltage_v"), *flags)
    for wrong in (
        ("--kind", "unified"),
        ("--kind", "physical", *flags),
        ("--static", "1W"),
        ("--anchor", "400"),
        ("--form", "cubic"),
        ("--max-correlation", "0.5"),
        ("--column", "colour=2"),
        ("-o", table),
    ):
        assert refusal(table, *wrong, status=2)


def test_absurd_values_never_reach_a_model_file():
    table = chip(rows=3)
    table["alu"][5], table["loads"][7], table["power_w"][9] = 1e300, 1e59, 1e-300
    for form in ("MLR", "QMLR+I"):
        found = fit(table, "--kind", "physical", "--form", form, "--counters", TRUE, "-o", "m.json")
        assert found["rows_left_out"] == 2
        assert json.loads(Path("m.json").read_text())["fits"][0]["rows"] == 88


def test_simulated_power_is_declared_all_the_way():
    table = chip(rows=3)
    found = fit({**table, "origin": np.resize(["measured", "simulated"], 90)}, "-o", "model.json")
    assert found["trained_on"] == "simulated" and warns(found, "power is simulated")
    assert warns(chips.predict(table), "trained on simulated power")
    assert "simulated power" in joulekit("model", "export", "model.json").stdout


def test_the_manual_has_every_option():
    manual = "".join(
        (PROJECT / f"docs/{page}.md").read_text() for page in ("models", "counters", "commands")
    )
    verbs = re.findall(r"^  (\w+)  ", joulekit("model", "--help").stdout, re.M)
    assert {"fit", "predict", "cluster", "export"} <= set(verbs)
    for verb in verbs:
        text = joulekit("model", verb, "--help").stdout
        options = set(re.findall(r"^ +(?:-., )?(--[\w-]+)", text, re.M)) - {"--help", "--usage"}
        assert f"## model {verb}" in manual and not [o for o in options if o not in manual]


def test_two_columns_of_one_name_stay_apart():
    path = Path(save(chip(rows=3)))
    path.write_text(path.read_text().replace("idle_a", "loads"))
    assert sorted(fit(path, "-o", "model.json")["counters"]) == ["alu", "fpu", "loads #2"]
    assert chips.predict(path)["errors"]["mape"] < 1e-6


def test_a_spreadsheets_total_is_no_workload():
    table = chip(rows=3)
    totals = ",".join(str(column.sum()) for column in without(table, "workload").values())
    path = Path(save(table))
    path.write_text(f"{path.read_text()}Total,{totals}\n")
    found = fit(path)
    assert found["cv"]["mape"] < 1e-6 and warns(found, "table.csv:92: the last row sums up")
