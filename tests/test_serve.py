"""`joulekit serve`, and through it the live core. Counters move by known steps, so that the right
answers do not depend on when anything happens."""

import contextlib
import os
import signal
import socket
import subprocess
import time
import urllib.error
from pathlib import Path

import machines
import pytest
from metrics import TOTAL, UNMEASURED, get, serving
from product import WITHOUT_PRIVILEGE, joulekit, unsanitized, wait_until
from pytest import approx

CHANNEL = "joulekit_channel_energy_joules_total"


def put(*changes):
    subprocess.run(["sh", "-c", machines.write(*changes)], check=True)


def reaches(server, joules, name=TOTAL, **labels):
    """The counter rises to that, and no further."""
    seen = [0]
    wait_until(lambda: seen.append(server.value(name, **labels)) or seen[-1] > joules - 1e-6)
    time.sleep(0.1)
    seen.append(server.value(name, **labels))
    assert seen == sorted(seen) and seen[-1] == approx(joules)


@pytest.mark.threads
def test_each_watt_counts_once_through_wraps_and_between_scrapes():
    package = machines.rapl("0", "package-0", 99_990_000_000, range_uj=100_000_000_000)
    core = machines.rapl("0:0", "core", 0)
    dram = machines.rapl("0:1", "dram", 0)
    with serving() as server:
        put((package, 99_995_000_000), (core, 2_000_000))
        time.sleep(0.3)
        put((package, 3_000_000), (dram, 1_500_000))
        reaches(server, 13 + 1.5)
        page = server.scrape()
    assert {s[0]["label"]: s[1] for s in page.find(CHANNEL)} == approx(
        {"package-0": 13, "core": 2, "dram": 1.5}
    )
    counted = {s[0]["label"]: s[1] for s in page.find("joulekit_channel_counted")}
    assert counted == {"package-0": 1, "core": 0, "dram": 1}
    assert page.value("joulekit_total_info", covers="cpu,dram", lacks="gpu") == 1
    assert page.value(UNMEASURED, origin="measured") == 0


def test_a_reset_is_a_gap_and_the_counter_does_not_fall():
    package = machines.rapl("0", "package-0", 50_000_000)
    with serving() as server:
        put((package, 54_000_000))
        reaches(server, 4)
        put((package, 0))
        wait_until(lambda: server.value(UNMEASURED) > 0)
        put((package, 1_000_000))
        reaches(server, 5)


def test_a_counter_that_fails_briefly_loses_nothing():
    package = machines.rapl("0", "package-0", 0)
    with serving() as server:
        # One shell does both, so that the failure lasts no longer than it is meant to.
        script = (
            machines.write((package, "x")) + "sleep 0.7; " + machines.write((package, 7_000_000))
        )
        subprocess.run(["sh", "-c", script], check=True)
        reaches(server, 7)
        assert server.value(UNMEASURED) == 0


def test_a_sensor_that_dies_is_missing_and_not_zero():
    package = machines.rapl("0", "package-0", 0)
    dram = machines.rapl("0:1", "dram", 0)
    with serving() as server:
        put((dram, "x"), (package, 2_000_000))
        wait_until(lambda: not server.scrape().find("joulekit_channel_power_watts", label="dram"))
        reaches(server, 2)
        page = server.scrape()
    assert page.value("joulekit_channel_unmeasured_seconds_total", label="package-0") == 0
    assert page.value(UNMEASURED) > 0


def test_being_stopped_loses_no_energy():
    package = machines.rapl("0", "package-0", 0)
    with serving() as server:
        server.process.send_signal(signal.SIGSTOP)
        put((package, 9_000_000))
        time.sleep(4)
        server.process.send_signal(signal.SIGCONT)
        reaches(server, 9)
        assert server.value(UNMEASURED) == 0


def test_a_week_s_suspend_is_a_week_unmeasured(faults):
    machines.orin_nano()
    week = 7 * 86400
    faults(trigger=Path("slept").absolute(), slept_s=week)
    with serving() as server:
        Path("slept").touch()
        wait_until(lambda: server.value(UNMEASURED) >= week)
        page = server.scrape()
    assert page.value(UNMEASURED) < week + 60 and page.value(TOTAL) < 6 * 60


def test_gauges_and_conditions_are_in_base_units():
    machines.orin_nano()
    machines.hwmon("cpu", {"name": "coretemp", "temp1_input": 45500})
    machines.put("sys/devices/system/cpu/cpufreq/policy0", {"scaling_cur_freq": 1500000})
    with serving() as server:
        wait_until(lambda: server.scrape().find("joulekit_power_watts"))
        assert get(server.url).headers["Content-Type"].startswith("text/plain; version=0.0.4")
        page = server.scrape()
    assert page.value("joulekit_power_watts", origin="measured") == approx(6)
    assert page.value("joulekit_channel_power_watts", label="VDD_SOC", role="soc") == approx(1.5)
    assert page.value(TOTAL) == approx(4 * page.value(CHANNEL, label="VDD_SOC"))
    assert page.value("joulekit_temperature_celsius") == approx(45.5)
    assert page.value("joulekit_frequency_hertz") == approx(1.5e9)


def test_of_a_gpu_s_views_the_counter_comes_to_count_and_it_alone(gpus):
    gpus(fields=1, counter=1, watts=100, gpus=2)

    def counted(page):
        return [s[0]["channel"] for s in page.find("joulekit_channel_counted") if s[1]]

    with serving() as server:
        wait_until(lambda: [c.split("/")[-1] for c in counted(server.scrape())] == ["counter"] * 2)
        first = server.scrape()
        wait_until(lambda: server.value(TOTAL) > first.value(TOTAL) + 600)
        last = server.scrape()
    rises = [
        last.value(CHANNEL, channel=c) - first.value(CHANNEL, channel=c) for c in counted(last)
    ]
    assert last.value(TOTAL) - first.value(TOTAL) == approx(sum(rises), rel=0.15)
    assert rises[1] == approx(2 * rises[0], rel=0.15)


@pytest.mark.parametrize(
    ("flags", "origin"),
    [((), "estimated"), (("--sensor", "sim:tx2", "--method", "fit"), "simulated")],
)
def test_a_number_says_what_it_is(flags, origin):
    with serving(*flags) as server:
        wait_until(lambda: server.scrape().find(TOTAL))
        page = server.scrape()
        assert ("estimate" in server.log) == (origin == "estimated")
    assert page.value(TOTAL, origin=origin) > 0
    assert {labels["origin"] for labels, _ in page.find(CHANNEL)} == {origin}


def test_a_part_that_cannot_be_read_is_named():
    machines.rapl("0", "package-0")
    machines.rapl("0:1", "dram").chmod(0)
    with serving(before=WITHOUT_PRIVILEGE) as server:
        page = server.scrape()
    assert page.value("joulekit_sensor_unreadable", sensor="rapl/package-0/dram") == 1
    assert not page.find(CHANNEL, label="dram") and page.value(UNMEASURED) > 0


def test_labels_stay_text_and_overlapping_channels_have_no_total():
    label = 'a"} 1 \\ \033[2J'
    machines.hwmon("a", {"name": "m", "power1_input": 2000000, "power1_label": label})
    machines.hwmon("b", {"name": "m", "power1_input": 3000000, "power1_label": "b"})
    with serving() as server:
        page = server.scrape()
    assert page.find("joulekit_channel_counted", label=label.replace("\033", "\\x1b"))
    assert "\033" not in page.text and not page.find(TOTAL) and not page.find(UNMEASURED)


def status_of(url, **options):
    try:
        return get(url, **options).status
    except urllib.error.HTTPError as error:
        return error.code


def exchange(server, request):
    with socket.create_connection(server.address, timeout=60) as client:
        with contextlib.suppress(ConnectionError):
            client.sendall(request)
            return client.recv(100)
        return b""


@pytest.mark.threads
def test_it_can_only_be_read_and_refuses_what_is_too_large_or_malformed():
    package = machines.rapl("0", "package-0", 0)
    with serving() as server:
        assert status_of(server.url, method="HEAD") == 200
        assert status_of(server.url + "?name[]=x") == 200
        assert status_of(server.url + "/../other") == 404
        assert [status_of(server.url, method=m) for m in ("POST", "PUT", "DELETE")] == [405] * 3
        for request in (
            b"GET /metrics HTTP/1.1\r\nHost: a\r\nX: " + b"x" * 100_000 + b"\r\n\r\n",
            b"GET /" + b"x" * 100_000 + b" HTTP/1.1\r\n\r\n",
            b"POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n",
            bytes(range(256)) + b"\r\n\r\n",
        ):
            assert b" 200 " not in exchange(server, request)
        put((package, 3_000_000))
        reaches(server, 3)


def test_slow_clients_hold_up_neither_sampling_nor_a_scrape():
    package = machines.rapl("0", "package-0", 0)
    with serving() as server, contextlib.ExitStack() as stack:
        for _ in range(200):
            client = stack.enter_context(socket.create_connection(server.address, timeout=60))
            client.sendall(b"GET /metrics HTTP/1.1\r\nX: ")
        put((package, 3_000_000))
        reaches(server, 3)
        assert server.value(UNMEASURED) == 0
        folder = Path(f"/proc/{server.process.pid}/fd")
        assert len(os.listdir(folder)) < 100


@pytest.mark.heavy
def test_a_client_that_trickles_is_dropped():
    with serving() as server, socket.create_connection(server.address, timeout=60) as client:
        client.sendall(b"GET /metrics HTTP/1.1\r\nX: ")
        with pytest.raises(ConnectionError):
            wait_until(lambda: client.send(b"x") and time.sleep(0.5))


@pytest.mark.parametrize("listen", ["0", ":0"])
def test_no_host_means_loopback(listen):
    with serving(listen=listen) as server:
        assert server.address[0] == "127.0.0.1"


def test_what_cannot_be_served_is_refused_at_once():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "already in use" in joulekit("serve", "--listen", address, status=1).stderr
    for address in ("127.0.0.1", "127.0.0.1:70000", "::1:80", ""):
        assert "not an address" in joulekit("serve", "--listen", address, status=2).stderr
    assert "from 1ms" in joulekit("serve", "--period", "0", status=2).stderr
    assert "from 100ms" in joulekit("serve", "--interval", "1ms", status=2).stderr
    assert "no channel is called" in joulekit("serve", "--total", "nothing", status=1).stderr


@pytest.mark.heavy
@unsanitized
def test_memory_stops_growing():
    """Forty counters at 1 kHz are 330 kB a second, as much as a laptop gives in a minute."""
    for package in range(40):
        machines.rapl(str(package), f"package-{package}")

    def held_kb(pid):
        status = Path(f"/proc/{pid}/status").read_text()
        files = [p for p in Path(f"/proc/{pid}/fd").iterdir() if "memfd" in str(p.resolve())]
        assert files
        return (
            int(status.split("VmHWM:")[1].split()[0]) + sum(p.stat().st_size for p in files) / 1e3
        )

    with serving("--period", "1ms", "--interval", "1s") as server:
        time.sleep(12)
        before = held_kb(server.process.pid)
        time.sleep(24)
        assert held_kb(server.process.pid) < 1.7 * before
