"""Made-up networks on a made-up machine, whose energies follow a known rule."""

import csv
import random

from product import joulekit, parse

HEADER = "version,network,mode,batch,sequence,node,parent,type,level,flops,bytes,latency_s"
HEADER += ",energy_j,origin,covers,pue,tokens,device,signature"

# Joules for each second, FLOP and byte.
RULES = {
    "Net": (100, 2e-11, 1e-10),
    "Block": (90, 2e-11, 2e-10),
    "Linear": (80, 3e-11, 1e-10),
    "Softmax": (60, 0, 4e-10),
}


def energy(row):
    per_second, per_flop, per_byte = RULES[row["type"]]
    return per_second * row["latency_s"] + per_flop * row["flops"] + per_byte * row["bytes"]


def sample(network, width, batch, sequence, layers=2, bias=1.0, **columns):
    """The rows of a tree: blocks of two linear layers and a softmax, with time between them."""
    noise = random.Random(f"{width} {batch} {sequence}")
    tokens = batch * sequence

    def node(name, parent, kind, flops, size, children=()):
        latency = (flops / 1e12 + size / 1e11) * noise.uniform(1, 1.5)
        row = {
            "node": name,
            "parent": parent,
            "type": kind,
            "level": {"Net": "model", "Block": "module"}.get(kind, "primitive"),
            "flops": flops + sum(child["flops"] for child in children),
            "bytes": size + sum(child["bytes"] for child in children),
            "latency_s": latency + 1.1 * sum(child["latency_s"] for child in children),
        }
        return {**row, "energy_j": bias * energy(row)}

    blocks, rows = [], []
    for layer in range(layers):
        name = f"blocks.{layer}"
        leaves = [
            node(
                f"{name}.up", name, "Linear", 8 * tokens * width**2, 16 * width * (tokens + width)
            ),
            node(
                f"{name}.mix", name, "Linear", 2 * tokens * width**2, 4 * width * (tokens + width)
            ),
            node(f"{name}.softmax", name, "Softmax", 0, 800 * tokens * sequence),
        ]
        blocks.append(node(name, "", "Block", 0, 12 * tokens * width, leaves))
        rows += [blocks[-1], *leaves]
    rows.insert(0, node(network, "", "Net", 0, 4 * tokens * width, blocks))
    about = dict(version=1, network=network, mode="inference", batch=batch, sequence=sequence)
    about.update(
        origin="measured", covers="cpu+gpu", pue=1, tokens=tokens, device="A", signature=""
    )
    return [{**about, **row, **columns} for row in rows]


def network(name, width, **options):
    grid = [(batch, sequence) for batch in (2, 4, 8, 16) for sequence in (32, 64, 128)]
    return [row for size in grid for row in sample(name, width, *size, **options)]


def machine(biases=(1, 1, 1, 1), **options):
    widths = {"ant": 256, "bee": 384, "cat": 512, "dog": 320}
    return [
        row
        for (name, width), bias in zip(widths.items(), biases)
        for row in network(name, width, bias=bias, **options)
    ]


def save(path, rows, without=(), **dialect):
    columns = [
        name for name in dict.fromkeys([*HEADER.split(","), *rows[0]]) if name not in without
    ]
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def load(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def nn(verb, *args):
    schema = {"fit": "nn-model", "eval": "nn-errors", "predict": "nn-prediction"}[verb]
    return parse(joulekit("nn", verb, *args, "--json").stdout, schema)
