"""`joulekit script`, and the same bindings in other programs' Lua."""

# Fixtures are imported, and then named again as arguments.
# ruff: noqa: F811

import csv
import json
import shutil
import signal
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from lab import own  # noqa: F401
from pages import Page
from product import (
    BUILD,
    JOULEKIT,
    PROJECT,
    WITHOUT_PRIVILEGE,
    analyze,
    call,
    joulekit,
    parse,
    region,
    started,
    unsanitized,
    wait_until,
)
from pytest import approx
from simulators.brickd import Brickd, Bricklet
from simulators.hmc8015 import Hmc8015
from simulators.signals import steady
from sweeps import FOUND, gpu, limits, lines  # noqa: F401

pytestmark = pytest.mark.skipif(
    not (BUILD / "lib/libjoulekit-lua.a").exists(), reason="this build has no Lua"
)
EXAMPLES = PROJECT / "examples/lua"
FIRST_LINE = (
    'local jk = require "joulekit"; jk.configure { no_settle = true, responses = "none" }\n'
)


def write_script(text):
    Path("test.lua").write_text(FIRST_LINE + text)
    return "test.lua"


def script(text, *arguments, flags=(), **options):
    return joulekit("script", *flags, write_script(text), *arguments, **options)


def saved(path="result.json"):
    return parse(Path(path).read_text())


def test_a_script_sets_runs_and_saves(gpu):
    text = """
        local rows = {}
        for _, hz in ipairs(jk.offered("clock", "gpu")) do
          assert(jk.clock("gpu", hz) == hz)
          local r = jk.run({"sh", "-c", "cat $0 >> seen; sleep 0.05", arg[1]}, {work = {item = 4}})
          rows[#rows + 1] = {mhz = hz / 1e6, w = r.total.mean_w, name = "=x", n = #rows,
                             share = r.total.per_unit_j.item / r.total.energy_j, ok = true}
        end
        rows[2].w, rows[3].w = nil, 0 / 0
        jk.save("rows.csv", rows, {"name", "mhz"})
        jk.save("rows.parquet", rows)
        jk.save("rows.json", rows)
        print(select("#", ...), arg[0], arg[2])"""
    assert script(text, gpu / "max_freq", "--json").stdout == "2\ttest.lua\t--json\n"
    clocks = [306, 408, 612, 918]
    assert lines("seen") == [f"{mhz}000000" for mhz in clocks] and limits(gpu) == FOUND
    assert list(csv.reader(lines("rows.csv")))[:2] == [["name", "mhz"], ["'=x", "306"]]
    table = pq.read_table("rows.parquet").to_pydict()
    assert list(table) == ["mhz", "n", "name", "ok", "share", "w"] and table["n"] == [0, 1, 2, 3]
    assert table["w"] == [approx(6), None, None, approx(6)] and table["share"] == approx([0.25] * 4)
    assert [row["mhz"] for row in json.loads(Path("rows.json").read_text())] == clocks


def test_a_result_in_each_form(gpu):
    text = """
        local marked = "joulekit mark begin a; echo 7 rows; joulekit mark end a"
        local r = jk.run({"sh", "-c", marked}, {repeats = 2, warmup = 1, output = "run.jk",
                                                work_from = {row = [[(\\d+) rows]]}})
        collectgarbage()
        assert(r:region("a").count == 1 and r:region("b") == nil and r.work.row == 7)
        assert(jk.analyze("run.jk").total.energy_j == r.total.energy_j)
        for _, ending in ipairs {"json", "txt", "html", "svg"} do r:save("result." .. ending) end
        r:export("samples.parquet")
        r:export("regions.csv", "regions")
        io.write(tostring(r))"""
    assert script(text).stdout == "7 rows\n" * 3 + Path("result.txt").read_text()
    assert saved() == analyze("run.jk", "--response", "none") and len(saved()["runs"]) == 2
    assert Page("result.html").cards and "<svg" in Path("result.svg").read_text()
    assert pq.read_table("samples.parquet").num_rows and "a," in Path("regions.csv").read_text()


def test_arguments_reach_the_command_as_they_are(gpu):
    done = script('jk.run {"printf", "[%s]", "a b", "$(x)", 8 / 2, 0.5, ""}')
    assert done.stdout == "[a b][$(x)][4][0.5][]"


def test_sessions_regions_and_frames(gpu):
    text = """
        local session = jk.start()
        local inner = jk.measure(function()
          assert(jk.region("call", function(r) r:work("item", 3); return 5 end) == 5)
          pcall(jk.region, "fails", error)
          do local scoped <close> = jk.region "scope" end
          jk.execute {"sh", "-c", "joulekit mark begin child; joulekit mark end child"}
        end)
        for _ = 1, 3 do jk.frame("swap") end
        jk.work("batch", 2)
        session:stop():save("result.json")
        inner:save("inner.json")
        assert(not pcall(session.stop, session))
        for _ = 1, 20 do assert(select(2, pcall(jk.measure, error)) == nil) end
        jk.start()"""
    script(text)
    outer, inner = saved(), saved("inner.json")
    assert [(r["name"], r["unfinished"]) for r in inner["regions"]] == [
        (name, 0) for name in ("call", "fails", "scope", "child")
    ]
    assert region(inner, "call")["work"] == {"item": 3} and region(outer, "swap")["count"] == 2
    assert outer["work"]["batch"] == 2 and outer["total"]["mean_w"] == approx(6)


def test_the_simulated_board_can_be_listed_set_and_cooled():
    text = """
        assert(jk.sensors().channels[1].origin == "simulated")
        assert(jk.clock("gpu", "624MHz") == 624.75e6 and jk.cap("gpu", 6.5) == 6.5)
        assert(jk.fan(0.5) == 0.5 and jk.fan("fan", "100%") == 1)
        local now = {}
        for _, s in ipairs(jk.settings()) do now[s.name] = s.simulated and s.value end
        assert(now.cap == 6.5 and now.fan == 1)
        assert(jk.cool(jk.temperature() + 5) and not jk.cool("1C", "10ms"))
        assert(not pcall(jk.configure, {sensors = "sim:a100"}))
        jk.restore()
        jk.configure {sensors = "sim:a100"}
        assert(jk.cap("gpu", "200W") == 200)
        print(jk.version)"""
    version = script(text, flags=("--sensor", "sim:tx2")).stdout
    assert joulekit("--version").stdout == f"joulekit {version}"


def test_instruments_and_triggers(gpu, own):
    meter = own(Hmc8015(steady(400)))
    brickd = own(Brickd([Bricklet("A1", steady(30))]))
    text = """
        jk.configure {sensors = {...}, instrument_timeout = "20s"}
        jk.clock("gpu", "max")
        jk.run {"sleep", 0.3}:save("result.json")
        jk.measure(function() jk.sleep "300ms" end):save("session.json")
        jk.trigger("scpi:" .. arg[1]:sub(9))"""
    script(text, f"hmc8015:{meter.on_socket()}", f"{brickd.sensor},uid=A1")
    for path in ("result.json", "session.json"):
        assert sorted(c["mean_w"] for c in saved(path)["channels"]) == approx([30, 400])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("local x = nil + 1", "arithmetic"),
        ('error("plain", 0)', "plain"),
        ("error({})", "table"),
        ('jk.clock("gpu", "5GHz")', "918"),
        ('jk.clock("gpu", "all")', "one value"),
        ('jk.run {"absent"}', "command not found"),
        ('jk.run {"false"}', "exited with 1"),
        ('jk.execute {"false"}', "exited with 1"),
        ("jk.run {}", "no command"),
        ('jk.run "sleep 1"', "a list such as"),
        ('jk.run {"echo", nil, "b"}', "and not nil"),
        ('jk.run {"echo", "a\\0b"}', "zero byte"),
        ('jk.run({"true"}, {repeat_ = 2})', "no option 'repeat_'"),
        ('jk.run({"true"}, {repeats = 1.5})', "whole number"),
        ('jk.run({"true"}, {period = "10"})', "with its unit"),
        ('jk.run({"true"}, {overwrite = "no"})', "true or false"),
        ('jk.run({"true"}, {work = {5}})', "a key for each unit"),
        ('jk.run({"true"}, {sensors = "none"})', "no sensor 'none'"),
        ("jk.start {repeats = 2}", "run() alone"),
        ('jk.run {"true"}.save("x.json")', "a result expected"),
        ('jk.run {"true"}:save("x.csv")', "export()"),
        ('jk.save("x.csv", {{a = {}}})', "row 1: 'a'"),
        ('jk.save("x.xls", {{a = 1}})', ".parquet"),
        ('jk.save("absent/x.csv", {{a = 1}})', "cannot write"),
        ("jk.sleep(-1)", "cannot be"),
        ("jk.temperature()", "no temperature"),
    ],
)
def test_an_error_gives_file_and_line_and_restores(gpu, line, words):
    text = f'jk.clock("gpu", "612MHz"); jk.execute {{"cp", arg[1], "seen"}}\n{line}'
    message = script(text, gpu / "max_freq", status=1).stderr
    assert "\njoulekit: test.lua:3: " in message and words in message.split("traceback")[0]
    assert message.startswith("joulekit: warning:") and "ran at 306MHz" in message
    assert lines("seen") == ["612000000"] and limits(gpu) == FOUND


def test_other_ways_to_fail(gpu):
    assert "test.lua:3:" in script('jk.clock("gpu", "612MHz")\nif then', status=1).stderr
    assert "cannot open absent.lua" in joulekit("script", "absent.lua", status=1).stderr
    assert "name a script" in joulekit("script", status=2).stderr
    text = 'print(jk.run({"sh", "-c", "exit 3"}, {allow_failure = true}).exit_status)'
    assert script(text).stdout == "3\n"
    script('jk.clock("gpu", "612MHz"); os.exit(7)', status=7)
    assert limits(gpu) == FOUND
    (gpu / "max_freq").chmod(0o444)
    refused = script('jk.clock("gpu", "612MHz")', status=1, before=WITHOUT_PRIVILEGE)
    assert "permission" in refused.stderr.lower() and limits(gpu) == FOUND


@pytest.mark.parametrize(
    "wait",
    [
        'jk.run {"sleep", 60}',
        'jk.execute {"sleep", 60}',
        "jk.measure(function() jk.sleep(60) end)",
        "while true do pcall(function() while true do end end) end",
        "coroutine.wrap(function() while true do end end)()",
    ],
)
def test_a_signal_ends_the_script_and_restores(gpu, wait):
    text = f'jk.clock("gpu", "612MHz"); io.open("begun", "w"):close()\n{wait}\nio.open("on", "w")'
    with started(JOULEKIT, "script", write_script(text)) as process:
        wait_until(Path("begun").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(50) == 128 + signal.SIGTERM
    assert limits(gpu) == FOUND and not Path("on").exists()


@pytest.mark.heavy
def test_the_example_script(gpu):
    """The command is slow below 612 MHz."""
    command = f"test $(cat {gpu}/max_freq) -ge 612000000 || sleep 3.1"
    done = joulekit("script", EXAMPLES / "deadline.lua", 3, "sh", "-c", command)
    assert done.stdout.startswith("612 MHz meets it") and limits(gpu) == FOUND
    assert [row["clock_mhz"] for row in csv.DictReader(lines("deadline.csv"))] == ["408", "612"]


@unsanitized
def test_the_library_brings_no_lua_of_its_own():
    for library in ("libjoulekit.so", "lua/5.4/joulekit.so"):
        assert "liblua" not in call("readelf", "-d", BUILD / "lib" / library).stdout
        defined = call("nm", "--defined-only", BUILD / "lib" / library).stdout
        assert " lua_pushnil" not in defined


@unsanitized
@pytest.mark.skipif(not shutil.which("lua5.4"), reason="lua5.4 is not installed")
def test_the_module_loads_into_a_plain_lua(gpu, monkeypatch):
    monkeypatch.setenv("LUA_CPATH", f"{BUILD}/lib/lua/5.4/?.so")
    text = 'jk.clock("gpu", "612MHz"); jk.run {"cat", arg[1]}; jk.start(); error "late"'
    done = call("lua5.4", write_script(text), gpu / "max_freq", status=1)
    assert done.stdout == "612000000\n" and "test.lua:2: late" in done.stderr
    assert limits(gpu) == FOUND


@unsanitized
@pytest.mark.heavy
def test_a_program_embeds_the_bindings_with_a_lua_that_it_keeps_to_itself(gpu, monkeypatch):
    call("cmake", "--install", BUILD, "--prefix", Path("prefix").absolute())
    libraries = next(Path("prefix").absolute().rglob("libjoulekit-lua.a")).parent
    monkeypatch.setenv("PKG_CONFIG_PATH", str(libraries / "pkgconfig"))
    flags = call("pkg-config", "--cflags", "--libs", "joulekit-lua").stdout.split()
    flags += call("pkg-config", "--cflags", "lua5.4").stdout.split()
    flags += ["-l:liblua5.4.a", "-lm", "-ldl", "-Wl,--exclude-libs,ALL", f"-Wl,-rpath,{libraries}"]
    call("gcc", "-O2", EXAMPLES / "embed.c", "-o", "embed", *flags)
    assert "lua_" not in call("nm", "-D", "embed").stdout
    assert call("./embed", EXAMPLES / "embed.lua").stdout.count("J per frame (simulated") == 2
    failed = call("./embed", write_script('jk.clock("gpu", "612MHz"); render()'), status=1)
    assert "test.lua:2:" in failed.stderr and limits(gpu) == FOUND
