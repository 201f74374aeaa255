"""The way into the C libraries. Every value passes a check here before C sees it."""

from __future__ import annotations

import contextlib
import ctypes
import datetime
import functools
import math
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any, ClassVar, NoReturn, Union

from .errors import ArgumentError, Error, InputError, ResourceError, SensorError

Path = Union[str, "os.PathLike[str]"]
Texts = Union[str, Iterable[str], None]
Quantity = Union[float, str]  # in SI units, or with a unit of its own, as in "10ms"
Moment = Union[float, str, datetime.datetime, datetime.time]  # a number is seconds

TEXT, VERBOSE_TEXT, JSON = range(3)  # jk_report_format
QUANTITIES = (
    *("power", "energy", "voltage", "current", "frequency"),
    *("temperature", "load", "count", "time", "throttle"),
)
SCRATCH = "joulekit-table-"
_hidden: set[str] = set()
_ERRORS = {1: ArgumentError, 2: InputError, 3: ResourceError, 4: SensorError, 5: ResourceError}


def library_path(name: str) -> str:
    """In the folder that the user names, else in the wheel, else in the checkout's build/."""
    package = sys.modules[__name__.rpartition(".")[0]].__path__
    named = os.environ.get("JOULEKIT_LIBRARY_DIR")
    folders = [named] if named else [os.path.join(part, "native", "lib") for part in package]
    if not named and os.path.exists(os.path.join(package[0], "../../CMakeLists.txt")):
        folders.append(os.path.normpath(os.path.join(package[0], "../../build/lib")))
    for folder in folders:
        for file in (f"lib{name}.so", f"lib{name}.so.0"):
            if os.path.exists(os.path.join(folder, file)):
                return os.path.abspath(os.path.join(folder, file))
    raise ImportError(
        f"lib{name}.so is not in {' or '.join(folders)}. Install joulekit with pip, or set "
        "JOULEKIT_LIBRARY_DIR to the lib folder of a build."
    )


_LIBRARY = library_path("joulekit")
_libc = ctypes.CDLL(None, use_errno=True)
_libc.open_memstream.restype = c_void_p


@functools.cache
def _library() -> ctypes.CDLL:
    """Loaded at its first use: a worker that only marks regions never needs it."""
    return ctypes.CDLL(_LIBRARY)


class Handle:
    """Owns a C object, which `free` names the function for. Pass `.out` to what creates it."""

    def __init__(self, free: str, address: int | None = None) -> None:
        self._as_parameter_ = c_void_p(address)
        self._free = _library()[free]
        self._free.restype = None
        self.lock = threading.RLock()  # C objects are for one thread at a time

    @property
    def out(self) -> Any:
        return byref(self._as_parameter_)

    def close(self) -> None:
        """Only for an object that nothing points into. The others go with their last reference."""
        with self.lock:
            pointer, self._as_parameter_ = self._as_parameter_, c_void_p()
            if pointer:
                self._free(pointer)

    def __del__(self) -> None:
        if getattr(self, "_as_parameter_", None):
            self._free(self._as_parameter_)

    def __deepcopy__(self, memo: object) -> Handle:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("this object lives in the C library: save it to a file instead")


@contextlib.contextmanager
def locked(objects: Iterable[object]) -> Iterator[None]:
    """Holds the handles among them, always in the same order."""
    with contextlib.ExitStack() as stack:
        for handle in sorted((each for each in objects if isinstance(each, Handle)), key=id):
            stack.enter_context(handle.lock)
        yield


def function(name: str, returns: Any, *takes: Any) -> Callable[..., Any]:
    """Declares a function that cannot fail. It is looked up at its first call."""

    @functools.cache
    def find() -> Any:
        return ctypes.CFUNCTYPE(returns, *takes)((name, _library()))

    def call(*arguments: object) -> Any:
        with locked(arguments):
            return find()(*arguments)

    return call


_error_message = function("jk_error_message", c_char_p, c_void_p)
_error_remedy = function("jk_error_remedy", c_char_p, c_void_p)


def checked(name: str, *takes: Any, slow: bool = False) -> Callable[..., None]:
    """Declares a function that gives a jk_status. Leave its last argument, the error, out.

    Ctrl-C does not wait for one that is `slow`. It then runs on unheard, so all that it is given
    must be Python's own objects, not bare addresses.
    """
    declared = function(name, c_int, *takes, c_void_p)

    def call(*arguments: object) -> None:
        error = Handle("jk_error_free")
        status = declared(*arguments, error.out)
        if status:
            message, remedy = decode(_error_message(error)), decode(_error_remedy(error))
            raise _ERRORS.get(status, Error)(message, remedy)

    return functools.partial(interruptibly, call) if slow else call


def interruptibly(job: Callable[..., None], *arguments: object) -> None:
    """Python handles signals only on its main thread and between C calls, so another makes it."""
    if threading.current_thread() is not threading.main_thread():
        return job(*arguments)
    failures: list[BaseException] = []

    def work() -> None:
        try:
            job(*arguments)
        except BaseException as failure:
            failures.append(failure)

    worker = threading.Thread(target=work, name="joulekit", daemon=True)
    try:
        worker.start()
    except RuntimeError:  # the interpreter is shutting down
        return job(*arguments)
    while worker.is_alive():
        worker.join(0.1)  # the signal may have gone to another thread
    if failures:
        raise failures.pop()


class Sized(ctypes.Structure):
    """A struct that begins with its size. List the members after that one in `_fields_`."""

    _fields_: ClassVar[list[Any]] = [("size", c_size_t)]

    def __init__(self, **members: object) -> None:
        super().__init__(size=ctypes.sizeof(self), **members)

    def keep(self, member: str, handle: Handle) -> None:
        """Points a `c_void_p` member at a C object, which then lives as long as the struct."""
        setattr(self, member, handle._as_parameter_)
        vars(self)[f"_kept_{member}"] = handle


def written(write: Callable[..., None], *arguments: object) -> str:
    """What `write(*arguments, stream)` writes. It must not be declared `slow`."""
    buffer, size = c_void_p(), c_size_t()
    stream = c_void_p(_libc.open_memstream(byref(buffer), byref(size)))
    if not stream:
        raise MemoryError
    try:
        write(*arguments, stream)
        _libc.fflush(stream)
        return decode(ctypes.string_at(buffer, size.value))
    finally:
        _libc.fclose(stream)
        _libc.free(buffer)


_open_draft = checked("jk_draft_open", c_char_p, c_bool, c_bool, c_void_p)
_draft_stream = function("jk_draft_stream", c_void_p, c_void_p)
_keep_draft = checked("jk_draft_close", c_void_p, c_int)
_drop_draft = function("jk_draft_close", c_int, c_void_p, c_int, c_void_p)


def write_file(to: Path, write: Callable[..., None], *arguments: object) -> None:
    """Likewise into a file, whole or not at all. It does not replace a recording."""
    draft = c_void_p()
    try:
        _open_draft(path(to, "the output"), False, False, byref(draft))
        write(*arguments, _draft_stream(draft))
    except BaseException:
        _drop_draft(draft, 1, None)
        raise
    _keep_draft(draft, 0)


def hide_scratch(folder: str) -> None:
    """From now on, messages leave out the scratch folders that lie in this one."""
    _hidden.add(re.escape(os.path.join(folder, SCRATCH)) + r"\w+/")


def decode(value: bytes | None) -> str:
    decoded = (value or b"").decode(errors="replace")
    return re.sub("|".join(_hidden), "", decoded) if _hidden else decoded


def text(value: str | None, what: str) -> bytes | None:
    """For a `const char *`. `what` names the argument in an error."""
    if value is None:
        return None
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {type(value).__name__}")
    if "\0" in value:
        raise ArgumentError(f"{what} has a NUL character in it")
    return str.encode(value, errors="backslashreplace")


def path(value: Path | None, what: str) -> bytes | None:
    if value is None:
        return None
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise TypeError(f"{what} must be a path, not {type(value).__name__}")
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ArgumentError(f"{what} has a NUL character in it")
    return encoded


def several(values: Any) -> list[Any]:
    """A list from none, one or many."""
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, (str, bytes))
    return list(values) if many else [values]


def texts(
    values: Any, what: str, encode: Callable[[Any, str], bytes | None] = text
) -> ctypes.Array[c_char_p]:
    """For a `const char *const *` that ends in NULL."""
    items = [encode(value, what) for value in several(values)]
    if None in items:
        raise TypeError(f"{what} must not have None in it")
    return (c_char_p * (len(items) + 1))(*items)


def choice(value: str, names: Sequence[str], what: str) -> int:
    """An enum's value from its word."""
    if not isinstance(value, str) or value not in names:
        raise ArgumentError(f"{what} is one of: {', '.join(names)}; not {value!r}")
    return names.index(value)


def count(value: int, what: str) -> int:
    """For any C integer: ctypes would silently wrap what does not fit."""
    if not hasattr(value, "__index__") or not 0 <= value < 2**31:
        raise ArgumentError(f"{what} must be a whole number, 0 or more; not {value!r}")
    return int(value)


def number(value: float, what: str) -> float:
    """A finite number, 0 or more."""
    if isinstance(value, (str, bytes, bool)) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a number, not {type(value).__name__}")
    if not 0 <= float(value) < math.inf:
        raise ArgumentError(f"{what} must be finite, and 0 or more; not {value}")
    return float(value)


_parse_quantity = checked("jk_quantity_parse", c_char_p, c_int, c_void_p)


def quantity(value: Quantity | None, kind: str, what: str) -> float:
    """In SI units. None gives 0, which is the default of every option in C."""
    if not isinstance(value, str):
        return 0 if value is None else number(value, what)
    parsed = c_double()
    try:
        _parse_quantity(text(value, what), QUANTITIES.index(kind), byref(parsed))
    except Error as error:
        raise ArgumentError(f"{what}: {error.message}", error.remedy) from None
    return number(parsed.value, what)


def time_text(value: Moment | None, what: str) -> bytes | None:
    """For an option that C takes as text. A number may be negative."""
    if isinstance(value, (datetime.datetime, datetime.time)):
        value = value.isoformat()
    if value is None or isinstance(value, str):
        return text(value, what)
    number(abs(value), what)
    return f"{float(value):.9f}s".encode()


def only(options: Iterable[str], known: type) -> None:
    """Refuses a keyword that the TypedDict `known` lacks."""
    for key in options:
        if key not in known.__annotations__:
            near = [name for name in known.__annotations__ if name.startswith(key[:5])]
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise TypeError(f"unexpected keyword argument {key!r}{hint}")
