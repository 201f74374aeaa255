"""Simulates a bench, so that its files and commands can be tried before it is wired."""

import argparse
import contextlib
import json
import shlex
import signal
from pathlib import Path

from .bench import Bench
from .brickd import FIRMWARES

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "bench"

parser = argparse.ArgumentParser(prog="python3 -m tests.simulators", description=__doc__)
parser.add_argument("folder", type=Path, help="where to write the files with their addresses")
parser.add_argument(
    "--rig", type=Path, help="your rig file; by default the example, with its scopes"
)
parser.add_argument("--scopes", type=Path, help="your scope setup")
parser.add_argument("--firmware", choices=FIRMWARES, default="power-time", help="of the bricklets")
given = parser.parse_args()
if not given.rig and given.scopes:
    parser.error("--scopes needs --rig")
paths = (given.scopes, given.rig) if given.rig else (EXAMPLE / "scopes.json", EXAMPLE / "rig.json")
if any(path and path.resolve().parent == given.folder.resolve() for path in paths):
    parser.error("name a folder other than that of your files, which would be overwritten")
given.folder.mkdir(parents=True, exist_ok=True)
setup, rig = (path and json.loads(path.read_text(encoding="utf-8-sig")) for path in paths)
signal.signal(signal.SIGTERM, signal.default_int_handler)
with (
    contextlib.closing(
        Bench(given.folder.absolute(), setup, rig, firmware=given.firmware)
    ) as bench,
    contextlib.suppress(KeyboardInterrupt),
):
    print("Simulating until Ctrl-C. In another terminal:\n")
    print("joulekit run", shlex.join(bench.options()), "-o bench.jk -- sleep 5")
    print("joulekit compare bench.jk", flush=True)
    signal.pause()
