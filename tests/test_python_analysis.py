"""read(), analyze(), calibrate(), and what can be had from their results."""

import contextlib
import datetime
import gc
import json
import pickle
from html.parser import HTMLParser
from pathlib import Path

import binding
import machines
import numpy as np
import pandas as pd
import product
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

jk = binding.package()

TIME_S = np.arange(101) / 10
POWER_W = 10 + 2 * TIME_S  # 200 J in all, and 15 J from 2 s to 3 s
REGIONS = [("load", 2, 3)]
START = datetime.datetime(2025, 3, 1, 12, tzinfo=datetime.timezone.utc)


@pytest.fixture(autouse=True)
def log(own_folder):
    product.write_table("log.csv", "time_s,power_w", zip(TIME_S, POWER_W))
    product.write_table("regions.csv", "name,start_s,end_s", REGIONS)


@pytest.mark.parametrize(
    "options, flags",
    [
        ({"regions": "regions.csv", "each": True}, "--regions=regions.csv --each"),
        ({"start": 1, "end": "4500ms"}, "--from=1s --to=4.5s"),
        (
            {"responses": "lag:200ms", "method": "derivative"},
            "--response=lag:200ms --method=derivative",
        ),
        ({"columns": ["power=2:mW"], "input_format": "csv"}, "--column=power=2:mW"),
        ({"channels": "power", "total": "power"}, "--channel=power --total=power"),
        (
            {"regions": [Path("regions.csv")], "regions_offset": -0.5},
            "--regions=regions.csv --regions-offset=-0.5s",
        ),
        (
            {"price_per_kwh": 0.3, "currency": "EUR", "carbon_g_per_kwh": 350, "pue": 1.2},
            "--price=0.30EUR/kWh --carbon=350g/kWh --pue=1.2",
        ),
    ],
)
def test_options_mean_what_the_commands_flags_do(options, flags):
    assert jk.analyze("log.csv", **options).to_dict() == product.analyze("log.csv", *flags.split())


def test_a_rig_and_pulses():
    rails = [{"name": name, "sensors": {"meter": name}} for name in "ab"]
    Path("rig.json").write_text(json.dumps({"schema": 1, "rails": rails}))
    sync_v = 3.3 * (np.arange(101) % 20 == 5)
    table = {"time_s": TIME_S, "a_w": POWER_W, "b_w": POWER_W, "sync_v": sync_v}
    result = jk.analyze(table, rig="rig.json", pulses="sync,name=tick")
    assert (result.total.energy_j, result.region("tick").count) == (approx(400), 4)


def test_cost_and_emissions():
    result = jk.analyze(
        "log.csv", regions=REGIONS, price_per_kwh=0.36, carbon_g_per_kwh=720, pue=1.5
    )
    assert (result.footprint.cost, result.footprint.co2e_g) == approx((3e-5, 0.06))
    assert result.to_pandas()["co2e_g"].tolist() == approx([0.06, 0.0045])
    assert "0.0045" in result._repr_html_()
    assert jk.analyze("log.csv").footprint is None


@product.needs_data
def test_a_real_log():
    path = product.DATA / "logs/tegrastats/nano.txt"
    assert jk.analyze(path).to_dict() == product.analyze(path)


def parquet(**columns):
    pq.write_table(pa.table(columns), "other.parquet")
    return "other.parquet"


def moments():
    return pd.to_datetime(START) + pd.to_timedelta(np.arange(101) * 100, "ms")


def saved(frame):
    frame.to_parquet("frame.parquet")
    return "frame.parquet"


TABLES = {
    "mapping": lambda: {"time_s": TIME_S, "Power (mW)": list(POWER_W * 1000)},
    "frame": lambda: pd.DataFrame({"t [s]": TIME_S, "P [W]": POWER_W}),
    "named index": lambda: pd.DataFrame(
        {"power_w": POWER_W}, pd.RangeIndex(0, 10100, 100, name="time_ms")
    ),
    "dates as the index": lambda: saved(pd.DataFrame({"power_w": POWER_W}, moments())),
    "leftover index": lambda: saved(
        pd.DataFrame({"time_s": TIME_S, "x": POWER_W}, np.arange(101) ** 2)
    ),
    "zoned dates": lambda: parquet(timestamp=moments().tz_convert("Asia/Kolkata"), power_w=POWER_W),
    "durations": lambda: parquet(
        time=pa.array(np.arange(101) * 100, pa.duration("ms")), power_w=POWER_W
    ),
    "odd types": lambda: parquet(
        time_s=TIME_S,
        power_w=POWER_W.astype("float32"),
        note=pa.array(['a,"b"'] * 101).dictionary_encode(),
        blob=[b"\xff"] * 101,
        nested=[[1, 2]] * 101,
    ),
    "volts and amps": lambda: parquet(time_s=TIME_S, voltage_v=[2] * 101, current_a=POWER_W / 2),
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_of_any_kind_gives_what_its_csv_does(table):
    result = jk.analyze(TABLES[table](), regions=REGIONS, decimal=",")
    assert (result.total.energy_j, result.region("load").total.energy_j) == approx((200, 15))
    assert "joulekit-table" not in result.to_json()


def test_regions_come_from_tuples_tables_and_files_together():
    table = pd.DataFrame({"name": ["frame"], "start_s": [0], "end_s": [1]})
    file = parquet(name=["parquet"], start_s=[9.0], end_s=[10.0])
    result = jk.analyze("log.csv", regions=[("a, tuple", 4, 5.0), table, file, "regions.csv"])
    joules = {region.name: region.total.energy_j for region in result.regions}
    assert joules == approx({"frame": 11, "load": 15, "a, tuple": 19, "parquet": 29})


def test_our_own_parquet_reads_back_to_the_same_result():
    recording = product.FIXTURES / "recording-1.jk"
    with pytest.warns(UserWarning) as heard:
        jk.export(recording, "run.parquet")
    assert any("marks were lost" in str(each.message) for each in heard)
    again, first = jk.analyze("run.parquet").to_dict(), jk.analyze(recording).to_dict()
    assert [again[key] == first[key] for key in ("total", "channels", "regions")] == [True] * 3
    jk.export("log.csv", "regions.parquet", table="regions", regions=REGIONS, method="raw")
    assert 15 in pd.read_parquet("regions.parquet")["energy_j"].round(6).tolist()
    with pytest.raises(jk.InputError, match="regions.parquet.*no samples"):
        jk.read("regions.parquet")


def test_several_sources_share_a_timeline():
    jk.export({"time_s": TIME_S, "gpu_w": POWER_W}, "gpu.parquet")
    sources = ["log.csv", "gpu.parquet", {"time_s": TIME_S, "fan_w": [1] * 101}]
    result = jk.analyze(sources, regions=REGIONS)
    assert [each.energy_j for each in result.region("load").channels] == approx([15, 15, 1])
    assert len(jk.read(sources).channels) == 3
    with pytest.raises(jk.ResourceError, match="absent.csv"):
        jk.analyze(sources, regions="absent.csv")


def test_a_jobs_recordings_give_what_the_command_gives(monkeypatch):
    machines.orin_nano()
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "3")
    with contextlib.ExitStack() as job:
        for rank in "02":
            monkeypatch.setenv("OMPI_COMM_WORLD_RANK", rank)
            job.enter_context(jk.measure(output=f"{rank}.jk", settle=False))
    result = jk.analyze(sorted(Path().glob("*.jk")))
    assert result.to_dict() == product.analyze("0.jk", "2.jk")
    assert ([each.rank for each in result.ranks], result.missing_ranks) == ([0, 2], [1])


def test_a_bad_parquet_file_is_named():
    Path("cut.parquet").write_bytes(Path(parquet(time_s=TIME_S, power_w=POWER_W)).read_bytes()[:99])
    with pytest.raises(jk.InputError, match="^cut.parquet: it is no whole Parquet"):
        jk.read("cut.parquet")
    with pytest.raises(jk.InputError, match="^other.parquet"):
        jk.read(parquet(name=["a", "b"], colour=["c", "d"]))


def test_arrays_are_the_librarys_own_and_outlive_their_trace():
    trace = jk.read("log.csv")
    channel, curve = trace.channel("power"), jk.analyze(trace).curve()
    values, times_ns = channel.values, channel.times_ns
    assert np.shares_memory(values, channel.values) and not values.flags.owndata
    assert (channel.quantity, channel.unit, channel.kind) == ("power", "W", "instant")
    assert channel.time_s == approx(TIME_S)
    for array in (values, times_ns, curve.power_w):
        with pytest.raises(ValueError):
            array.setflags(write=True)
    del trace, channel
    gc.collect()
    for _ in range(3):  # these would take over the memory
        jk.read({"time_s": TIME_S + 1, "power_w": POWER_W * 0})
    assert values == approx(POWER_W) and curve.power_w == approx(POWER_W)
    assert np.all(np.diff(times_ns) == 10**8)


def test_data_frames():
    frame = jk.analyze("log.csv", regions=REGIONS).to_pandas()
    assert frame["region"].isna().tolist() == [True, False]
    assert frame["energy_j"].tolist() == approx([200, 15])
    assert set(frame["origin"]) == {"measured"} and frame["attributed_j"].dtype == float
    two = jk.analyze({"time_s": TIME_S, "a_w": POWER_W, "b_w": POWER_W / 2})
    assert two.total is None and two.to_pandas()["energy_j"].tolist() == approx([200, 100])
    samples = jk.read("log.csv").to_pandas()
    assert samples.index.name == "time_s" and samples.iloc[:, 0].tolist() == approx(POWER_W)
    staggered = {"time_s": [0, 0.5, 1, 1.5], "gpu": [0, 1, 0, 1], "power_w": [1, 2, 3, 4]}
    joined = jk.read(staggered).to_pandas()
    assert joined.index.tolist() == [0, 0.5, 1, 1.5] and joined.count().tolist() == [2, 2]


def test_the_jupyter_table_keeps_names_as_text_and_hides_what_is_unresolved():
    class Cells(HTMLParser):
        texts, tags = [], set()
        handle_data = texts.append

        def handle_starttag(self, tag, _):
            self.tags.add(tag)

    name = "<script>alert(1)</script>"
    result = jk.analyze("log.csv", regions=[(name, 2, 3), ("blink", 5.01, 5.011)])
    Cells().feed(result._repr_html_())
    assert {name, "15", "200"} <= set(Cells.texts) and "script" not in Cells.tags
    blink = result.region("blink").total
    assert blink.status == "unresolved" and f"{blink.energy_j:.4g}" not in Cells.texts


def test_the_plot_has_power_regions_and_gaps():
    from matplotlib.figure import Figure

    kept = (TIME_S <= 5) | (TIME_S >= 8)
    table = {"time_s": TIME_S[kept], "power_w": POWER_W[kept]}
    ax = jk.analyze(table, regions=[("_costs $\\bad$", 2, 3)]).plot(Figure().subplots())
    ax.figure.savefig("plot.svg")
    time_s, power_w = product.only(ax.lines).get_data()
    assert time_s[np.flatnonzero(np.isnan(power_w)) + [-1, 1]] == approx([5, 8])
    assert power_w[~np.isnan(power_w)] == approx(POWER_W[kept])
    assert ax.collections[0].get_paths()[0].get_extents().intervalx == approx([2, 3])
    assert len(ax.get_legend().get_texts()) == 2


def test_reports():
    results = [jk.analyze("log.csv", regions=REGIONS), jk.analyze("log.csv", end=5)]
    jk.report(results, "both.html", title="Two runs", names=["first", "second"])
    jk.report(results[0], "one.svg")
    assert all(word in Path("both.html").read_text() for word in ("Two runs", "second", "load"))
    assert "</svg>" in Path("one.svg").read_text()
    with pytest.raises(jk.ArgumentError, match="1 names for 2"):
        jk.report(results, "both.html", names="first")


def test_a_result_survives_pickling_with_its_figures():
    result = jk.analyze("log.csv", regions=REGIONS)
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy), copy.to_dict()) == (str(result), result.to_dict())
    with pytest.raises(jk.ArgumentError, match="pickled"):
        copy.curve()


def lagging_square_wave():
    edges = np.cumsum(np.random.default_rng(1).uniform(0.2, 0.6, 30))
    time_s = np.arange(0, edges[-1] + 1, 0.01)
    since = np.maximum(time_s[:, None] - edges, 0)
    signs = (-1) ** np.arange(30)
    true_w = 20 + 50 * ((since > 0) * signs).sum(axis=1)
    seen_w = 20 + 50 * ((1 - np.exp(-since / 0.15)) * signs).sum(axis=1)
    return time_s, true_w, seen_w, [("on", *pair) for pair in edges.reshape(-1, 2)]


def test_calibrating_from_regions_gives_a_profile_that_analysis_takes():
    time_s, _, seen_w, regions = lagging_square_wave()
    trace = jk.read({"time_s": time_s, "power_w": seen_w}, regions=regions)
    calibration = jk.calibrate(trace)
    assert (calibration.channel().kind, calibration.channel().tau_s) == ("lag", approx(0.15, 0.03))
    calibration.save("profile.json")
    assert product.parse(Path("profile.json").read_text(), "profile") == calibration.to_dict()
    assert jk.analyze(trace, profile="profile.json").region("on").total.mean_w == approx(70, 0.01)
    assert json.loads(calibration.to_json())["schema"] == 1


def test_calibrating_against_a_meter():
    time_s, true_w, seen_w, _ = lagging_square_wave()
    meter = {"time_s": time_s, "power_w": true_w}
    calibration = jk.calibrate(
        {"time_s": time_s, "power_w": seen_w / 1.1}, reference=meter, offset=0
    )
    assert calibration.channel().gain == approx(1.1, 0.02)


@pytest.mark.heavy
def test_calibrating_this_machine_saves_only_when_told():
    calibration = jk.calibrate(sensors="sim:tx2", duration=3, device="cpu")
    assert calibration.channel("sim/tx2").origin == "simulated"
    assert not list(Path().rglob("*.json"))
    calibration.save()
    assert list(Path().rglob("*.json"))
