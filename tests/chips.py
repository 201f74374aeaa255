"""Simulated chips with known laws of power, and the `model` command."""

import json
from pathlib import Path

import numpy as np
from product import joulekit, parse, write_table

VOLTS = {200: 0.8, 400: 0.8, 600: 0.8, 800: 0.95, 1000: 1.1}
STATIC, CLOCK, COSTS = 0.5, 0.002, {"alu": 0.004, "loads": 0.003, "fpu": 0.001}
NAMES = ["alu", "idle_a", "loads", "idle_b", "fpu", "idle_c"]


def chip(seed=1, workloads=6, rows=12, noise=0.0, leakage=0.0, volts=VOLTS):
    """Columns of a table. Counters are per cycle, and the idle_ ones cost nothing."""
    random = np.random.default_rng(seed)
    workload = np.arange(workloads).repeat(len(volts) * rows)
    mhz = np.tile(np.repeat(list(volts), rows), workloads).astype(float)
    x = random.random((workloads, len(NAMES)))[workload] + random.random((len(mhz), len(NAMES)))
    table = {
        "workload": np.array([f"w{i}" for i in workload]),
        "frequency_mhz": mhz,
        "voltage_v": np.array([volts[f] for f in mhz]),
        "temperature_c": random.uniform(30, 70, len(mhz)),
        **dict(zip(NAMES, x.T)),
    }
    activity = CLOCK + sum(cost * table[name] for name, cost in COSTS.items())
    static = STATIC + leakage * (table["temperature_c"] - 30)
    power = table["voltage_v"] ** 2 * (static + mhz * activity)
    return {**table, "power_w": power * random.normal(1, noise, len(mhz))}


def save(table, path="table.csv"):
    return write_table(path, ",".join(table), zip(*table.values()))


def rows_of(table, wanted):
    return {name: column[wanted] for name, column in table.items()}


def without(table, *names):
    return {name: column for name, column in table.items() if name not in names}


def split(train, test, path="split.csv"):
    lines = [f"{name},train\n" for name in train] + [f"{name},test\n" for name in test]
    Path(path).write_text("".join(lines))
    return path


def arguments(table, flags, counts):
    path = save(table) if isinstance(table, dict) else table
    return [path, *(["--counts", counts] if counts else []), *flags]


def fit(table, *flags, counts="per-cycle"):
    done = joulekit("model", "fit", "--json", *arguments(table, flags, counts))
    return parse(done.stdout, "model-fit")


def refusal(table, *flags, status=1, verb="fit"):
    return joulekit("model", verb, *arguments(table, flags, "per-cycle"), status=status).stderr


def cluster(table, *flags, counts="per-cycle"):
    done = joulekit("model", "cluster", "--json", *arguments(table, flags, counts))
    return parse(done.stdout, "model-cluster")


def predict(table, *flags, model="model.json"):
    path = save(table, "rows.csv") if isinstance(table, dict) else table
    done = joulekit("model", "predict", "--json", model, path, *flags)
    # The schema's checker is slow on long lists, and one row shows their shape.
    document = json.loads(done.stdout)
    short = {key: document[key][:50] for key in ("power_w", "outside")}
    parse(json.dumps({**document, **short}), "model-predict")
    return document


def design(table, names):
    return np.column_stack([np.ones(len(table["power_w"])), *(table[name] for name in names)])


def mape(predicted, measured):
    return 100 * np.mean(np.abs(np.asarray(predicted) / measured - 1))
