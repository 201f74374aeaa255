"""A whole bench, made to match a scope setup and a rig file."""

import copy
import json
import re
from pathlib import Path

from .brickd import DIGITS, Brickd, Bricklet
from .hmc8015 import Hmc8015
from .powersensor3 import PowerSensor3
from .scope import Scope
from .signals import Load, Pin, frame_pulses

SUPPLY_EFFICIENCY = 0.9


def quantity(text):
    number, milli = re.fullmatch(r"(.*?) ?(m?)[VA]?", str(text)).groups()
    return float(number) / (1000 if milli else 1)


def is_current(channel):
    return channel["range"].endswith("A")


def load_within(channels):
    """One that fills most of the ranges of a rail's two channels."""
    volts, amps = sorted(channels, key=is_current)
    middle, height = quantity(amps.get("offset", 0)), quantity(amps["range"])
    nominal = quantity(volts.get("offset", 0)) or quantity(volts["range"]) / 4
    busy_w = nominal * (middle + 0.35 * height)
    return Load(nominal, max(busy_w / 5, nominal * (middle - 0.35 * height)), busy_w)


class Bench:
    """Writes scopes.json and rig.json into `folder`, with the simulators' addresses. With `pins`,
    the log of tests/programs/pins.c, the trigger and the frames come from a parallel port's pins 2
    and 3. Otherwise the trigger is SCPI's, and the frames pulse by themselves."""

    def __init__(self, folder, setup, rig, pins=None, firmware="power-time", drift_ppm=500):
        self.folder, self.pins = Path(folder), pins
        self.loads, self.scopes, self.bricklets, self.pairs = {}, [], [], {}
        self.instruments, self.sensors = [], []
        if setup:
            self.wire_scopes(copy.deepcopy(setup))
        self.rails = {r["name"]: self.wire_rail(r, firmware, drift_ppm) for r in rig["rails"]}
        if self.bricklets:
            self.brickd = self.add(Brickd(self.bricklets))
        if self.pairs:
            self.add(PowerSensor3(self.folder / "powersensor3", self.pairs))
        if "wall" in rig:
            self.wire_wall(rig)
        self.write("rig.json", {**rig, **({"wall": "wall"} if "wall" in rig else {})})

    def add(self, instrument, sensor=None):
        self.instruments.append(instrument)
        self.sensors.append(sensor or instrument.sensor)
        return instrument

    def write(self, name, document):
        (self.folder / name).write_text(json.dumps(document, indent=2) + "\n")

    def signal(self, channel, neighbours):
        if "rail" not in channel:
            return Pin(self.pins, "pin3") if self.pins else frame_pulses
        rail = channel["rail"]
        load = self.loads[rail] = load_within([c for c in neighbours if c.get("rail") == rail])
        return load.current if is_current(channel) else load.voltage

    def wire_scopes(self, setup):
        wire = Pin(self.pins, "pin2") if self.pins else None
        for number, entry in enumerate(setup["scopes"]):
            inputs = {}
            for one in entry["channels"]:
                attenuation = 1 if one["attenuation"] == "auto" else one["attenuation"]
                sign = -1 if one.get("polarity") == "inverted" else 1
                signal = self.signal(one, entry["channels"])
                inputs[one["input"]] = (lambda t, s=signal, k=sign: k * s(t), attenuation)
            wire = Scope(inputs, external=wire)
            entry["resource"] = wire.on_vxi11() if number % 2 else wire.on_socket()
            entry.pop("delay", None)
            self.scopes.append(wire)
        for key in ("trigger", "trigger_input", "frame_pin"):
            setup.pop(key, None)
        if self.pins:
            port = self.folder / "parport0"
            port.touch()
            setup.update(trigger=f"parport:{port},pin=2", frame_pin=f"parport:{port},pin=3")
        self.write("scopes.json", setup)
        self.instruments += self.scopes
        self.sensors.append(f"scope:{self.folder / 'scopes.json'}")

    def wire_rail(self, rail, firmware, drift_ppm):
        """Gives the loads that it is made of. Sensors go by their names in the rig."""
        views = {k: [v] if isinstance(v, str) else v for k, v in rail.get("sensors", {}).items()}
        names = [name.removeprefix("scope/") for view in views.values() for name in view]
        loads = [self.loads[name] for name in names if name in self.loads]
        if "adds" in rail:
            return []
        load = total(loads) if loads else Load(3.3, 2, 6)
        for sensor, view in views.items():
            for name in view:
                uid = name.removeprefix("tinkerforge/")
                if "powersensor" in sensor.lower():
                    self.pairs[name] = load.scaled(1 / len(view))
                elif uid not in self.loads and len(uid) < 6 and set(uid) <= set(DIGITS):
                    drift = drift_ppm * (-1) ** len(self.bricklets)
                    self.bricklets.append(
                        Bricklet(uid, load.scaled(1 / len(view)), firmware, drift)
                    )
        return [load]

    def wire_wall(self, rig):
        supplied = total([load for loads in self.rails.values() for load in loads])
        self.wall = Hmc8015(supplied.scaled(1 / SUPPLY_EFFICIENCY))
        self.add(self.wall, f"hmc8015:{self.wall.on_socket()}")

    def options(self):
        sensors = [word for sensor in self.sensors for word in ("--sensor", sensor)]
        return [*sensors, "--rig", str(self.folder / "rig.json")]

    def close(self):
        for instrument in self.instruments:
            instrument.close()


def total(loads):
    return Load(loads[0].volts, sum(one.idle_w for one in loads), sum(one.busy_w for one in loads))
