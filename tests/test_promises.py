"""What users rely on from one version to the next, and the shape of the project."""

import json
import os
import re
import struct
import zlib
from pathlib import Path

import pytest
from product import (
    BUILD,
    FIXTURES,
    PROGRAMS,
    PROJECT,
    analyze,
    call,
    joulekit,
    region,
    run,
    unsanitized,
    write_table,
)
from pytest import approx

FOLDERS = [
    "base",
    "marks",
    "table",
    "trace",
    "energy",
    "catalog",
    "formats",
    "report",
    "export",
    "model",
    "devices",
    "capture",
    "jobs",
]


@pytest.mark.threads
@pytest.mark.parametrize("name", sorted(p.stem for p in (PROJECT / "tests/unit").glob("*.c")))
def test_c_unit_tests(name):
    assert "PASSED" in call(PROGRAMS / f"unit-{name}", FIXTURES / "recording-1.jk").stderr


def assert_holds(found, expected, where="result"):
    """All that was there is there still; more is fine."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, value in enumerate(expected):
            assert_holds(found[index], value, f"{where}[{index}]")
    else:
        assert found == (approx(expected) if isinstance(expected, float) else expected), where


@pytest.mark.parametrize("recording", sorted(FIXTURES.glob("recording-*.jk")), ids=lambda p: p.name)
def test_stored_recordings_open_whole(recording):
    expected = json.loads(recording.with_suffix(".json").read_text())
    assert_holds(analyze(recording, "--method", "raw"), expected)


def test_stored_profiles_apply_whole():
    log = write_table("log.csv", "time_s,power_w", [(t / 10, 100) for t in range(101)])
    for profile in sorted(FIXTURES.glob("profile-*.json")) or ["absent"]:
        stored = json.loads(Path(profile).read_text())["channels"][0]
        found = analyze(log, "--profile", profile)["channels"][0]
        assert found["response"] == stored["response"] and found["raw_energy_j"] == approx(1000)
        assert found["mean_w"] == approx(100 * stored["gain"] + stored["offset_w"])


def test_blocks_from_a_later_version_are_skipped():
    whole = (FIXTURES / "recording-1.jk").read_bytes()
    block = b"NEW " + struct.pack("<I", 5) + b"hello"
    Path("later.jk").write_bytes(
        whole[:-12] + block + struct.pack("<I", zlib.crc32(block)) + whole[-12:]
    )
    assert analyze("later.jk") == analyze(FIXTURES / "recording-1.jk")


def exported(library):
    lines = call("nm", "-D", "--defined-only", BUILD / "lib" / library).stdout.splitlines()
    return [line.split()[-1] for line in lines if " A " not in line]


@unsanitized
def test_exported_symbols_are_those_listed_and_declared():
    found = exported("libjoulekit.so") + exported("libjoulekit-marks.so")
    assert sorted(found) == (FIXTURES / "symbols.txt").read_text().split()
    headers = "".join(p.read_text() for p in (PROJECT / "include/joulekit").glob("*.h"))
    declared = set(re.findall(r"^JK_API [^;(]*?(jk_\w+)[(;]", headers, re.M))
    assert declared == {name.split("@")[0] for name in found if "PRIVATE" not in name}


@unsanitized
def test_the_marks_library_needs_libc_alone():
    dynamic = call("readelf", "-d", BUILD / "lib/libjoulekit-marks.so").stdout
    assert re.findall(r"NEEDED.*\[(.*)\]", dynamic) == ["libc.so.6"]


@unsanitized
def test_the_libraries_never_print_exit_or_set_the_locale():
    for library in ("libjoulekit.so", "libjoulekit-marks.so"):
        used = set(re.findall(r" (\w+)@", call("nm", "-Du", BUILD / "lib" / library).stdout))
        assert used and not used & {
            "exit",
            "abort",
            "stdout",
            "stderr",
            "printf",
            "puts",
            "setlocale",
        }


def test_a_folder_includes_only_those_before_it():
    assert sorted(p.name for p in (PROJECT / "src").iterdir() if p.is_dir()) == sorted(FOLDERS)
    documented = re.findall(
        r"^\| `src/(\w+)/`", (PROJECT / "docs/architecture.md").read_text(), re.M
    )
    assert documented == FOLDERS
    for place, folder in enumerate(FOLDERS):
        for source in (PROJECT / "src" / folder).rglob("*.[ch]"):
            assert set(re.findall(r'#include "([^/"]*)', source.read_text())) <= set(
                FOLDERS[: place + 1]
            ), source
    own = {header.name for header in (PROJECT / "cli").glob("*.h")}
    for source in (PROJECT / "cli").glob("*.[ch]"):
        assert set(re.findall(r'#include "(.*)"', source.read_text())) <= own, source


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++", "-std=c++11")])
def test_each_public_header_stands_alone(compiler):
    for header in (PROJECT / "include/joulekit").glob("*.h"):
        flags = ("-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{PROJECT}/include", "-")
        assert not call(*compiler, *flags, input=f"#include <joulekit/{header.name}>\n").stderr


def test_the_manual_has_every_command_and_option():
    manual = "".join(page.read_text() for page in (PROJECT / "docs").glob("*.md"))
    commands = re.findall(r"^  (\w+)  ", joulekit("--help").stdout, re.M)
    assert {"run", "list", "record", "mark", "analyze"} <= set(commands)
    for command in commands:
        options = set(
            re.findall(r"^ +(?:-., )?(--[\w-]+)", joulekit(command, "--help").stdout, re.M)
        )
        assert f"## {command}" in manual
        assert not [o for o in options - {"--help", "--usage"} if o not in manual], command


def check_examples(folder):
    document = run([folder / "sorting"], "--sensor", "sim:tx2")
    assert region(document, "qsort")["work"] == {"number": 6000000}
    assert "compute" in call(folder / "session", "sim:tx2").stdout
    log = write_table("log.csv", "time_s,power_w", [(0, 2), (1, 2)])
    assert call(folder / "analyze_log", log).stdout == "csv/power: 2.0 J\n"


def test_the_shell_example():
    assert len(run(["sh", PROJECT / "examples/compress.sh"])["regions"]) == 2


@pytest.fixture
def installed(monkeypatch):
    """Installed, and then moved."""
    call("cmake", "--install", BUILD, "--prefix", Path("first").absolute())
    prefix = Path("first").rename("prefix").absolute()
    libraries = next(prefix.rglob("libjoulekit.so")).parent
    monkeypatch.setenv("PKG_CONFIG_PATH", str(libraries / "pkgconfig"))
    assert call(prefix / "bin/joulekit", "--version").stdout.startswith("joulekit 0.")
    return prefix, libraries


@unsanitized
def test_examples_build_with_pkg_config(installed):
    for name, package in (
        ("sorting", "joulekit-marks"),
        ("session", "joulekit"),
        ("analyze_log", "joulekit"),
    ):
        flags = call("pkg-config", "--cflags", "--libs", package).stdout.split()
        call(
            "gcc",
            "-O2",
            PROJECT / f"examples/{name}.c",
            "-o",
            name,
            *flags,
            f"-Wl,-rpath,{installed[1]}",
        )
    check_examples(Path.cwd())


@unsanitized
def test_examples_build_with_find_package(installed):
    call("cmake", "-S", PROJECT / "examples", "-B", "out", f"-DCMAKE_PREFIX_PATH={installed[0]}")
    call("cmake", "--build", "out")
    check_examples(Path("out").absolute())


def test_without_root_the_scripts_name_what_is_missing_in_one_line():
    if not os.path.exists("/usr/bin/dpkg-query"):
        pytest.skip("not Debian or Ubuntu")
    user = ["setpriv", "--reuid=65534"] if os.geteuid() == 0 else []
    script = (PROJECT / "scripts/setup.sh").read_text() + "need_packages bash absent-a absent-b"
    assert (
        "apt-get install -y absent-a absent-b\n"
        in call(*user, "bash", "-c", script, status=1).stderr
    )


def test_links_in_the_manual_lead_somewhere():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, (page.name, path, anchor)
