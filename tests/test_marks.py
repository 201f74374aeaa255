"""Regions, frames and work, from programs and from scripts."""

import os
import signal
import sys
from pathlib import Path

import machines
import pytest
from product import (
    JOULEKIT,
    analyze,
    call,
    joulekit,
    only,
    parse,
    region,
    run,
    started,
    wait_for_recorder,
    warns,
)
from pytest import approx

pytestmark = pytest.mark.threads


@pytest.fixture(autouse=True)
def steady_six_watts(own_folder):
    machines.ina3221("1-0040", {"VDD_IN": 6}, samples=1)


def test_many_threads_in_several_processes():
    document = run("marker threads 50 & marker threads 50; wait")
    steps = only(document["regions"])
    assert (steps["count"], steps["work"], document["lost_marks"]) == (6400, {"item": 12800}, 0)
    assert steps["total"]["energy_j"] == approx(6 * steps["duration_s"])
    assert steps["total"]["attributed_j"] == approx(steps["total"]["energy_j"])
    assert steps["duration_s"] <= document["duration_s"]


@pytest.mark.parametrize("repeats", [100, 5000])
def test_64_threads_at_once_lose_nothing_unannounced(repeats):
    """The ring holds the fewer, even if the recorder never gets to run."""
    document = run(["marker", "crowd", repeats])
    names = {f"{number:0{2 + 4 * number}}" for number in range(64)}
    counts = {r["name"]: r["count"] for r in document["regions"]}
    ends_lost = sum(r["unfinished"] for r in document["regions"])
    assert set(counts) <= names and max(counts.values()) <= repeats
    missing = 64 * repeats - sum(counts.values()) + ends_lost
    assert warns(document, "marks were lost") == (missing > 0)
    # A writer that is held up for a whole lap spoils neighbouring marks, which count as one.
    assert document["lost_marks"] == approx(missing, rel=0.01)
    assert repeats > 100 or counts == dict.fromkeys(names, repeats)


def test_a_region_may_end_on_another_thread():
    assert region(run("marker handover"), "handed over")["unfinished"] == 0


def test_a_forked_child_has_regions_of_its_own():
    document = run("marker forked")
    assert [(r["name"], r["count"], r["unfinished"]) for r in document["regions"]] == [
        ("parent", 1, 0),
        ("both", 2, 0),
    ]


def test_nesting_and_work_at_two_levels():
    document = run("joulekit mark begin job; marker nested; joulekit mark end job")
    job, outer, inner = (region(document, name) for name in ("job", "outer", "inner"))
    assert document["work"] == job["work"] == outer["work"] == {"token": 30, "layer": 12}
    assert inner["total"]["per_unit_j"]["token"] == approx(inner["total"]["energy_j"] / 30)
    for parent, child in ((job, outer), (outer, inner)):
        own_j = parent["total"]["energy_j"] - child["total"]["energy_j"]
        assert parent["total"]["attributed_j"] == approx(own_j)


def test_each_occurrence():
    inner = [r for r in run("marker nested", "--each")["regions"] if r["name"] == "inner"]
    assert [r["count"] for r in inner] == [1, 1, 1]
    assert inner[0]["start_s"] + 0.03 <= inner[1]["start_s"] <= inner[2]["start_s"] - 0.03


def test_only_whole_frames_count():
    frames = region(run("marker frames 11; marker frames 6"), "swap")
    assert (frames["count"], frames["work"]) == (15, {"frame": 15})


def test_names_are_copied_cut_between_characters_and_stay_text():
    names = [r["name"] for r in run("marker names", "-o", "names.jk")["regions"]]
    assert names == ["é" * 127, "Latin-1 \\xe9", '\033[31m"red"\n', ""]
    text = joulekit("analyze", "names.jk").stdout
    assert "\033" not in text and '\\x1b[31m"red"\\x0a' in text


def test_a_full_ring_is_counted_and_loses_whole_regions():
    document = run(["marker", "flood", 50000])
    flood = region(document, "flood")
    assert document["lost_marks"] > 0 and flood["count"] + document["lost_marks"] == 50000
    assert flood["unfinished"] == 0 and flood["total"]["status"] != "ok"
    assert warns(document, "marks were lost")


def test_a_writer_killed_in_the_middle_stalls_nobody():
    document = run(["marker", "abandon"])
    assert document["lost_marks"] == 1 and region(document, "after")["count"] == 1


def test_a_scribbled_ring_invents_no_regions():
    document = run(["marker", "scribble"])
    assert only(document["regions"])["name"] == "after" and document["lost_marks"] > 0


def test_marks_survive_closed_descriptors():
    spawn = "import subprocess; subprocess.run(['marker', 'handover'], close_fds=True)"
    assert len(run([sys.executable, "-c", spawn])["regions"]) == 1


def test_marks_survive_without_the_file():
    assert len(run('rm "${JOULEKIT_MARKS##*:}"; marker handover')["regions"]) == 1


def test_a_descriptor_that_is_now_something_else_is_left_alone():
    Path("other").write_text("mine")
    document = run(["bash", "-c", 'eval "exec ${JOULEKIT_MARKS%%:*}<>other"; marker handover'])
    assert len(document["regions"]) == 1 and Path("other").read_text() == "mine"


@pytest.mark.parametrize("junk", [";", "1", "1:", "1:2:", "x:y:z", "0:0:/etc/passwd", "9" * 5000])
def test_a_wrong_variable_harms_nothing(monkeypatch, junk):
    monkeypatch.setenv("JOULEKIT_MARKS", junk)
    assert call("marker", "handover").stderr == ""


def test_nested_runs_each_get_the_marks():
    outer = run("joulekit run --json --summary inner.json marker handover")
    assert len(outer["regions"]) == len(parse(Path("inner.json").read_text())["regions"]) == 1


def test_shell_work_goes_to_the_open_region_or_else_the_run():
    document = run(
        "joulekit mark work job 1; joulekit mark begin a; joulekit mark work token 512;"
        "joulekit mark end a; joulekit mark end typo"
    )
    assert region(document, "a")["work"] == {"token": 512}
    assert document["work"] == {"job": 1, "token": 512} and warns(document, "typo")


def test_a_mark_with_nobody_measuring_does_nothing():
    assert joulekit("mark", "begin", "a").stderr == ""
    for wrong in (["start", "a"], ["begin"], ["work", "token"], ["work", "token", "many"]):
        joulekit("mark", *wrong, status=2)


def test_marks_reach_the_recorder_of_a_running_server():
    record = (JOULEKIT, "record", "-o", "server.jk", "--pid")
    with started("sleep", "600") as server, started(*record, server.pid) as recorder:
        wait_for_recorder("server.jk")
        joulekit("mark", "--to", "server.jk", "begin", "request")
        joulekit("mark", "work", "token", "8", "--to", server.pid)
        joulekit("mark", "--to", recorder.pid, "end", "request")
        server.terminate()
        assert recorder.wait(60) == 0
    request = region(analyze("server.jk"), "request")
    assert (request["work"], request["unfinished"]) == ({"token": 8}, 0)
    assert "no recorder" in joulekit("mark", "--to", "server.jk", "begin", "late", status=1).stderr


def test_the_ring_is_private_and_is_never_left_behind():
    show = 'echo "${JOULEKIT_MARKS##*:}"; stat -c %a "${JOULEKIT_MARKS##*:}"'
    path, mode = joulekit("run", "sh", "-c", show).stdout.split()
    assert mode == "600" and not os.path.exists(path)
    killed = joulekit("run", "sh", "-c", f"{show}; kill -KILL $PPID", status=-signal.SIGKILL)
    joulekit("run", "true")
    assert not os.path.exists(killed.stdout.split()[0])
