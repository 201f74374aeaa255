"""Several files as one run: a job's ranks and nodes, and logs beside each other."""

import datetime
import itertools
from pathlib import Path

import numpy as np
import pytest
from product import analyze, channel, joulekit, only, region, warns, write_table
from pytest import approx
from recordings import EPOCH_S, Recording

COUNTER = {"quantity": "energy", "kind": "cumulative", "role": "cpu"}


def steady(watts):
    return lambda t: np.full_like(t, watts)


def rank(number, start_s, end_s, host="n1", gpu_w=100, ranks=2, booted_s=100):
    """A package at 50 W that the node's ranks share, and a GPU of its own."""
    made = Recording(start_s, end_s, host, booted_s, rank=number, ranks=ranks, job=7)
    made.channel("rapl/package-0", lambda t: 50 * (t + 10), **COUNTER)
    return made.channel(f"nvml/GPU-{number}", steady(gpu_w))


def joules(figures):
    return figures["total"]["energy_j"]


def test_a_shared_device_counts_once_and_a_gpu_only_while_its_rank_runs():
    files = [rank(0, 0, 4).save("0.jk"), rank(1, 2, 8, gpu_w=200).save("1.jk")]
    for order in itertools.permutations(files):
        job = analyze(*order)
        assert (job["duration_s"], job["total"]["status"]) == (approx(8), "ok")
        assert joules(job) == approx(50 * 8 + 100 * 4 + 200 * 6)
        assert joules(only(job["nodes"])) == approx(joules(job))
        assert [r["rank"] for r in job["ranks"]] == [0, 1]
        assert [joules(r) for r in job["ranks"]] == approx([150 * 4, 250 * 6])
        shares = [r["total"]["attributed_j"] for r in job["ranks"]]
        assert shares == approx([400 + 100 + 50, 1200 + 50 + 200])
        assert [c["id"] for c in job["ranks"][1]["channels"]] == ["rapl/package-0", "nvml/GPU-1"]
        assert job["missing_ranks"] == [] and job["imbalance"] is None and not job["warnings"]


def test_a_region_draws_only_on_the_devices_of_the_ranks_that_are_in_it():
    first = rank(0, 0, 10).region("solve", 1, 3, tokens=5).region("load", 6, 7).save("0.jk")
    second = rank(1, 0, 10, gpu_w=200).region("solve", 2, 5, tokens=7).save("1.jk")
    job = analyze(first, second)
    solve, load = region(job, "solve"), region(job, "load")
    assert joules(solve) == approx(50 * 4 + 100 * 2 + 200 * 3)
    assert (solve["count"], solve["duration_s"], solve["work"]) == (2, approx(4), {"token": 12})
    assert joules(load) == load["total"]["attributed_j"] == approx(150)
    assert not channel(load, "GPU-1")["in_total"]
    assert [joules(region(r, "solve")) for r in job["ranks"]] == approx([300, 750])
    assert [r["work"]["token"] for r in job["ranks"]] == [5, 7]


def test_one_ranks_region_is_never_the_child_of_anothers():
    files = [rank(0, 0, 10).region("a", 1, 9).save("0.jk"), rank(1, 0, 10).region("b", 3, 5)]
    job = analyze(files[0], files[1].save("1.jk"))
    assert region(job, "a")["total"]["attributed_j"] == approx(100 * 8 + 50 * 6 + 25 * 2)
    assert region(job, "b")["total"]["attributed_j"] == approx(100 * 2 + 25 * 2)


@pytest.mark.parametrize(
    "keys, first, second",
    [
        (COUNTER, lambda t: 50 * (t + 1), lambda t: 50 * (t - 1)),  # each counts from its start
        ({**COUNTER, "wrap": 120}, lambda t: 50 * (t + 1) % 120, lambda t: 50 * (t + 1) % 120),
        ({**COUNTER, "wrap": 120}, lambda t: 50 * (t + 1) % 120, lambda t: 50 * t % 120),
        ({**COUNTER, "kind": "amount"}, steady(0.5), steady(0.5)),
        ({"kind": "mean"}, steady(50), steady(50)),
        ({}, steady(50), steady(50)),
    ],
)
@pytest.mark.parametrize("start_s, end_s, covered_s", [(2.004, 7, 7), (1, 3, 4), (6, 9, 7)])
def test_every_kind_of_channel_is_joined_exactly(keys, first, second, start_s, end_s, covered_s):
    a = Recording(0, 4, "n1").channel("x/y", first, **keys).save("a.jk")
    b = Recording(start_s, end_s, "n1").channel("x/y", second, **keys).save("b.jk")
    job = analyze(b, a, "--method", "raw")
    assert only(job["channels"])["status"] == "ok"
    assert (job["duration_s"], joules(job)) == approx((covered_s, 50 * covered_s))


def two_nodes():
    return [
        rank(0, 0, 10, "n2", ranks=4).region("solve", 1, 3, tokens=1).save("0.jk"),
        rank(1, 0, 10, "n2", ranks=4).region("solve", 1, 3, tokens=1).save("1.jk"),
        rank(2, 1, 11, "n10", 300, 4, 90000).region("solve", 2, 6, tokens=1).save("2.jk"),
        rank(3, 1, 11, "n10", 300, 4, 90000).region("write", 8, 9).save("3.jk"),
    ]


def test_nodes_are_lined_up_by_utc_and_added():
    job = analyze(*two_nodes())
    assert [(n["host"], n["start_s"], joules(n)) for n in job["nodes"]] == [
        ("n2", approx(0), approx(2500)),
        ("n10", approx(1), approx(6500)),
    ]
    assert (job["duration_s"], joules(job)) == approx((11, 9000))
    assert sum(r["total"]["attributed_j"] for r in job["ranks"]) == approx(9000)
    assert [(c["host"], c["id"]) for c in job["channels"] if c["role"] == "cpu"] == [
        ("n2", "rapl/package-0"),
        ("n10", "rapl/package-0"),
    ]
    assert job["imbalance"] == {
        "energy_pct": approx(100 * (6500 / 4500 - 1)),
        "duration_pct": approx(0),
        "most": "n10",
        "least": "n2",
    }
    solve = region(job, "solve")
    assert (joules(solve), solve["count"], solve["work"]) == (approx(1900), 3, {"token": 3})
    assert joules(region(job, "write")) == approx(350)
    assert joules(analyze(*two_nodes(), "--to", "2s")) == approx(250 * 2 + 650)


def test_a_job_exported_as_one_recording_gives_the_same_figures():
    joulekit("export", *two_nodes(), "-o", "job.jk")
    job = analyze("job.jk")
    assert (joules(job), joules(region(job, "solve"))) == approx((9000, 1900))
    assert [joules(r) for r in job["ranks"]] == approx([1500, 1500, 3500, 3500])


def test_the_text_of_a_job():
    text = joulekit("analyze", *two_nodes(), "--price", "400EUR/kWh").stdout
    assert "9.00 kJ" in text and "1.00 EUR" in text and "n10 drew the most, 44.4% above" in text
    assert only(line for line in text.splitlines() if "3.jk" in line).split()[:2] == ["3", "n10"]


def test_missing_ranks_are_named_and_make_the_total_partial():
    job = analyze(rank(0, 0, 2, ranks=6).save("0.jk"), rank(4, 0, 2, "n2", ranks=6).save("4.jk"))
    assert job["missing_ranks"] == [1, 2, 3, 5] and warns(job, "ranks 1-3, 5 of the job's 6")
    assert job["total"]["status"] == "partial" and job["total"]["interval_j"][1] is None


@pytest.mark.parametrize("host", ["n1", "n2"])
def test_killed_and_failed_ranks_are_named(host):
    whole = rank(0, 0, 4).save("0.jk")
    job = analyze(whole, rank(1, 0, 2, host).region("open", 1, None).save("1.jk", None))
    assert warns(job, "rank 1 (1.jk) was killed") and job["total"]["status"] == "partial"
    assert [r["cut_off"] for r in job["ranks"]] == [False, True]
    assert region(job, "open")["duration_s"] == approx(1, abs=0.03)
    job = analyze(whole, rank(1, 0, 2, host).save("1.jk", 137))
    assert warns(job, "rank 1 (1.jk) failed, with exit status 137") and job["exit_status"] == 137


@pytest.mark.parametrize("size", [0, 5, 40])
def test_a_recording_with_nothing_in_it_is_named(size):
    Path("1.jk").write_bytes(Path(rank(1, 0, 2).save("1.jk")).read_bytes()[:size])
    job = analyze(rank(0, 0, 2).save("0.jk"), "1.jk")
    assert warns(job, "1.jk: ") and job["missing_ranks"] == [1]
    assert (joules(job), job["total"]["status"]) == (approx(300), "partial")


def test_what_cannot_be_one_run_is_refused():
    files = two_nodes()
    write_table("log.csv", "time_s,power_w", [(0, 1), (1, 1)])
    for extra, words in (
        ("0.jk", "the same recording"),
        ("absent.jk", "absent.jk"),
        ("log.csv", "log.csv: it does not say which of the nodes"),
    ):
        assert words in joulekit("analyze", *files, extra, status=1).stderr


def test_simulated_boards_are_each_their_own():
    files = [
        Recording(n, 2, "n1").channel("sim/a", steady(5), origin="simulated").save(f"{n}.jk")
        for n in range(2)
    ]
    job = analyze(*files)
    assert (joules(job), job["total"]["origin"]) == (approx(15), "simulated")


def stamp(time_s):
    moment = datetime.datetime.fromtimestamp(EPOCH_S + time_s, datetime.timezone.utc)
    return moment.strftime("%Y/%m/%d %H:%M:%S.%f")[:-3]


def smi(path, seconds, watts, uuid=None):
    rows = [(stamp(t), *([uuid] if uuid else []), f"{watts(t)} W") for t in seconds]
    return write_table(path, f"timestamp, {'uuid, ' * bool(uuid)}power.draw [W]", rows)


def test_a_log_beside_a_recording_shares_its_run_and_its_regions():
    made = Recording(10, 20, "n1").channel("rapl/package-0", lambda t: 50 * t, **COUNTER)
    files = [smi("gpu.csv", range(30), lambda t: 100 + t), made.region("a", 12, 14).save("a.jk")]
    run = analyze(*files, "--method", "raw")
    assert (run["duration_s"], joules(run)) == approx((10, 500 + 1150))
    assert joules(region(run, "a")) == approx(100 + 226) and "ranks" not in run


def test_a_recorder_that_only_watched_does_not_widen_the_run():
    watcher = Recording(0, 30, "n1", command=None).channel("nvml/GPU-9", steady(10)).save("w.jk")
    assert joules(analyze(watcher, rank(0, 5, 7, ranks=1).save("0.jk"))) == approx(2 * 160)


def test_a_log_in_two_pieces_is_one():
    files = [smi("b.csv", range(10, 21), lambda t: 100), smi("a.csv", range(10), lambda t: 100)]
    assert only(analyze(*files, "--method", "raw")["channels"])["energy_j"] == approx(2000)


def test_logs_that_may_be_of_one_gpu_or_of_two_have_no_total():
    files = [smi(f"{n}.csv", range(11), lambda t, n=n: 100 * n) for n in (1, 2, 3)]
    run = analyze(*files, "--method", "raw")
    assert run["total"] is None and warns(run, "1.csv and 2.csv may have measured the same")
    total = "+".join(c["id"] for c in run["channels"])
    assert joules(analyze(*files, "--method", "raw", "--total", total)) == approx(6000)


@pytest.mark.parametrize("second, expected_j", [("GPU-aa", 1000), ("GPU-bb", 2000)])
def test_logs_that_name_their_gpus_need_no_help(second, expected_j):
    files = [smi(f"{n}.csv", range(11), lambda t: 100, u) for n, u in enumerate(("GPU-aa", second))]
    assert joules(analyze(*files, "--method", "raw")) == approx(expected_j)


def test_what_is_left_of_two_doubtful_logs_is_no_total():
    write_table("a.tsv", "Busy%\tPkgWatt\tGFXWatt", [("5\t10\t2",)] * 4)
    write_table("b.tsv", "Busy%\tPkgWatt", [("5\t30",)] * 4)
    assert analyze("a.tsv")["total"] and analyze("a.tsv", "b.tsv")["total"] is None


def test_a_log_with_no_dates_starts_with_the_run_and_says_so():
    write_table("meter.csv", "time_s,power_w", [(t, 10 * t) for t in range(9)])
    run = analyze("meter.csv", rank(0, 50, 54, ranks=1).save("0.jk"))
    assert channel(run, "power")["energy_j"] == approx(80) and joules(run) == approx(600)
    assert warns(run, "meter.csv has no dates, so its time 0 is taken to be that of 0.jk")


def test_a_log_in_another_time_zone_says_that_it_misses(monkeypatch):
    files = [smi("gpu.csv", range(30), lambda t: 100), rank(0, 10, 20, ranks=1).save("0.jk")]
    monkeypatch.setenv("TZ", "XXX5")
    assert warns(analyze(*files), "its dates are taken as local time")
