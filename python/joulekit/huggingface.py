"""Energy in the logs of the Hugging Face Trainer: `Trainer(..., callbacks=[EnergyCallback()])`."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from transformers import TrainerCallback
from transformers.trainer_callback import CallbackHandler

from ._native import Texts
from ._sync import Sync
from .errors import Error
from .marks import Region, region
from .result import Result, Summary
from .session import MeasureOptions, measure
from .trace import Trace

if TYPE_CHECKING:
    from typing_extensions import Unpack

_UNITS = ("step", "epoch", "token")
_WEAKER = {"origin": ["measured", "estimated", "simulated"]}
_WEAKER["status"] = ["ok", "partial", "unresolved", "missing"]


def _figures(summary: Summary | None) -> dict[str, Any]:
    """What one node contributes. Every number in it adds up over nodes."""
    total = summary.total if summary else None
    if not summary or not total or total.energy_j is None:
        return {"status": "missing"}
    low_j, high_j = total.interval_j or (None, None)
    figures = {"energy_j": total.energy_j, "energy_low_j": low_j, "energy_high_j": high_j}
    figures |= {f"energy_per_{unit}_j": total.per_unit_j.get(unit) for unit in _UNITS}
    figures["power_w"] = total.mean_w
    if summary.footprint:
        figures |= {"cost": summary.footprint.cost, "co2e_g": summary.footprint.co2e_g}
    return {**figures, "origin": total.origin, "status": total.status}


def _of_all_nodes(own: dict[str, Any] | None) -> dict[str, Any]:
    """Every process calls it, and the first of each node brings figures."""
    gathered = [own]
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        gathered *= distributed.get_world_size()
        distributed.all_gather_object(gathered, own)
    nodes = [node for node in gathered if node]
    logs = {
        key: sum(node[key] for node in nodes)
        for key in nodes[0]
        if key not in _WEAKER and all(node.get(key) is not None for node in nodes)
    }
    for key, order in _WEAKER.items():
        weakest = max((node.get(key, order[0]) for node in nodes), key=order.index)
        if weakest != order[0]:
            logs[f"energy_{key}"] = weakest
    return logs


def _steps(result: Result) -> Summary | None:
    return next((each for each in result.regions if each.name == "step"), None)


class EnergyCallback(TrainerCallback):  # type: ignore[misc]
    """Measures training, and adds joules per step, epoch and token to what the Trainer logs.

    It takes the arguments of `measure()`. docs/python.md lists the keys that it logs.
    """

    def __init__(
        self, sensors: Texts = None, *, sync: Sync = None, **options: Unpack[MeasureOptions]
    ) -> None:
        options["each"] = False
        self._measurement = measure(sensors, sync=sync, **options)
        self._regions = {name: region(name, sync=sync) for name in ("epoch", "step")}
        self._open: list[Region] = []
        self._running = self._training = self._measures = False
        self._before: Mapping[str, float] = {}
        self._logged_step = 0

    @property
    def result(self) -> Result:
        """This node's whole training, with the regions "step" and "epoch"."""
        self._finish()  # the Trainer tells no callback of an exception or of Ctrl-C
        return self._measurement.result

    @property
    def trace(self) -> Trace:
        self._finish()
        return self._measurement.trace

    def _begin(self, name: str) -> None:
        if self._running:
            self._open.append(self._regions[name].__enter__())

    def _end(self, name: str) -> None:
        """With whatever is still open inside it."""
        while self._regions[name] in self._open:
            self._open.pop().__exit__(None, None, None)

    def _finish(self) -> None:
        self._end("epoch")
        self._end("step")
        if self._running:
            self._running = False
            self._measurement.__exit__(None, None, None)

    def _go_first(self) -> None:
        """The Trainer calls TensorBoard, W&B and the like before a user's callbacks, so they would
        miss what this one logs. It gives a callback no way to its list but the calling frame."""
        handler = sys._getframe(2).f_locals.get("self")
        if isinstance(handler, CallbackHandler) and self in handler.callbacks:
            handler.callbacks.remove(self)
            handler.callbacks.insert(0, self)

    def _progress(self, state: Any) -> dict[str, float]:
        done = (state.global_step, state.epoch or 0, state.num_input_tokens_seen)
        return dict(zip(_UNITS, done))

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._finish()
        self._go_first()
        reads_tokens = getattr(others.get("model"), "main_input_name", "input_ids") == "input_ids"
        if reads_tokens and args.include_num_input_tokens_seen in (False, "no"):
            args.include_num_input_tokens_seen = "all"
        self._before, self._logged_step = self._progress(state), state.global_step
        self._training = True
        # Sensors see the whole node, so its other processes would count the same watts again.
        self._measures = state.is_local_process_zero
        if self._measures:
            self._measurement.start()
            self._running = True

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._begin("epoch")

    def on_step_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._begin("step")

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        before, self._before = self._before, self._progress(state)
        if self._regions["step"] in self._open:
            for unit in _UNITS:
                if self._before[unit] > before[unit]:
                    self._regions["step"].work(unit, self._before[unit] - before[unit])
        self._end("step")

    def on_epoch_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._end("epoch")

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **others: Any) -> None:
        if not self._training or not logs:
            return
        if "train_loss" in logs:
            added = self._summary()
        elif "loss" in logs and state.global_step > self._logged_step:
            self._logged_step = state.global_step
            added = _of_all_nodes(self._own(lambda: _steps(self._measurement.lap())))
        else:
            return
        logs.update(added)
        if state.log_history:  # the Trainer made its copy before it called us
            state.log_history[-1].update(added)

    def _own(self, summary: Callable[[], Summary | None]) -> dict[str, Any] | None:
        """A fault in measuring must not end the training."""
        if not self._measures:
            return None
        try:
            return _figures(summary())
        except Error as error:
            warnings.warn(f"joulekit: {error}", RuntimeWarning, stacklevel=1)
            return _figures(None)

    def _summary(self) -> dict[str, Any]:
        steps = _of_all_nodes(self._own(lambda: _steps(self.result)))
        whole = _of_all_nodes(self._own(lambda: self.result))
        rates = {key: value for key, value in steps.items() if key.startswith("energy_per_")}
        qualified = {key: value for key, value in steps.items() if isinstance(value, str)}
        return {f"train_{key}": value for key, value in {**qualified, **whole, **rates}.items()}

    def on_train_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._training = False
        self._finish()
