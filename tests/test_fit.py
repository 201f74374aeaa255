"""The fit and its intervals, on simulated sensors with a known truth and on real metered cards."""

import csv
import statistics
from bisect import bisect
from dataclasses import replace
from pathlib import Path

import machines
import pytest
from product import (
    DATA,
    analyze,
    channel,
    joulekit,
    needs_data,
    only,
    region,
    run,
    warns,
    write_table,
)
from pytest import approx
from simulated import AVERAGE, COUNTER, GLIMPSE, LEVELS_W, TICK_S, TX2, Load, lone_kernels, train

SENSORS = {"lag": TX2, "boxcar": AVERAGE, "glimpse": GLIMPSE, "counter": COUNTER}


def measure(sensor, load, *flags, seed=1, late_s=0):
    log = sensor.record(load, Path("sensor.csv"), seed)
    regions = load.write_regions(Path("regions.csv"), late_s)
    return analyze(log, "--regions", regions, "--response", sensor.response, *flags)


def holds(energy, joules):
    low, high = energy["interval_j"]
    return low <= joules and (high is None or joules <= high)


def resting(sensor):
    load = Load(LEVELS_W[sensor][0])
    load.rest(3)
    return load


@pytest.mark.parametrize("seeds", [3, pytest.param(20, marks=pytest.mark.heavy)])
@pytest.mark.parametrize("name", ["lag", "boxcar"])
def test_errors_are_small_and_intervals_hold_them(name, seeds):
    bounds = {0.02: 20, 0.16: 2.5, 1: 0.5}
    errors, held = {seconds: [] for seconds in bounds}, []
    for seed in range(seeds):
        load = lone_kernels(SENSORS[name], list(bounds), each=20, seed=seed)
        for found in measure(SENSORS[name], load, seed=seed)["regions"]:
            truth_j, total = load.energy_j(found["name"]), found["total"]
            errors[float(found["name"].split("/")[0])].append(
                100 * abs(total["energy_j"] / truth_j - 1)
            )
            held.append(holds(total, truth_j))
            assert total["method"] == "fit"
    for seconds, bound in bounds.items():
        assert statistics.quantiles(errors[seconds], n=20)[-1] <= bound
    assert 0.93 <= statistics.mean(held) <= (0.99 if seeds > 10 else 1)


@pytest.mark.parametrize("method", ["raw", "derivative"])
@pytest.mark.parametrize("name", ["lag", "boxcar", "counter"])
def test_the_other_methods_own_up_to_their_errors(name, method):
    load = lone_kernels(SENSORS[name], [0.02, 0.16, 1, 5], each=3, seed=2)
    for found in measure(SENSORS[name], load, "--method", method)["regions"]:
        total = found["total"]
        assert holds(total, load.energy_j(found["name"])) or total["status"] == "unresolved", found
        assert total["status"] == "ok" or not found["name"].startswith("5/")


def test_the_jetson_papers_own_test():
    load = resting(TX2)
    for name, seconds, pause in (("5", 5, 3), ("10", 10, 3), ("first", 1, 1), ("second", 1, 3)):
        load.draw(seconds, 8.5, name)
        load.rest(pause)
    totals = {r["name"]: r["total"] for r in measure(TX2, load)["regions"]}
    assert totals["10"]["energy_j"] / totals["5"]["energy_j"] == approx(2, rel=0.003)
    assert totals["second"]["energy_j"] / totals["first"]["energy_j"] == approx(1, rel=0.003)
    assert totals["second"]["raw_energy_j"] / totals["first"]["raw_energy_j"] > 1.03


@pytest.mark.parametrize("name", ["lag", "boxcar", "counter"])
def test_nested_and_overlapping_regions_agree(name):
    sensor = SENSORS[name]
    load, peak_w = resting(sensor), LEVELS_W[sensor][1]
    for part, share in (("a", 1), ("b", 0.4), ("c", 0.8)):
        load.draw(0.3, share * peak_w, part)
    load.rest(3)
    load.regions += [("parent", 3, 3.9), ("astride", 3.45, 4.2)]
    document = measure(sensor, load)
    joules = {r["name"]: r["total"]["energy_j"] for r in document["regions"]}
    assert joules["parent"] == approx(joules["a"] + joules["b"] + joules["c"])
    assert joules == approx({name: load.energy_j(name) for name in joules}, rel=0.05)


@pytest.mark.parametrize("name", SENSORS)
def test_kernels_too_short_alone_are_resolved_together(name):
    load = train(SENSORS[name], (0.005, 0.005), (0.1, 0.3), count=200, seed=3)
    total = region(measure(SENSORS[name], load), "on")["total"]
    assert total["status"] == "ok" and total["energy_j"] == approx(load.energy_j("on"), rel=0.08)


def test_thousands_of_markers_within_one_window():
    load = train(AVERAGE, (0.0005, 0.002), (0.0005, 0.004), count=4000, seed=4)
    assert holds(region(measure(AVERAGE, load), "on")["total"], load.energy_j("on"))


@pytest.mark.parametrize("seed", range(12))
def test_a_load_in_step_with_the_sensor_is_right_or_says_so(seed):
    load = train(GLIMPSE, (0.05, 0.05), (0.05, 0.05), count=80, seed=seed)
    total, truth_j = region(measure(GLIMPSE, load, seed=seed), "on")["total"], load.energy_j("on")
    assert holds(total, truth_j) or total["energy_j"] == approx(truth_j, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("poll_s", [0.01, 0.014])
def test_a_load_in_step_with_a_counter_is_unresolved(poll_s, seed):
    """Jitter in the polls alone can make it look as if the pauses had used all the energy."""
    load = train(COUNTER, (0.03, 0.03), (0.07, 0.07), count=100, seed=seed)
    total = region(measure(replace(COUNTER, poll_s=poll_s), load, seed=seed), "on")["total"]
    assert total["status"] == "unresolved" and holds(total, load.energy_j("on"))


@pytest.mark.parametrize("poll_s", [0.01, 0.02, 0.05])
@pytest.mark.parametrize("age", [0.02, 0.5, 0.98])
def test_polls_in_exact_step_with_the_updates_leave_their_time_in_doubt(poll_s, age):
    """Each update comes `age` of the way back from one poll to the one before."""
    load = train(AVERAGE, (0.005, 0.008), (0.001, 0.05), count=600, seed=1)
    sensed = replace(AVERAGE, constant_s=0.1).follow(load)
    polls = range(400, len(sensed), round(poll_s / TICK_S))
    late = round(age * poll_s / TICK_S)
    rows = [(f"{tick * TICK_S:.4f}", sensed[tick - tick % 200 - late - 1]) for tick in polls]
    files = write_table("log.csv", "time_s,power_w", rows), load.write_regions(Path("regions.csv"))
    document = analyze(files[0], "--regions", files[1], "--response=boxcar:100ms@100ms")
    assert holds(region(document, "on")["total"], load.energy_j("on"))


@pytest.mark.parametrize(("poll_s", "even"), [(0.1, True), (0.1, False), (0.137, True)])
@pytest.mark.parametrize("window_s", [1, 0.1, 0.025])
def test_polls_too_slow_to_show_the_updates_are_right_or_say_so(window_s, poll_s, even):
    """Nothing shows how old each reading is; polls in exact step make them all equally old."""
    sensor = replace(AVERAGE, constant_s=window_s, poll_s=poll_s, even=even)
    for seed in range(3):
        load = train(AVERAGE, (0.03, 0.07), (0.1, 0.4), count=60, seed=seed)
        total = region(measure(sensor, load, seed=seed), "on")["total"]
        assert holds(total, load.energy_j("on"))
        if window_s == 1:
            assert total["status"] == "ok"
            assert total["energy_j"] == approx(load.energy_j("on"), rel=0.02)


@pytest.mark.parametrize("response", ["boxcar:1s@100ms", "boxcar:25ms@100ms", "lag:415ms"])
def test_a_reading_that_never_moves_has_no_edges_and_may_hide_a_kernel(response):
    log = write_table("log.csv", "time_s,power_w", [(i / 100, 100) for i in range(3000)])
    rows = [("on", i / 10, i / 10 + 0.05) for i in range(10, 250)] + [("lone", 27, 27.005)]
    regions = write_table("regions.csv", "name,start_s,end_s", rows)
    document = analyze(log, "--regions", regions, "--response", response)
    assert document["total"]["energy_j"] == approx(2999) and not warns(document, "edges")
    # 20% more for those 5 ms would have moved none of these by half a watt, if it saw them at all.
    assert holds(region(document, "lone")["total"], 1.2 * 0.5)


def test_what_the_sensor_never_saw_has_the_power_limit_as_its_top_or_none():
    rows = [(i / 100, 60 + i // 10 % 3 / 10, 300) for i in range(600)]
    regions = write_table("regions.csv", "name,start_s,end_s", [("blink", 3.02, 3.04)])
    for header, top in (
        ("time_s,power.draw,power.limit", approx(6)),
        ("time_s,power.draw,x_mhz", None),
    ):
        flags = (
            write_table("log.csv", header, rows),
            "--regions",
            regions,
            "--response=boxcar:25ms@100ms",
        )
        document = analyze(*flags)
        blink = region(document, "blink")["total"]
        assert (blink["status"], blink["interval_j"]) == ("unresolved", [0, top])
        assert warns(document, "'blink' is unresolved") and warns(document, "make it last")
    row = only(
        line for line in joulekit("analyze", *flags).stdout.splitlines() if line.startswith("blink")
    )
    assert "0 J or more" in row and "1.2" not in row


@pytest.mark.parametrize("start_s", [3.012, 3.0475, 3.098])
@pytest.mark.parametrize("poll_ms", [10, 100])
def test_pitfall_short_region(start_s, poll_ms):
    """The counter steps 20 J every 100 ms."""
    rows = [(ms / 1000, 20 * ((ms + 37) // 100)) for ms in range(0, 6000, poll_ms)]
    regions = write_table(
        "regions.csv", "name,start_s,end_s", [("short", start_s, start_s + 0.005)]
    )
    document = analyze(write_table("log.csv", "time_s,energy_j", rows), "--regions", regions)
    short = region(document, "short")["total"]
    assert (short["energy_j"], short["status"]) == (approx(1, rel=0.2), "unresolved")


def test_power_is_never_negative():
    load = resting(TX2)
    for _ in range(10):
        load.draw(0.2, 8.5, "on")
        load.draw(0.01, 0, "off")
        load.draw(0.3, 0)
    measure(TX2, load, "--curve", "curve.csv")
    rows = csv.DictReader(Path("curve.csv").read_text().splitlines())
    assert min(float(row["corrected_w"]) for row in rows) >= 0


@pytest.mark.parametrize("name", ["lag", "boxcar"])
def test_a_gap_is_left_out_and_spoils_nothing_else(name):
    load = lone_kernels(SENSORS[name], [1], each=3, seed=5)
    measure(SENSORS[name], load)
    _, start_s, end_s = load.regions[1]
    header, *rows = Path("sensor.csv").read_text().split()
    kept = [row for row in rows if not start_s + 0.3 < float(row.split(",")[0]) < end_s + 0.5]
    Path("sensor.csv").write_text("\n".join([header, *kept]))
    document = analyze("sensor.csv", "--regions=regions.csv", "--response", SENSORS[name].response)
    cut = region(document, "1/1")["total"]
    assert cut["status"] == "partial" and cut["interval_j"][1] is None
    for whole in ("1/0", "1/2"):
        assert region(document, whole)["total"]["energy_j"] == approx(
            load.energy_j(whole), rel=0.01
        )


@pytest.mark.parametrize(("noise_w", "best"), [(0.01, "instant"), (20, "average")])
def test_the_view_that_resolves_a_region_counts_for_it(noise_w, best):
    load = lone_kernels(AVERAGE, [0.02], each=2, seed=6)
    quick = replace(AVERAGE, constant_s=0.1, noise_w=noise_w, poll_s=0.001)
    slow, fast = (
        [tuple(map(float, row.split(","))) for row in path.read_text().split()[1:]]
        for path in (AVERAGE.record(load, Path("a.csv"), 1), quick.record(load, Path("b.csv"), 1))
    )
    rows = [(*row, fast[bisect(fast, row) - 1][1]) for row in slow[1:]]
    log = write_table("log.csv", "time_s,power.draw.average,power.draw.instant", rows)
    exact = [
        f"--response=power.draw.{view}={s.response}"
        for view, s in (("average", AVERAGE), ("instant", quick))
    ]
    found = region(
        analyze(log, "--regions", load.write_regions(Path("regions.csv")), *exact), "0.02/1"
    )
    widths = {c["in_total"]: c["interval_j"][1] - c["interval_j"][0] for c in found["channels"]}
    assert channel(found, best)["in_total"] and widths[True] < widths[False]
    assert found["total"]["energy_j"] == approx(load.energy_j("0.02/1"), rel=0.15)


@pytest.mark.parametrize("name", ["lag", "boxcar"])
def test_markers_that_miss_the_work_give_a_warning(name):
    load = train(SENSORS[name], (0.3, 0.8), (0.5, 1.5), count=12, seed=7)
    assert not warns(measure(SENSORS[name], load), "edges")
    assert warns(measure(SENSORS[name], load, late_s=0.04), "after the markers")
    load.regions = [(name, start, start + 0.0001) for name, start, _ in load.regions]
    assert warns(measure(SENSORS[name], load), "wait for the GPU")
    load = train(SENSORS[name], (2, 2), (1, 1), count=1, seed=7)
    load.regions = [("launch", 3, 3.0001)]
    assert warns(measure(SENSORS[name], load), "wait for the GPU")


@pytest.mark.parametrize("rows", [[(0, 5), (1, 5)], [(0, 0), (1, 0), (2, 0)], [(0, 1e300), (1, 5)]])
@pytest.mark.parametrize("response", ["lag:1ms", "lag:1h", "boxcar:1h@1h", "boxcar:1us@1us-1s"])
def test_next_to_no_readings_still_give_a_result(rows, response):
    log = write_table("log.csv", "time_s,power_w", rows)
    regions = write_table("regions.csv", "name,start_s,end_s", [("a", 0, 1e-9), ("b", 0.5, 0.5)])
    total = analyze(log, "--regions", regions, "--response", response)["total"]
    assert total["energy_j"] == approx(rows[-1][0] * rows[0][1]) or rows[0][1] > 1e9


@pytest.mark.parametrize("header", ["time_s,power_w", "time_s,energy_j"])
@pytest.mark.parametrize("response", ["none", "lag:415ms", "boxcar:1s@100ms"])
def test_one_reading_is_missing_and_not_zero(header, response):
    document = analyze(write_table("log.csv", header, [(3, 5)]), "--response", response)
    assert (document["total"]["status"], document["total"]["energy_j"]) == ("missing", None)
    assert warns(document, "span no time")


def test_repeats_start_after_random_delays(gpus):
    gpus(architecture=6)
    machines.rapl("0", "package-0")
    runs = run("true", "-r", "12", "--no-settle")["runs"]
    pauses = [b["start_s"] - a["start_s"] - a["duration_s"] for a, b in zip(runs, runs[1:])]
    assert max(pauses) > 0.04 and max(pauses) - min(pauses) > 0.02


def meter_j(folder, start_s, end_s):
    rows = csv.reader((folder / "meter.csv").read_text().split()[1:])
    return statistics.mean(float(w) for t, w in rows if start_s <= float(t) <= end_s) * (
        end_s - start_s
    )


def kernels(folder):
    return list(csv.DictReader((folder / "kernels.csv").read_text().split()))


def start_error_pct(folder, seconds, *flags):
    rows = [("start", 0, seconds), ("rest", seconds, kernels(folder)[0]["end_s"])]
    regions = write_table("regions.csv", "name,start_s,end_s", rows)
    total = region(analyze(folder / "sensor.csv", "--regions", regions, *flags), "start")["total"]
    assert total["status"] == "ok"
    return 100 * abs(total["energy_j"] / meter_j(folder, 0, seconds) - 1)


@needs_data
@pytest.mark.parametrize(
    ("card", "bounds"), [("rtx3090", (5, 2)), ("a100", (3, 1.5)), ("k40m", (3, 1.5))]
)
def test_real_cards_calibrated_against_their_meter(card, bounds):
    folder, view = DATA / f"metered/{card}_step", "--channel=power.draw"
    joulekit(
        "calibrate",
        folder / "sensor.csv",
        view,
        "--reference",
        folder / "meter.csv",
        "-o",
        "p.json",
    )
    for seconds, bound in zip((0.16, 1), bounds):
        assert start_error_pct(folder, seconds, view, "--profile=p.json") <= bound


@needs_data
def test_a_real_rtx3090_with_no_set_up():
    assert start_error_pct(DATA / "metered/rtx3090_step", 0.16) <= 10


@needs_data
def test_one_real_kernel_that_starts_slowly_is_not_called_mismarked():
    folder = DATA / "metered/rtx3090_step"
    assert not warns(analyze(folder / "sensor.csv", "--regions", folder / "kernels.csv"), "edges")


@needs_data
def test_real_short_kernels_with_no_meter():
    def kernel_total(card, *flags):
        folder = DATA / f"metered/{card}_square"
        document = analyze(folder / "sensor.csv", "--regions", folder / "kernels.csv", *flags)
        return region(document, "kernel")["total"], sum(
            float(k["meter_energy_j"]) for k in kernels(folder)
        )

    folder = DATA / "metered/a100_square"
    joulekit(
        "calibrate", folder / "sensor.csv", "--regions", folder / "kernels.csv", "-o", "p.json"
    )
    total, truth_j = kernel_total("a100", "--profile=p.json", "--channel=power.draw")
    assert total["energy_j"] == approx(truth_j, rel=0.06)
    total, truth_j = kernel_total("rtx3090")
    assert total["status"] == "unresolved" and holds(total, truth_j) and total["interval_j"][1]
