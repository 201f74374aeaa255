"""The report in headless Chromium, with the network off."""

import random
import shutil
from pathlib import Path

import pytest
from pages import HOSTILE, Page, quoted, write_regions, write_spiky_log
from product import joulekit, only, unsanitized, write_table
from pytest import approx

pytestmark = [pytest.mark.heavy, unsanitized]

# For each column of pixels, the watts at its highest painted one, or null.
TOPS = """() => {
  const graph = document.querySelector(".timeline").timeline.plots[0].graph;
  const { canvas } = graph.hidden_ctx_, area = graph.getArea();
  const { data } = graph.hidden_ctx_.getImageData(0, 0, canvas.width, canvas.height);
  return Array.from({ length: area.w }, (_, column) => {
    for (let y = 0; y < area.h; y++) {
      const at = 4 * (y * canvas.width + area.x + column);
      if (data[at + 3] > 40 && data[at + 2] > data[at] + 100) return graph.toDataYCoord(y);
    }
    return null;
  });
}"""
RANGE = "document.querySelector('.timeline').timeline.plots[0].graph.xAxisRange()"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("no Chromium")
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def opened(browser):
    """Makes a report and opens it. Any error, dialog or other request fails the test."""
    faults, contexts = [], []

    def open_report(*args, **settings):
        joulekit("report", *args, "-o", "report.html")
        address = Path("report.html").absolute().as_uri()
        size = {"width": 1200, "height": 900}
        contexts.append(browser.new_context(offline=True, viewport=size, **settings))
        page = contexts[-1].new_page()
        page.set_default_timeout(180_000)
        page.on("pageerror", lambda fault: faults.append(str(fault)))
        page.on("console", lambda line: "getImageData" in line.text or faults.append(line.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url == address or faults.append(r.url))
        page.goto(address)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert not faults


def ramp(header="time_s,power_w"):
    columns = header.count(",")
    rows = [(t / 100, *[(100 + t / 10) / (i + 1) for i in range(columns)]) for t in range(1001)]
    return write_table("log.csv", header, rows)


def pixel_of(page, time_s):
    graph = "document.querySelector('.timeline').timeline.plots[0].graph"
    box = page.locator(".plot").first.bounding_box()
    return box["x"] + page.evaluate(f"{graph}.toDomXCoord({time_s})"), box["y"] + 100


def drag(page, from_s, to_s):
    start, end = pixel_of(page, from_s), pixel_of(page, to_s)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
    page.wait_for_function(
        f"() => {RANGE}.join() === document.querySelector('.timeline').timeline.range.join()"
    )


def column(page, table, index):
    rows = page.locator("table", has_text=table).locator("tbody tr:visible")
    return rows.locator(f"td:nth-child({index})").all_inner_texts()


def test_the_timeline_zooms_pans_and_tells(opened):
    page = opened(ramp(), write_regions([("outer", 2, 8), ("inner", 3, 4)]))
    tops = page.evaluate(TOPS)
    assert [tops[2], tops[len(tops) // 2], tops[-3]] == approx([100, 150, 200], abs=3)
    drag(page, 4, 6)
    assert page.evaluate(RANGE) == approx([4, 6], abs=0.03)
    assert page.evaluate(TOPS)[2] == approx(140, abs=3)
    page.keyboard.down("Shift")
    drag(page, 5.5, 4.5)
    page.keyboard.up("Shift")
    assert page.evaluate(RANGE) == approx([5, 7], abs=0.05)
    assert page.evaluate(TOPS)[-3] == approx(170, abs=3)
    page.mouse.dblclick(*pixel_of(page, 6))
    assert page.evaluate(RANGE) == [0, 10]
    page.mouse.move(*pixel_of(page, 5))
    assert "power: 150 W" in page.locator(".tip").inner_text()

    inner = pixel_of(page, 3.5)[0], page.locator(".lanes").bounding_box()["y"] + 30
    page.mouse.move(*inner)
    assert page.locator(".tip").inner_text() == "inner\nat 3 s, for 1 s"
    page.mouse.click(*inner)
    assert page.evaluate(RANGE) == approx([2.95, 4.05])
    page.get_by_text("Show all", exact=True).click()
    assert page.evaluate(RANGE) == [0, 10]


def test_sensors_can_be_hidden_and_given_a_plot_each(opened):
    page = opened(ramp("time_s,left_w,right_w"))
    page.get_by_text("One plot each").click()
    assert page.locator(".timeline h3").all_inner_texts() == ["left", "right"]
    drag(page, 4, 6)
    other = page.evaluate(RANGE.replace("[0]", "[1]"))
    assert other == page.evaluate(RANGE) == approx([4, 6], abs=0.03)
    page.get_by_label("left").uncheck()
    assert page.locator(".plot").count() == 1 and not any(page.evaluate(TOPS))
    page.get_by_label("right").uncheck()
    page.get_by_label("left").check()
    assert page.evaluate(TOPS)[2] == approx(140, abs=3)


def test_the_table_sorts_by_value_and_searches(opened):
    # From 4 J to 400 J, whose order as text is another.
    rows = [(f"step {i}", 0.2 * i, 0.2 * i + 0.04 * (i + 1)) for i in range(30)]
    page = opened(ramp(), write_regions(rows))
    assert column(page, "Region", 1) == [f"step {i}" for i in range(29, 4, -1)]
    table = page.locator("table", has_text="Region")
    table.get_by_text("Time", exact=True).dblclick()
    assert column(page, "Region", 3)[:3] == ["40.0 ms", "80.0 ms", "120 ms"]
    table.get_by_text("Region", exact=True).click()
    page.get_by_text("Show more").click()
    assert column(page, "Region", 1) == [f"step {i}" for i in range(30)]
    page.get_by_placeholder("Search").fill("STEP 2")
    assert column(page, "Region", 1) == ["step 2", *(f"step {i}" for i in range(20, 30))]


def test_the_flame_graph_zooms(opened):
    page = opened(ramp(), write_regions([("a", 0, 2), ("b", 5, 7), ("in b", 5, 6)]))
    whole = page.locator(".flame").bounding_box()["width"]
    a, b, inner = (page.locator(f".flame [title^='{name}:']") for name in ("a", "b", "in b"))
    assert b.bounding_box()["width"] == approx(whole * 320 / 1500, abs=1)
    b.click()
    assert b.bounding_box()["width"] == approx(whole, abs=1) and not a.is_visible()
    assert inner.bounding_box()["width"] == approx(whole * 155 / 320, abs=1)
    page.locator(".flame [title^='whole run']").click()
    assert a.is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_the_button(opened, scheme):
    page = opened(ramp(), color_scheme=scheme)
    paper = "getComputedStyle(document.body).backgroundColor"
    line = RANGE.replace("xAxisRange()", "getColors()[0]")
    first = page.evaluate(paper), page.evaluate(line)
    page.locator("#theme").click()
    assert (first[0] == "rgb(255, 255, 255)") == (scheme == "light")
    assert page.evaluate(paper) != first[0] and page.evaluate(line) != first[1]


def test_without_scripts_the_timeline_and_every_row_still_show(opened):
    rows = [(f"step {i}", 0.3 * i, 0.3 * i + 0.2) for i in range(30)]
    page = opened(ramp(), write_regions(rows), java_script_enabled=False)
    assert page.locator(".timeline svg").is_visible() and len(column(page, "Region", 1)) == 30


def test_names_stay_text(opened):
    log = ramp(f"time_s,{quoted(HOSTILE[0] + ' [W]')},{quoted(HOSTILE[1] + ' [W]')}")
    regions = write_regions([(name, 2 * i, 2 * i + 2) for i, name in enumerate(HOSTILE)])
    page = opened(log, regions, "--title", HOSTILE[0])
    page.get_by_text("One plot each").click()
    page.mouse.move(*pixel_of(page, 5))
    assert HOSTILE[0] in page.locator(".tip").inner_text()
    for i, name in enumerate(HOSTILE):
        page.mouse.move(
            pixel_of(page, 2 * i + 1)[0], page.locator(".lanes").bounding_box()["y"] + 9
        )
        assert page.locator(".tip").inner_text().startswith(name + "\n")
    assert sorted(column(page, "Region", 1)) == sorted(HOSTILE) and page.title() == HOSTILE[0]
    assert page.locator("img, [onerror], [onload]").count() == 0


def test_ten_million_samples_keep_every_spike_beside_100_000_regions(opened):
    chance = random.Random(1)
    spikes = {s: chance.randrange(150, 400) for s in chance.sample(range(10_000_000), 300)}
    spikes.update({5_000_000: 500, 5_000_002: 450})
    rows = [(f"kernel {i}", i / 10, i / 10 + 0.05) for i in range(100_000)]
    page = opened(write_spiky_log(10_000, spikes), write_regions(rows))
    Path("long.csv").unlink()

    def assert_painted(first_s, last_s):
        tops = page.evaluate(TOPS)
        for sample, watts in spikes.items():
            place = (sample / 1000 - first_s) / (last_s - first_s) * len(tops)
            if 2 <= place < len(tops) - 2:
                assert max(tops[int(place) - 1 : int(place) + 2]) > watts - 5, sample
        return tops

    assert_painted(0, 10_000)
    page.evaluate("document.querySelector('.timeline').timeline.show([4999.995, 5000.005])")
    tops = assert_painted(4999.995, 5000.005)
    assert max(tops[round(len(tops) * share)] for share in (0.35, 0.6, 0.85)) < 115
    assert "25 of 100000 rows" in page.locator("main").inner_text()
    page.locator("th", has_text="Region").dblclick()
    assert column(page, "Region", 1)[0] == "kernel 99999"
    page.locator("table", has_text="Region").get_by_text("Energy").dblclick()
    assert column(page, "Region", 4)[0].startswith("5.")

    timeline = only(Page("report.html").timelines)
    kept = zip(*(timeline["strands"]["power"][key] for key in ("time", "power")))
    assert {round(1000 * t): w for t, w in kept if w > 106} == spikes
    assert len(timeline["bars"]) == 100_000
