"""The library's JSON, as objects whose attributes are its keys."""

from __future__ import annotations

import copy
import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from . import _native
from .errors import ArgumentError


class Record:
    """A JSON object. A key that the class declares and the object lacks reads as None."""

    _parts: ClassVar[dict[str, type[Record]]] = {}  # the keys that hold records, or lists of them

    def __init__(self, members: dict[str, Any]) -> None:
        self._members = members

    def to_dict(self) -> dict[str, Any]:
        """What `--json` gives on the command line."""
        return copy.deepcopy(self._members)

    if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name

        def __getattr__(self, name):
            if name.startswith("_") or not (name in self._members or name in _declared(type(self))):
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
            value, part = self._members.get(name), self._parts.get(name)
            if part and value is not None:
                value = [*map(part, value)] if isinstance(value, list) else part(value)
            self.__dict__[name] = value
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._members})

    def __repr__(self) -> str:
        plain = (
            f"{key}={value!r}"
            for key, value in self._members.items()
            if value is not None and key not in self._parts
        )
        return f"{type(self).__name__}({', '.join(plain)})"


@functools.cache
def _declared(kind: type) -> set[str]:
    return {name for base in kind.__mro__ for name in getattr(base, "__annotations__", ())}


class Document(Record):
    """A C object that writes itself as text and as JSON. A pickled one keeps only those."""

    warnings: list[str]

    def __init__(self, handle: _native.Handle, write: Callable[..., None]) -> None:
        """`write` takes the handle, a jk_report_format and a stream."""
        if not isinstance(handle, _native.Handle):
            raise TypeError(f"a {type(self).__name__} comes from joulekit's functions")
        self._source: tuple[_native.Handle, Callable[..., None]] | None = handle, write
        self._texts: dict[int, str] = {}

    @property
    def _handle(self) -> _native.Handle:
        if not self._source:
            raise ArgumentError(
                f"this {type(self).__name__} was pickled, which keeps its figures and text alone",
                "Keep the recording, and analyse it in this process.",
            )
        return self._source[0]

    def _written(self, form: int) -> str:
        if form not in self._texts and self._source:
            self._texts[form] = _native.written(self._source[1], self._handle, form)
        return self._texts[form]

    @functools.cached_property
    def _members(self) -> dict[str, Any]:  # type: ignore[override]
        members: dict[str, Any] = json.loads(self.to_json())
        return members

    def to_json(self) -> str:
        return self._written(_native.JSON)

    def to_text(self, verbose: bool = False) -> str:
        """As the command line prints it."""
        return self._written(_native.VERBOSE_TEXT if verbose else _native.TEXT).strip("\n")

    def __repr__(self) -> str:
        return self.to_text()

    def __getstate__(self) -> dict[str, Any]:
        forms = (_native.TEXT, _native.VERBOSE_TEXT, _native.JSON)
        return {"_source": None, "_texts": {form: self._written(form) for form in forms}}

    def __deepcopy__(self, memo: object) -> Document:
        return self
