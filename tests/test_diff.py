"""`diff`: did B use more than A?"""

from pathlib import Path

import machines
import pytest
from product import joulekit, only, parse, run, warns, write_table
from pytest import approx


def diff(*args, status=0):
    return parse(joulekit("diff", "--json", *args, status=status).stdout, "diff")


def log(name, watts, wobble=0.1, rows=200, header="time_s,power_w"):
    return write_table(name, header, [(i / 10, watts + wobble * (i % 3 - 1)) for i in range(rows)])


@pytest.mark.parametrize(
    ("watts", "wobble", "status", "verdict"),
    [
        (101, 0.1, 0, "within"),
        (50, 0.1, 0, "within"),
        (120, 0.1, 3, "above"),
        (106, 40, 4, "unsure"),
    ],
)
def test_the_guard(watts, wobble, status, verdict):
    sides = (log("a.csv", 100), log("b.csv", watts, wobble))
    document = diff(*sides, "--fail-above", "5%", status=status)
    low, high = document["total"]["interval_pct"]
    assert document["verdict"] == verdict and low < watts - 100 < high
    assert diff(*sides)["verdict"] is None and warns(document, "each ran once")


@pytest.fixture
def spend():
    """Gives a script in which the next of some joules are drawn, in a region with some tokens."""
    counter = machines.rapl("0", "package-0", 0)
    Path("spent").write_text("0\n")

    def script(name, joules, tokens=0):
        Path(name).write_text("".join(f"{round(j * 1e6)}\n" for j in joules))
        add = f"echo $(($(cat spent) + $(head -n 1 {name}))) >next; mv next spent; sed -i 1d {name}"
        work = f"joulekit mark work token {tokens};" if tokens else ""
        change = machines.moves((counter, "$(cat spent)"))
        return f"echo {name}; {add}; joulekit mark begin r; {change}; {work} joulekit mark end r"

    return script


def test_repeats_give_welchs_interval(spend):
    run(spend("a", [9, 10, 11]), "-r3", "-o", "a.jk")
    run(spend("b", [10.8, 12, 13.2]), "-r3", "-o", "b.jk")
    document = diff("a.jk", "b.jk", "--fail-above=5%", status=4)
    half = 2.7764 * (2 * 0.01 / 3) ** 0.5  # t with 4 degrees of freedom
    assert document["runs"] == [3, 3] and only(document["regions"])["change_pct"] == approx(20)
    assert document["total"]["interval_pct"] == approx(
        [120 * (1 - half) - 100, 120 / (1 - half) - 100], abs=0.5
    )


def test_per_unit_of_work_where_there_is_one(spend):
    run(spend("a", [10], tokens=100), "-o", "a.jk")
    run(spend("b", [15], tokens=200), "-o", "b.jk")
    total = diff("a.jk", "b.jk", "--fail-above=5%")["total"]
    assert (total["unit"], total["a_j"], total["change_pct"]) == ("token", approx(0.1), approx(-25))
    only_r = diff("a.jk", "b.jk", "--per=run", "--region=r", "--fail-above=5%", status=3)
    assert only_r["total"] is None and only(only_r["regions"])["change_pct"] == approx(50)
    assert "'image'" in joulekit("diff", "a.jk", "b.jk", "--per=image", status=1).stderr
    assert "'typo'" in joulekit("diff", "a.jk", "b.jk", "--region=typo", status=1).stderr


@pytest.mark.threads
def test_commands_take_turns(spend):
    flags = ("-r3", "--warmup=1", "--fail-above=5%", "--json", "--run")
    done = joulekit(
        "diff", *flags, spend("a", [50, 10, 10, 10]), spend("b", [50, 12, 12, 12]), status=3
    )
    assert "".join(done.stderr.split()) == "abbaabba"
    assert parse(done.stdout, "diff")["total"]["change_pct"] == approx(20)
    assert "status 7" in joulekit("diff", "--run", "true", "exit 7", status=1).stderr


def test_the_estimates_coefficients_cancel():
    flags = ("--idle-power=20W", "--peak-power=20W")
    assert run("sleep 1", *flags, "-o", "a.jk")["total"]["interval_j"][1] > 24
    document = diff("a.jk", "a.jk", "--fail-above=5%")
    assert document["origin"] == "estimated" and document["total"]["interval_pct"][1] < 5
    assert "estimated" in joulekit("diff", "a.jk", "a.jk").stdout


def test_unlike_runs_are_not_judged(gpus):
    def record(name, *flags):
        run("sleep 0.2", "-o", name, *flags)

    gpus(gpus=2)
    machines.rapl("0", "package-0")
    record("first.jk", "--sensor=nvml:0")
    record("second.jk", "--sensor=nvml:1")
    record("wider.jk", "--sensor=nvml:0", "--sensor=rapl")
    record("sim.jk", "--sensor=sim:a100")
    for other, reason in (
        ("second.jk", "different devices"),
        ("wider.jk", "cover"),
        ("sim.jk", "simulated"),
    ):
        document = diff("first.jk", other, "--fail-above=500%", status=4)
        assert not document["comparable"] and warns(document, reason)
    gap = write_table("gap.csv", "time_s,power_w", [(t, 100) for t in (*range(9), 200)])
    assert warns(diff(log("a.csv", 100), gap, "--fail-above=5%", status=4), "B's energy is missing")


def test_what_differed_is_shown():
    machines.ina3221("1-0040", {"VDD_IN": 6}, samples=1)
    for name, mode, hertz in (("a.jk", "pmode:0000", 612000000), ("b.jk", "pmode:0001", 306000000)):
        machines.put("var/lib/nvpmodel", {"status": mode})
        machines.put("sys/class/devfreq/gpu", {"cur_freq": hertz, "device/of_node/name": "gpu"})
        run("sleep 0.1", "-o", name)
    assert diff("a.jk", "b.jk")["differences"] == [
        {"name": "power_mode", "a": "pmode:0000", "b": "pmode:0001"},
        {"name": "jetson/gpu/clock", "a": "612 MHz", "b": "306 MHz"},
    ]
    assert "612 MHz in A, 306 MHz in B" in joulekit("diff", "a.jk", "b.jk").stdout
