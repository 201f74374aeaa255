import os
import signal

import pytest

pytest.register_assert_rewrite("product")

import product  # noqa: E402

LAUNCHERS = ("SLURM_", "OMPI_", "PMI", "PBS_", "LSB_", "FLUX_", "PALS_")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with no real sensor, GPU or saved profile in sight."""
    for name in list(os.environ):
        if name.startswith(("JOULEKIT_", "SUDO_", "CUDA_", "XDG_", "LC_", "NO_COLOR", *LAUNCHERS)):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("JOULEKIT_SYSROOT", str(tmp_path / "root"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PATH", f"{product.JOULEKIT.parent}:{product.PROGRAMS}:{os.environ['PATH']}")
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0:exitcode=99")
    monkeypatch.setenv("UBSAN_OPTIONS", "print_stacktrace=1:exitcode=99")
    monkeypatch.setenv("TSAN_OPTIONS", "halt_on_error=1:atexit_sleep_ms=0:exitcode=99")
    # A background job's shell ignores SIGINT, and the command line would respect that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def gpus(monkeypatch):
    """Loads the stub NVML. Call it with STUB_ settings in lower case, and `visible`."""

    def set_up(visible=None, **settings):
        monkeypatch.setenv("LD_LIBRARY_PATH", str(product.PROGRAMS / "nvml"))
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        for name, value in settings.items():
            monkeypatch.setenv(f"STUB_{name.upper()}", str(value))

    return set_up


@pytest.fixture
def faults(monkeypatch):
    """Preloads tests/programs/faults.c. Call it with FAULT_ settings in lower case."""

    def set_up(**settings):
        monkeypatch.setenv("LD_PRELOAD", str(product.PROGRAMS / "libfaults.so"))
        for name, value in settings.items():
            monkeypatch.setenv(f"FAULT_{name.upper()}", str(value))

    return set_up
