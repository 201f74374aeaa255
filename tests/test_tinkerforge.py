"""Bricklets behind a simulated brickd."""

# The fixtures of lab.py are imported, and then named again as arguments.
# ruff: noqa: F811

import socket
import time
from pathlib import Path

import machines
import pytest
from lab import KEEP, during, lateness_s, own, refusal, samples, true_j  # noqa: F401
from product import channel, joulekit, listing, only, run, wait_until, warns
from pytest import approx
from simulators.brickd import (
    DEFAULT_AVERAGING,
    FIRMWARES,
    NO_CALLBACK,
    WRITES_FLASH,
    Brickd,
    Bricklet,
    packet,
)
from simulators.signals import Load, steady

SECRET = "a secret, with spaces"


def named(brickd):
    """Naming the bricklets spares the wait for more of them."""
    return "--sensor", f"{brickd.sensor},uid={'+'.join(one.name for one in brickd.bricklets)}"


def let_send(bricklet, count=20):
    wanted = bricklet.sent + count
    wait_until(lambda: bricklet.sent >= wanted)


@pytest.mark.threads
def test_each_firmware_gives_watts_and_is_left_as_found(own):
    loads = dict(zip(FIRMWARES, (30, 45, 60)))
    bricklets = [Bricklet(f"A{w % 7}", steady(w), name) for name, w in loads.items()]
    brickd = own(Brickd(bricklets))
    brickd.server.split = True
    document = run("sleep 0.1", "--sensor", brickd.sensor, "--period", "5ms")
    for bricklet, (firmware, watts) in zip(bricklets, loads.items()):
        found = channel(document, f"tinkerforge/{bricklet.name}")
        assert (found["mean_w"], found["origin"]) == (approx(watts), "simulated")
        assert f"({firmware})" in document["metadata"][f"{found['id']}/firmware"]
        assert document["metadata"][f"{found['id']}/averaging_s"] == "0.004704"
        assert bricklet.averaging == DEFAULT_AVERAGING and not bricklet.due
        assert set(bricklet.settings.values()) <= {NO_CALLBACK, b"\0"}
        assert not bricklet.functions & WRITES_FLASH
    assert document["total"] is None and warns(document, "may overlap")


def test_listing_changes_no_setting(own):
    bricklet = Bricklet("Ab1", steady(30))
    assert channel(listing(*named(own(Brickd([bricklet])))), "tinkerforge/Ab1")
    assert bricklet.functions == {21}


@pytest.mark.parametrize("firmware", ["power-time", "timestamp"])
def test_stamps_follow_a_clock_that_drifts_and_wraps(own, firmware):
    """At 0.5%, ignoring the drift would put the last samples 7 ms off."""
    load = Load(12, 20, 100)
    bricklet = Bricklet("Ab1", load, firmware, drift_ppm=5000)
    flags = named(own(Brickd([bricklet])))
    bricklet.restart(clock_ms=2**32 - 700)
    document = run("sleep 1.5", *flags, *KEEP)
    times, watts = samples("Ab1")
    for part in (slice(1, 40), slice(-40, None)):
        assert abs(lateness_s(times[part], watts[part], load, 8.8e-3 / 1.005)) < 1e-3
    assert only(document["channels"])["energy_j"] == approx(true_j(load, document), rel=0.01)
    assert float(document["metadata"]["tinkerforge/Ab1/drift_ppm"]) == approx(5000, abs=1500)


def test_lost_samples_are_counted_and_a_row_of_them_is_a_gap(own):
    single, several = (Bricklet(uid, steady(30), "power-time") for uid in ("Ab1", "Ab2"))

    def lose():
        first = single.sent + 10
        single.loses = lambda number: number in (first, first + 5)
        several.loses = lambda number: first <= number < first + 7
        let_send(single, 40)

    document = during(lose, *named(own(Brickd([single, several]))))
    for uid, lost, status in (("Ab1", "2", "ok"), ("Ab2", "7", "partial")):
        assert document["metadata"][f"tinkerforge/{uid}/lost_samples"] == lost
        assert channel(document, uid)["status"] == status
        assert channel(document, uid)["mean_w"] == approx(30)
        assert warns(document, f"tinkerforge/{uid}: {lost} of ")


@pytest.mark.heavy
def test_stock_firmware_loses_samples_without_saying_so(own):
    bricklet = Bricklet("Ab1", steady(30), drift_ppm=5000)
    bricklet.loses = lambda number: number in (40, 41, 60)
    document = during(
        lambda: let_send(bricklet, 90), *named(own(Brickd([bricklet]))), "--period=50ms"
    )
    assert document["metadata"]["tinkerforge/Ab1/lost_samples"] == "3"


@pytest.mark.threads
def test_a_bricklet_that_is_unplugged_has_a_gap_and_its_neighbour_none(own):
    load = Load(12, 20, 100)
    pulled, other = Bricklet("Ab1", load, "power-time"), Bricklet("Ab2", steady(30), "power-time")
    brickd = own(Brickd([pulled, other]))

    def pull():
        brickd.unplug(pulled)
        let_send(other)
        brickd.plug(pulled)
        wait_until(lambda: pulled.due)
        let_send(pulled, 60)

    document = during(pull, *named(brickd))
    assert [c["status"] for c in document["channels"]] == ["partial", "ok"]
    assert warns(document, "tinkerforge/Ab1: it was unplugged")
    times, watts = samples("Ab1")
    assert abs(lateness_s(times[-40:], watts[-40:], load, 8.8e-3)) < 1e-3


@pytest.mark.parametrize("fault", ["down", pytest.param("silent", marks=pytest.mark.heavy)])
def test_it_reconnects_and_authenticates_again(own, monkeypatch, fault):
    machines.orin_nano()
    monkeypatch.setenv("JOULEKIT_TINKERFORGE_SECRET", SECRET)
    bricklet = Bricklet("Ab1", steady(30))
    brickd = own(Brickd([bricklet], SECRET))

    def interrupt():
        first = only(brickd.server.connections)
        brickd.server.hang_up() if fault == "down" else setattr(brickd.server, fault, True)
        wait_until(lambda: first not in brickd.server.connections)
        bricklet.restart()
        setattr(brickd.server, fault, False)
        wait_until(lambda: bricklet.due)
        let_send(bricklet)

    document = during(interrupt, *named(brickd), "--sensor", "jetson", "--no-settle")
    found = channel(document, "Ab1")
    assert (found["status"], found["mean_w"]) == ("partial", approx(30))
    assert found["energy_j"] > 30 * 0.15
    assert warns(document, f"{brickd.sensor}: ") and warns(document, "the connection was lost")
    assert channel(document, "jetson/VDD_IN")["status"] != "partial"
    assert SECRET.encode() not in Path("run.jk").read_bytes()


def test_settings_that_fall_back_unasked_void_the_readings_since_the_last_check(own):
    bricklet = Bricklet("Ab1", steady(30))

    def fall_back():
        let_send(bricklet)
        bricklet.set_averaging(DEFAULT_AVERAGING)

    document = during(fall_back, *named(own(Brickd([bricklet]))))
    assert only(document["channels"])["status"] in ("partial", "missing")
    assert warns(document, "its averaging changed")


def test_a_swapped_shunt_is_named(own):
    brickd = own(Brickd([Bricklet("Ab1", steady(-30))]))
    assert warns(run("true", *named(brickd)), "IN and OUT are probably swapped")


def test_a_packet_of_an_impossible_length_ends_the_connection_not_the_run(own):
    bricklet = Bricklet("Ab1", steady(30))
    brickd = own(Brickd([bricklet]))

    def garble():
        first = only(brickd.server.connections)
        with brickd.lock:
            brickd.broadcast(packet(bricklet.uid, 12, bytes(200)))
        wait_until(lambda: first not in brickd.server.connections)

    assert warns(during(garble, *named(brickd)), "impossible length")


def test_what_keeps_it_from_starting_is_named(own, monkeypatch):
    brickd = own(Brickd([Bricklet("Ab1", steady(30))], SECRET))
    quick = ("--instrument-timeout", "100ms")
    assert "set JOULEKIT_TINKERFORGE_SECRET" in refusal("--sensor", brickd.sensor, *quick)
    monkeypatch.setenv("JOULEKIT_TINKERFORGE_SECRET", "not that one")
    message = refusal("--sensor", brickd.sensor)
    assert f"{brickd.sensor}: authentication failed" in message and "not that" not in message
    monkeypatch.delenv("JOULEKIT_TINKERFORGE_SECRET")
    open_one = own(Brickd([Bricklet("Ab1", steady(30))]))
    assert "called Zz9" in refusal("--sensor", f"{open_one.sensor},uid=Zz9", *quick)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        sensor = f"tinkerforge:127.0.0.1:{deaf.getsockname()[1]}"
        assert f"{sensor}: cannot connect: Connection refused" in refusal("--sensor", sensor)


@pytest.mark.parametrize(
    "argument",
    ["", ":", ":hunter2@127.0.0.1:1", ":127.0.0.1:1,secret=hunter2", ":127.0.0.1:99999", ":[::1"],
)
def test_a_wrong_address_is_refused_without_being_repeated(argument):
    message = joulekit("list", "--sensor", f"tinkerforge{argument}", status=2).stderr
    assert "tinkerforge:HOST:PORT" in message and "hunter2" not in message


@pytest.mark.parametrize("secret", [None, SECRET])
def test_the_vendors_client_understands_the_simulator(own, secret):
    from tinkerforge.bricklet_voltage_current_v2 import BrickletVoltageCurrentV2
    from tinkerforge.ip_connection import Error, IPConnection

    simulated = Bricklet("b1Q", steady(30))
    brickd = own(Brickd([simulated], secret))
    announced, powers = [], []
    connection = IPConnection()
    connection.set_timeout(30)
    connection.connect("127.0.0.1", brickd.server.port)
    try:
        if secret:
            connection.authenticate(secret)
        connection.register_callback(connection.CALLBACK_ENUMERATE, lambda *a: announced.append(a))
        connection.enumerate()
        wait_until(lambda: announced)
        assert announced == [("b1Q", "6wVE7W", "a", (0, 0, 0), (2, 0, 3), 2105, 0)]
        device = BrickletVoltageCurrentV2("b1Q", connection)
        assert (device.get_current(), device.get_voltage(), device.get_power()) == (
            2500,
            12000,
            30000,
        )
        device.set_configuration(device.AVERAGING_4, device.CONVERSION_TIME_588US, 3)
        assert tuple(device.get_configuration()) == (1, 3, 3)
        assert simulated.cycle_s == approx(4.704e-3)
        device.register_callback(device.CALLBACK_POWER, powers.append)
        start = time.monotonic()
        device.set_power_callback_configuration(5, False, "x", 0, 0)
        wait_until(lambda: len(powers) >= 10)
        assert set(powers) == {30000} and time.monotonic() - start >= 0.049
        assert tuple(device.get_power_callback_configuration()) == (5, False, "x", 0, 0)
        with pytest.raises(Error) as refused:
            device.get_chip_temperature()
        assert refused.value.value == Error.NOT_SUPPORTED
    finally:
        connection.disconnect()
