"""What a result gains on a terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import machines
import pytest
from product import JOULEKIT, joulekit, write_table

BARS = "▁▂▃▄▅▆▇█"


def on_terminal(*args, columns=80, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    command = [JOULEKIT, *args]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                shown += terminal.read(4096)
    assert process.returncode == 0, shown
    return shown.decode().replace("\r\n", "\n")


def bars(text, name="Power"):
    return re.search(rf"^{name} +([{BARS}][{BARS} ]*)  0 to (.*)$", text, re.M).groups()


@pytest.fixture
def step():
    """2 W for a third of the time, and then 14 W."""
    rows = [(t / 100, 2 if t < 400 else 14) for t in range(1201)]
    return write_table("log.csv", "time_s,power_w", rows)


def test_the_sparkline_follows_the_power_from_zero_and_fits_the_width(step):
    assert bars(on_terminal("analyze", step, NO_COLOR="1")) == ("▂" * 16 + "█" * 32, "14.0 W")
    assert bars(on_terminal("analyze", step, columns=44, NO_COLOR="1"))[0] == "▂" * 4 + "█" * 8
    assert "0 to" not in on_terminal("analyze", step, columns=30)
    assert set(bars(on_terminal("analyze", step, "--from", "5s", NO_COLOR="1"))[0]) == {"█"}


def test_a_gap_is_blank_and_not_zero():
    rows = [(t / 100, 5) for t in range(1201) if not 300 < t < 600]
    text = on_terminal("analyze", write_table("log.csv", "time_s,power_w", rows), NO_COLOR="1")
    assert bars(text)[0] == "█" * 12 + " " * 12 + "█" * 24


def test_channels_with_no_total_each_get_a_line():
    log = write_table("log.csv", "time_s,a [W],b [W]", [(t, 1, 3) for t in range(9)])
    text = on_terminal("analyze", log, NO_COLOR="1")
    assert [bars(text, name)[1] for name in "ab"] == ["1.00 W", "3.00 W"]
    assert bars(on_terminal("analyze", log, "--total", "a+b", NO_COLOR="1"))[1] == "4.00 W"


def test_colour_follows_no_color_and_a_pipe_gets_neither(step):
    coloured = on_terminal("analyze", step)
    assert "\033[36m▂" in coloured
    plain = re.sub(r"\033\[\d+m", "", coloured)
    assert plain == on_terminal("analyze", step, NO_COLOR="1")
    assert plain == on_terminal("analyze", step, TERM="dumb")
    assert joulekit("analyze", step).stdout == re.sub(r"Power .*\n", "", plain)
    assert not set(on_terminal("analyze", step, "--json")) & set(BARS + "\033")


def test_run_draws_it_too():
    machines.hwmon("a", {"name": "meter", "power1_input": 2000000})
    command = ("run", "-r", "2", "--", "sleep", "0.5")
    assert bars(on_terminal(*command, NO_COLOR="1")) == ("█" * 48, "2.00 W")
