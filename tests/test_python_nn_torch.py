"""Profiling and collecting with real PyTorch, on small models and on three from the hub."""

import copy
import os
import random
import sys
import time
from pathlib import Path

import binding
import machines
import networks
import product
import pytest
from pytest import approx

pytestmark = pytest.mark.heavy

# Downloads are kept between runs, outside each test's own home.
HUB = {
    "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OMP_NUM_THREADS": "1",
}

jk = binding.package()


@pytest.fixture(scope="module")
def torch():
    """Imported only here, so that the ordinary tests can be collected without it."""
    import torch

    torch.set_num_threads(1)
    return torch


@pytest.fixture
def module(torch):
    """Makes a module of a function and its parts."""

    def make(forward, kind="Custom", **parts):
        made = type(kind, (torch.nn.Module,), {"forward": forward})()
        for name, part in parts.items():
            setattr(made, name, part)
        return made

    return make


@pytest.fixture
def transformer(torch, module):
    nn, functional = torch.nn, torch.nn.functional

    def attend(self, x):
        q, k, v = self.qkv(x).unsqueeze(1).chunk(3, -1)
        plain = (q @ k.transpose(-1, -2)).softmax(-1) @ v
        return x + (plain + functional.scaled_dot_product_attention(q, k, v)).squeeze(1)

    blocks = (module(attend, "Attention", qkv=nn.Linear(16, 48)) for _ in range(2))
    return nn.Sequential(nn.Embedding(1000, 16), *blocks, nn.LayerNorm(16), nn.Linear(16, 5))


def shape_of(profile):
    return [(node.name, node.type, node.level) for node in profile.nodes[1:]]


def assert_no_hooks(torch, model):
    for part in model.modules():
        assert not [name for name, hooks in vars(part).items() if "hooks" in name and hooks]
    assert not torch.nn.modules.module._global_forward_hooks
    assert torch._C._len_torch_function_stack() == torch._C._len_torch_dispatch_stack() == 0
    assert torch.is_grad_enabled()


def test_the_tree_has_modules_and_functions_with_their_work(torch, transformer):
    words = torch.randint(1000, (3, 7))
    profile = jk.nn.profile(transformer, words, repeats=1)
    product.parse(profile.to_json(), "nn-profile")
    assert shape_of(profile)[:7] == [
        ("0", "Embedding", "primitive"),
        ("1", "Attention", "module"),
        ("1.qkv", "Linear", "primitive"),
        ("1.matmul", "MatMul", "primitive"),
        ("1.softmax", "Softmax", "primitive"),
        ("1.matmul#2", "MatMul", "primitive"),
        ("1.scaled_dot_product_attention", "FusedAttention", "primitive"),
    ]
    linear, product_ = 2 * 21 * 16 * 48, 2 * 3 * 7 * 7 * 16
    flops = [child.flops for child in profile.node("1").children]
    assert flops == [linear, product_, 0, product_, 2 * product_]
    assert profile.root.flops == 2 * sum(flops) + 2 * 21 * 16 * 5
    assert profile.node("1.qkv").bytes == 4 * (21 * 16 + 16 * 48 + 48 + 21 * 48)
    assert profile.node("0").bytes == 8 * 21 + 2 * 4 * 21 * 16  # not the whole table
    assert (profile.batch, profile.sequence, profile.tokens) == (3, 7, 21)
    assert all(node.latency_s > 0 for node in profile.nodes) and profile.unused == []
    assert transformer.training
    assert_no_hooks(torch, transformer)


def test_each_node_has_its_own_latency(torch, module, monkeypatch):
    naps = []
    monkeypatch.setattr(time, "perf_counter", lambda: sum(naps))

    def nap(seconds):
        return module(lambda self, x: (naps.append(seconds), x)[1], "Nap")

    model = torch.nn.Sequential(nap(1), torch.nn.Sequential(nap(20), nap(300)), nap(4000))
    times = {node.name: node.latency_s for node in jk.nn.profile(model, torch.ones(1)).nodes}
    assert times == {"Sequential": 4321, "0": 1, "1": 320, "1.0": 20, "1.1": 300, "2": 4000}


def test_shared_repeated_and_unused_modules(torch, module):
    nn = torch.nn
    shared = nn.Linear(4, 4)

    def forward(self, x):
        return self.tail(self.loop(self.loop(self.twice(x))[:1]))

    model = module(
        forward,
        twice=nn.Sequential(shared, nn.ReLU(), shared),
        loop=nn.Sequential(nn.Linear(4, 4)),
        tail=shared,
        spare=nn.ModuleList([nn.Sequential(nn.Linear(4, 4))]),
    )
    profile = jk.nn.profile(model, torch.ones(2, 4), repeats=1)
    assert {node.name: node.flops for node in profile.nodes[1:]} == {
        **{"twice": 128, "twice.0": 64, "twice.1": 0, "twice.2": 64},
        **{"loop": 64, "loop.0": 64, "loop#2": 32, "loop#2.0": 32, "tail": 32},
    }
    assert profile.unused == ["spare"]


@pytest.mark.parametrize("train", [False, True])
@pytest.mark.parametrize("good_runs", range(5))
def test_a_model_that_fails_gives_its_own_error_and_keeps_no_hook(torch, module, good_runs, train):
    runs = iter(range(good_runs))

    def forward(self, x):
        if next(runs, None) is None:
            raise ZeroDivisionError("its own")
        return self.inner(x).softmax(-1)

    model = torch.nn.Sequential(module(forward, inner=torch.nn.Linear(2, 2)))
    with pytest.raises(ZeroDivisionError, match="its own"):
        jk.nn.profile(model, torch.ones(1, 2), train=train)
    assert_no_hooks(torch, model)
    assert model.training and all(parameter.grad is None for parameter in model.parameters())


def test_models_of_other_kinds(torch, module):
    nn = torch.nn

    def flops(model, inputs, **options):
        return jk.nn.profile(model, inputs, repeats=1, **options).root.flops

    steps = torch.ones(5, 3, 8)
    assert flops(nn.Linear(8, 2), steps) == 2 * 15 * 8 * 2
    assert flops(nn.Sequential(nn.LazyLinear(2)), steps, train=True) == 2 * 2 * 15 * 8 * 2
    assert flops(nn.Sequential(nn.LSTM(8, 4, 2)), steps) == 2 * 15 * 4 * 4 * (8 + 4 + 4 + 4)
    assert flops(nn.Sequential(nn.GRU(8, 4)), steps) == 2 * 15 * 3 * 4 * (8 + 4)
    image = torch.ones(1, 4, 5, 5, requires_grad=True)
    for kind, places in ((nn.Conv2d, 9), (nn.ConvTranspose2d, 25)):
        assert flops(kind(4, 8, 3, groups=2), image) == 2 * places * 8 * 2 * 9
        assert flops(kind(4, 8, 3, groups=2), image, train=True) == 3 * 2 * places * 8 * 2 * 9
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    expected = 2 * 15 * (4 * 8 * 8 + 2 * 8 * 16) + 4 * 5 * 3 * 3 * 8
    assert flops(nn.TransformerEncoder(layer, 2), steps) == 2 * expected
    assert flops(torch.compile(nn.Linear(8, 2), backend="eager"), steps) == 2 * 15 * 8 * 2
    pair = module(lambda self, a, b=None: torch.einsum("ij,jk", a, b))
    a, b = torch.ones(2, 3), torch.ones(3, 4)
    assert flops(pair, (a, b)) == flops(pair, {"a": a, "b": b}) == 48
    with torch.inference_mode():
        assert flops(nn.Sequential(nn.Linear(8, 2)), torch.ones(5, 8)) == 160
    sometimes = module(
        lambda self, x: [self.inner(x) for _ in range(random.randrange(9) + torch.randint(9, ()))],
        inner=nn.Linear(8, 2),
    )
    assert flops(sometimes, steps) == flops(sometimes, steps) > 0
    calls = iter(range(99))
    ever_more = module(lambda self, x: [self.f(x) for _ in range(next(calls))], f=nn.ReLU())
    with pytest.raises(jk.InputError, match="makes other calls"):
        flops(ever_more, steps)
    with pytest.raises(jk.ArgumentError, match="not on meta"):
        flops(nn.Linear(8, 2, device="meta"), steps)


def test_a_training_step_has_three_phases_and_changes_nothing(torch, transformer):
    from torch.utils.flop_counter import FlopCounterMode

    transformer.insert(4, torch.nn.BatchNorm1d(7))
    words = torch.randint(1000, (3, 7))
    optimizer = torch.optim.SGD(transformer.parameters(), lr=0.1, momentum=0.9)
    with FlopCounterMode(display=False) as counter:
        transformer(words).sum().backward()
    optimizer.step()

    def state():
        gradients = [parameter.grad for parameter in transformer.parameters()]
        return transformer.state_dict(), optimizer.state_dict(), gradients, torch.get_rng_state()

    before = copy.deepcopy(state())
    profile = jk.nn.profile(transformer, words, loss=torch.sum, optimizer=optimizer, steps=100)
    torch.testing.assert_close(state(), before, rtol=0, atol=0)
    assert_no_hooks(torch, transformer)
    forward, backward, update = profile.root.children
    assert (forward.name, backward.name, update.name) == ("forward", "backward", "optimizer")
    assert update.type == "SGD" and update.bytes > 4 * 16000 * 3 and profile.mode == "training"
    assert profile.root.flops == forward.flops + backward.flops == counter.get_total_flops()
    assert profile.root.bytes == forward.bytes + backward.bytes + update.bytes
    for name in ("1.qkv", "2.matmul", "2.matmul#2", "5"):
        assert profile.node(f"backward.{name}").flops == 2 * profile.node(f"forward.{name}").flops
    assert profile.node("backward.1.qkv").type == "LinearBackward"
    assert all(node.latency_s > 0 for node in profile.nodes)
    assert profile.run.duration_s == approx(100 * profile.root.latency_s)


def test_a_replayed_node_does_the_work_that_it_does_in_the_step(torch, module, transformer):
    from joulekit.nn import _counting, _replay, _step, _tree

    class Cache:
        keys = torch.zeros(3, 0, 5)

    def remember(self, x, cache):
        cache.keys = torch.cat([cache.keys, x], 1)
        return x @ cache.keys.transpose(1, 2)

    def forward(self, words):
        cache = Cache()
        cache.keys = Cache.keys
        return self.remember(self.halve(self.relu(self.body(words))), cache)

    model = module(
        forward,
        body=transformer,
        relu=torch.nn.ReLU(inplace=True),
        halve=module(lambda self, x: x.mul_(0.5) if not x.requires_grad else x / 2),
        remember=module(remember),
    )
    for train in (False, True):
        step = _step.Step(model, torch.randint(1000, (3, 7)), train)
        with step.borrowed():
            tree = _tree.Tree(step, "net")
            for call in tree.root.walk():
                repeat = _replay.repeater(step, tree, call)
                with _counting.Counter() as counter:
                    repeat(3)
                flops, size = counter.mark()
                assert flops == 3 * call.flops, call.name
                # Some get a copy to overwrite, and some add gradients up as well.
                more = call.name in ("halve", "forward.relu") or call.mirrors
                assert size >= 2.4 * call.bytes, call.name
                assert more or size <= 3.6 * call.bytes, call.name
        assert_no_hooks(torch, model)


@pytest.mark.filterwarnings("ignore::UserWarning")  # other work on the machine
def test_collecting_ones_own_network_resumes(torch, transformer):
    machines.orin_nano()
    network = jk.nn.Network("mine", transformer, lambda *size: torch.randint(1000, size))
    grid = dict(batches=[1, 2], sequences=[4, 8], samples=2, fixed="50ms", settle=False)
    said = []

    def interrupt(line):
        if "node 4 of" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        jk.nn.collect(network, "table.csv", progress=interrupt, **grid)
    assert_no_hooks(torch, transformer)
    jk.nn.collect(network, "table.csv", progress=said.append, **grid)
    rows = networks.load("table.csv")
    assert {(row["batch"], row["sequence"]) for row in rows} == {("1", "4"), ("2", "8")}
    assert len(rows) == 2 * 16 and len({row["signature"] for row in rows}) == 2 * 10
    assert len([line for line in said if ": node " in line]) == 2 * 10 - 3
    assert all(float(r["energy_j"]) == approx(6 * float(r["latency_s"]), rel=0.01) for r in rows)
    jk.nn.collect(network, "table.csv", progress=said.append, **grid)
    assert all("in the table already" in line for line in said[-2:])


def command(*args, **options):
    environment = binding.environment(**HUB)
    return product.call(sys.executable, "-m", "joulekit.nn", *args, env=environment, **options)


def transformer_flops(tokens, head):
    """Six layers of width 768: four projections, a 3072-wide MLP, and attention's two products."""
    return 2 * tokens * (6 * (4 * 768**2 + 2 * 768 * 3072 + 2 * tokens * 768) + head)


def resnet50_flops():
    """Version 1.5, at 224 x 224: a stage's first 3 x 3 convolution halves the image."""
    side, channels, products = 56, 64, 112**2 * 64 * 3 * 7**2
    for stage, blocks in enumerate((3, 4, 6, 3)):
        width = 64 << stage
        for block in range(blocks):
            products += side**2 * channels * width
            side //= 2 if stage and not block else 1
            products += side**2 * (9 * width**2 + 4 * width**2 + (not block) * channels * 4 * width)
            channels = 4 * width
    return 2 * (products + 2048 * 1000)


def test_three_models_from_the_hub_go_all_the_way():
    flops = {
        "distilbert/distilbert-base-uncased": transformer_flops(8, 768**2 + 768 * 30522),
        "distilbert/distilgpt2": transformer_flops(8, 768 * 50257),
        "microsoft/resnet-50": resnet50_flops(),
    }
    sizes = ("--batch", 1, "--sequence", 8, "--threads", 1)
    quickly = ("--sensor", "sim:a100", "--fixed", "50ms", "--no-settle")
    done = command("collect", *flops, "-o", "table.csv", *sizes, *quickly)
    assert "sample 3 of 3 (microsoft/resnet-50, batch 1): node 1 of" in done.stderr
    assert "simulated" in done.stderr
    rows = networks.load("table.csv")
    assert {r["network"]: int(r["flops"]) for r in rows if r["level"] == "model"} == flops
    assert len({row["signature"] for row in rows}) < len(rows) / 3
    model = networks.nn("fit", "table.csv", "-o", "model.json")
    assert model["origin"] == "simulated" and model["rows"] == len(rows)
    program = """
        import sys
        from joulekit.nn.__main__ import main
        names, options = sys.argv[1:4], sys.argv[4:]
        for number, name in enumerate(names):
            sys.argv[1:] = ["profile", name, "-o", f"{number}.csv", *options]
            assert main() == 0
    """  # one process, since importing PyTorch takes longer than profiling
    options = (*sizes, "--attention", "eager", "--repeat", 1, "--model", "model.json")
    shown = product.call(*binding.script(program), *flops, *options, env=binding.environment(**HUB))
    assert shown.stdout.count("predicted by auto; its table: simulated") == 3
    found = networks.nn("predict", "model.json", "0.csv", "1.csv", "2.csv")
    assert found["origin"] == "simulated" and not product.warns(found, "was made on")
    assert {each["network"]: each["nodes"][0]["flops"] for each in found["samples"]} == flops
    assert all(each["energy_j"] > 0 and each["interval_j"] for each in found["samples"])
    _, gpt, resnet = found["samples"]
    counts = {total["type"]: total["count"] for total in gpt["types"] + resnet["types"]}
    assert [counts[kind] for kind in ("MatMul", "Softmax", "Conv1D", "Conv2d")] == [12, 6, 24, 53]
    assert gpt["per_unit_j"]["token"] == approx(gpt["energy_j"] / 8)
    assert list(resnet["per_unit_j"]) == ["example"]


def test_the_manual_has_every_option():
    manual = (product.PROJECT / "docs/networks.md").read_text()
    for verb in ("collect", "profile"):
        words = command(verb, "--help").stdout.replace(",", " ").split()
        assert not [w for w in words if w.startswith("--") and w != "--help" and w not in manual]
    assert "whole number" in command("profile", "name", "--batch", "0", status=2).stderr
