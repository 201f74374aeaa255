"""Oscilloscopes, triggers, and the whole of the paper's bench."""

# The fixtures of lab.py are imported, and then named again as arguments.
# ruff: noqa: F811

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lab import (  # noqa: F401
    KEEP,
    during,
    lateness_s,
    own,
    pins,
    refusal,
    run_start,
    samples,
    true_j,
    write_json,
)
from product import (
    FIXTURES,
    PROJECT,
    analyze,
    call,
    channel,
    joulekit,
    listing,
    only,
    parse,
    region,
    run,
    started,
    wait_until,
    warns,
)
from pytest import approx
from simulators.bench import SUPPLY_EFFICIENCY, Bench, total
from simulators.brickd import Brickd, Bricklet
from simulators.scope import Scope
from simulators.scpi import BreaksOff
from simulators.signals import FRAME_S, Load, Pin, frame_pulses, steady

GPU = Load(12, 40, 200)


def rail(name, first=1, **current):
    return [
        {"input": first, "rail": name, "range": "2V", "offset": "12V", "attenuation": 10},
        {"input": first + 1, "rail": name, "range": "20A", "offset": "9A", "attenuation": 20}
        | current,
    ]


def probes(load, first=1):
    return {first: (load.voltage, 10), first + 1: (load.current, 20)}


def setup(*scopes, **keys):
    """Each scope is a resource and its channels."""
    entries = [{"resource": resource, "channels": channels} for resource, channels in scopes]
    write_json("scopes.json", {"duration": "0.2s", "rate": "100kHz", "scopes": entries, **keys})
    return "--sensor", "scope:scopes.json"


PULSES = {"input": 3, "frames": "swap", "range": "8V", "attenuation": 1}


def frames_in(document, name):
    start = run_start()
    frames = [r for r in document["regions"] if r["name"] == name]
    return [(start + r["start_s"], start + r["start_s"] + r["duration_s"], r) for r in frames]


@pytest.mark.threads
def test_a_run_that_outlasts_the_record_is_partial_but_its_whole_frames_are_right(own):
    scope = own(Scope({**probes(GPU), 3: (frame_pulses, 1)}, software_delay_s=0.004))
    flags = setup(
        (scope.on_socket(), [*rail("GPU"), PULSES]), trigger="scpi,delay=4ms", duration="0.5s"
    )
    document = run("sleep 0.6", *flags, *KEEP)
    assert (document["total"]["status"], document["total"]["origin"]) == ("partial", "simulated")
    assert warns(document, "scope/1: a run was longer than its record")
    assert "frame" not in document["total"]["per_unit_j"]
    frames = frames_in(analyze("run.jk", "--each"), "swap")
    assert 0 < len(frames) == region(document, "swap")["count"] <= 0.5 / FRAME_S
    # A busy machine can hold joulekit up between reading its clock and sending the trigger.
    early_s = scope.triggers[0] + scope.origin_s() - samples("GPU")[0][0]
    assert abs(early_s) < 1e-3 or (early_s > 0 and warns(document, "the scopes may be early"))
    for start, _, frame in frames:
        true_start = round((start + early_s) / FRAME_S) * FRAME_S
        assert start + early_s == approx(true_start, abs=2e-5) and frame["total"]["status"] == "ok"
        assert frame["total"]["energy_j"] == approx(
            GPU.joules(true_start, true_start + FRAME_S), rel=0.005
        )
    assert not scope.errors


def test_each_run_has_a_record_of_its_own_and_a_warm_up_none(own):
    scope = own(Scope(probes(steady(100))))
    document = run(
        "sleep 0.01", *setup((scope.on_vxi11(), rail("GPU"))), "-r", "2", "--warmup", "1"
    )
    assert len(scope.triggers) == 2
    for one in document["runs"]:
        assert one["total"]["mean_w"] in (approx(100, rel=0.002), None)
    assert warns(document, "longer than its record") == (document["total"]["status"] != "ok")


def test_pulses_between_runs_are_no_frames(own):
    scope = own(Scope({**probes(GPU), 3: (frame_pulses, 1)}))
    flags = setup((scope.on_socket(), [*rail("GPU"), PULSES]), duration="0.4s", rate="20kHz")
    document = run("sleep 0.1", *flags, "--sensor", "estimate", "-r", "2", *KEEP)
    tables = joulekit("compare", "run.jk", "--reference-channel", "GPU", "--json").stdout
    frames = region(only(parse(tables, "compare")["channels"]), "swap")["occurrences"]
    assert len(frames) == 2 * region(document, "swap")["count"]


@pytest.mark.heavy
def test_a_bricklet_is_calibrated_against_a_scope(own):
    brickd = own(Brickd([Bricklet("Ab1", GPU.scaled(0.8), "power-time")]))
    flags = setup((own(Scope(probes(GPU))).on_socket(), rail("GPU")), duration="2s", rate="10kHz")
    run("sleep 1.9", *flags, "--sensor", brickd.sensor, "--period=5ms", *KEEP)
    flags = ("run.jk", "--channel", "Ab1", "--reference-channel", "GPU", "--json")
    found = only(parse(joulekit("calibrate", *flags).stdout, "profile")["channels"])
    mean_w = GPU.mean_w(0, 100)
    assert found["gain"] * 0.8 * mean_w + found["offset_w"] == approx(mean_w, rel=0.02)
    assert found["gain"] == approx(1 / 0.8, rel=0.05)


def test_listing_sets_nothing(own):
    scope = own(Scope({}))
    assert channel(listing(*setup((scope.on_socket(), rail("GPU")))), "scope/GPU")
    assert scope.heard == ["*IDN?"]


def test_clipping_is_reported(own):
    scope = own(Scope({**probes(GPU), **probes(steady(200), 3)}))
    channels = [*rail("fits"), *rail("clips", 3, range="10A", offset="5A")]
    document = run("true", *setup((scope.on_socket(), channels)))
    assert warns(document, "scope/1/C4 clipped") and warns(document, "is left out of clips")
    assert channel(document, "scope/fits")["status"] == "ok"
    assert channel(document, "scope/clips")["status"] == "missing"
    assert sum("clipped" in warning for warning in document["warnings"]) == 1


@pytest.mark.threads
def test_a_scope_that_fails_costs_only_its_own_rails(own):
    first = own(Scope(probes(steady(100))))
    pulled = own(Scope(probes(GPU), external=first))
    unwired = own(Scope(probes(GPU)))
    scopes = [(s.on_socket(), rail(n)) for n, s in (("a", first), ("b", pulled), ("c", unwired))]
    flags = setup(*scopes, duration="1s", rate="10kHz")
    document = during(pulled.server.close, *flags, "--instrument-timeout", "4s")
    assert channel(document, "scope/a")["mean_w"] == approx(100, rel=0.002)
    assert [channel(document, f"scope/{name}")["status"] for name in "bc"] == ["missing"] * 2
    assert warns(document, "scope/2 at TCPIP0") and warns(document, "its trigger never came")
    wait_until(lambda: unwired.ready_at is None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda reply: BreaksOff(reply[:50]), "scope/1/C4 is cut short"),
        (lambda reply: b"#9999999999" + reply, "longer than it can be"),
        (lambda reply: b"#15hello\n", "no such record"),
    ],
)
def test_a_download_that_fails_keeps_the_other_channels(own, change, words):
    scope = own(Scope({**probes(steady(100)), **probes(GPU, 3)}))
    scope.tamper = lambda command, reply: change(reply) if command == "CHAN4:DATA?" else reply
    document = run("true", *setup((scope.on_socket(), [*rail("a"), *rail("b", 3)])), *KEEP)
    assert warns(document, words) and channel(document, "scope/b")["status"] == "missing"
    assert np.mean(samples("scope/a")[1]) == approx(100, rel=0.002)


def test_a_record_outlasts_a_cable_that_is_put_back(own):
    scope = own(Scope(probes(steady(100))))

    def interrupt():
        scope.server.hang_up()
        scope.server.down = False

    during(interrupt, *setup((scope.on_vxi11(), rail("a"))))
    assert np.mean(samples("scope/a")[1]) == approx(100, rel=0.002)


def test_a_download_is_tried_again(own):
    scope = own(Scope(probes(steady(100))))

    def once(command, reply):
        first = command == "CHAN2:DATA?" and scope.heard.count(command) == 1
        return BreaksOff(reply[:5000]) if first else reply

    scope.tamper = once
    assert not warns(run("true", *setup((scope.on_socket(), rail("a"))), *KEEP), "scope/1/C2")
    assert len(samples("scope/a")[1]) == 21818


def test_a_scope_that_was_set_off_too_soon_is_not_believed(own):
    scope = own(Scope(probes(GPU)))

    def glitch(command, reply):
        if reply == b"8\n":
            scope.fire(scope.ready_at)
        return reply

    scope.tamper = glitch
    document = run("true", *setup((scope.on_socket(), rail("a"))))
    assert only(document["channels"])["status"] == "missing" and warns(document, "too soon")


def test_a_setting_that_the_scope_refuses_stops_the_run_before_it_starts(own):
    scope = own(Scope({}))
    message = refusal(*setup((scope.on_socket(), rail("a")), duration="20s", rate="1MHz"))
    assert "scope/1 at TCPIP0" in message and "Data out of range" in message
    scope.IDENTITY = "Other,Thing,1,1"
    assert "no RTB2004" in refusal("--sensor", "scope:scopes.json") and scope.heard[-1] == "*IDN?"


def test_stored_setups_apply_whole(own, pins):
    stored = json.loads((FIXTURES / "scopes-1.json").read_text())
    first, second = own(Scope({})), own(Scope({}))
    for entry, scope in zip(stored["scopes"], (first, second)):
        entry["resource"] = scope.on_socket()
    Path("parport").touch()
    run("true", "--sensor", f"scope:{write_json('scopes.json', stored)}", "--instrument-timeout=2s")
    expected = {
        "PROB2:SET:GAIN:UNIT": "A",
        "PROB2:SET:GAIN:MAN": "0.1",
        "CHAN2:RANG": "6",
        "CHAN2:OFFS": "2.7",
        "CHAN2:ZOFF": "0.02",
        "CHAN2:SKEW": "5E-09",
        "CHAN2:BAND": "B20",
        "CHAN2:COUP": "DC",
        "CHAN2:POL": "INV",
        "CHAN2:TYPE": "HRES",
        "ACQ:POIN:VAL": "1091",
        "TRIG:A:SOUR": "CH4",
        "TRIG:A:LEV4:VAL": "1.5",
        "TRIG:A:EDGE:SLOP": "NEG",
    }
    assert {header: first.settings[header] for header in expected} == expected
    assert (
        second.settings["TRIG:A:LEV5:VAL"] == "0.8" and "PROB2:SET:GAIN:MAN" not in second.settings
    )


NOWHERE = "USB0::1::1::1::INSTR"


@pytest.mark.parametrize(
    ("channels", "keys", "words"),
    [
        (rail("a"), {"schema": 2}, "version 2"),
        (rail("a"), {"durration": "1s"}, "there is no key 'durration'"),
        (rail("a"), {"duration": 6}, '"duration" must be a number with its unit'),
        (rail("a"), {"duration": "1h"}, "200 million samples"),
        (rail("a"), {"trigger_input": 4}, "no channel of the first scope"),
        (rail("a")[:1], {}, "scope 1: the rail 'a' needs one channel in volts and one in amps"),
        (rail("a", input=1), {}, "input 1 is there twice"),
        (rail("a", input=5), {}, 'channel 2: "input" is a number from 1 to 4'),
        (rail("a", range="20W"), {}, "the screen's height"),
        (rail("a", offset="9V"), {}, "\"offset\": '9V' is not"),
        (rail("a", attenuation=0), {}, "10 for a 10:1 probe"),
        (rail("a", polarity="upside down"), {}, "is one of: normal, inverted"),
        (rail("a/b"), {}, "no slash or comma"),
        ([], {}, '1 to 4 "channels"'),
    ],
)
def test_a_wrong_setup_is_named(channels, keys, words):
    message = joulekit("list", *setup((NOWHERE, channels), **keys), status=1).stderr
    assert "scopes.json" in message and words in message


def pin_spec(kind):
    """Gives the spec, and what the log calls that pin."""
    Path("device").touch()
    return {
        "parport": ("parport:device,pin=5", "pin5"),
        "gpio": ("gpio:device,line=17", "line17"),
        "serial": ("serial:/dev/ptmx,line=dtr", "dtr"),
    }[kind]


def fire(*args, **options):
    return parse(joulekit("trigger", "--json", "--pause=0", *args, **options).stdout, "trigger")


@pytest.mark.parametrize("kind", ["parport", "gpio", "old gpio", "serial"])
def test_each_kind_of_pin_fires_and_pulses_frames(pins, monkeypatch, kind):
    if kind == "old gpio":
        monkeypatch.setenv("PINS_OLD_GPIO", "1")
    spec, name = pin_spec(kind.split()[-1])
    document = fire(f"{spec},width=2ms", "-r", "3")
    assert len(document["shots"]) == 3 and document["lag_s"] is None
    moments, levels = zip(*Pin(pins, name).changes())
    assert levels == (1, 0) * 3 and min(np.diff(moments)[::2]) >= 2e-3
    assert {line.split()[1] for line in pins.read_text().splitlines() if line[-1] == "1"} == {name}
    pins.unlink()
    run("sh -c 'marker frames 5'", "--sensor", "estimate", "--frame-pin", spec, *KEEP)
    moments, levels = zip(*Pin(pins, name).changes())
    assert levels == (1, 0) * 5 and min(np.diff(moments)[::2]) >= 50e-6
    marked = [start for start, _, _ in frames_in(analyze("run.jk", "--each"), "swap")]
    assert 0 <= np.median(np.subtract(moments[:8:2], marked)) < 1e-3


@pytest.mark.parametrize("kind", ["gpio", "serial"])
def test_an_inverted_pin_rests_high(pins, kind):
    spec, name = pin_spec(kind)
    assert "1 time(s)" in joulekit("trigger", f"{spec},polarity=inverted").stdout
    assert [level for _, level in Pin(pins, name).changes()] == [1, 0, 1]


def test_a_program_that_has_lost_the_pins_descriptor_marks_and_touches_nothing(pins):
    spec, name = pin_spec("parport")
    script = "import subprocess; subprocess.run(['marker', 'frames', '3'])"
    document = run([sys.executable, "-c", script], "--sensor", "estimate", "--frame-pin", spec)
    assert region(document, "swap")["count"] == 2 and not Pin(pins, name).changes()


@pytest.mark.threads
def test_a_sound_card_plays_silence_and_then_the_pulses():
    Path(".asoundrc").write_text(
        f'pcm.jack_socket {{ type file; slave.pcm {{ type null }} file "{Path.cwd()}/played" }}'
    )
    assert len(fire("audio:jack_socket,width=5ms", "-r", "2", "--pause=20ms")["shots"]) == 2
    played = np.fromfile("played", "<i2").reshape(-1, 2)
    assert played[0, 0] == 0 and np.unique(played).tolist() == [0, 32767]
    assert np.count_nonzero(played, axis=0).tolist() == [2 * 240] * 2
    message = joulekit("trigger", "audio:absent", status=1).stderr
    assert "audio:absent: cannot play on it" in message and "ALSA lib" not in message


def test_scpi_triggers_any_instrument(own):
    scope = own(Scope({}))
    fire(f"scpi:{scope.on_vxi11()},delay=1.5ms")
    assert scope.heard == ["*IDN?", "*TRG"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["laser:x"], 2, "is not a trigger"),
        (["gpio:file"], 2, "give line=N"),
        (["parport:file,pin=10"], 2, "from 2 to 9"),
        (["serial:file,line=cts"], 2, "one of: rts, dtr"),
        (["serial:file,delay=5"], 2, "delay: '5' is not a time"),
        (["scpi"], 2, "name its VISA resource"),
        (["gpio:file,line=1", "--input", "C1"], 2, "both a scope's setup and its input"),
        (["parport:file"], 1, "cannot claim it as a parallel port"),
        (["gpio:file,line=1"], 1, "cannot have the line as an output"),
        (["serial:absent"], 1, "No such file"),
    ],
)
def test_a_wrong_trigger_is_named(arguments, status, words):
    Path("file").touch()
    assert words in joulekit("trigger", *arguments, status=status).stderr


@pytest.mark.parametrize(
    ("against", "lag_s"),
    [("parport:device,pin=2", 0.006), ("scpi", 0.0045), ("scpi,delay=1.5ms", 0.006)],
)
def test_one_trigger_is_measured_against_another(own, pins, against, lag_s):
    spec, name = pin_spec("parport")
    scope = own(Scope({4: (Pin(pins, name, 0.007), 1)}, Pin(pins, "pin2"), software_delay_s=0.0015))
    setup((scope.on_socket(), [{"input": 4, "range": "8V", "attenuation": 1}]), duration="0.1s")
    flags = ("--scope", "scopes.json", "--input", "C4", "--against", against)
    document = fire(f"{spec},delay=1ms", *flags)
    assert (document["lag_s"], document["origin"]) == (approx(lag_s, abs=3e-4), "simulated")
    assert document["delay_s"] == approx(lag_s + 1e-3, abs=3e-4) and len(document["shots"]) == 5
    if against == "scpi":
        message = joulekit("trigger", "parport:device,pin=9", "-r", "1", *flags, status=1).stderr
        assert "no pulse of it shows on scope/1/C4" in message


def example(name):
    return json.loads((PROJECT / "examples/bench" / name).read_text())


@pytest.mark.parametrize(
    ("seconds", "rate"), [(1, "250kHz"), pytest.param(6, "1MHz", marks=pytest.mark.heavy)]
)
def test_the_papers_bench(own, pins, seconds, rate):
    """Four chained scopes, 13 bricklets that drift by 500 ppm, and the wall meter. A parallel port
    triggers the first scope, and jk_frame pulses another of its pins."""
    scopes = example("scopes.json") | {"duration": f"{seconds}s", "rate": rate}
    bench = own(Bench(Path.cwd(), scopes, example("rig.json"), pins))
    flags = (*bench.options(), "--instrument-timeout", "60s", *KEEP)
    document = run(["marker", "frames", 160 * seconds], *flags)
    assert not warns(document, "clipped") and not warns(document, "lost")

    pulses = np.array(Pin(pins, "pin3").rises())
    frames = frames_in(analyze("run.jk", "--each"), "frame")
    last = bench.scopes[0].triggers[0] + seconds
    assert len(frames) >= max(10, np.count_nonzero(pulses < last - 1e-3) - 1)
    gpu = total([bench.loads["slot 12V"], bench.loads["12VHPWR"]])
    truths = {"rig/GPU/scopes": gpu} | {f"scope/{name}": load for name, load in bench.loads.items()}
    worst_pct = worst_s = 0
    for (start, end, frame), true_start, true_end in zip(frames, pulses, pulses[1:]):
        worst_s = max(worst_s, abs(start - true_start), abs(end - true_end))
        for name, load in truths.items():
            ratio = channel(frame, name)["energy_j"] / load.joules(true_start, true_end)
            worst_pct = max(worst_pct, 100 * abs(ratio - 1))
    assert worst_pct < 0.5 and worst_s < 1e-3

    late_s = []
    for bricklet in bench.bricklets if seconds > 1 else bench.bricklets[:2]:
        times, watts = samples(bricklet.name)
        for part in (slice(1, 30), slice(-30, None)):
            late_s.append(lateness_s(times[part], watts[part], bricklet.load, 8.8e-3))
    wall_s = max(samples("wall")[0] - bench.wall.row_times, key=abs)
    # A busy machine can hold joulekit up between reading its clock and starting the log.
    assert -1e-3 - float(document["metadata"]["hmc8015/100001/start_doubt_s"]) < wall_s < 1e-3
    assert max(np.abs(late_s)) < 1e-3
    print(f"Frames: {worst_pct:.3f}%, {worst_s:.6f} s. Bricklets: {max(np.abs(late_s)):.4f} s.")
    print(f"The wall: {wall_s:.4f} s.")

    tables = parse(joulekit("compare", "run.jk", "--json").stdout, "compare")
    row = only(c for c in tables["channels"] if c["rail"] == "GPU")
    assert (row["sensor"], row["reference"]) == ("bricklets", "rig/GPU/scopes")
    assert abs(row["deviation_pct"]) < 1.5
    assert len(region(row, "frame")["occurrences"]) == len(frames)
    by_scopes, by_bricklets = tables["wall"]
    assert by_scopes["lacks"] == ["ATX 3.3V", "slot 3.3V"] and by_bricklets["lacks"] == []
    assert by_bricklets["deviation_pct"] == approx(100 * (SUPPLY_EFFICIENCY - 1), abs=2.5)


def test_users_can_start_the_simulators_on_their_own_files():
    setup(("TCPIP0::not-wired-yet.example::INSTR", rail("GPU")), trigger="gpio:/dev/absent,line=1")
    sensors = {"scopes": "GPU", "bricklets": ["Ab1", "Ab2"], "powersensor3": "card"}
    write_json("rig.json", {"reference": "scopes", "rails": [{"name": "GPU", "sensors": sensors}]})
    command = (
        sys.executable,
        "-m",
        "tests.simulators",
        "out",
        "--scopes=scopes.json",
        "--rig=rig.json",
    )
    environment = {**os.environ, "PYTHONPATH": str(PROJECT)}
    with started(*command, stdout=subprocess.PIPE, text=True, env=environment) as simulators:
        measure, compare = [shlex.split(simulators.stdout.readline()) for _ in range(4)][2:]
        assert "simulated" in call(*measure[:-1], "0.1").stderr
        text = call(*compare).stdout
    assert "GPU   bricklets (simulated)" in text and "GPU   powersensor3 (simulated)" in text
