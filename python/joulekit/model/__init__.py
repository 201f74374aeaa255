"""Power predicted from performance counters. docs/models.md has the methods and the options.

fitting = joulekit.model.fit("table.csv", counts="per-cycle")
fitting.model.save("model.json")
joulekit.model.load("model.json").predict(frame).power_w
"""

from .clustering import Clusters, cluster
from .fitting import Fitting, fit
from .predicting import Adapter, Errors, Model, Prediction, load
from .training import Table, table

__all__ = [
    "Adapter",
    "Clusters",
    "Errors",
    "Fitting",
    "Model",
    "Prediction",
    "Table",
    "cluster",
    "fit",
    "load",
    "table",
]
