"""Which point is the best, and the forms of the result. The figures are put into a progress file,
so that the right answer is known."""

# Fixtures are imported, and then named again as arguments.
# ruff: noqa: F811

import copy
import csv
import json
import statistics
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pages import Page
from pytest import approx
from scipy import stats
from sweeps import gpu, lines, notes, sweep  # noqa: F401

MARKED = "joulekit mark begin solve; joulekit mark work row {n}; sleep 0.1; joulekit mark end solve"


def fill(subject, seconds, joules, status="ok", doubt=0.01):
    subject["duration_s"] = seconds
    interval = [joules * (1 - doubt), joules * (1 + doubt)]
    subject["total"].update(energy_j=joules, interval_j=interval, status=status)


@pytest.fixture
def given(gpu):
    """Takes a function for each point that changes its result, or the figures to fill in.
    Gives a function that ranks them."""

    def set_up(*points, names=None, repeats=1):
        names = names or [str(n + 1) for n in range(len(points))]
        flags = ("-L", "n", ",".join(names), "--progress", "kept", "--resume", "-r", repeats)
        script = MARKED if names[0] == "1" else "true"
        sweep(script, *flags)
        events = [json.loads(line) for line in lines("kept")]
        for event in events:
            result = event.get("result")
            figures = points[event["point"]] if result else None
            if callable(figures):
                figures(result)
            elif result:
                for run in (result, *result["runs"]):
                    fill(run, *figures)
        Path("kept").write_text("".join(json.dumps(event) + "\n" for event in events))
        return lambda *more: sweep(script, *flags, *more)

    return set_up


CURVE = [(1.0, 10), (1.1, 8), (1.5, 6), (3.0, 5.5), (3.5, 7)]


def test_each_objective_and_the_front(given):
    rank = given(*CURVE)
    document = rank()
    assert [point["pareto"] for point in document["points"]] == [True] * 4 + [False]
    assert document["best"]["by"] == {"energy": 3, "edp": 1, "time": 0}
    assert document["best"]["overlapping"] == [] and notes(document, "each point ran once")
    assert [p["slowdown_pct"] for p in document["points"]] == approx([0, 10, 50, 200, 250])
    for flags, best in [
        ((), 3),
        (("--best", "edp"), 1),
        (("--best", "time"), 0),
        (("--budget", "5W"), 2),
        (("--budget", "5W", "--best", "energy"), 3),
        (("--max-slowdown", "10%"), 1),
        (("--max-slowdown", "9%"), 0),
        (("--max-slowdown", "0"), 0),
        (("--max-slowdown", "60%", "--budget", "9W"), 2),
        (("--max-slowdown", "10%", "--budget", "5W"), None),
    ]:
        assert rank(*flags)["best"]["point"] == best, flags
    assert notes(rank("--budget", "1W"), "no point holds the budget of 1.00 W")
    assert notes(rank("--budget", "4.01W"), "may yet exceed the budget")
    assert not notes(rank("--budget", "5W"), "may yet exceed")


def test_per_unit_of_work_and_of_one_region(given):
    def point(whole_j, region_j):
        def change(result):
            for run in (result, *result["runs"]):
                fill(run, 2, whole_j)
                fill(run["regions"][0], 1, region_j)

        return change

    rank = given(point(10, 9), point(14, 8), point(30, 9))
    assert rank()["best"]["point"] == 0 and rank("--region", "solve")["best"]["point"] == 1
    document = rank("--per", "row")
    assert [p["compared"]["energy_j"]["value"] for p in document["points"]] == [10, 7, 10]
    document = rank("--per", "row", "--region", "solve")
    assert document["best"]["point"] == 2
    assert document["points"][2]["compared"]["time_s"]["value"] == approx(1 / 3)
    for flags, reason in [(("--per", "token"), "no 'token'"), (("--region", "x"), "no region 'x'")]:
        document = rank(*flags)
        assert document["best"]["point"] is None and reason in document["points"][0]["reason"]


def test_what_cannot_be_trusted_is_never_chosen_and_is_named(given):
    def other_sensor(result):
        for run in (result, *result["runs"]):
            fill(run, 1, 1)
        for channel in result["channels"]:
            channel["in_total"] = not channel["in_total"]

    rank = given((0.5, 2, "partial"), (1, 3, "unresolved", 0.9), other_sensor, (2, 9), (2, 9.1))
    document = rank("-o", "out.txt")
    assert document["best"]["by"] == {"energy": 3, "edp": 3, "time": 3}
    assert [p["pareto"] for p in document["points"]] == [False, False, False, True, False]
    assert document["points"][1]["compared"]["energy_j"]["value"] is None
    assert document["best"]["overlapping"] == [4] and notes(document, "overlap its own: n=5")
    assert notes(document, "3 point(s) may be better")
    text = Path("out.txt").read_text()
    for words in (
        "energy is partial",
        "energy is unresolved",
        "other sensors",
        "overlaps the best",
    ):
        assert words in text
    # The fastest point is the fastest, whatever became of its energy.
    assert rank("--max-slowdown", "50%")["best"]["point"] is None


def test_intervals_follow_the_runs(given):
    """The runs differ in length and not in power, so only the time is in doubt."""
    seconds = [1.0, 1.2, 1.4]

    def point(result):
        fill(result, 1.2, 6, doubt=0.4)
        for run, time_s in zip(result["runs"], seconds):
            fill(run, time_s, 5 * time_s)

    def skips_the_region(result):
        point(result)
        result["runs"][1] = copy.deepcopy({**result["runs"][1], "regions": []})

    rank = given(point, skips_the_region, repeats=3)
    found = rank()["points"][0]["compared"]
    expected = stats.t.interval(0.95, 2, statistics.mean(seconds), stats.sem(seconds))
    assert (found["time_s"]["low"], found["time_s"]["high"]) == approx(expected, rel=1e-4)
    assert found["power_w"] == approx({"value": 5, "low": 4.95, "high": 5.05})
    assert found["energy_j"] == approx({"value": 6, "low": 3.6, "high": 8.4})
    assert "some of its runs lack" in rank("--region", "solve")["points"][1]["reason"]


def test_all_forms_agree_and_keep_text_as_text(given):
    names = ["=1+1", "<script>x</script>", "007", "\x1b[31m", "é"]
    files = [word for end in ("csv", "parquet", "html", "txt") for word in ("-o", f"out.{end}")]
    given(*CURVE, names=names)("--budget", "5W", *files)
    rows = list(csv.DictReader(lines("out.csv")))
    table = pq.read_table("out.parquet")
    page = Page("out.html")
    assert table["n"].to_pylist() == names and rows[0]["n"] == "'=1+1"
    assert json.loads(table.schema.metadata[b"joulekit.sweep"])["sweep"]["command"][0] == "sh"
    for column, heading, index in (("time_s", "Time", 0), ("energy_j", "Energy", 1)):
        expected = [point[index] for point in CURVE]
        assert [float(row[column]) for row in rows] == table[column].to_pylist() == expected
        assert [row[heading] for row in page.table("Energy")] == expected
    assert table["best"].to_pylist() == [0, 0, 1, 0, 0] and rows[0]["origin"] == "measured"
    assert page.cards["Best: least time under 5.00 W"][:2] == ["1.50 s", "n=007"]
    assert "<script>x" not in Path("out.html").read_text() and len(page.all("svg")) == 2
    text = Path("out.txt").read_text()
    assert "Best (least time under 5.00 W): n=007" in text and "\x1b" not in text
    assert text.count("over budget") == 2


def test_columns_are_typed_and_never_clash(gpu):
    flags = ("-L", "runs", "8", "-L", "x", "1,2.5", "--clock", "gpu=max", "-o", "out.parquet")
    sweep("exit 1", *flags, status=1)
    table = pq.read_table("out.parquet")
    assert table["parameter.runs"].to_pylist() == [8, 8] and table["runs"].to_pylist() == [1, 1]
    assert table["x"].to_pylist() == [1, 2.5] and table["gpu_clock_mhz"].to_pylist() == [918, 918]
    assert table["energy_j"].to_pylist() == [None, None] and table["energy_j"].type == "double"
