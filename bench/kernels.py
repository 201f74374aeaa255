"""How much `run --kernels` slows a PyTorch model. It needs a CUDA GPU, and PyTorch beside it."""

from __future__ import annotations

import argparse
import importlib.util
import subprocess
import sys
import time

from figures import all_met, show

ROUNDS = 3
GOAL = 1.03


def infer(device: str, steps: int) -> float:
    """The seconds that so many inferences take, of a model with the shape of BERT."""
    import torch

    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 12).to(device).eval()
    batch = torch.randn(8, 128, 768, device=device)
    with torch.no_grad():
        model(batch).sum().item()
        began = time.perf_counter()
        for _ in range(steps):
            output = model(batch)
        output.sum().item()  # waits for the GPU
    return time.perf_counter() - began


def has_gpu() -> bool:
    return bool(
        importlib.util.find_spec("torch") and importlib.import_module("torch").cuda.is_available()
    )


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--infer", action="store_true", help="be the program that is timed")
    given = parser.parse_args()
    if given.infer:
        print(infer(given.device, given.steps))
        return True
    if given.device == "cuda" and not has_gpu():
        print("skipped: the slowing by --kernels needs PyTorch and a CUDA GPU")
        return True
    program = [sys.executable, *sys.argv, "--infer"]
    traced = ["joulekit", "run", "--kernels", "--summary=/dev/null", "--", *program]
    rounds = [
        [float(subprocess.check_output(command)) for command in (traced, program)]
        for _ in range(ROUNDS)
    ]
    traced_s, plain_s = map(min, zip(*rounds))
    show("a model under `run --kernels` / alone", traced_s, plain_s, "s", most_ratio=GOAL)
    return all_met()


if __name__ == "__main__":
    sys.exit(not main())
