"""The library's errors, as exceptions."""

from __future__ import annotations


class Error(Exception):
    """What joulekit raises. `message` names the object and the cause; `remedy` may be empty."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(f"{message}\n  {remedy}" if remedy else message)
        self.message = message
        self.remedy = remedy


class ArgumentError(Error, ValueError):
    """An option or argument makes no sense."""


class InputError(Error, ValueError):
    """A file's content cannot be used."""


class ResourceError(Error, OSError):
    """The system refused: a missing file, a full disk, no memory."""


class SensorError(Error):
    """A sensor that was named cannot be read."""
