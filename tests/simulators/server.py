"""A TCP server on loopback whose cable can be pulled."""

import contextlib
import socket
import struct
import threading
import time

from .signals import now

SO_TIMESTAMPNS = 35


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


class Connection:
    def __init__(self, server, peer):
        self.server, self.peer = server, peer
        self.arrived = now()
        self.pending = b""
        self.sending = threading.Lock()
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)

    def fill(self):
        """Notes when the kernel got the bytes, which does not depend on how busy we are."""
        data, notes, _, _ = self.peer.recvmsg(1 << 16, socket.CMSG_SPACE(16))
        if not data:
            raise ConnectionError
        self.arrived = now()
        for _, _, stamp in notes:
            seconds, nanoseconds = struct.unpack("qq", stamp)
            clocks = [(now(), time.time(), now()) for _ in range(3)]
            before, calendar, after = min(clocks, key=lambda read: read[2] - read[0])
            self.arrived = (before + after) / 2 - (calendar - seconds - nanoseconds / 1e9)
        if not self.server.silent:
            self.pending += data

    def read(self, size):
        while len(self.pending) < size:
            self.fill()
        data, self.pending = self.pending[:size], self.pending[size:]
        return data

    def read_line(self):
        while b"\n" not in self.pending:
            self.fill()
        return self.read(self.pending.index(b"\n") + 1)

    def write(self, data):
        with self.sending:
            if self.server.split and not self.server.silent:
                for piece in (data[:1], data[1:3], data[3 : len(data) // 2 + 3]):
                    self.peer.sendall(piece)
                    data = data[len(piece) :]
                    time.sleep(0.001)
            if not self.server.silent:
                self.peer.sendall(data)

    def cut(self):
        with contextlib.suppress(OSError):
            self.peer.shutdown(socket.SHUT_RDWR)


class Server:
    """Calls `talk` with each connection. `split` sends everything in pieces; `silent` loses all
    that is sent either way, as a pulled cable does; `down` hangs up on everyone."""

    def __init__(self, talk, host="127.0.0.1", port=0):
        self.talk = talk
        self.listener = socket.create_server((host, port))
        self.host, self.port = self.listener.getsockname()
        self.connections = []
        self.split = self.silent = self.down = False
        in_background(self.accept)

    def accept(self):
        with self.listener, contextlib.suppress(OSError):
            while True:
                in_background(self.serve, self.listener.accept()[0])

    def serve(self, peer):
        with peer, contextlib.suppress(OSError):
            connection = Connection(self, peer)
            self.connections.append(connection)
            try:
                if not self.down:
                    self.talk(connection)
            finally:
                self.connections.remove(connection)

    def hang_up(self):
        self.down = True
        for connection in list(self.connections):
            connection.cut()

    def close(self):
        self.hang_up()
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
