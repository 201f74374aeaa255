"""The HMC8015, and through it SCPI's transports; and PowerSensor3."""

# The fixtures of lab.py are imported, and then named again as arguments.
# ruff: noqa: F811

import os
import socket
import time
from pathlib import Path

import machines
import numpy as np
import pytest
from lab import KEEP, during, lateness_s, own, refusal, samples, true_j  # noqa: F401
from product import channel, condition, joulekit, listing, needs_root, only, run, wait_until, warns
from pytest import approx
from simulators.hmc8015 import Hmc8015
from simulators.powersensor3 import PowerSensor3
from simulators.scope import Scope
from simulators.scpi import BreaksOff, block
from simulators.signals import Load, steady


def tampering(meter, start, change):
    meter.tamper = lambda command, reply: change(reply) if command.startswith(start) else reply


@pytest.mark.threads
@pytest.mark.parametrize(
    "connect",
    [
        pytest.param(lambda meter: meter.on_socket(), id="socket"),
        pytest.param(lambda meter: meter.on_vxi11().lower(), id="vxi11"),
        pytest.param(lambda meter: meter.on_usb(Path("root"), 1), id="usbtmc"),
    ],
)
def test_the_log_comes_over_each_transport_in_pieces_and_past_midnight(own, connect):
    own(Hmc8015(steady(5))).on_usb(Path("root"), 0, serial="another")
    meter = own(Hmc8015(steady(400)))
    resource = connect(meter)
    meter.servers[0].split = True
    document = run("sleep 0.3", "--sensor", f"hmc8015:{resource},voltage=300V,current=auto")
    wall = only(document["channels"])
    assert (wall["id"], wall["status"], wall["origin"]) == ("hmc8015/100001", "ok", "simulated")
    assert document["total"]["mean_w"] == approx(400) and condition(document, "voltage") == 230
    logged_j, integrated_j = (
        float(document["metadata"][f"hmc8015/100001/{key}_j"]) for key in ("readings", "integrator")
    )
    assert integrated_j == approx(meter.integral_j, rel=1e-4) and 0 < logged_j <= integrated_j
    assert meter.settings["CHAN1:ACQ:VOLT:RANG"] == "300"
    assert meter.settings["CHAN1:ACQ:CURR:RANG:AUTO"] == "ON"
    wait_until(lambda: not meter.panel_locked)
    assert not meter.files and not meter.errors and not meter.logging_since


@needs_root
def test_the_port_mapper_is_asked_where_vxi11_has_no_port(own):
    """On an address of loopback that is this test's alone."""
    host = f"127.111.{os.getpid() >> 8 & 255}.{os.getpid() & 255}"
    try:
        resource = own(Hmc8015(steady(400))).on_vxi11(mapper_host=host)
    except OSError:
        pytest.skip("port 111 is taken")
    for spelling in (resource, f"TCPIP::{host}", f"TCPIP::{host}::INSTR"):
        assert channel(listing("--sensor", f"hmc8015:{spelling}"), "hmc8015/100001")


def test_listing_only_asks_what_it_is(own):
    meter = own(Hmc8015(steady(400)))
    listing("--sensor", f"hmc8015:{meter.on_socket()},voltage=300V")
    assert meter.heard == ["*IDN?"]


def test_the_log_can_go_to_a_stick_and_a_range_can_be_too_small(own):
    meter = own(Hmc8015(steady(400)))
    document = run("true", "--sensor", f"hmc8015:{meter.on_socket()},log=usb,current=1A")
    assert document["total"]["mean_w"] == approx(400) and meter.place == "EXT" and not meter.files
    assert warns(document, "the current reached 1.79 A, beyond its range")


@pytest.mark.threads
def test_without_a_log_it_is_asked_and_a_lost_connection_is_a_gap(own):
    meter = own(Hmc8015(steady(400)))

    def readings(count):
        wanted = meter.heard.count("CHAN1:MEAS:DATA?") + count
        wait_until(lambda: meter.heard.count("CHAN1:MEAS:DATA?") >= wanted)

    def interrupt():
        readings(2)
        meter.server.hang_up()
        time.sleep(0.15)
        meter.server.down = False
        readings(3)

    document = during(interrupt, "--sensor", f"hmc8015:{meter.on_socket()},log=none")
    assert (document["total"]["status"], document["total"]["mean_w"]) == ("partial", approx(400))
    assert warns(document, "hmc8015 at TCPIP0::127.0.0.1")
    assert not [command for command in meter.heard if command.startswith(("LOG", "DATA"))]


def test_the_log_outlasts_a_cable_that_is_put_back(own):
    meter = own(Hmc8015(steady(400)))

    def interrupt():
        meter.server.hang_up()
        meter.server.down = False

    document = during(interrupt, "--sensor", f"hmc8015:{meter.on_socket()}")
    assert document["total"]["energy_j"] == approx(400 * document["duration_s"])


def test_a_cable_that_stays_out_costs_that_meter_alone(own):
    machines.orin_nano()
    meter = own(Hmc8015(steady(400)))
    flags = ("--sensor", f"hmc8015:{meter.on_socket()}", "--sensor", "jetson", "--no-settle")
    document = during(meter.server.close, *flags)
    assert channel(document, "hmc8015/100001")["status"] == "missing"
    assert channel(document, "jetson/VDD_IN")["energy_j"] > 0
    assert warns(document, f"it may still be logging, to {meter.name}.CSV")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda reply: b"#9999999999" + reply, "longer than it can be"),
        (lambda reply: reply[:-1] + b"more\n", "longer than it says"),
        (lambda reply: b"#x\n", "not a binary block"),
        (lambda reply: block(b"nothing;of;use\r\n") + b"\n", "its log JK"),
    ],
)
def test_a_log_that_cannot_be_read_stays_on_the_meter(own, change, words):
    meter = own(Hmc8015(steady(400)))
    tampering(meter, "DATA:DATA?", change)
    document = run("true", "--sensor", f"hmc8015:{meter.on_socket()}")
    assert only(document["channels"])["status"] == "missing" and len(meter.files) == 1
    assert warns(document, words) and warns(document, "its log stays on it")


def test_a_download_that_breaks_off_keeps_its_whole_rows(own):
    meter = own(Hmc8015(steady(400)))
    tampering(meter, "DATA:DATA?", lambda reply: BreaksOff(reply[: reply.index(b":00:100") - 30]))
    document = run("sleep 0.5", "--sensor", f"hmc8015:{meter.on_socket()}")
    wall = only(document["channels"])
    assert wall["status"] in ("partial", "missing") and wall["mean_w"] in (None, approx(400))
    assert document["metadata"]["hmc8015/100001/readings_j"] == "120"


@pytest.mark.parametrize("heading", ["#0", "#({})"])
def test_the_other_forms_of_a_block(own, heading):
    meter = own(Hmc8015(steady(400)))

    def reframe(reply):
        data = reply[2 + int(reply[1:2]) : -1]
        return heading.format(len(data)).encode() + data + b"\n"

    tampering(meter, "DATA:DATA?", reframe)
    assert run("true", "--sensor", f"hmc8015:{meter.on_vxi11()}")["total"]["mean_w"] == approx(400)


def test_an_integrator_that_disagrees_is_named(own):
    meter = own(Hmc8015(steady(400)))
    tampering(meter, "CHAN1:MEAS:DATA?", lambda reply: b"400,230,1.8,100\n")
    assert warns(run("true", "--sensor", f"hmc8015:{meter.on_socket()}"), "counted 360 kJ")
    tampering(meter, "CHAN1:MEAS:DATA?", lambda reply: b"400,230,1.8,9.91E37\n")
    document = run("true", "--sensor", f"hmc8015:{meter.on_socket()}")
    assert warns(document, "not cross-checked") and document["total"]["mean_w"] == approx(400)


@pytest.mark.parametrize("transport", ["on_socket", "on_vxi11"])
def test_what_keeps_it_from_starting_is_named(own, transport):
    meter = own(Hmc8015(steady(400)))
    resource = getattr(meter, transport)()
    Path("old.jk").write_text("an earlier recording")

    def message(settings="", *flags):
        found = refusal(
            "--sensor", f"hmc8015:{resource}{settings}", "-o", "old.jk", "--force", *flags
        )
        assert f"hmc8015 at {resource}: " in found
        assert Path("old.jk").read_text() == "an earlier recording"
        return found

    assert '-222,"Data out of range"' in message(",voltage=1000V")
    wait_until(lambda: not meter.panel_locked)
    tampering(meter, "*IDN?", lambda reply: b"x" * 100000 + b"\n")
    assert "its reply is too long" in message()
    tampering(meter, "*IDN?", lambda reply: b"Other,Thing\x1b[2J,1,1\n")
    assert "it is no HMC8015, but 'Other,Thing\\x1b" in message()
    meter.server.silent = True
    assert "timed out" in message("", "--instrument-timeout", "50ms")


def test_a_query_that_is_refused_is_explained_from_the_error_queue(own):
    meter = own(Hmc8015(steady(400)))
    meter.handlers.remove(Hmc8015.next_name)
    message = refusal("--sensor", f"hmc8015:{meter.on_vxi11()}")
    assert 'LOG:FNAM?: it timed out; it reports -113,"Undefined header"' in message


def test_resources_that_lead_nowhere():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for resource in (f"TCPIP0::127.0.0.1::{port}::SOCKET", f"TCPIP::127.0.0.1,{port}"):
            assert "Connection refused" in refusal("--sensor", f"hmc8015:{resource}")
    assert "no such device" in refusal("--sensor", "hmc8015:USB0::0x0AAD::309::1::0::INSTR")
    for argument, words in (
        ("GPIB0::1::INSTR", "not a VISA resource"),
        ("TCPIP0::127.0.0.1::0::SOCKET", "not a VISA resource"),
        ("TCPIP0::127.0.0.1,1::5025", "not a VISA resource"),
        ("TCPIP0::127.0.0.1,1::hislip0::INSTR", "HiSLIP"),
        ("USB0::x::1::1::INSTR", "not a VISA resource"),
        ("USB0::1::1::1::INSTR,range=5V", "there is no setting 'range'"),
        ("USB0::1::1::1::INSTR,voltage=5A", "voltage: '5A' is not"),
    ):
        assert words in joulekit("list", "--sensor", f"hmc8015:{argument}", status=2).stderr


@pytest.mark.parametrize("transport", ["on_socket", "on_vxi11"])
def test_pyvisa_understands_the_simulators(own, transport):
    import pyvisa

    def connect(instrument):
        resource = getattr(own(instrument), transport)()
        return pyvisa.ResourceManager("@py").open_resource(
            resource, read_termination="\n", write_termination="\n", timeout=30000
        )

    with connect(Scope({2: (lambda times: np.full_like(times, 12.25), 10)})) as scope:
        assert scope.query("*IDN?").split(",")[1] == "RTB2004"
        scope.write("NO:SUCH:THING")
        assert [scope.query("SYST:ERR?")[:4] for _ in range(2)] == ["-113", '0,"N']
        for setting in ("CHAN2:STAT ON", "CHAN2:RANG 2", "CHAN2:OFFS 12", "CHAN2:DATA:POIN MAX"):
            scope.write(setting)
        for step in ("ACQ:POIN:VAL 100000", "FORM REAL,32", "SING", "*OPC"):
            scope.write(step)
        wait_until(lambda: scope.query("STAT:OPER:COND?") == "8")
        scope.write("*TRG")
        wait_until(lambda: scope.query("*ESR?") == "1")
        assert scope.query_ascii_values("CHAN2:DATA:XINC?") == [approx(1e-8)]
        for order in ("MSBF", "LSBF"):
            scope.write(f"FORM:BORD {order}")
            values = scope.query_binary_values("CHAN2:DATA?", "f", is_big_endian=order == "MSBF")
            assert len(values) == 100000 and np.mean(values) == approx(12.25, abs=1e-3)
    with connect(Hmc8015(steady(400))) as meter:
        meter.write("CHAN1:MEAS:FUNC URMS,P")
        assert meter.query_ascii_values("CHAN1:MEAS:DATA?") == [230, 400]
        for step in ("VIEW:NUM:PAGE1:SIZE 6", "VIEW:NUM:PAGE1:CELL1:FUNC P", "LOG:INT 0.1"):
            meter.write(step)
        for step in ('LOG:FNAM "A",INT', "LOG:STAT ON", "LOG:STAT OFF"):
            meter.write(step)
        log = meter.query_binary_values('DATA:DATA? "A01.CSV",INT', "B", container=bytes)
        assert log.splitlines()[3].startswith(b"4.00000E+02;nan;")


@pytest.mark.threads
def test_powersensor3_gives_each_pair_on_our_timeline(own):
    loads = {"GPU": Load(12, 40, 200), "slot": steady(30)}
    board = own(PowerSensor3("port", loads, drift_ppm=500, streaming=True))
    document = run("sleep 0.5", "--sensor", board.sensor, *KEEP)
    for found, (name, load) in zip(document["channels"], loads.items()):
        assert (found["label"], found["status"], found["origin"]) == (name, "ok", "simulated")
        assert found["energy_j"] == approx(true_j(load, document), rel=0.02)
    times, watts = samples("GPU")
    assert np.median(np.diff(times)) == approx(1e-3, rel=0.01)
    assert abs(lateness_s(times[1:200], watts[1:200], loads["GPU"], 1e-3)) < 3e-3
    assert condition(document, "port/1/voltage") == approx(12 * 0.98, rel=0.002)
    wait_until(lambda: not board.since)
    assert set(board.heard) == set(b"RST")


def test_powersensor3_finds_its_place_after_stray_bytes_and_says_when_it_clips(own):
    board = own(PowerSensor3("port", {"GPU": steady(100), "big": steady(400)}))
    board.tamper = lambda data: data[:20] + b"\x0d\xff" + data[21:]
    document = run("sleep 0.1", "--sensor", board.sensor, "--period", "0", *KEEP)
    assert channel(document, "port/0")["mean_w"] == approx(100, rel=0.01)
    assert np.median(np.diff(samples("GPU")[0])) == approx(50e-6, rel=0.05)
    assert warns(document, "pair 1 clipped") and not warns(document, "pair 0")
    assert channel(document, "port/1")["status"] == "missing"


def test_powersensor3_has_a_gap_where_bytes_were_lost(own):
    board = own(PowerSensor3("port", {"GPU": steady(100)}))

    def let_stream(frames):
        wanted = board.frames + frames
        wait_until(lambda: board.frames >= wanted)

    def lose():
        let_stream(1000)
        board.tamper = lambda data: b""
        let_stream(2000)
        board.tamper = lambda data: data
        let_stream(2000)

    document = during(lose, "--sensor", board.sensor)
    assert document["total"]["status"] == "partial" and warns(document, "samples were lost")


def test_powersensor3_comes_back_after_its_cable(own):
    board = own(PowerSensor3("port", {"GPU": steady(100)}))

    def pull():
        board.close()
        board.plug()
        wait_until(lambda: board.frames > 6000)

    document = during(pull, "--sensor", board.sensor)
    assert document["total"]["status"] == "partial" and document["total"]["energy_j"] > 5
    assert warns(document, f"{board.sensor}: ") and warns(document, "gap(s)")


def test_what_is_no_powersensor3():
    Path("file").touch()
    assert "powersensor3:file: it is no serial port" in refusal("--sensor", "powersensor3:file")
    assert "No such file" in refusal("--sensor", "powersensor3:absent")
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "rb"):
        flags = ("--sensor", f"powersensor3:{os.ttyname(theirs)}", "--instrument-timeout", "50ms")
        assert "it timed out" in refusal(*flags)
