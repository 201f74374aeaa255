"""An R&S RTB2004 oscilloscope: four inputs of 10 bits, an external trigger and a trigger output."""

import numpy as np

from .scpi import Instrument, Refused, block, command
from .signals import now

SETTLING_S = 0.02
CHUNK = 1 << 16


class Scope(Instrument):
    """`inputs` maps numbers to (signal, attenuation): a function of times, and what its probe
    divides that by. `external` has the `rises()` that reach its trigger input, as a scope has."""

    IDENTITY = "Rohde&Schwarz,RTB2004,1333.1005k04/100002,simulated"
    SETTINGS = {
        "PROB[1-4]:SET:GAIN:UNIT": "V|A",
        "PROB[1-4]:SET:GAIN:MAN|CHAN[1-4]:(RANG|OFFS|SKEW|ZOFF)": "NUMBER",
        "CHAN[1-4]:BAND": "FULL|B20",
        "CHAN[1-4]:COUP": "DCL|ACL|GND|DC",
        "CHAN[1-4]:TYPE": "SAMP|PDET|HRES",
        "CHAN[1-4]:POL": "NORM|INV",
        "CHAN[1-4]:STAT|TIM:ROLL:AUT": "ON|OFF",
        "CHAN[1-4]:DATA:POIN": "MAX|DMAX|DEF",
        r"TIM:(RANG|POS)|ACQ:POIN:VAL|ACQ:NSIN:COUN|TRIG:A:LEV[1-5]:VAL|\*ESE|\*SRE": "NUMBER",
        "TIM:REF": r"8\.33|50|91\.67",
        "TRIG:OUT:MODE": "OFF|TRIG|REF|MASK",
        "TRIG:A:MODE": "NORM|AUTO",
        "TRIG:A:SOUR": "CH[1-4]|EXT",
        "TRIG:A:TYPE": "EDGE",
        "TRIG:A:HOLD:MODE": "OFF",
        "TRIG:A:EDGE:SLOP": "POS|NEG|EITH",
        "TRIG:A:EDGE:COUP": "DC",
        "FORM": "REAL,32|ASC",
        "FORM:BORD": "LSBF|MSBF",
    }

    def __init__(self, inputs, external=None, software_delay_s=0, output_delay_s=0):
        super().__init__()
        self.inputs, self.external = inputs, external
        self.software_delay_s, self.output_delay_s = software_delay_s, output_delay_s
        self.noise = np.random.default_rng(1).normal(0, 0.7, CHUNK + 1)
        self.triggers = []

    @command(r"\*RST")
    def reset(self):
        self.settings = {"TIM:RANG": 1e-3, "TIM:REF": 50, "ACQ:POIN:VAL": 1e4, "FORM": "ASC"}
        self.settings.update({"FORM:BORD": "MSBF", "CHAN1:STAT": "ON", "TRIG:A:SOUR": "CH1"})
        for n in range(1, 5):
            self.settings.update({f"CHAN{n}:RANG": 0.05, f"CHAN{n}:OFFS": 0})
        self.ready_at = self.triggered_at = None
        self.reports_completion = False

    def number(self, header, default=None):
        return float(self.settings.get(header, default))

    def check(self, header, value):
        if header == "ACQ:POIN:VAL" and float(value) > 10e6:
            raise Refused('-222,"Data out of range"')

    def origin_s(self):
        return -self.number("TIM:RANG") * self.number("TIM:REF") / 100

    @command("SING")
    def arm(self):
        self.ready_at, self.triggered_at = now() + SETTLING_S - self.origin_s(), None

    @command("ACQ:STAT BRE")
    def abort(self):
        self.ready_at = self.triggered_at = None

    @command(r"\*OPC")
    def report_completion(self):
        self.reports_completion = True

    def fire(self, moment):
        if self.ready_at and not self.triggered_at and moment >= self.ready_at:
            self.triggered_at = moment
            self.triggers.append(moment)

    @command(r"\*TRG")
    def force(self):
        self.fire(self.arrived + self.software_delay_s)

    def look_for_trigger(self):
        source = self.settings["TRIG:A:SOUR"]
        wire = self.external if source == "EXT" else self.inputs.get(int(source[2]), [None])[0]
        for moment in wire.rises() if hasattr(wire, "rises") else []:
            self.fire(moment)

    def rises(self):
        with self.lock:
            self.look_for_trigger()
            passes_on = self.settings.get("TRIG:OUT:MODE") == "TRIG"
            return [moment + self.output_delay_s for moment in self.triggers if passes_on]

    def has_record(self):
        self.look_for_trigger()
        length_s = self.origin_s() + self.number("TIM:RANG")
        return bool(self.triggered_at) and now() > self.triggered_at + length_s

    @command(r"STAT:OPER:COND\?")
    def condition(self):
        self.look_for_trigger()
        return 8 * bool(self.ready_at and now() >= self.ready_at and not self.triggered_at)

    @command(r"\*ESR\?")
    def events(self):
        complete = self.reports_completion and self.has_record()
        self.reports_completion &= not complete
        return int(complete)

    def points(self, n):
        whole = self.settings.get(f"CHAN{n}:DATA:POIN", "DEF") != "DEF"
        return int(self.number("ACQ:POIN:VAL")) if whole else 1200

    @command(r"CHAN([1-4]):DATA:(XOR|XINC)\?")
    def axis(self, n, what):
        step_s = self.number("TIM:RANG") / self.points(n)
        return f"{self.origin_s() if what.upper() == 'XOR' else step_s:.9E}"

    def convert(self, n, times):
        signal, attenuation = self.inputs.get(int(n), (np.zeros_like, 1))
        gain = self.number(f"PROB{n}:SET:GAIN:MAN", 1 / attenuation)
        sign = -1 if self.settings.get(f"CHAN{n}:POL") == "INV" else 1
        offset, step = self.number(f"CHAN{n}:OFFS"), self.number(f"CHAN{n}:RANG") / 1024
        levels = (sign * signal(times) / attenuation / gain - offset) / step
        noise = np.roll(self.noise, 1000 * int(n))[: len(times)]
        return offset + step * np.clip(np.round(levels + noise), -512, 511)

    @command(r"CHAN([1-4]):DATA\?")
    def download(self, n):
        if not self.has_record() or self.settings.get(f"CHAN{n}:STAT") != "ON":
            raise Refused('-200,"Execution error"')
        order = "<" if self.settings["FORM:BORD"] == "LSBF" else ">"
        values = np.empty(self.points(n), f"{order}f4")
        start, step_s = self.triggered_at + self.origin_s(), self.number("TIM:RANG") / len(values)
        for first in range(0, len(values), CHUNK):
            rows = np.arange(first, min(first + CHUNK, len(values)))
            values[first : first + CHUNK] = self.convert(n, start + step_s * rows)
        if self.settings["FORM"] == "ASC":
            return ",".join(f"{value:.6E}" for value in values)
        return block(values.tobytes())
