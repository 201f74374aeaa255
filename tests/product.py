"""Runs the built product as a user would. Every JSON document is checked against its schema."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import jsonschema
import pytest

PROJECT = Path(__file__).resolve().parent.parent
BUILD = (PROJECT / os.environ.get("JOULEKIT_BUILD", "build")).resolve()
JOULEKIT = BUILD / "bin" / "joulekit"
PROGRAMS = BUILD / "tests"
FIXTURES = PROJECT / "tests" / "fixtures"
DATA = Path(os.environ.get("JOULEKIT_DATA", PROJECT.parent / "shared" / "data")).resolve()

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no public recordings in JOULEKIT_DATA")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can try this")
unsanitized = pytest.mark.skipif(
    bool(os.environ.get("JOULEKIT_SANITIZE")), reason="a sanitizer changes what this looks at"
)

# Root reads any file unless it gives this up.
WITHOUT_PRIVILEGE = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    if os.geteuid() == 0
    else []
)


def call(*argv, status=0, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [str(a) for a in argv], capture_output=True, encoding="utf-8", timeout=300, **options
    )
    assert done.returncode == status, done.stderr[-3000:] + done.stdout[-3000:]
    return done


def joulekit(*args, before=(), **options):
    return call(*before, JOULEKIT, *args, **options)


@functools.cache
def validator(schema):
    text = (PROJECT / "schemas" / f"{schema}.json").read_text()

    # Users must expect new keys, but the product may write none that its schema lacks.
    def closed(part):
        strict = part.get("type") == "object" and "properties" in part
        return {"additionalProperties": False, **part} if strict else part

    return jsonschema.Draft7Validator(json.loads(text, object_hook=closed))


def parse(text, schema="result"):
    document = json.loads(text)
    validator(schema).validate(document)
    return document


def analyze(*args, **options):
    return parse(joulekit("analyze", "--json", *args, **options).stdout)


def listing(*args, **options):
    return parse(joulekit("list", "--json", *args, **options).stdout, "list")


def run(script, *flags, **options):
    """Measures a shell script, or a list of arguments."""
    command = ["sh", "-c", script] if isinstance(script, str) else script
    joulekit("run", "--json", "--summary", "summary.json", *flags, "--", *command, **options)
    return parse(Path("summary.json").read_text())


def glance(*flags, **options):
    """A quick run, for sensors whose readings are steady."""
    return run("sleep 0.1", "--no-settle", *flags, **options)


@contextlib.contextmanager
def started(*argv, **options):
    """A process in the background that is sure to be gone afterwards, with its children."""
    process = subprocess.Popen([str(a) for a in argv], start_new_session=True, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def wait_for_recorder(path):
    wait_until(lambda: Path(path).exists() and b"SPAN" in Path(path).read_bytes())


def only(items):
    items = list(items)
    assert len(items) == 1, items
    return items[0]


def region(document, name):
    return only(r for r in document["regions"] if r["name"] == name)


def channel(document, ending, key="channels"):
    return only(c for c in document[key] if c["id"].endswith(ending))


def condition(document, ending):
    return channel(document, ending, "conditions")["mean"]


def counted(document):
    return sorted(c["label"] for c in document["channels"] if c["in_total"])


def warns(document, words):
    return any(words in warning for warning in document["warnings"])


def write_table(path, header, rows):
    Path(path).write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path
