"""The R&S HMC8015 power analyser, at a wall socket of 230 V."""

import math

from .scpi import Instrument, Refused, block, command
from .signals import now

UNITS = {"P": "W", "URMS": "V", "IRMS": "A", "WH": "Wh"}
FUNCTION = "P|URMS|IRMS|WH|EMPT"


class Hmc8015(Instrument):
    """Its log's first row is from the moment when logging starts, and its clock is about to pass
    midnight."""

    IDENTITY = "Rohde&Schwarz,HMC8015,100001,simulated"
    SETTINGS = {
        "CHAN1(:ACQ)?:(VOLT|CURR):RANG": "NUMBER",
        "CHAN1(:ACQ)?:(VOLT|CURR):RANG:AUTO|INT": "ON|OFF",
        "CHAN1:MEAS:FORM": "ASC",
        "CHAN1:MEAS:FUNC": f"({FUNCTION})(,({FUNCTION}))*",
        "INT:MODE": "MAN",
        "VIEW:NUM:PAGE1:SIZE": "6|10",
        r"VIEW:NUM:PAGE1:CELL\d+:FUNC": FUNCTION,
        "LOG:PAGE": "1",
        "LOG:MODE": "UNL",
        "LOG:INT": "NUMBER",
    }

    def __init__(self, load):
        super().__init__()
        self.load = load
        self.files = {}
        self.panel_locked = False
        self.name, self.place = "LOG", "INT"
        self.logging_since = self.integrating_since = None
        self.integral_j = 0
        self.row_times = []

    def check(self, header, value):
        low, high = (5, 600) if "VOLT" in header else (0.005, 20)
        if header.endswith(":RANG") and not low <= float(value) <= high:
            raise Refused('-222,"Data out of range"')

    @command("SYST:(REM|LOC)")
    def lock_panel(self, how):
        self.panel_locked = how == "REM"

    @command("INT:(RES|STAR|STOP)")
    def integrate(self, step):
        self.integral_j = 0 if step == "RES" else self.integrated_j(self.arrived)
        self.integrating_since = self.arrived if step == "STAR" else None

    def integrated_j(self, moment):
        since = self.integrating_since
        return self.integral_j + (self.load.joules(since, moment) if since else 0)

    def value(self, function, moment):
        watts = self.load.mean_w(moment - 0.1, moment)
        values = {"P": watts, "URMS": 230, "IRMS": watts / 230 / 0.97}
        values["WH"] = self.integrated_j(moment) / 3600
        return f"{values[function]:.5E}" if function in values else "nan"

    @command(r"CHAN1:MEAS:DATA\?")
    def measure(self):
        return ",".join(self.value(f, now()) for f in self.settings["CHAN1:MEAS:FUNC"].split(","))

    @command(r'LOG:FNAM "(\w{1,8})",(INT|EXT)')
    def name_log(self, name, place):
        self.name, self.place = name[:6] + "01", place

    @command(r"LOG:FNAM\?")
    def next_name(self):
        return (
            f'"{self.name[:6]}02",{self.place}'
            if self.logging_since
            else f'"{self.name}",{self.place}'
        )

    @command("LOG:STAT (ON|OFF)")
    def log(self, state):
        if self.logging_since:
            folder = "DATA/" if self.place == "EXT" else ""
            self.files[f"{folder}{self.name}.CSV", self.place] = self.write_log(self.arrived)
        self.logging_since = self.arrived if state == "ON" else None

    def write_log(self, end):
        cells = range(1, int(self.settings["VIEW:NUM:PAGE1:SIZE"]) + 1)
        functions = [self.settings.get(f"VIEW:NUM:PAGE1:CELL{c}:FUNC", "EMPT") for c in cells]
        names = [f"{f}[{UNITS[f]}]" if f in UNITS else "EMPTY" for f in functions]
        lines = ["#Device;HMC8015", "#Logging Interval;0.100", "; ".join([*names, "Timestamp"])]
        step_s = float(self.settings["LOG:INT"])
        rows = range(math.floor((end - self.logging_since) / step_s) + 1)
        self.row_times = [self.logging_since + step_s * row for row in rows]
        for row, moment in enumerate(self.row_times):
            seconds, ms = divmod((86399700 + round(1000 * step_s * row)) % 86400000, 1000)
            stamp = f" {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{ms:03}"
            values = [self.value(f, moment) for f in functions]
            lines.append(";".join([*values, stamp]))
        return "".join(line + "\r\n" for line in lines).encode()

    @command(r'DATA:(DATA\?|DEL) "(.*)",(INT|EXT)')
    def use_file(self, action, name, place):
        if (name, place) not in self.files:
            raise Refused('-256,"File name not found"')
        if action == "DEL":
            del self.files[name, place]
            return None
        return block(self.files[name, place])
