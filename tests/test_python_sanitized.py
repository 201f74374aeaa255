"""A sanitized library needs its runtime loaded before Python, so those tests run in another."""

import os
import subprocess
import sys
from pathlib import Path

import binding
import product
import pytest

if "address" not in binding.SANITIZERS or "libasan" in os.environ.get("LD_PRELOAD", ""):
    pytest.skip("only for a build with AddressSanitizer", allow_module_level=True)

FILES = sorted(set(product.PROJECT.glob("tests/test_python_*.py")) - {Path(__file__)})
NO_TESTS = 5


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_under_address_sanitizer(file):
    settings = {"JOULEKIT_BUILD": str(product.BUILD), "JOULEKIT_DATA": str(product.DATA)}
    settings |= {"JOULEKIT_SANITIZE": binding.SANITIZERS, "LD_PRELOAD": binding.runtimes()}
    arguments = ["-m", "pytest", "-p", "no:cacheprovider", "-m", "not heavy", file]
    done = subprocess.run(
        [sys.executable, *arguments],
        env=binding.environment(**settings),
        capture_output=True,
        text=True,
    )
    if done.returncode == NO_TESTS:
        pytest.skip("all of its tests are heavy")
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
