"""How much energy code uses, and how far that number can be trusted.

with joulekit.measure() as run:
    with joulekit.region("solve"):
        solve()
print(run.result)
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from .analysis import analyze
from .errors import ArgumentError, Error, InputError, ResourceError, SensorError
from .marks import Region, frame, region, work
from .result import Energy, RegionResult, Result
from .session import Measurement, measure
from .trace import Trace, read

__all__ = [
    "ArgumentError",
    "Energy",
    "Error",
    "InputError",
    "Measurement",
    "Region",
    "RegionResult",
    "ResourceError",
    "Result",
    "SensorError",
    "Trace",
    "analyze",
    "frame",
    "measure",
    "read",
    "region",
    "work",
]

# These bring in numpy, PyTorch or transformers, so they are imported at their first use.
_LATE = ("huggingface", "model", "nn")

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _LATE:
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
