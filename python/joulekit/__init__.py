"""How much energy code uses, and how far that number can be trusted.

with joulekit.measure() as run:
    with joulekit.region("solve"):
        solve()
print(run.result)
"""

from __future__ import annotations

import ctypes
import importlib
from typing import TYPE_CHECKING

from . import _native
from .analysis import analyze
from .calibration import Calibration, calibrate
from .errors import ArgumentError, Error, InputError, ResourceError, SensorError
from .marks import Region, frame, region, work
from .output import export, report
from .reading import read
from .result import Energy, RegionResult, Result
from .session import Measurement, measure, sensors
from .trace import Channel, Trace

__all__ = [
    "ArgumentError",
    "Calibration",
    "Channel",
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
    "calibrate",
    "export",
    "frame",
    "measure",
    "read",
    "region",
    "report",
    "sensors",
    "work",
]

__version__: str

# These bring in numpy, PyTorch or transformers, so they are imported at their first use.
_LATE = ("huggingface", "model", "nn")

if TYPE_CHECKING:
    from . import huggingface as huggingface
    from . import model as model
    from . import nn as nn
else:

    def __getattr__(name):
        if name in _LATE:
            return importlib.import_module(f"{__name__}.{name}")
        if name == "__version__":
            return _native.decode(_native.function("jk_version", ctypes.c_char_p)())
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
