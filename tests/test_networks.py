"""nn fit, eval and predict."""

import gzip
import json
import os
import random
from pathlib import Path

import networks
import numpy
import pytest
from networks import energy, machine, network, nn, sample, save
from product import DATA, FIXTURES, joulekit, needs_data, only, warns
from pytest import approx
from test_promises import assert_holds

IRENE = sorted((DATA / "networks/irene-pc1").glob("*.csv"))
TINY = "sshleifer/tiny-ctrl"
LEVELS = ("model", "module", "primitive")


def levels(figures):
    return [figures[level] for level in LEVELS]


@pytest.fixture
def model():
    nn("fit", save("table.csv", machine()), "-o", "model.json")
    return "model.json"


def profile(*size, **options):
    rows = sample("emu", *(size or (448, 8, 64)), **options)
    return save("profile.csv", rows, without=("energy_j", "origin", "covers", "pue"))


def refusal(*args, status=1):
    done = joulekit("nn", *args, status=status)
    assert not done.stdout
    return done.stderr


@needs_data
@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("irene-plus", (1.371, 3.612, 29.04)),
        ("unstructured", (0.448, 0.575, 3.292)),
        ("auto", (1.26, 2.86, 1.68)),
        ("loaded", (0.93, 2.85, 1.46)),
        ("irene", (3.06, 9.82, 0.53)),
        ("flops", (9.43, 16.40, 101.5)),
    ],
)
def test_errors_on_irenes_measurements(method, expected):
    found = nn("eval", *IRENE, "--method", method, "--exclude", TINY)
    assert levels(found["mape"]) == approx(expected, rel=0.03 if method == "irene" else 0.005)
    assert len(found["networks"]) == 6 and found["covers"] == ["system"]


@needs_data
def test_irenes_files_make_trees_and_a_tiny_network_is_said_to_extrapolate():
    nn("fit", *IRENE, "--exclude", TINY, "-o", "model.json")
    found = nn("predict", "model.json", *IRENE, "--batch", 8, "--sequence", 32)
    samples = {each["network"]: each for each in found["samples"]}
    assert [name for name in samples if samples[name]["extrapolates"]] == [TINY]
    nodes = samples["bert-base-uncased"]["nodes"]
    attention = "encoder.layer.3.attention.self"
    inside = [n["name"] for n in nodes[1:] if nodes[n["parent"]]["name"] == attention]
    parts = ("query", "key", "value", "matmul", "matmul#2", "softmax")
    assert sorted(inside) == sorted(f"{attention}.{part}" for part in parts)
    assert nodes[0]["flops"] == approx(43928.543744e6) and nodes[0]["table_j"] == approx(4.0381108)
    assert nodes[0]["bytes"] == approx(3182.424072 * 2**20)
    assert not any(warning for warning in found["warnings"] if "device" in warning)


@needs_data
def test_intervals_hold_for_networks_that_had_no_part_in_them():
    lines = [line for path in IRENE for line in path.read_text().splitlines(keepends=True)]
    coverages = []
    for name in {line.rstrip().rpartition(",")[2] for line in lines} - {TINY, "model_name"}:
        Path("one.csv").write_text(lines[0] + "".join(x for x in lines if x.endswith(f",{name}\n")))
        found = nn("eval", *IRENE, "--exclude", TINY, "--exclude", name, "--test", "one.csv")
        coverages.append(levels(found["coverage_pct"]))
    assert len(coverages) == 6
    assert list(numpy.mean(coverages, axis=0)) == approx([98.8, 97.3, 97.6], abs=0.05)


def test_auto_finds_each_rule(model):
    stored = json.loads(Path(model).read_text())
    assert stored["terms"] == ["1", "latency_s", "flops", "bytes"]
    fits = {group["type"]: group["coefficients"] for group in stored["groups"]}
    for key, kind in (("inference", "Net"), (None, "Block"), ("Linear", "Linear")):
        assert fits[key][1:] == approx(networks.RULES[kind], rel=1e-6, abs=0)
    assert max(levels(stored["cv"]["mape"])) < 1e-6


@pytest.mark.parametrize(
    ("method", "terms"), [("irene-plus", ("flops", "latency_s")), ("flops", ("flops",))]
)
def test_one_fit_for_all_nodes_is_plain_least_squares(method, terms):
    rows = machine()
    x = numpy.array([[1, *(row[term] for term in terms)] for row in rows])
    scales = x.max(axis=0)
    solved = numpy.linalg.lstsq(x / scales, [row["energy_j"] for row in rows], rcond=None)[0]
    found = nn("fit", save("table.csv", rows), "--method", method)
    assert found["coefficients"] == approx(list(solved / scales), rel=1e-6, abs=0)


def test_the_tree_method_learns_what_parents_add_and_survives_its_file():
    rows = machine(gpu_energy_j=1, cpu_load_pct=5, memory_load_pct=9)
    for row in reversed(rows):  # each parent is 4% more than its children
        inside = "" if row["level"] == "model" else row["node"]
        keys = ("network", "batch", "sequence")
        children = [
            other["energy_j"]
            for other in rows
            if other["parent"] == inside
            and other["level"] != "model"
            and all(other[key] == row[key] for key in keys)
        ]
        row["energy_j"] = 1.04 * sum(children) or row["energy_j"]
    empty = ("gpu_load_pct", "gpu_memory_load_pct", "gpu_clock_mhz", "gpu_memory_clock_mhz")
    save("table.csv", [{**row, **dict.fromkeys(empty, "")} for row in rows])
    found = nn("fit", "table.csv", "--method", "irene", "-o", "model.json")
    assert numpy.tanh(found["tree"]["weights"][0]) / 10 == approx(0.04, rel=1e-3)
    assert warns(found, "without these empty columns: gpu_load_pct")
    assert max(levels(nn("predict", "model.json", "table.csv")["mape"])) < 0.01


def test_repeats_of_a_few_measurements_get_no_fit_of_their_own():
    rows = [row for row in sample("ant", 256, 8, 64) if row["type"] == "Softmax"][:1] * 40
    rows = [{**row, "node": f"s{i}", "parent": "", "type": "Rare"} for i, row in enumerate(rows)]
    groups = nn("fit", save("table.csv", machine() + rows))["groups"]
    rare = only(group for group in groups if group["type"] == "Rare")
    assert rare["rows"] == 40 and rare["coefficients"] is None


def test_a_left_out_network_is_not_seen_through_measurements_that_it_shares():
    ant = [{**row, "signature": f"s{i}"} for i, row in enumerate(network("ant", 256, bias=1.5))]
    twin = [{**row, "network": "twin"} for row in ant]
    found = nn("eval", save("table.csv", ant + twin + machine()[len(ant) :]))
    scores = {each["name"]: levels(each["mape"]) for each in found["networks"]}
    assert scores["ant"] == scores["twin"] == approx([100 / 3] * 3)


def test_a_test_table_is_scored_and_not_fitted():
    save("table.csv", machine())
    save("other.csv", network("emu", 448, bias=1.25, device="B"))
    found = nn("eval", "table.csv", "--test", "other.csv")
    assert found["scored_on"] == "test" and levels(found["mape"]) == approx([20] * 3)
    assert levels(found["coverage_pct"]) == [0, 0, 0] and warns(found, "ran on B")
    fitted = nn("fit", "table.csv", "--test", "other.csv")
    assert fitted["test"]["mape"] == found["mape"] and fitted["cv"]["mape"]["model"] < 1e-6


def test_exclude_holds_for_the_test_too_unless_that_has_nothing_else():
    table = save("table.csv", machine((1, 1, 1, 2)))
    both = nn("eval", table, "--exclude", "DOG", "--test", table, "--exclude", "gnu")
    assert [each["name"] for each in both["networks"]] == ["ant", "bee", "cat"]
    assert warns(both, "no network 'gnu'") and warns(both, "not those of an unseen network")
    dog = save("dog.csv", network("dog", 320, bias=2))
    assert nn("eval", table, "--exclude", "dog", "--test", dog)["mape"]["model"] == approx(50)


def test_a_prediction_has_the_tree_its_shares_and_totals(model):
    found = nn("predict", model, profile(), "--examples", 1001, "--epochs", 3)
    assert (found["origin"], found["model_origin"]) == ("estimated", "measured")
    assert not found["warnings"] and levels(found["mape"]) == [None] * 3
    predicted, rows = only(found["samples"]), sample("emu", 448, 8, 64)
    assert [node["energy_j"] for node in predicted["nodes"]] == approx([*map(energy, rows)])
    assert [node["parent"] for node in predicted["nodes"]] == [None, 0, 1, 1, 1, 0, 5, 5, 5]
    whole = energy(rows[0])
    assert predicted["per_unit_j"] == approx({"token": whole / 512, "example": whole / 8})
    assert predicted["run"]["steps"] == 3 * 126
    assert predicted["run"]["energy_j"] == approx(378 * whole)
    assert predicted["run"]["duration_s"] == approx(378 * rows[0]["latency_s"])
    types = {total["type"]: total for total in predicted["types"]}
    linear = sum(energy(row) for row in rows if row["type"] == "Linear")
    assert (types["Linear"]["count"], types["Linear"]["energy_j"]) == (4, approx(linear))
    assert sum(total["share_pct"] for total in types.values()) == approx(100)
    worst = predicted["worst"][0]
    assert (worst["name"], worst["type"], worst["count"]) == ("blocks.*.up", "Linear", 2)


def test_children_that_exceed_their_parent_share_it(model):
    rows = sample("emu", 448, 8, 64)
    rows[0]["latency_s"] /= 2
    nodes = only(nn("predict", model, save("profile.csv", rows))["samples"])["nodes"]
    blocks = [node for node in nodes if node["parent"] == 0]
    assert sum(node["energy_j"] for node in blocks) > 1.2 * nodes[0]["energy_j"]
    assert sum(node["attributed_j"] for node in blocks) == approx(nodes[0]["energy_j"])
    assert sum(node["share_pct"] for node in blocks) == approx(100)


def test_the_interval_is_that_of_the_worst_left_out_network():
    nn("fit", save("table.csv", machine((1, 1, 1, 1.3))), "-o", "model.json")
    for node in only(nn("predict", "model.json", profile())["samples"])["nodes"]:
        assert node["interval_j"] == approx([node["energy_j"] / 1.3, node["energy_j"] * 1.3])


def test_one_network_gives_a_model_without_intervals():
    table = save("table.csv", network("ant", 448))
    assert "only one network" in refusal("eval", table)
    assert nn("fit", table, "-o", "model.json")["cv"] is None
    found = nn("predict", "model.json", profile())
    assert found["samples"][0]["interval_j"] is None and warns(found, "no intervals")


def test_extrapolation_is_named_and_keeps_to_a_possible_power(model):
    rows = sample("emu", 448, 8, 64)
    rows[2]["flops"] *= 1e4
    rows[4]["type"] = "Conv2d"
    found = nn("predict", model, save("profile.csv", rows))
    nodes = only(found["samples"])["nodes"]
    assert {i: n["extrapolates_in"] for i, n in enumerate(nodes) if n["extrapolates_in"]} == {
        2: ["flops"],
        4: ["type"],
    }
    most_w = max(row["energy_j"] / row["latency_s"] for row in machine())
    assert nodes[2]["energy_j"] / nodes[2]["latency_s"] == approx(1.25 * most_w)
    assert warns(found, "extrapolates for 2 of 9 nodes")
    training = only(nn("predict", model, profile(mode="training"))["samples"])
    assert training["extrapolates"]


def test_an_energy_below_zero_is_no_energy():
    rows = [{**row, "energy_j": row["energy_j"] - 0.004} for row in machine()]
    table = save("table.csv", [row for row in rows if row["energy_j"] > 0])
    nn("fit", table, "--method", "irene-plus", "-o", "model.json")
    found = nn("predict", "model.json", profile(16, 1, 2))
    assert found["samples"][0]["energy_j"] is None and warns(found, "zero or less")


@pytest.mark.parametrize("origin", ["estimated", "simulated"])
def test_what_was_not_measured_says_so_everywhere(origin):
    table = save("table.csv", machine()[:-9] + sample("dog", 320, 16, 128, origin=origin))
    assert nn("eval", table)["origin"] == nn("fit", table, "-o", "m.json")["origin"] == origin
    found = nn("predict", "m.json", profile(), "-o", "page.html")
    assert found["origin"] == found["model_origin"] == origin and warns(found, origin)
    for args in (
        ("fit", table),
        ("predict", "m.json", "profile.csv"),
        ("predict", "m.json", table),
    ):
        assert f"{origin}; CPU + GPU" in joulekit("nn", *args).stdout
    assert f"{origin}; CPU + GPU" in Path("page.html").read_text()


def test_another_device_warns(model):
    found = nn("predict", model, profile(device="B"))
    assert warns(found, "the model was made on A, but emu ran on B")


def test_energies_of_different_things_are_not_fitted_together():
    table = save("table.csv", machine() + network("emu", 448, pue=1.4))
    assert "times a PUE of 1.4" in refusal("fit", table)


def test_the_text_folds_what_repeats_and_verbose_does_not(model):
    text = joulekit("nn", "predict", model, profile(), "--steps", 1000).stdout
    assert "  blocks.0 " in text and "    up " in text and "blocks.1 (as above)" in text
    for heading in ("Per token", "Whole run", "By type", "Worst offenders", "95% interval"):
        assert heading in text
    assert joulekit("nn", "predict", model, "profile.csv", "-v").stdout.count("    up ") == 2


def test_names_stay_text_on_the_page_and_in_the_terminal(model):
    name = "<script>alert(1)</script>\x1b[2J"
    rows = sample(name, 448, 8, 64)
    text = joulekit("nn", "predict", model, save("p.csv", rows), "-o", "page.html").stdout
    page = Path("page.html").read_text()
    assert "\x1b" not in text and "<script>alert" not in page and "&#60;script&#62;alert" in page
    assert "flame" in page and "blocks.*.up" in page


def test_tables_as_people_save_them_give_the_same_model():
    rows = machine((1, 1.1, 0.9, 1))
    expected = nn("fit", save("clean.csv", rows))

    def respelt(row):
        row = {**row, "Latency (ms)": 1000 * row["latency_s"], "notes": "a, b"}
        row.update(level=row["level"].upper(), origin="Measured")
        return {k: str(v).replace(".", ",") if type(v) is float else v for k, v in row.items()}

    shuffled = random.Random(1).sample(rows, len(rows))
    save("saved.csv", [*map(respelt, shuffled)], without=["latency_s"], delimiter=";")
    text = "\ufeffOur networks\n\n" + Path("saved.csv").read_text().replace("\n", "\r\n;;\r\n", 3)
    Path("saved.csv.gz").write_bytes(gzip.compress(text.encode()))
    found = nn("fit", "saved.csv.gz")
    assert found["coefficients"] == approx(expected["coefficients"], rel=1e-6, abs=0)
    assert found["cv"]["mape"] == approx(expected["cv"]["mape"]) and not found["warnings"]


@pytest.mark.parametrize("column", ["network", "parent", "level", "flops", "latency_s", "energy_j"])
def test_a_missing_column_is_named(column):
    assert f"table.csv: it has no column '{column}'" in refusal(
        "fit", save("table.csv", machine(), without=[column])
    )


def test_a_column_is_needed_only_by_the_methods_that_use_it(model):
    table = save("table.csv", machine(), without=["bytes"])
    assert nn("fit", table, "--method", "irene-plus")["rows"] == len(machine())
    assert "no column 'bytes', which the method auto needs" in refusal("predict", model, table)
    Path("irene.csv").write_text("batch_size,seq_len,flops,energy_mean,level_name,model_name\n")
    with open("irene.csv", "a") as file:
        file.write("8,32,1.5,2.5,bert,bert\n")
    assert "no column 'times_mean'" in refusal("fit", "irene.csv", "--method", "irene-plus")


def test_a_profile_cannot_supply_loads():
    loads = dict(gpu_load_pct=90, gpu_memory_load_pct=40, gpu_clock_mhz=1800, cpu_load_pct=8)
    nn("fit", save("table.csv", machine(**loads)), "--method", "loaded", "-o", "model.json")
    empty = profile(**dict.fromkeys(loads, ""))
    assert "'cpu_load_pct' is empty" in refusal("predict", "model.json", empty)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"flops": "many"}, "table.csv:4: 'many' in the column 'flops'"),
        ({"latency_s": -1}, "table.csv:4: '-1' in the column 'latency_s'"),
        ({"level": "leaf"}, "is not model, module or primitive"),
        ({"origin": "guessed"}, "is not measured, estimated or simulated"),
        ({"version": 2}, "Install a newer joulekit"),
        ({"node": "blocks.0"}, "is on line 3 already"),
        ({"parent": "blocks.0.up"}, "in a circle"),
        ({"level": "model"}, "cannot both be the whole model"),
        ({"pue": 1.2}, "its pue or covers differs"),
    ],
)
def test_a_bad_row_is_named(change, message):
    rows = machine()
    rows[2].update(change)
    assert message in refusal("fit", save("table.csv", rows))


def test_incomplete_rows_are_left_out_with_a_warning():
    rows = machine()
    rows[2]["energy_j"] = rows[3]["latency_s"] = ""
    whole = Path(save("table.csv", rows)).read_text()
    Path("table.csv").write_text(whole[: whole.rindex(",measured") - 9])
    found = nn("fit", "table.csv")
    assert found["rows"] == len(rows) - 3
    assert warns(found, "2 row(s) lack an energy") and warns(found, "cut off")


def test_a_parent_that_was_respelt_is_found_by_name(model):
    rows = [{**row, "parent": row["parent"] and "1.0"} for row in sample("emu", 448, 8, 64)]
    found = nn("predict", model, save("profile.csv", rows))
    assert [node["parent"] for node in found["samples"][0]["nodes"]] == [
        None,
        0,
        1,
        1,
        1,
        0,
        5,
        5,
        5,
    ]
    assert warns(found, "a parent that has no row")


def test_a_very_deep_tree(model):
    rows = sample("emu", 448, 8, 64)[:2]
    chain = [{**rows[1], "node": f"n{i}", "parent": f"n{i - 1}" * (i > 0)} for i in range(3000)]
    text = joulekit("nn", "predict", model, save("p.csv", rows[:1] + chain), "-o", "p.html").stdout
    assert " n2999 " in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema": 2}, "version 2"),
        ({"format": None}, "not a model of networks"),
        ({"method": "magic"}, "'method'"),
        ({"coefficients": [1, 2]}, "'coefficients'"),
        ({"coefficients": [1, 2, 3, 1e308]}, "'coefficients'"),
        ({"features": ["flops"]}, "'features'"),
        ({"groups": [{"level": "primitive"}]}, "'groups'"),
        ({"origin": None}, "'origin'"),
        ({"interval_factor": {"model": 0}}, "'interval_factor'"),
    ],
)
def test_a_damaged_model_is_refused(model, change, message):
    Path(model).write_text(json.dumps({**json.loads(Path(model).read_text()), **change}))
    assert message in refusal("predict", model, profile())


@pytest.mark.threads
@pytest.mark.parametrize("method", ["auto", "irene"])
def test_the_cores_change_nothing(method):
    loads = ("cpu_load_pct", "memory_load_pct", "gpu_load_pct", "gpu_memory_load_pct")
    others = ("gpu_clock_mhz", "gpu_memory_clock_mhz", "gpu_energy_j")
    rows = machine(**dict.fromkeys(loads + others, 50))
    flags = (save("table.csv", rows), "--json", "--method", method)
    one_core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    assert (
        joulekit("nn", "eval", *flags, before=one_core).stdout
        == joulekit("nn", "eval", *flags).stdout
    )


def test_a_training_table_is_never_overwritten(model):
    before = Path("table.csv").read_bytes()
    Path("other.csv").write_bytes(before)
    assert "training table" in refusal("fit", "table.csv", "-o", "other.csv")
    assert Path("other.csv").read_bytes() == before


@pytest.mark.parametrize(
    "args",
    [
        "",
        "guess table.csv",
        "fit",
        "predict model.json",
        "fit table.csv --method magic",
        "fit table.csv --steps 5",
        "eval table.csv -o model.json",
        "predict model.json table.csv --method auto",
        "predict model.json table.csv -o out.txt",
        "predict model.json table.csv --epochs 2",
    ],
)
def test_wrong_usage(model, args):
    assert refusal(*args.split(), status=2)


def test_samples_are_picked(model):
    found = nn("predict", model, "table.csv", "--network", "bee", "--batch", 4)
    assert [(s["network"], s["sequence"]) for s in found["samples"]] == [
        ("bee", length) for length in (32, 64, 128)
    ]
    assert "no sample has" in refusal("predict", model, "table.csv", "--batch", 5)


@pytest.mark.parametrize("method", ["auto", "irene"])
def test_stored_tables_and_models_open_whole(method):
    table, stored = FIXTURES / "nn-table-1.csv", FIXTURES / f"nn-model-1-{method}.json"
    expected = json.loads((FIXTURES / f"nn-prediction-1-{method}.json").read_text())
    found = nn("predict", stored, table, "--network", "narrow", "--batch", 2, "--sequence", 8)
    assert_holds(found, expected)
    again = nn("fit", table, "--method", method)
    assert warns(again, "given the GPU's energy") == (method == "irene")
    model = json.loads(stored.read_text())
    for key in ("origin", "covers", "pue", "devices", "networks", "rows", "features"):
        assert again[key] == model[key]
