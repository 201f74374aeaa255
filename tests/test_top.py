"""`joulekit top`, in tmux and in a pipe."""

import os
import re
import signal
import subprocess
from pathlib import Path

import machines
import pytest
from product import JOULEKIT, call, joulekit, started, wait_until

BARS = "[▁▂▃▄▅▆▇█]"
TOP = "joulekit top --interval 100ms"


class Terminal:
    """A tmux of its own, whose shell notes the terminal's settings around a command."""

    def __init__(self):
        Path("tmux.conf").write_text("set -g status off\nset -g default-terminal screen\n")
        self.tmux = ("tmux", "-u", "-S", "tmux.socket", "-f", "tmux.conf")

    def start(self, command, columns=100, rows=24):
        script = (
            f"stty -g > before; echo earlier; sh -c 'echo $$ > pid; exec {command}'; "
            "status=$?; stty -g > after; echo ended $status; sleep 600"
        )
        call(
            *self.tmux, "new", "-d", "-x", columns, "-y", rows, "sh", "-c", f"trap : INT; {script}"
        )

    def ask(self, *args):
        return call(*self.tmux, *args).stdout

    def shows(self, pattern, *flags):
        """Waits for it, and gives the screen."""
        seen = []
        try:
            wait_until(
                lambda: (
                    seen.append(self.ask("capture-pane", "-p", *flags))
                    or re.search(pattern, seen[-1], re.M)
                )
            )
        except AssertionError:
            pytest.fail(f"no {pattern} in:\n{seen[-1]}")
        return seen[-1]

    def is_as_it_was(self):
        screen = self.shows(r"ended \d+")
        assert re.fullmatch(r"earlier\s+ended 0\s+", screen), screen
        assert Path("after").read_text() == Path("before").read_text()
        assert self.ask("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"]


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    own = Terminal()
    yield own
    subprocess.run([*own.tmux, "kill-server"], capture_output=True)


@pytest.fixture
def board():
    machines.hwmon("cpu", {"name": "coretemp", "temp1_input": 45000})
    machines.put("sys/devices/system/cpu/cpufreq/policy0", {"scaling_cur_freq": 1500000})
    return machines.orin_nano()


@pytest.mark.threads
def test_it_follows_power_clocks_and_temperature(terminal, board):
    terminal.start(TOP, columns=280)
    screen = terminal.shows(r"^Total +6\.00 W +6\.00 W +6\.00 W +[\d.]+ J +█{5}[\s\S]*q: quit")
    assert "(measured; the module)" in screen
    terminal.shows(rf"^\+ VDD_IN +6\.00 W.*\n  VDD_CPU_GPU_CV +2\.00 W.*{BARS}")
    terminal.shows(rf"CPU temperature +45\.0 °C.*{BARS}\n  CPU 0 clock +1\.50 GHz.*{BARS}")
    subprocess.run(["sh", "-c", machines.write((board / "curr1_input", 8400))], check=True)
    terminal.shows(r"^Total +42\.0 W +[\d.]+ W +42\.0 W .*▂.*█$")
    terminal.ask("send-keys", "q")
    terminal.is_as_it_was()


def test_energy_adds_up_and_r_counts_from_zero(terminal):
    package = machines.rapl("0", "package-0", 0)
    terminal.start(TOP)
    terminal.shows(r"^Total.* 0 J")
    subprocess.run(["sh", "-c", machines.write((package, 12_000_000))], check=True)
    assert "CPU only" in terminal.shows(r"^Total.* 12\.0 J")
    terminal.ask("send-keys", "r")
    terminal.shows(r"^Total +0 W +0 W +0 W +0 J")


def test_it_fits_every_size_and_scrolls(terminal, board):
    terminal.start(f"env COLUMNS=80 LINES=24 {TOP}", 120, 30)
    terminal.shows(rf"Peak +Energy\nTotal.*{BARS}")
    terminal.ask("resize-window", "-x", "50", "-y", "7")
    screen = terminal.shows(rf"^Sensor +Power +Energy\nTotal.*{BARS}\n.*\n.*more line")
    assert "clock" not in screen
    terminal.ask("send-keys", "NPage", "NPage", "NPage", "Down")
    terminal.shows(r"CPU 0 clock.*\n[\s\S]*q: quit")
    for columns, rows in ((1, 1), (3, 2), (300, 50)):
        terminal.ask("resize-window", "-x", str(columns), "-y", str(rows))
        terminal.ask("send-keys", "Down")
    terminal.shows(r"so far[\s\S]*Peak +Energy[\s\S]*clock[\s\S]*from zero$")


@pytest.mark.parametrize("ending", ["Escape", "C-c", signal.SIGTERM])
def test_every_ending_restores_the_terminal(terminal, ending):
    terminal.start(TOP)
    terminal.shows("q: quit")
    if isinstance(ending, str):
        terminal.ask("send-keys", ending)
    else:
        os.kill(int(Path("pid").read_text()), ending)
    terminal.is_as_it_was()


def test_it_ends_with_its_terminal_even_if_hangups_are_ignored(terminal):
    terminal.start(f"env --ignore-signal=HUP {TOP}")
    terminal.shows("q: quit")
    status = Path(f"/proc/{Path('pid').read_text().strip()}/status")
    terminal.ask("kill-server")

    def ended():
        try:
            return "zombie" in status.read_text()
        except OSError:
            return True

    wait_until(ended)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_follows_no_color_and_names_stay_text(terminal, no_color):
    label = "\033[31m\033]2;x\a電力"
    machines.hwmon("a", {"name": "m", "power1_input": 2000000, "power1_label": label})
    terminal.start(f"env NO_COLOR={no_color} LC_ALL=C {TOP}")
    screen = terminal.shows(r"\\x1b\[31m\\x1b\]2;x\\x07電力 +2\.00 W.*█", "-e")
    assert set(re.findall(r"\033\[(3[0-7])m", screen)) <= (set() if no_color else {"36", "33"})
    assert ("\033[36m" in screen) != bool(no_color)


@pytest.mark.parametrize("command", [TOP, f"env TERM=dumb {TOP}", f"env TERM=unheard-of {TOP}"])
def test_the_last_table_of_a_count_stays(terminal, board, command):
    terminal.start(f"{command} -n 1 < /dev/null")
    assert re.search(r"^Total +6\.00 W", terminal.shows("ended 0"), re.M)


def test_in_a_pipe_it_writes_plain_tables(board):
    text = joulekit("top", "--interval", "100ms", "-n", "3", "--channel", "VDD_SOC").stdout
    assert len(re.findall(r"^\+ VDD_SOC +1\.50 W", text, re.M)) == 3 and "VDD_IN" not in text
    assert not re.search(rf"\033|{BARS}| $", text, re.M)
    with started(JOULEKIT, "top", "--interval", "100ms", stdout=subprocess.PIPE) as top:
        top.stdout.readline()
        top.stdout.close()
        assert top.wait(60) == 0
        top.stdout = None


def test_estimates_and_simulations_say_so():
    estimated = joulekit("top", "--interval", "200ms", "-n", "2").stdout
    assert re.search(r"^Total .* estimated", estimated, re.M) and "no power sensor" in estimated
    simulated = joulekit("top", "--interval", "100ms", "-n", "2", "--sensor", "sim:rtx3090").stdout
    assert "(simulated; GPU only)" in simulated and "unresolved" not in simulated
