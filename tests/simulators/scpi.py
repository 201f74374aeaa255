"""What SCPI instruments share, and the three ways to reach one."""

import contextlib
import os
import re
import struct
import threading
import tty

from .server import Server, in_background
from .signals import now

NUMBER = r"[-+]?[\d.]+(?:E[-+]?\d+)?"


def block(data):
    count = str(len(data))
    return f"#{len(count)}{count}".encode() + data


def command(pattern):
    """The method gets the pattern's groups, and returns the reply to a query."""

    def mark(method):
        method.pattern = re.compile(pattern.replace("NUMBER", NUMBER), re.I)
        return method

    return mark


class Refused(Exception):
    """Goes into the error queue."""


class Instrument:
    """SETTINGS maps patterns of headers to those of their values. `tamper(command, reply)` may
    change a reply, or raise ConnectionError to hang up."""

    IDENTITY = ""
    SETTINGS = {}

    def __init__(self):
        self.lock = threading.RLock()
        self.tamper = lambda command, reply: reply
        self.heard, self.errors, self.servers = [], [], []
        self.arrived = now()
        self.reset()
        members = (getattr(type(self), name) for name in dir(type(self)))
        self.handlers = [member for member in members if hasattr(member, "pattern")]

    @command(r"\*RST")
    def reset(self):
        self.settings = {}

    @command(r"\*IDN\?")
    def identify(self):
        return self.IDENTITY

    @command(r"\*CLS")
    def clear(self):
        self.errors.clear()

    @command(r"\*OPC\?")
    def is_complete(self):
        return 1

    @command(r"SYST:ERR\?")
    def next_error(self):
        return self.errors.pop(0) if self.errors else '0,"No error"'

    def check(self, header, value):
        """May refuse a setting."""

    def perform(self, text):
        for handler in self.handlers:
            if found := handler.pattern.fullmatch(text):
                return handler(self, *found.groups())
        header, _, value = text.upper().partition(" ")
        if header.endswith("?") and header[:-1] in self.settings:
            return self.settings[header[:-1]]
        for headers, values in self.SETTINGS.items():
            if re.fullmatch(headers, header):
                if not re.fullmatch(values.replace("NUMBER", NUMBER), value):
                    raise Refused('-224,"Illegal parameter value"')
                self.check(header, value)
                self.settings[header] = value
                return None
        raise Refused('-113,"Undefined header"')

    def execute(self, message, arrived):
        """Gives the bytes of its reply. A query that is refused has none."""
        text, reply = message.decode().strip(), None
        with self.lock:
            self.heard.append(text)
            self.arrived = arrived
            try:
                reply = self.perform(text)
            except Refused as error:
                self.errors.append(str(error))
        if reply is not None:
            reply = (reply if isinstance(reply, bytes) else str(reply).encode()) + b"\n"
        return self.tamper(text, reply or b"")

    def on_socket(self):
        """These three give its resource string."""

        def talk(connection):
            while True:
                reply = self.execute(connection.read_line(), connection.arrived)
                if reply:
                    connection.write(reply)
                if getattr(reply, "breaks_off", False):
                    return

        self.server = Server(talk)
        self.servers.append(self.server)
        return f"TCPIP0::127.0.0.1::{self.server.port}::SOCKET"

    def on_vxi11(self, mapper_host=None):
        """A port mapper takes port 111 of that address of loopback, which only root may."""
        host = mapper_host or "127.0.0.1"
        core = self.server = Server(lambda connection: serve_rpc(connection, Core(self)), host)
        self.servers.append(core)
        if not mapper_host:
            return f"TCPIP0::{host},{core.port}::inst0::INSTR"

        def get_port(procedure, arguments, arrived):
            wanted = procedure == 3 and arguments[:12] == words(0x0607AF, 1, 6)
            return words(core.port if wanted else 0)

        self.servers.append(Server(lambda connection: serve_rpc(connection, get_port), host, 111))
        return f"TCPIP0::{host}::inst0::INSTR"

    def on_usb(self, root, number=0, serial="100001"):
        """A pseudo-terminal stands for the kernel's device, under a JOULEKIT_SYSROOT."""
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        device = root / f"sys/devices/usb1/1-{number}"
        (device / "interface").mkdir(parents=True)
        for name, value in (("idVendor", "0aad"), ("idProduct", "0135"), ("serial", serial)):
            (device / name).write_text(value + "\n")
        for link, target in (
            (f"sys/class/usbmisc/usbtmc{number}/device", device.absolute() / "interface"),
            (f"dev/usbtmc{number}", os.ttyname(theirs)),
        ):
            (root / link).parent.mkdir(parents=True, exist_ok=True)
            (root / link).symlink_to(target)

        def talk():
            with contextlib.suppress(OSError), open(ours, "r+b", buffering=0) as port:
                for line in port:
                    reply = self.execute(line, now())
                    while reply:
                        reply = reply[port.write(reply) :]

        in_background(talk)
        self.servers.append(open(theirs, "rb"))  # noqa: SIM115
        return f"USB0::0x0AAD::0x0135::{serial}::INSTR"

    def close(self):
        for server in self.servers:
            server.close()


class BreaksOff(bytes):
    """A reply after which a socket is closed."""

    breaks_off = True


def words(*numbers):
    return struct.pack(f">{len(numbers)}I", *numbers)


def opaque(data):
    return words(len(data)) + data + bytes(-len(data) % 4)


def serve_rpc(connection, answer):
    """ONC RPC. Each reply goes out as two fragments."""
    while True:
        call, heading = b"", 0
        while not heading >> 31:
            (heading,) = struct.unpack(">I", connection.read(4))
            call += connection.read(heading & 0x7FFFFFFF)
        number, _, _, _, _, procedure = struct.unpack_from(">6I", call)
        reply = words(number, 1, 0, 0, 0, 0) + answer(procedure, call[40:], connection.arrived)
        rest = words(1 << 31 | len(reply) - 10) + reply[10:]
        connection.write(words(10) + reply[:10] + rest)


class Core:
    """One link of VXI-11."""

    def __init__(self, instrument):
        self.instrument = instrument
        self.message, self.reply = b"", memoryview(b"")

    def __call__(self, procedure, arguments, arrived):
        given = struct.unpack_from(f">{min(5, len(arguments) // 4)}I", arguments)
        if procedure == 10:
            known = arguments[16 : 16 + given[3]] == b"inst0"
            return words(0 if known else 3, 7, 0, 1024)
        if procedure == 11:
            self.message += arguments[20 : 20 + given[4]]
            if given[3] & 8:
                self.reply = memoryview(self.instrument.execute(self.message, arrived))
                self.message = b""
            return words(0, given[4])
        if procedure == 12:
            if not self.reply:
                return words(15, 0) + opaque(b"")
            size = min(given[1], 300001)
            data, self.reply = bytes(self.reply[:size]), self.reply[size:]
            return words(0, (len(data) == given[1]) | 4 * (not self.reply)) + opaque(data)
        return words(0 if procedure in (15, 23) else 8)
