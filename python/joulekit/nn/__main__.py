"""`python -m joulekit.nn collect|profile`, for Hugging Face models."""

from __future__ import annotations

import argparse
import sys
import warnings
from typing import Any

from ..errors import ArgumentError, Error
from .fitting import load

_EXIT_FAILED, _EXIT_USAGE, _EXIT_INTERRUPTED = 1, 2, 130
_NAME_HELP = "a network on the Hugging Face hub, or its folder"


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)


def _counts(text: str) -> list[int]:
    return [*map(_count, text.split(","))]


def _add_collect(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("networks", nargs="+", metavar="NAME", help=_NAME_HELP)
    add("-o", "--output", required=True, metavar="TABLE.csv", help="the table to make or add to")
    add("--batch", dest="batches", type=_counts, metavar="N,N", help="by default 1,8,16,32")
    add(
        "--sequence", dest="sequences", type=_counts, metavar="N,N", help="by default 32,64,128,256"
    )
    add("--samples", type=_count, metavar="N", help="measure only so many points of the grid")
    add("--interval", metavar="PERCENT", help="the 95%% interval to reach per node; by default 2%%")
    add("--longest", metavar="TIME", help="when to give up on that; by default 10s")
    add("--fixed", metavar="TIME", help="instead, repeat each node for this long, such as 10s")
    add("--pue", type=float, metavar="FACTOR", help="multiply every energy by a data centre's PUE")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add = parser.add_argument_group("sensors, as for joulekit run").add_argument
    add("--sensor", dest="sensors", action="append", metavar="SPEC", help="a source; repeatable")
    add("--period", metavar="TIME", help="read the sensors this often")
    add("--no-settle", dest="settle", action="store_false", help="do not wait for lagging sensors")
    add("--idle-power", metavar="POWER", help="for the estimate: this machine's power when idle")
    add("--peak-power", metavar="POWER", help="for the estimate: its power with every CPU busy")


def _add_profile(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("network", metavar="NAME", help=_NAME_HELP)
    add("-o", "--output", metavar="PROFILE.csv", help="save it, for joulekit nn predict")
    add("--batch", type=_count, default=1, metavar="N", help="the batch size; by default 1")
    add("--sequence", type=_count, default=128, metavar="N", help="in tokens; by default 128")
    add("--steps", type=_count, metavar="N", help="scale to a run of so many steps")
    add("-r", "--repeat", type=_count, default=5, metavar="N", help="per latency; by default 5")
    add("--model", metavar="MODEL.json", help="show the energy that this model predicts")
    add("--json", action="store_true", help="write JSON")
    add("-v", "--verbose", action="store_true", help="show every node")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m joulekit.nn", description="The energy of neural networks, layer by layer."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    collect = commands.add_parser("collect", help="measure this machine's training table")
    profile = commands.add_parser("profile", help="give a network's FLOPs, bytes and latencies")
    _add_collect(collect)
    _add_profile(profile)
    for command in (collect, profile):
        add = command.add_argument_group("how the network runs").add_argument
        add("--train", action="store_true", help="a training step with AdamW, not an inference")
        add("--device", help="cpu, cuda or cuda:N; by default cuda if there is one")
        add("--threads", type=_count, metavar="N", help="PyTorch's CPU threads")
        add("--dtype", choices=("float32", "float16", "bfloat16"), help="by default float32")
        add("--attention", choices=("eager", "sdpa"), help="eager shows each matmul and softmax")
        add("--no-head", dest="head", action="store_false", help="without the task's last layers")
    return parser


def _collect(quiet: bool, **options: Any) -> None:
    from .collecting import collect

    if quiet:
        options["progress"] = None
    collect(**options)


def _profile(network: str, batch: int, sequence: int, **options: Any) -> None:
    from ._hub import HubModel
    from .profiling import profile

    energy_model = load(options["model"]) if "model" in options else None
    chosen = ("device", "dtype", "attention", "head", "train")
    hub = HubModel(network, **{key: options[key] for key in chosen if key in options})
    inputs = hub.inputs(batch, sequence)
    timing = {
        "train": options["train"],
        "steps": options.get("steps"),
        "repeats": options["repeat"],
    }
    profiled = profile(hub.load(), inputs, name=network, **timing)
    if "output" in options:
        profiled.save(options["output"])
    result = energy_model.predict(profiled) if energy_model else profiled
    if options.get("output") != "-":
        print(result.to_json().strip() if options["json"] else result.to_text(options["verbose"]))


def _run(command: str, threads: int = 0, **options: Any) -> None:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if threads:
        torch.set_num_threads(threads)
    (_collect if command == "collect" else _profile)(**options)


def _say(message: object, *_: object, **__: object) -> None:
    print(f"joulekit: {message}", file=sys.stderr)


def main() -> int:
    options = {
        key: value for key, value in vars(_parser().parse_args()).items() if value is not None
    }
    warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
    try:
        _run(**options)
    except KeyboardInterrupt:
        _say("interrupted" + "; the same command resumes" * (options["command"] == "collect"))
        return _EXIT_INTERRUPTED
    except ModuleNotFoundError as error:
        _say(f"{error}\n  This needs PyTorch and transformers: pip install torch transformers")
        return _EXIT_FAILED
    except (Error, OSError) as error:  # a model's own errors keep their traceback
        _say(error)
        return _EXIT_USAGE if isinstance(error, ArgumentError) else _EXIT_FAILED
    return 0


if __name__ == "__main__":
    sys.exit(main())
