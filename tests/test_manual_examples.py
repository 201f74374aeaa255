"""The manual's commands are the product's, and those of docs/papers.md work as they stand."""

import functools
import re
from pathlib import Path

import pytest
from product import DATA, PROJECT, call, joulekit, needs_data, unsanitized

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(text):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S)
    return [code for language, code in found if language == "sh"]


def section(heading):
    text = (PROJECT / "docs/papers.md").read_text()
    return blocks(text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0])


def follow(block):
    return call("bash", "-ec", block).stdout


@functools.cache
def options_of(*command):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", joulekit(*command, "--help").stdout))


def test_every_option_in_an_example_is_spelt_in_full_and_belongs_to_its_command():
    seen = 0
    for page in PAGES:
        script = "".join(blocks(page.read_text())).replace("\\\n", " ")
        script = re.sub(r"'.*?'|#.*|.*(groupadd|cmake|pip|cc) .*", "", script)
        for line in re.findall(r"(?<![\w./-])joulekit (\w.*?)(?= -- |$)", script, re.M):
            words = line.split()
            command = words[: 2 if words[0] in ("model", "nn") else 1]
            given = {
                w for word in words if re.fullmatch(r"--?[a-zA-Z][\w-]*", w := word.strip("[]"))
            }
            assert given <= options_of(*command), (page.name, line)
            seen += 1
    assert seen > 60


@pytest.mark.heavy
def test_the_jetson_papers_job():
    twice, _ = section("A kernel's energy from a lagging sensor")
    assert len(re.findall(r"^mul |^ +at \d", follow(twice), re.M)) == 4
    assert "<svg" in Path("twice.svg").read_text()


@needs_data
@unsanitized
@pytest.mark.heavy
def test_the_power_model_papers_jobs():
    for file in (DATA / "counters/rose-tx1").iterdir():
        Path(file.name).symlink_to(file)
    Path("temperature/idle_255").mkdir(parents=True)
    Path("idle_average.txt").rename("temperature/idle_255/temperature_measurement_average.txt")
    (dvfs,) = section("One power model for every clock")
    assert "with 0.2076 W of static power" in follow(dvfs)
    assert "power_model_watts" in Path("power_model.h").read_text()
    choosing, governing = section("Power at run time from counters")
    assert len(re.findall(r"^Q?[SM]LR\S* +with", follow(choosing), re.M)) == 10
    follow(governing)


@needs_data
@unsanitized
@pytest.mark.heavy
def test_the_network_papers_job():
    for file in (DATA / "networks/irene-pc1").iterdir():
        Path(file.name).symlink_to(file)
    published, _ = section("A network's energy, layer by layer")
    assert "gpt2: inference, batch 8, sequence 128" in follow(published)
