"""The command line as a newcomer meets it: its help, and what it says to a slip."""

import re
from pathlib import Path

import pytest
from product import PROJECT, call, joulekit, needs_root, parse, write_table


def commands(*words):
    """Each command that takes options, as its words."""
    listed = re.findall(r"^  ([a-z]+)  ", joulekit(*words, "--help").stdout, re.M)
    return [found for word in listed for found in commands(*words, word)] if listed else [words]


def test_every_help_is_tidy_and_can_be_asked_for_in_three_ways():
    found = commands()
    assert {("run",), ("model", "fit"), ("nn", "predict")} <= set(found)
    for words in found:
        text = joulekit(*words, "--help").stdout
        assert text.startswith(f"Usage: joulekit {' '.join(words)} ")
        assert text == joulekit(*words, "-h").stdout == joulekit("help", *words).stdout
        # Options are sorted by name, so "the same" would point at the wrong one.
        assert not re.search(r" +$|Mandatory|  The same", text, re.M), words


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("anlyze log.csv", "no command 'anlyze'"),
        ("model fitt", "`joulekit model --help`"),
        ("nn train", "no command 'train'"),
        ("diff log.csv", "name two"),
        ("diff log.csv log.csv -r 3", "go with --run"),
        ("diff log.csv log.csv --sensor sim:tx2", "go with --run"),
        ("diff --run true true --regions regions.csv", "not with --run"),
        ("diff log.csv log.csv --price 1EUR/kWh", "unrecognized"),
        ("calibrate log.csv --sensor sim:tx2", "do not go with a FILE"),
        ("calibrate log.csv --duration 1s", "do not go with a FILE"),
        ("calibrate log.csv --regions regions.csv --offset 1s", "--regions-offset"),
        ("model table log.csv --each", "unrecognized"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(line, words):
    assert words in joulekit(*line.split(), status=2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "analyze log.csv --curve ./log.csv",
        "analyze log.csv --regions regions.csv --curve regions.csv",
        "calibrate log.csv --regions regions.csv -o log.csv",
        "calibrate regions.csv --reference log.csv -o log.csv",
        "export log.csv --regions regions.csv -o regions.csv",
        "model predict model.json log.csv -o log.csv",
        "nn fit log.csv -o log.csv",
        "nn fit regions.csv --test log.csv -o log.csv",
    ],
)
def test_no_output_replaces_a_file_that_is_read(line):
    files = [
        Path(write_table("log.csv", "time_s,power_w", [(0, 1), (1, 1)])),
        Path(write_table("regions.csv", "name,start_s,end_s", [("a", 0, 1)])),
    ]
    before = [file.read_text() for file in files]
    assert "one of the files that are read" in joulekit(*line.split(), status=2).stderr
    assert [file.read_text() for file in files] == before


def test_the_manual_has_the_options_of_inner_commands_too():
    manual = "".join(page.read_text() for page in (PROJECT / "docs").glob("*.md"))
    for words in (words for words in commands() if len(words) > 1):
        options = re.findall(r"\[(--[\w-]+)", joulekit(*words, "--usage").stdout)
        assert options and not [o for o in options if o not in f"{manual} --help --usage"], words


@pytest.mark.parametrize("line", ["--version", "run --help", "restore"])
def test_output_that_cannot_be_written_is_a_failure(line):
    done = call("sh", "-c", f"joulekit {line} >/dev/full", status=1)
    assert "cannot write the output" in done.stderr


@pytest.mark.heavy
def test_a_live_calibration_is_kept_unless_it_is_doubtful():
    """Which it is depends on how busy the machine is."""
    done = joulekit("calibrate", "--sensor=sim:tx2", "--duration=6s", "--json")
    (found,) = parse(done.stdout, "profile")["channels"]
    doubtful = found["ambiguous"] and found["residual_pct"] > 5
    assert ("not saved" in done.stderr) == doubtful
    assert any(Path(".config/joulekit/profiles").glob("*")) != doubtful


@needs_root
def test_a_script_of_roots_takes_modules_from_its_own_folder_unless_all_can_write_it():
    if "no Lua" in call("sh", "-c", "joulekit script /dev/null || true").stderr:
        pytest.skip("this build has no Lua")
    Path("own").mkdir()
    Path("own/main.lua").write_text("print((pcall(require, 'beside')), (pcall(require, 'here')))")
    for module in ("own/beside.lua", "here.lua"):
        Path(module).write_text("return {}")
    assert joulekit("script", "own/main.lua").stdout == "true\tfalse\n"
    Path("own").chmod(0o1777)
    assert joulekit("script", "own/main.lua").stdout == "false\tfalse\n"
    assert joulekit("script", "main.lua", cwd="own").stdout == "false\tfalse\n"
