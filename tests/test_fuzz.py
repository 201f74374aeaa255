"""Replays the fuzzers' seeds, and every input that once found a fault."""

import pytest
from fuzz.seeds import SEEDS, save
from product import PROGRAMS, PROJECT, call

FINDINGS = PROJECT / "tests" / "fuzz" / "findings"


def replay(harness, paths):
    return call(PROGRAMS / "harnesses", f"--harness={harness}", *paths)


def test_every_harness_has_seeds_and_every_finding_a_harness():
    assert call(PROGRAMS / "harnesses").stdout.split() == list(SEEDS)
    assert {folder.name for folder in FINDINGS.iterdir()} <= set(SEEDS)


@pytest.mark.parametrize("harness", SEEDS)
def test_seeds_are_taken(harness, tmp_path):
    """A seed that is refused would leave all that lies behind the refusal unfuzzed."""
    paths = save(harness, tmp_path)
    done = replay(harness, paths)
    assert done.stdout.split() == ["taken"] * len(paths), done.stderr


@pytest.mark.parametrize(
    "path", sorted(FINDINGS.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_finding_stays_mended(path):
    """Its name ends with what must become of it. The harness itself fails on the fault."""
    done = replay(path.parent.name, [path])
    assert "." + done.stdout.strip() == path.suffix, done.stderr
