"""scripts/hardware-check, on stand-ins."""

import re
import socket
import sys
from pathlib import Path

import pytest
from product import PROJECT, call, unsanitized

pytestmark = [pytest.mark.heavy, unsanitized]


def test_it_tells_what_works_from_what_is_absent_and_what_fails(gpus, monkeypatch):
    gpus(gpus=1)
    monkeypatch.delenv("DISPLAY", raising=False)
    table = call(sys.executable, PROJECT / "scripts/hardware_check.py", status=1).stdout
    verdicts = dict(re.findall(r"^\| (.*?) \| (.*?) \|", table, re.M))
    assert verdicts["counter gpm:sm-busy"] == verdicts["clocks of gpu"] == "ok"
    assert verdicts["sensor jetson"] == verdicts["--kernels"] == verdicts["--frames"] == "not here"
    assert verdicts["calibrate"] == "FAILED"  # the stub's power does not follow the load
    assert "GPU 0 instant 100.0 to 100.0 W" in table and "aaaa-bbbb" not in table
    assert f"host: {socket.gethostname()}" not in table and not Path(".config").exists()
