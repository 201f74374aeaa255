"""Cost and CO2e from the user's own figures."""

import re

import pytest
from product import analyze, joulekit, region, warns, write_table
from pytest import approx


@pytest.fixture
def kwh():
    """A log of one kilowatt-hour."""
    return write_table("log.csv", "time_s,power_w", [(t, 1000) for t in range(3601)])


def test_cost_and_co2e_follow_the_total_and_the_pue(kwh):
    write_table("regions.csv", "name,start_s,end_s", [("half", 0, 1800)])
    flags = ("--price", "0.30EUR/kWh", "--carbon", "0.4 kg/kWh", "--pue", "1.5")
    found = analyze(kwh, "--regions", "regions.csv", *flags)
    assert found["footprint"] == {
        "pue": 1.5,
        "energy_kwh": approx(1.5),
        "currency": "EUR",
        "cost": approx(0.45),
        "cost_interval": approx([0.45, 0.45]),
        "co2e_g": approx(600),
        "co2e_interval_g": approx([600, 600]),
    }
    assert region(found, "half")["footprint"]["cost"] == approx(0.225)
    assert found["total"]["energy_j"] == approx(3.6e6)
    text = joulekit("analyze", kwh, *flags).stdout
    assert "0.45 EUR" in text and "600 g" in text


def test_nothing_is_assumed(kwh):
    assert "footprint" not in analyze(kwh)
    own = analyze(kwh, "--carbon", "350g/kWh")["footprint"]
    assert (own["cost"], own["currency"], own["pue"], own["co2e_g"]) == (None, None, 1, approx(350))
    write_table("two.csv", "time_s,a_w,b_w", [(0, 1, 2), (1, 1, 2)])
    assert warns(analyze("two.csv", "--price", "1"), "without a total there is no cost")


def test_a_simulated_cost_says_so():
    flags = ("--sensor", "sim:tx2", "--channel", "sim/true", "--no-settle", "--price", "2$/kWh")
    text = joulekit("run", *flags, "--", "sleep", "0.3").stderr
    assert re.search(r"^Cost +\S+ \$ .*simulated", text, re.M)


@pytest.mark.parametrize(
    "flag, text",
    [
        ("--price", "30EUR/MWh"),
        ("--price", "0,30EUR"),
        ("--price", "3e-1"),
        ("--price", "-1"),
        ("--carbon", "350"),
        ("--carbon", "1lb/kWh"),
        ("--pue", "0.8"),
    ],
)
def test_doubtful_figures_are_refused(kwh, flag, text):
    assert joulekit("analyze", kwh, flag, text, status=2).stderr
