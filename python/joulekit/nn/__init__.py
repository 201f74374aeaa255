"""The energy of a neural network, layer by layer.

joulekit.nn.collect(["distilbert/distilgpt2", "google-bert/bert-base-uncased"], "table.csv")
energy_model = joulekit.nn.fit("table.csv")
print(energy_model.predict(joulekit.nn.profile(model, inputs)))
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from .documents import Node, Prediction, Profile, Sample, Score, Total
from .fitting import Model, evaluate, fit, load, predict

if TYPE_CHECKING:
    from .collecting import Network, collect
    from .profiling import profile

__all__ = [
    "Model",
    "Network",
    "Node",
    "Prediction",
    "Profile",
    "Sample",
    "Score",
    "Total",
    "collect",
    "evaluate",
    "fit",
    "load",
    "predict",
    "profile",
]

# Only these need PyTorch.
_LATE = {"Network": "collecting", "collect": "collecting", "profile": "profiling"}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _LATE:
            return getattr(importlib.import_module(f"{__name__}.{_LATE[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
