"""A running `joulekit serve`, and its page as numbers."""

import contextlib
import re
import subprocess
import urllib.request

from product import JOULEKIT, only, started

TOTAL = "joulekit_energy_joules_total"
UNMEASURED = "joulekit_unmeasured_seconds_total"


def get(url, **options):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(urllib.request.Request(url, **options), timeout=60)


class Page:
    def __init__(self, text):
        self.text = text
        self.samples = []
        for name, labels, value in re.findall(r"^(\w+)\{(.*)\} (\S+)$", text, re.M):
            pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
            unescaped = {key: re.sub(r"\\(.)", r"\1", text) for key, text in pairs}
            self.samples.append((name, unescaped, float(value)))
        assert len(self.samples) == sum(not line.startswith("#") for line in text.splitlines())

    def find(self, name, **labels):
        return [s[1:] for s in self.samples if s[0] == name and labels.items() <= s[1].items()]

    def value(self, name, **labels):
        return only(self.find(name, **labels))[1]


class Server:
    def __init__(self, process):
        self.process = process
        self.log = ""
        while "serving" not in self.log:
            line = process.stderr.readline()
            assert line, self.log
            self.log += line
        self.url = self.log.split()[-1]
        host, port = re.match(r"http://(.*):(\d+)/", self.url).groups()
        self.address = (host, int(port))

    def scrape(self):
        with get(self.url) as reply:
            return Page(reply.read().decode())

    def value(self, name, **labels):
        return self.scrape().value(name, **labels)


@contextlib.contextmanager
def serving(*flags, listen="127.0.0.1:0", before=()):
    """It must end well, which is where a sanitizer has its say."""
    command = (*before, JOULEKIT, "serve", "--listen", listen, "--interval", "200ms", *flags)
    with started(*command, stderr=subprocess.PIPE, text=True) as process:
        yield Server(process)
        process.terminate()
        assert process.wait(60) == 0, process.stderr.read()
