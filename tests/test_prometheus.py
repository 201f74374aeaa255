"""A real Prometheus on loopback, and the files in deploy/."""

import json
import re
import shutil
import socket
import subprocess
import urllib.parse
from pathlib import Path

import machines
import pytest
from metrics import TOTAL, get, serving
from product import JOULEKIT, PROJECT, call, only, started, wait_until
from pytest import approx

DEPLOY = PROJECT / "deploy"
pytestmark = pytest.mark.heavy
needs_prometheus = pytest.mark.skipif(not shutil.which("promtool"), reason="no Prometheus")


@pytest.fixture
def package(gpus):
    """A machine with something for every metric."""
    gpus(reasons=4, watts=0)
    machines.ina3221("1-0040", {"rail": 0})
    machines.rapl("0:0", "core")
    machines.hwmon("a", {"name": "m", "power1_input": 0, "power1_label": 'a"} 1 \\ \033'})
    return machines.rapl("0", "package-0", 19_000_000_000, range_uj=20_000_000_000)


@needs_prometheus
def test_promtool_accepts_the_metrics_and_the_scrape_job(package):
    with serving() as server:
        wait_until(lambda: server.scrape().find("joulekit_load_ratio"))
        page = server.scrape()
    checked = call("promtool", "check", "metrics", input=page.text)
    assert checked.stdout + checked.stderr == ""
    manual = (PROJECT / "docs/live.md").read_text()
    assert not [s[0] for s in page.samples if f"`{s[0].removeprefix('joulekit_')}`" not in manual]
    call("promtool", "check", "config", DEPLOY / "prometheus.yml")


@needs_prometheus
def test_increase_gives_the_energy_and_the_dashboard_s_queries_work(package):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def ask(expression):
        try:
            reply = get(f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}")
        except OSError:
            return []
        return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]

    def scrapes():
        return sum(ask(f"count_over_time({TOTAL}[1h])"))

    with serving() as server:
        job = (DEPLOY / "prometheus.yml").read_text().replace("15s", "500ms")
        Path("job.yml").write_text(job.replace("9779", str(server.address[1])))
        flags = (
            "--config.file=job.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        )
        with started("prometheus", *flags):
            wait_until(lambda: scrapes() >= 2)
            # 1,800 J in bursts shorter than a scrape's interval, and across the counter's wrap.
            steps = [(package, (19_000 + 10 * n) % 20_000 * 1_000_000) for n in range(1, 181)]
            for burst in (steps[:99], steps[99:]):
                script = "sleep 0.3; " + "sleep 0.03; ".join(map(machines.write, burst))
                subprocess.run(["sh", "-c", script], check=True)
            wait_until(lambda: scrapes() >= 40 and ask(TOTAL) == approx([1800]))

            assert ask(f"min_over_time({TOTAL}[1h])") == [0] and ask(f"resets({TOTAL}[1h])") == [0]
            # PromQL stretches the rise by up to a scrape's interval beyond the last sample.
            assert 1800 <= only(ask(f"increase({TOTAL}[1h])")) + 1e-6 < 1800 * 1.03
            panels = json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]
            answers = {}
            for panel in panels:
                query = only(panel["targets"])["expr"].replace("$instance", ".*")
                answers[panel["title"]] = ask(re.sub(r"\$__\w+", "1h", query))
    assert all(answers.values()), answers
    assert answers["Energy"] == approx([0.5], rel=0.03)
    assert sum(answers["Power by part"]) == approx(sum(answers["Power by machine"]), rel=0.03)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd")
def test_systemd_accepts_the_unit_and_finds_it_hardened():
    unit = (DEPLOY / "joulekit.service").read_text()
    Path("joulekit.service").write_text(unit.replace("ExecStart=joulekit", f"ExecStart={JOULEKIT}"))
    assert "joulekit.service" not in call("systemd-analyze", "verify", "./joulekit.service").stderr
    # Exposure is out of 100; a unit with no hardening has 96.
    call("systemd-analyze", "security", "--offline=true", "--threshold=20", "./joulekit.service")
