"""A relay on loopback in front of one of the tests' servers, which injects network faults."""

import math
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

CUT_AFTER_BYTES = 200_000


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.target = ("127.0.0.1", urlsplit(url).port)
        self.cuts = {"up": 0, "down": 0}
        """The number of long bodies still to be cut off, in each direction."""
        self.status = None
        """The HTTP status with which requests are answered during an outage. Without one, they are dropped."""
        self.lose_every = 0
        """The answer to every Nth request is lost, after the server has acted on it."""
        self.answers = self.faults = self.bytes_down = 0
        self.refusals = 0

    def go_away(self, requests=math.inf, status=None):
        self.refusals, self.status = requests, status


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.sent = {"up": 0, "down": 0}
        with suppress(OSError), socket.create_connection(self.server.target) as target:
            while True:
                source = select.select([self.request, target], [], [])[0][0]
                way, sink = ("up", target) if source is self.request else ("down", self.request)
                if not (data := source.recv(1 << 16)):
                    return
                if self._fails(way, data):
                    return
                sink.sendall(data)

    def _fails(self, way, data):
        relay = self.server
        if relay.refusals:
            relay.refusals -= 1
            relay.faults += 1
            if relay.status:
                self.request.sendall(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % relay.status)
            return True
        if way == "down":
            relay.bytes_down += len(data)
            if data.startswith(b"HTTP/1.1 "):
                relay.answers += 1
                if relay.lose_every and relay.answers % relay.lose_every == 0:
                    relay.faults += 1
                    return True
        self.sent[way] += len(data)
        if relay.cuts[way] and self.sent[way] > CUT_AFTER_BYTES:
            relay.cuts[way] -= 1
            relay.faults += 1
            return True
        return False


@contextmanager
def relaying(url):
    with Relay(url) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
