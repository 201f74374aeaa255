"""Tinkerforge's Brick Daemon, with Voltage/Current Bricklets 2.0 behind it."""

import contextlib
import hmac
import os
import struct
import threading
import time

from .server import Server, in_background
from .signals import now

DIGITS = "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ"
AVERAGES = (1, 4, 16, 64, 128, 256, 512, 1024)
CONVERSIONS_US = (140, 204, 332, 588, 1100, 2116, 4156, 8244)
DEFAULT_AVERAGING = bytes([3, 4, 4])
NO_CALLBACK = struct.pack("<I?cii", 0, False, b"x", 0, 0)
CURRENT, VOLTAGE, POWER = range(3)
GETTERS = {1: CURRENT, 5: VOLTAGE, 9: POWER}
# The version; the getters of a value with its time; the getter of the clock.
FIRMWARES = {
    "stock": ((2, 0, 3), {}, None),
    "power-time": ((99, 0, 0), {17: POWER}, 21),
    "timestamp": ((2, 0, 4), {17: CURRENT, 21: VOLTAGE, 25: POWER}, 29),
}
WRITES_FLASH = {15, 235, 237, 238, 248}


def uid_number(text):
    return sum(DIGITS.index(digit) * 58**place for place, digit in enumerate(reversed(text)))


def packet(uid, function, payload=b"", flags=8, error=0):
    return struct.pack("<IBBBB", uid, 8 + len(payload), function, flags, error << 6) + payload


class Bricklet:
    """`loses(n)` says whether its nth callback goes astray."""

    def __init__(self, uid, load, firmware="stock", drift_ppm=0, clock_ms=123456):
        self.name, self.uid, self.load = uid, uid_number(uid), load
        self.version, self.stamped_getters, self.clock_getter = FIRMWARES[firmware]
        self.rate = 1 + drift_ppm / 1e6
        self.plugged = True
        self.loses = lambda number: False
        self.sent = 0
        self.functions = set()
        self.restart(clock_ms)

    def restart(self, clock_ms=0):
        self.zero = now() - clock_ms / 1000 / self.rate
        self.settings = dict.fromkeys(GETTERS, NO_CALLBACK)
        self.settings.update(dict.fromkeys(self.stamped_getters, b"\0"))
        self.due = {}
        self.set_averaging(DEFAULT_AVERAGING)

    def set_averaging(self, setting):
        self.averaging, self.converting_since = setting, now()
        cycle_us = AVERAGES[setting[0]] * (CONVERSIONS_US[setting[1]] + CONVERSIONS_US[setting[2]])
        self.cycle_s = cycle_us / 1e6 / self.rate
        for getter in self.due.keys() & self.stamped_getters.keys():
            self.schedule(getter)

    def clock(self, moment):
        return struct.pack("<I", int((moment - self.zero) * self.rate * 1000) % 2**32)

    def converted_by(self, moment):
        return moment - (moment - self.converting_since) % self.cycle_s

    def reading(self, getter, end):
        watts = self.load.mean_w(end - self.cycle_s, end)
        quantity = {**GETTERS, **self.stamped_getters}[getter]
        value = (watts / self.load.volts, self.load.volts, watts)[quantity]
        stamp = self.clock(end) if getter in self.stamped_getters else b""
        return struct.pack("<i", round(1000 * value)) + stamp

    def period_s(self, getter):
        if getter in GETTERS:
            return struct.unpack_from("<I", self.settings[getter])[0] / 1000 / self.rate
        return self.cycle_s * self.settings[getter][0]

    def schedule(self, getter):
        self.due.pop(getter, None)
        if self.period_s(getter):
            start = now() if getter in GETTERS else self.converted_by(now())
            self.due[getter] = start + self.period_s(getter)

    def callbacks(self):
        for getter in self.due:
            while (due := self.due[getter]) <= now():
                self.due[getter] += self.period_s(getter)
                self.sent += 1
                end = self.converted_by(due) if getter in GETTERS else due
                if self.plugged and not self.loses(self.sent):
                    yield packet(self.uid, getter + 3, self.reading(getter, end))

    def identity(self):
        # No hardware has the version 0.0.0, and by that joulekit knows a simulator.
        name = self.name.encode()
        return struct.pack("<8s8sc3B3BH", name, b"6wVE7W", b"a", 0, 0, 0, *self.version, 2105)

    def announcement(self, kind):
        return packet(self.uid, 253, self.identity() + bytes([kind]))

    def answer(self, function, payload):
        """None if it has no such function."""
        self.functions.add(function)
        if function in self.settings:
            return self.reading(function, self.converted_by(now()))
        if function - 1 in self.settings:
            self.settings[function - 1] = payload
            self.schedule(function - 1)
            return b""
        if function == 13:
            self.set_averaging(payload)
            return b""
        others = {14: self.averaging, 234: bytes(16), 255: self.identity()}
        others[self.clock_getter] = self.clock(now())
        return self.settings.get(function - 2, others.get(function))


class Brickd:
    def __init__(self, bricklets, secret=None):
        self.bricklets, self.secret = list(bricklets), secret
        self.lock = threading.RLock()
        self.listeners = set()
        self.server = Server(self.talk)
        self.sensor = f"tinkerforge:127.0.0.1:{self.server.port}"
        self.closed = False
        in_background(self.tick)

    def broadcast(self, data):
        for connection in list(self.listeners) if data else []:
            with contextlib.suppress(OSError):
                connection.write(data)

    def tick(self):
        while not self.closed:
            with self.lock:
                self.broadcast(b"".join(c for one in self.bricklets for c in one.callbacks()))
                due = [moment for one in self.bricklets for moment in one.due.values()]
            time.sleep(min(max(min(due, default=now() + 1) - now(), 0.001), 0.005))

    def unplug(self, bricklet):
        with self.lock:
            bricklet.plugged = False
            self.broadcast(bricklet.announcement(2))

    def plug(self, bricklet):
        with self.lock:
            bricklet.restart()
            bricklet.plugged = True
            self.broadcast(bricklet.announcement(1))

    def authenticate(self, connection, function, payload, flags):
        if self.secret and function == 1:
            connection.nonce = os.urandom(4)
            connection.write(packet(1, 1, connection.nonce, flags))
            return
        message = getattr(connection, "nonce", b"") + payload[:4]
        if not self.secret or payload[4:] != hmac.digest(self.secret.encode(), message, "sha1"):
            raise ConnectionError
        self.listeners.add(connection)
        if flags & 8:
            connection.write(packet(1, 2, b"", flags))

    def serve(self, connection, uid, function, payload, flags):
        for one in self.bricklets:
            if one.plugged and uid == 0 and function == 254:
                connection.write(one.announcement(0))
            elif one.plugged and uid == one.uid:
                answer = one.answer(function, payload)
                if flags & 8:
                    connection.write(
                        packet(uid, function, answer or b"", flags, 2 * (answer is None))
                    )

    def talk(self, connection):
        if not self.secret:
            self.listeners.add(connection)
        try:
            while True:
                uid, length, function, flags, _ = struct.unpack("<IBBBB", connection.read(8))
                payload = connection.read(length - 8)
                with self.lock:
                    if uid == 1:
                        self.authenticate(connection, function, payload, flags)
                    elif connection in self.listeners:
                        self.serve(connection, uid, function, payload, flags)
        finally:
            self.listeners.discard(connection)

    def close(self):
        self.closed = True
        self.server.close()
