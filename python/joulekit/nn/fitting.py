"""Models of a machine: `joulekit nn fit`, `eval` and `predict`. None of it needs PyTorch."""

from __future__ import annotations

import contextlib
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_void_p
from typing import Any

from .. import _native, _tables
from .._document import Document
from .._native import Handle, Path, Texts, checked
from .documents import Prediction, Profile, Score

Tables = Any  # a path, a data frame or a mapping of columns; or several of those


class _FitOptions(_native.Sized):
    _fields_ = [("method", c_char_p), ("exclude", POINTER(c_char_p)), ("test", c_void_p)]


class _PredictOptions(_native.Sized):
    _fields_ = [
        ("network", c_char_p),
        ("batch", c_double),
        ("sequence", c_double),
        ("steps", c_double),
        ("examples", c_double),
        ("epochs", c_double),
    ]


_read_tables = checked("jk_nn_table_read", c_void_p, c_void_p, c_void_p)
_fit = checked("jk_nn_fit", c_void_p, c_void_p, c_void_p)
_read = checked("jk_nn_model_read", c_char_p, c_void_p)
_write = checked("jk_nn_model_write", c_void_p, c_int, c_void_p)
_write_errors = checked("jk_nn_model_write_errors", c_void_p, c_int, c_void_p)
_save = checked("jk_nn_model_save", c_void_p, c_char_p)
_predict = checked("jk_nn_predict", c_void_p, c_void_p, c_void_p, c_void_p)


def _table(tables: Tables, what: str) -> Handle:
    table = Handle("jk_nn_table_free")
    sources = [tables] if _tables.is_table(tables) else _native.several(tables)
    with contextlib.ExitStack() as files:
        paths = [files.enter_context(_tables.as_file(source, what)) for source in sources]
        _read_tables(_native.texts(paths, what, _native.path), None, table.out)
    return table


class Model(Document):
    """Gives the energy of a network's nodes on one machine."""

    method: str
    origin: str
    covers: list[str]
    pue: float
    devices: list[str]
    networks: list[str]
    cv: dict[str, Any] | None
    test: dict[str, Any] | None

    def __init__(self, model: Handle) -> None:
        super().__init__(model, _write)

    def save(self, path: Path) -> None:
        _save(self._handle, _native.path(path, "path"))

    def predict(
        self,
        profile: Profile | Tables,
        *,
        network: str | None = None,
        batch: int = 0,
        sequence: int = 0,
        steps: float = 0,
        examples: float = 0,
        epochs: float = 0,
    ) -> Prediction:
        """`network`, `batch` and `sequence` pick samples. The rest scale each to a whole run."""
        options = _PredictOptions(
            network=_native.text(network, "network"),
            batch=_native.count(batch, "batch"),
            sequence=_native.count(sequence, "sequence"),
            steps=_native.number(steps, "steps"),
            examples=_native.number(examples, "examples"),
            epochs=_native.number(epochs, "epochs"),
        )
        table = profile._handle if isinstance(profile, Profile) else _table(profile, "profile")
        prediction = Handle("jk_nn_prediction_free")
        _predict(self._handle, table, byref(options), prediction.out)
        return Prediction(prediction)


def fit(
    tables: Tables, method: str = "auto", *, exclude: Texts = None, test: Tables | None = None
) -> Model:
    """Fits a model to tables from `collect`, or to IrEne's files."""
    table = _table(tables, "tables")
    tested = None if test is None else _table(test, "test")
    options = _FitOptions(
        method=_native.text(method, "method"),
        exclude=_native.texts(exclude, "exclude"),
        test=tested._as_parameter_ if tested else None,
    )
    model = Handle("jk_nn_model_free")
    _fit(table, byref(options), model.out)
    return Model(model)


def evaluate(
    tables: Tables, method: str = "auto", *, exclude: Texts = None, test: Tables | None = None
) -> Score:
    """A method's errors with one network left out at a time, or on `test`."""
    score = Score(fit(tables, method, exclude=exclude, test=test)._handle, _write_errors)
    score.to_json()  # fails here, not at first use, if there is nothing to score on
    return score


def load(path: Path) -> Model:
    """Reads a model file."""
    model = Handle("jk_nn_model_free")
    _read(_native.path(path, "path"), model.out)
    return Model(model)


def predict(model: Model | Path, profile: Profile | Tables, **options: Any) -> Prediction:
    """As `Model.predict`, for a model or its file."""
    return (model if isinstance(model, Model) else load(model)).predict(profile, **options)
