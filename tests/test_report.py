"""What a report says, against what `analyze` says and what was put in."""

import os
import re
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pages import HOSTILE, Page, quoted, report, write_regions, write_spiky_log
from product import FIXTURES, JOULEKIT, analyze, call, joulekit, only, region, run, write_table
from pytest import approx
from recordings import Recording

SVG = "{http://www.w3.org/2000/svg}"


def steady(watts=100, path="log.csv", header="time_s,power_w"):
    columns = header.count(",")
    return write_table(path, header, [(t / 100, *[watts] * columns) for t in range(1001)])


def lagging():
    """100 W from 2 s to 4 s and 20 W otherwise, through a lag of 400 ms."""
    rows, sensed = [], 20.0
    for tick in range(8000):
        sensed += ((100 if 2000 <= tick < 4000 else 20) - sensed) / 400.5
        if tick % 10 == 9:
            rows.append(((tick + 1) / 1000, round(sensed, 3)))
    log = write_table("log.csv", "time_s,power_w", rows)
    return log, write_regions([("work", 2, 4)]), "--response=lag:400ms"


def svg(*args):
    joulekit("report", *args, "-o", "report.svg")
    return ElementTree.parse("report.svg").getroot()


def texts_of(picture):
    return [text.text for text in picture.iter(f"{SVG}text")]


def power_at(strand, time_s):
    return min(zip(strand["time"], strand["power"]), key=lambda point: abs(point[0] - time_s))[1]


def test_totals_come_first_with_what_they_are():
    log = write_table("log.csv", "time_s,gpu_w", [(t / 100, 100) for t in range(1001)])
    page = report(log, write_regions([("late", 9, 12)]), "--title", "Nightly")
    figure, interval, notes = page.cards["Energy"]
    assert figure == "1.00 kJ" and interval.startswith("95% interval")
    assert notes == "measured; GPU only"
    assert page.cards["Time"] == ["10.0 s"] and page.cards["Mean power"] == ["100 W", "peak 100 W"]
    assert page.warnings == analyze(log, "--regions=regions.csv")["warnings"] != []
    assert page.texts("h1") == page.texts("head/title") == ["Nightly"]
    assert page.source.index("1.00 kJ") < page.source.index("<h2>")


def test_it_needs_nothing_beside_itself():
    page = report(*lagging())
    assert not [e.tag for e in page.root.iter() if {"src", "href"} & set(e.attrib)]
    assert not re.search(r"url\(|@import|sourceMappingURL", page.source)
    assert "Dan Vanderkam" in page.source and "Permission is hereby granted" in page.source


def test_the_tables_agree_with_analyze():
    arguments = lagging()
    page, document = report(*arguments), analyze(*arguments)
    row, total = only(page.table("Region", "Energy")), region(document, "work")["total"]
    assert row["Energy"] == approx(total["energy_j"]) and row["Energy"] == approx(200, rel=0.01)
    assert row["95% interval"] == approx(total["interval_j"][0])
    assert row["Of the run"] == approx(total["energy_j"] / document["total"]["energy_j"])
    sensor = only(page.table("Sensor", "Energy"))
    assert sensor["Energy"] == approx(document["total"]["energy_j"])
    assert sensor["Response"] == "lag:400ms" and "corrected for lag" in sensor["Notes"]


def test_the_timeline_has_raw_and_corrected_power_and_the_regions():
    timeline = only(report(*lagging()).timelines)
    assert power_at(timeline["strands"]["power, raw"], 2.4) == approx(70.6, abs=0.2)
    assert power_at(timeline["strands"]["power, corrected"], 2.4) == approx(100, abs=1)
    assert timeline["bars"] == [("work", 2, 4, 0, 1)]


def test_from_and_to_cut_the_timeline():
    log = write_table("log.csv", "time_s,power_w", [(t, 10 * t) for t in range(11)])
    timeline = only(report(log, "--from=2.5s", "--to=4.5s").timelines)
    strand = timeline["strands"]["power"]
    assert timeline["view"] == [2.5, 4.5]
    assert (strand["time"], strand["power"]) == ([2.5, 3, 4, 4.5], [25, 30, 40, 45])


def test_a_gap_is_not_drawn_as_power():
    times = [t / 10 for t in (*range(50), *range(500, 550))]
    log = write_table("log.csv", "time_s,power_w", [(t, 50) for t in times])
    page = report(log)
    strand = only(page.timelines)["strands"]["power"]
    assert strand["power"] == [50] * 50 + [None] + [50] * 50
    assert "partial" in page.cards["Energy"][-1]
    line = only(p for p in svg(log).iter(f"{SVG}path") if p.get("fill") == "none")
    assert line.get("d").count("M") == 2


def test_a_counter_is_drawn_in_steps():
    log = write_table("log.csv", "time_s,energy_j", [(0, 0), (1, 10), (2, 40), (3, 60)])
    strand = only(only(report(log, "--method=raw").timelines)["strands"].values())
    assert strand["time"] == [0, 1, 1, 2, 2, 3] and strand["power"] == [10, 10, 30, 30, 20, 20]


def test_thinning_keeps_spikes_and_dips_that_are_side_by_side():
    spikes = {0: 300, 123456: 400, 123458: 250, 123459: 3, 500001: 120, 599999: 310}
    log = write_spiky_log(600, spikes)
    page = report(log)
    strand = only(page.timelines)["strands"]["power"]
    kept = {round(1000 * t): w for t, w in zip(strand["time"], strand["power"])}
    assert {s: w for s, w in kept.items() if not 100 <= w <= 106} == spikes
    assert {123455, 123457, 123460} <= set(kept) and len(kept) < 450000
    assert any("600000 samples" in note and "6.00 W" in note for note in page.texts("p"))

    line = only(p for p in svg(log).iter(f"{SVG}path") if p.get("fill") == "none")
    heights = [float(y) for y in re.findall(r" ([\d.]+)", line.get("d"))]
    top, bottom = min(heights), max(heights)
    drawn = {round(3 + 397 * (bottom - y) / (bottom - top)) for y in heights}
    assert {3, 120, 300, 310, 400} <= drawn and len(heights) < 11000


def test_regions_lie_under_their_parents_and_never_over_each_other():
    rows = [("a", 1, 5), ("in a", 2, 3), ("b", 4, 8), ("in b", 6, 7), ("c", 8, 9)]
    bars = only(report(steady(), write_regions(rows)).timelines)["bars"]
    assert {bar[0]: bar[3] for bar in bars} == {"a": 0, "in a": 1, "b": 2, "in b": 3, "c": 0}


def test_regions_beyond_the_lanes_are_counted():
    page = report(steady(), write_regions([("deep", i / 100, 10 - i / 100) for i in range(300)]))
    assert len(only(page.timelines)["bars"]) == 64 and len(page.flame) == 200
    notes = " ".join(page.texts("p"))
    assert "236 regions are not drawn" in notes and "200 of 301 levels" in notes


def test_too_many_regions_share_bars_and_none_is_lost():
    rows = [("ab"[i % 2], i * 4e-6, i * 4e-6 + 3e-6) for i in range(210_000)] + [("long", 2, 9)]
    arguments = (steady(), write_regions(rows))
    bars = only(report(*arguments).timelines)["bars"]
    assert len(bars) <= 200_000 and sum(bar[4] for bar in bars) == len(rows)
    assert bars[-1] == ("long", 2, 9, 0, 1)
    assert len(list(svg(*arguments).iter(f"{SVG}rect"))) < 20


def test_the_flame_graph_follows_paths_and_adds_up():
    rows = [("a", 0, 4), ("x", 1, 2), ("b", 3, 9), ("x", 5, 7), ("x", 7.5, 8.5)]
    flame = report(steady(), write_regions(rows)).flame
    # a and b share the second from 3 s to 4 s.
    assert [box[:3] for box in flame] == [
        (0, "whole run", 1),
        (1, "a", approx(0.35)),
        (2, "x", approx(0.1)),
        (1, "b", approx(0.55)),
        (2, "x", approx(0.3)),
    ]
    assert flame[3][3] == "b: 550 J, 55.0 %"


def test_slight_regions_share_a_box_and_do_not_pass_for_their_parents_own():
    rows = [(f"slight {i}", i / 1000, i / 1000 + 0.0005) for i in range(1000)] + [("big", 5, 6)]
    log = write_table("log.csv", "time_s,power_w", [(t / 5000, 100) for t in range(50001)])
    page = report(log, write_regions(rows))
    assert {box[3] for box in page.flame[1:]} == {
        "big: 100 J, 10.0 %",
        "1000 smaller ones: 50.0 J, 5.00 %",
    }
    assert page.table("Of the run")[1]["Of the run"].text == "under 0.1 %"


def test_what_the_sensor_could_not_see_gets_no_figure():
    log = write_table("log.csv", "time_s,power_w", [(t, 20 + t % 2 * 80) for t in range(20)])
    arguments = (log, write_regions([("blink", 5.4, 5.45)]))
    assert region(analyze(*arguments), "blink")["total"]["status"] == "unresolved"
    page = report(*arguments)
    row = only(page.table("Region", "Energy"))
    assert (row["Energy"], row["Mean"], row["Notes"]) == ("-", "-", "unresolved")
    assert page.flame[1][3] == "blink: unresolved, so its width is a guess"


def framed():
    """Frames of 30 ms whose thirds draw 100 W, 200 + 10 x the frame's number W, and 50 W."""
    rows, joules = [(0, 0)], 0
    for ms in range(300):
        joules += (100, 200 + 10 * (ms // 30), 50)[ms % 30 // 10] / 1000
        rows.append(((ms + 1) / 1000, round(joules, 6)))
    return write_table("log.csv", "time_s,energy_j", rows), "--method=raw"


def test_frames_are_overlaid_in_bins_of_10_ms():
    frames = [("frame", 0.03 * i, 0.03 * (i + 1)) for i in range(10)]
    page = report(*framed(), write_regions(frames))
    bins = [[row[key] for key in list(row)[1:]] for row in page.table("Bin from")]
    spread = statistics.stdev(range(200, 300, 10))
    assert bins == [
        approx([0, 10, 100, 0], abs=1e-4),
        approx([10, 10, 245, spread], abs=1e-4),
        approx([20, 10, 50, 0], abs=1e-4),
    ]
    assert not any("within a frame" in warning for warning in page.warnings)


def test_a_frame_that_lost_its_start_is_not_overlaid():
    frames = write_regions([("frame", 0.03 * i, 0.03 * (i + 1)) for i in range(10)])
    first = report(*framed(), frames, "--from=15ms", "--each").table("Bin from")[0]
    assert (first["Frames"], first["Mean"]) == approx((9, 100))


def test_any_region_can_be_overlaid_in_other_bins():
    regions = write_regions([("step", 0, 0.03), ("step", 0.03, 0.05)])
    assert not report(*framed(), regions).tables("Bin from")
    first, second = report(*framed(), regions, "--overlay=step", "--bin=15ms").table("Bin from")
    assert first["Mean"] == approx((2000 + 2050) / 30)
    # 5 ms at 200 W and 10 ms at 50 W, and of the shorter one, 5 ms at 210 W.
    assert second["Mean"] == approx((1500 + 1050) / 20) and second["Frames"] == 2


def test_a_simulated_run_says_so_everywhere_and_shows_its_frames_and_repeats():
    flags = ("--sensor=sim:tx2", "--no-settle", "-r2", "-o", "run.jk")
    document = run(["marker", "frames", "21"], *flags)
    page = report("run.jk")
    assert "simulated" in page.cards["Energy (simulated)"][-1]
    assert all("(simulated)" in name for name in only(page.timelines)["strands"])
    assert all("simulated" in row["Notes"] for row in page.table("Region", "Energy"))
    assert page.flame[0][1] == "whole run (simulated)"
    assert any("(simulated)" in text for text in texts_of(svg("run.jk")))
    assert "Frames: swap" in page.texts("h2") and "40 overlaid" in " ".join(page.texts("p"))
    assert any("shape within a frame" in warning for warning in page.warnings)
    runs = page.table("Run", "Time")
    assert [row["Time"] for row in runs] == approx([r["duration_s"] for r in document["runs"]])


def test_sensors_stand_side_by_side_with_or_without_a_total():
    log = write_table("log.csv", "time_s,left_w,right_w", [(t / 100, 10, 30) for t in range(1001)])
    regions = write_regions([("work", 1, 3)])
    page = report(log, regions)
    assert page.cards["left"][0] == "100 J" and "Energy" not in page.cards
    row = only(page.table("Region"))
    assert (row["left"], row["right"]) == approx((20, 60))
    assert list(only(page.timelines)["strands"]) == ["left", "right"]

    page = report(log, regions, "--total=left+right")
    assert set(only(page.timelines)["strands"]["Total"]["power"]) == {40}
    assert only(page.table("Region", "left"))["right"] == approx(60)
    assert page.flame[1][3] == "work: 80.0 J, 20.0 %"


def test_runs_stand_side_by_side():
    os.mkdir("logs")
    files = steady(100, "logs/before.csv"), steady(80, "logs/after.csv", "time_s,gpu_w")
    arguments = (*files, "--side-by-side", write_regions([("work", 1, 3)]))
    page = report(*arguments)
    runs = {row["Run"]: row["Energy"] for row in page.table("Run")}
    assert runs == approx({"before.csv": 1000, "after.csv": 800})
    assert only(page.table("Region", "before.csv"))["after.csv"] == approx(160)
    assert len(page.timelines) == 2 and "like with like" in page.warnings[0]
    assert {"before.csv", "after.csv"} <= set(texts_of(svg(*arguments)))


def test_logs_of_one_run_share_a_timeline_and_unrelated_ones_do_not():
    cpu, gpu = steady(20, "cpu.csv", "time_s,cpu_w"), steady(80, "gpu.csv", "time_s,gpu_w")
    page = report(cpu, gpu, "--total=cpu+gpu")
    assert page.cards["Energy"][0] == "1.00 kJ" and page.texts("header/p") == ["cpu.csv and 1 more"]
    assert list(only(page.timelines)["strands"]) == ["Total", "cpu", "gpu"]

    days = [Recording(d, d + 2, "a").channel("gpu", flat(50)).save(f"{d}.jk") for d in (0, 86400)]
    assert [row["Energy"] for row in report(*days).table("Run")] == approx([100, 100])


def flat(watts):
    return lambda times_s: 0 * times_s + watts


def rank(number, ranks, host, watts, end_s=10):
    """With a GPU of its own."""
    recording = Recording(0, end_s, host, rank=number, ranks=ranks, job=7)
    return recording.channel(f"gpu{number}", flat(watts), device=f"gpu{number}")


def test_a_ranks_regions_draw_on_its_own_gpu():
    files = (
        rank(0, 2, "a", 100).region("solve", 0, 8).region("frame", 2, 2.02).save("0.jk"),
        rank(1, 2, "a", 300).region("wait", 0, 4).save("1.jk"),
    )
    page = report(*files)
    assert [row["Energy"] for row in page.table("Rank")] == approx([1000, 3000])
    shares = {box[1]: box[2] for box in page.flame}
    assert shares == approx({"whole run": 1, "solve": 0.2, "frame": 0.0005, "wait": 0.3})
    assert page.table("Region", "gpu1")[1]["gpu1"].text == "not used"
    assert {row["Sensor"] for row in page.table("Bin from")} == {"Total", "gpu0"}


def test_a_job_shows_its_nodes_ranks_and_imbalance():
    files = (
        rank(0, 4, "a", 100).region("solve", 1, 3).save("0.jk"),
        rank(1, 4, HOSTILE[0], 400, end_s=5).region("solve", 1, 3).save("1.jk"),
        rank(2, 4, "a", 50).save("2.jk"),
    )
    page, document = report(*files), analyze(*files)
    nodes, ranks = page.tables("Node", "Time")
    assert {row["Node"]: row["Energy"] for row in nodes} == approx({"a": 1500, HOSTILE[0]: 2000})
    assert [(row["Rank"], row["File"]) for row in ranks] == [(r, f"{r}.jk") for r in range(3)]
    assert page.cards["Imbalance"][0] == "14.3 %" and "partial" in page.cards["Energy"][-1]
    assert page.warnings == document["warnings"] != []
    strands = only(page.timelines)["strands"]
    assert [power_at(strands["Total"], t) for t in (2, 8)] == approx([550, 150])
    assert power_at(strands["a"], 8) == approx(150)
    assert {box[3] for box in page.flame[1:]} == {
        "solve: 1.00 kJ, 28.6 %",
        "a: 200 J, 5.70 %",
        f"{HOSTILE[0]}: 800 J, 22.9 %",
    }
    assert "<img" not in page.source and "Total" in texts_of(svg(*files))


def test_many_nodes_are_overlaid_with_the_extremes_named():
    page = report(*(rank(r, 12, f"n{r}", 100 + r, end_s=1).save(f"{r}.jk") for r in range(12)))
    chart = only(page.all("figure"))
    assert [t for t in page.texts("figure//text") if t.startswith("n")] == ["n0", "n11"]
    assert len(chart.findall(".//path[@fill='none']")) == 12


def test_cost_and_carbon():
    flags = ("--price=0.36EUR/kWh", "--carbon=360g/kWh", "--pue=1.5")
    page = report(steady(100_000), write_regions([("work", 1, 3)]), *flags)
    assert page.cards["Cost"][0] == "0.15 EUR" and page.cards["CO2e"][0] == "150 g"
    row = only(page.table("Region"))
    assert (row["Cost"], row["CO2e"]) == approx((0.03, 30))


def test_the_svg_has_axes_lines_and_regions_and_no_script():
    picture = svg(*lagging(), "--title=A step")
    wanted = {"A step", "Time (s)", "Power (W)", "power, raw", "power, corrected", "work", "100"}
    assert wanted <= set(texts_of(picture))
    tags = {element.tag[len(SVG) :] for element in picture.iter()}
    assert tags == {"svg", "g", "path", "rect", "text", "title"}


@pytest.mark.parametrize("watts, exponent", [(400_000, 3), (0.0004, -6)])
def test_long_ticks_leave_their_power_of_ten_to_the_label(watts, exponent):
    assert {"400", f"Power (W) × 1e{exponent}"} <= set(texts_of(svg(steady(watts))))


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(name):
    def shape(text):
        log = steady(path=text.replace("/", "") + ".csv", header=f"time_s,{quoted(text + ' [W]')}")
        flags = (write_regions([(text, 1, 9)]), "--title", text, "--overlay", text, "--bin=1s")
        arguments = ("--side-by-side", *flags, "--", log, log)
        for output in ("report.html", "report.svg"):
            joulekit("report", "-o", output, *arguments)
        return Page("report.html"), ElementTree.parse("report.svg").getroot()

    def skeleton(root):
        return [(e.tag, sorted(e.attrib)) for e in root.iter() if e.tag != "data"]

    plain, page = shape("plain"), shape(name)
    assert skeleton(page[0].root) == skeleton(plain[0].root)
    assert skeleton(page[1]) == skeleton(plain[1]) and name in texts_of(page[1])
    assert page[0].timelines[0]["bars"][0][0] == name
    assert page[0].tables("Region", "Energy")[0][0]["Region"] == name


def test_what_xml_cannot_hold_is_replaced():
    picture = svg(steady(), write_regions([("a\x1b\uffffb", 1, 9)]), "--title", "\udcff")
    assert {"a\\x1b\ufffdb", "\\xff"} <= set(texts_of(picture))


@pytest.mark.parametrize(
    "rows", [[(0, 5), (1, 5)], [(0, 0), (1, 0)], [(0, 0), (1, 1e-300)], [(0, -5), (1e-9, 1e12)]]
)
def test_odd_logs_give_finite_pictures(rows):
    log = write_table("log.csv", "time_s,power_w", rows)
    regions = write_regions([("frame", 0.5, 0.5), ("frame", 50, 60)])
    assert report(log, regions).timelines and texts_of(svg(log, regions))
    for output in ("report.html", "report.svg"):
        markup = re.sub(r"<script>.*?</script>", "", Path(output).read_text(), flags=re.S)
        assert not re.search(r"\b(nan|inf)\b", markup)


def test_a_stored_recording_and_standard_input():
    assert "Machine and conditions" in report(FIXTURES / "recording-1.jk").texts("summary")
    assert report("-", input=Path(steady()).read_text()).cards["Energy"][0] == "1.00 kJ"


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["log.csv"], 2, "-o OUT.html"),
        (["log.csv", "-o", "old.pdf"], 2, "-o OUT.html"),
        (["-o", "old.html"], 2, "name a recording"),
        (["log.csv", "-o", "old.html", "--bin=1ns"], 2, "1 µs or more"),
        (["absent.csv", "-o", "old.html"], 1, "absent.csv"),
        (["log.csv", "-o", "old.html", "--overlay=none"], 1, "no region 'none'"),
        (["log.csv", "-o", "absent/new.html"], 1, "cannot write"),
    ],
)
def test_a_refusal_names_its_cause_and_harms_nothing(arguments, status, words):
    steady()
    Path("old.html").write_text("old")
    assert words in joulekit("report", *arguments, status=status).stderr
    assert sorted(os.listdir()) == ["log.csv", "old.html"] and Path("old.html").read_text() == "old"


def test_a_failed_write_leaves_the_old_report():
    steady()
    Path("old.html").write_text("old")
    script = f"trap '' XFSZ; ulimit -f 20; exec {JOULEKIT} report log.csv -o old.html"
    assert "File too large" in call("sh", "-c", script, status=1).stderr
    assert sorted(os.listdir()) == ["log.csv", "old.html"] and Path("old.html").read_text() == "old"
