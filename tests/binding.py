"""The Python package of this checkout, on the libraries of the build that is being tested."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path
from unittest import mock

import product
import pytest

PLACES = {
    "PYTHONPATH": str(product.PROJECT / "python"),
    "JOULEKIT_LIBRARY_DIR": str(product.BUILD / "lib"),
    "JOULEKIT_BUILD": str(product.BUILD),
}
SANITIZERS = os.environ.get("JOULEKIT_SANITIZE", "")


def package():
    """Imports it here. A sanitized library needs its runtime loaded first, which only the run that
    test_python_sanitized.py starts has done; in any other, the calling module is skipped."""
    if SANITIZERS and "libasan" not in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("test_python_sanitized.py runs these under ASan", allow_module_level=True)
    sys.path.insert(0, PLACES["PYTHONPATH"])
    with mock.patch.dict(os.environ, PLACES):
        import joulekit
    return joulekit


def environment(**extra):
    """For another Python that is to import it."""
    # Python frees little at exit. The tests replace ASAN_OPTIONS, but not this.
    return {**os.environ, **PLACES, "LSAN_OPTIONS": "detect_leaks=0", **extra}


def script(text, name="script.py"):
    """Writes a program, and gives the arguments that run it."""
    Path(name).write_text(textwrap.dedent(text))
    return [sys.executable, name]


def python(text, *args, **options):
    """Runs a program in a process of its own."""
    return product.call(*script(text), *args, env=environment(), **options)


def runtimes():
    """For LD_PRELOAD. ASan cannot pass a C++ exception on unless it starts with libstdc++."""
    asked = (["cc", f"-print-file-name={name}"] for name in ("libasan.so", "libstdc++.so"))
    return ":".join(subprocess.check_output(each, text=True).strip() for each in asked)
