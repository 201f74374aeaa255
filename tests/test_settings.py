"""Clocks, caps and fans, on fake sysfs trees and the stub NVML."""

import fcntl
import json
import os
import shutil
import signal
from pathlib import Path

import machines
import pytest
from product import (
    BUILD,
    FIXTURES,
    WITHOUT_PRIVILEGE,
    call,
    joulekit,
    needs_root,
    only,
    started,
    unsanitized,
    wait_until,
)

JOURNALS = Path("root/var/lib/joulekit")
WAIT = "touch running; sleep 60"


def turner(*steps, before=(), **options):
    return call(*before, "turner", *steps, **options)


def during(*steps, files):
    """What the files say while the steps are in force. Afterwards all must be as it was."""
    found = tree()
    seen = turner(*steps, "run", "cat " + " ".join(f"'{f}'" for f in files)).stdout.split()
    assert tree() == found and not journals()
    return seen


def tree():
    return {p: p.read_bytes() for p in Path("root/sys").rglob("*") if p.is_file()}


def journals():
    return list(JOURNALS.glob("*.journal"))


def limits(folder):
    return [(folder / name).read_text().strip() for name in ("min_freq", "max_freq")]


def values(kind, text, *sensor):
    return [float(v) for v in turner(*sensor, f"values-{kind}", text).stdout.split()]


def leave_journal(text=None):
    JOURNALS.mkdir(parents=True, mode=0o755)
    path = JOURNALS / "1-4711.journal"
    path.write_text((FIXTURES / "settings-v1.journal").read_text() if text is None else text)
    path.chmod(0o600)
    return path


def amd_card(address="0000:03:00.0"):
    caps = {"power1_cap": 200 * 10**6, "power1_cap_min": 0, "power1_cap_max": 250 * 10**6}
    return machines.amdgpu(
        address,
        {**caps, "pwm1": 60, "pwm1_enable": 2},
        power_dpm_force_performance_level="auto",
        pp_dpm_sclk="S: 19Mhz\n0: 500Mhz *\n1: 1200Mhz\n2: 2100Mhz",
        pp_dpm_mclk="0: 96Mhz\n1: 1000Mhz *",
    )


@pytest.fixture
def nvml(gpus):
    Path("driver").mkdir()
    gpus(state=Path("driver").absolute(), gpus=2, architecture=7)
    return lambda: {p.name: int(p.read_text()) for p in Path("driver").iterdir()}


def test_a_jetsons_gpu_is_pinned_and_freed():
    gpu = machines.devfreq()
    other = machines.devfreq("15340000.vic", (115.2, 1036.8), node="vic")
    files = [gpu / "min_freq", gpu / "max_freq", other / "min_freq"]
    assert during("clock", "gpu=918MHz", "clock", "gpu=408MHz", files=files) == [
        "408000000",
        "408000000",
        "115200000",
    ]
    assert values("clock", "gpu=all") == [306e6, 408e6, 612e6, 918e6]


def test_clocks_are_taken_as_people_write_them():
    machines.devfreq("57000000.gpu", (76.8, 153.6, 384, 998.4))
    assert values("clock", "GPU = 76MHz, 0.384GHz,154 mhz,77MHz,max") == [
        76.8e6,
        384e6,
        153.6e6,
        998.4e6,
    ]
    assert values("clock", "devfreq/57000000.gpu=min") == values("clock", "gpu0=76.8MHz")


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("clock", "gpu=408MHz,5000MHz", "5000MHz; it offers 306MHz, 408MHz, 612MHz, 918MHz"),
        ("clock", "gpu=410MHz", "no clock of 410MHz"),
        ("clock", "gpu=408", "unit"),
        ("clock", "gpu=408MHz,", "unit"),
        ("clock", "408MHz", "names no device"),
        ("clock", "npu=all", "there are gpu0 (devfreq/17000000.gpu)"),
        ("clock", "=all", "names no clock"),
        ("cap", "cpu=70W", "anything from 1W to 65W"),
        ("cap", "cpu=-5W", "anything from"),
        ("fan", "50%", "no fan can be set"),
    ],
)
def test_what_is_not_offered_is_refused(kind, text, words):
    machines.devfreq()
    machines.rapl_limit()
    found = tree()
    assert words in turner(f"hold-{kind}", text, status=1).stderr
    assert tree() == found and not JOURNALS.exists()


def test_cpu_is_every_policy_that_is_online():
    folders = [machines.cpufreq(0), machines.cpufreq(4, (600, 1600)), machines.cpufreq(8)]
    (folders[2] / "affected_cpus").write_text("\n")
    files = [f / "scaling_min_freq" for f in folders]
    assert during("clock", "cpu=1.6GHz", files=files) == ["1600000", "1600000", "800000"]
    assert during("clock", "cpu0=max", files=files) == ["2400000", "600000", "800000"]
    assert values("clock", "cpu=all") == [1.6e9]
    assert "policy4 (cpu4) has no clock" in turner("clock", "cpu=800MHz", status=1).stderr


def test_a_cpu_that_lists_no_clocks_takes_any_in_its_range():
    folder = machines.cpufreq(0, (400, 1250), listed=False)
    assert during("clock", "cpu=1234MHz", files=[folder / "scaling_max_freq"]) == ["1234000"]
    assert values("clock", "cpu=all") == [f * 1e6 for f in (*range(400, 1300, 100), 1250)]


def test_rapl_limits_are_switched_on_for_the_time():
    package, dram = machines.rapl_limit(), machines.rapl_limit("0:1", "dram", 30, enabled=0)
    files = [
        f / name for f in (package, dram) for name in ("constraint_0_power_limit_uw", "enabled")
    ]
    seen = during("cap", "cpu=35.5W", "cap", "mem=10W", files=files)
    assert seen == ["35500000", "1", "10000000", "1"]


def test_a_jetsons_memory_clock_is_locked():
    rates = {"rate": 665600000, "min_rate": 204000000, "max_rate": 2133000000, "mrq_rate_locked": 0}
    emc = machines.put("sys/kernel/debug/bpmp/debug/clk/emc", rates)
    assert during("clock", "mem=max", files=[emc / "rate", emc / "mrq_rate_locked"]) == [
        "2133000000",
        "1",
    ]


def test_a_jetsons_memory_clocks_may_be_listed():
    machines.put("sys/kernel/debug/bpmp/debug/clk/emc", {"rate": 204000000, "mrq_rate_locked": 0})
    machines.put("sys/kernel/debug/emc", {"available_rates": "204000000 665600000"})
    assert values("clock", "mem=all") == [204e6, 665.6e6]


def test_fans_go_back_to_their_own_control_and_a_mainboards_must_be_named():
    new = machines.pwm_fan()
    old = machines.put("sys/devices/pwm-fan", {"target_pwm": 0, "temp_control": 1})
    pump = machines.hwmon("platform/nct6775.656", {"name": "nct6798", "pwm2": 9, "pwm2_enable": 5})
    files = [new / "pwm1", new / "pwm1_enable", old / "target_pwm", old / "temp_control"]
    assert during("fan", "100%", files=[*files, pump / "pwm2"]) == ["255", "1", "255", "0", "9"]
    assert during("fan", "hwmon/nct6775.656/pwm2=20%", files=[pump / "pwm2"]) == ["51"]


def test_an_amd_gpu_takes_levels_by_number():
    card, other = amd_card(), amd_card("0000:0a:00.0")
    assert values("clock", "gpu=all") == [500e6, 1200e6, 2100e6]
    mode = "device/power_dpm_force_performance_level"
    files = [card / f for f in (mode, "device/pp_dpm_sclk", "device/pp_dpm_mclk", "power1_cap")]
    steps = ["sensor", "amdgpu:0", "clock", "gpu=2100MHz", "clock", "mem=96MHz", "cap", "gpu=150W"]
    done = turner(*steps, "run", f"cat {' '.join(map(str, files))} {other / mode}")
    assert done.stdout.split() == ["manual", "2", "0", "150000000", "auto"]
    assert [files[i].read_text() for i in (0, 3)] == ["auto\n", "200000000\n"]


def test_nvml_clocks_and_limits_go_to_the_visible_gpus(nvml, monkeypatch):
    assert values("clock", "gpu=all") == [f * 1e6 for f in range(480, 1531, 150)]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    steps = ["clock", "gpu=930MHz", "clock", "mem=405MHz", "cap", "gpu=200W", "cap", "gpu0=250W"]
    done = turner(*steps, "run", "cd driver; grep . *")
    assert done.stdout.split() == ["clock1:930", "limit0:250000", "limit1:200000", "memory1:405"]
    assert nvml() == {"limit0": 300000, "limit1": 300000} and not done.stderr
    assert "clock0" in turner("sensor", "nvml:0", "clock", "gpu=max", "run", "ls driver").stdout


def test_a_gpu_that_cannot_lock_its_clock_leaves_no_journal(nvml, monkeypatch):
    monkeypatch.setenv("STUB_SET_CODE", "3")
    assert "Not Supported" in turner("clock", "gpu=930MHz", status=1).stderr
    assert not journals()
    monkeypatch.setenv("STUB_ARCHITECTURE", "4")
    assert "no clock can be set" in turner("clock", "gpu=930MHz", status=1).stderr


def test_no_permission_is_said_before_any_change(nvml, monkeypatch):
    monkeypatch.setenv("STUB_SET_CODE", "4")
    assert "no permission" in turner("hold-clock", "gpu=all", status=1).stderr
    machines.cpufreq(0)
    (machines.cpufreq(1) / "scaling_max_freq").chmod(0o444)
    found = tree()
    done = turner("clock", "cpu=1600MHz", before=WITHOUT_PRIVILEGE, status=1)
    assert "policy1: no permission" in done.stderr and tree() == found


def test_a_differing_clock_only_warns():
    machines.devfreq()
    assert "set to 612MHz, but said that it ran at 306MHz" in turner("clock", "gpu=612MHz").stderr
    assert not turner("clock", "gpu=306MHz").stderr


def test_a_value_that_does_not_take_is_an_error_and_is_undone():
    gpu = machines.devfreq()
    swallow = f"ln -sf /dev/null {gpu}/min_freq"
    done = turner("clock", "gpu=612MHz", "run", swallow, "clock", "gpu=408MHz", status=1)
    assert "did not take: 408000000 was written" in done.stderr
    assert (gpu / "max_freq").read_text() == "918000000\n"
    assert journals(), "what could not be put back must not be forgotten"


def test_the_journal_holds_what_was_found():
    gpu = machines.devfreq()
    done = turner("clock", "gpu=612MHz", "run", f"cat {JOURNALS}/*.journal")
    head, _, change = map(json.loads, done.stdout.splitlines())
    assert head["version"] == 1 and change["was"] == limits(gpu)


def test_no_change_is_made_before_its_line_is_in_the_journal():
    """The disk is full in the middle of that line."""
    gpu = machines.devfreq()
    before = (gpu / "min_freq").stat().st_mtime_ns
    full = ["sh", "-c", 'trap "" XFSZ; exec prlimit --fsize=200 "$@"', "sh"]
    turner("hold-clock", "gpu=612MHz", before=full)
    assert "cannot write the journal" in turner("clock", "gpu=612MHz", before=full, status=1).stderr
    assert (gpu / "min_freq").stat().st_mtime_ns == before and not journals()


def test_nothing_changes_if_the_journal_cannot_be_written():
    gpu = machines.devfreq()
    machines.put("var/lib", {"joulekit": "a file"})
    assert "journal" in turner("clock", "gpu=612MHz", "run", "touch ran", status=1).stderr
    assert limits(gpu) == ["306000000", "918000000"] and not Path("ran").exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_the_watcher_restores_after_the_whole_group_is_killed(nvml, number):
    machines.cpufreq()
    machines.pwm_fan()
    found = tree()
    steps = ["clock", "cpu=1600MHz", "fan", "0%", "clock", "gpu0=930MHz", "cap", "gpu0=200W"]
    with started("turner", *steps, "run", WAIT) as process:
        wait_until(Path("running").exists)
        assert tree() != found and nvml()["clock0"] == 930
        os.killpg(process.pid, number)
        wait_until(lambda: not journals())
    assert tree() == found and nvml() == {"limit0": 300000}


def test_the_watcher_holds_no_pipe_and_does_not_wait_for_the_command():
    gpu = machines.devfreq()
    turner("clock", "gpu=612MHz", "run", "sleep 5 >&- 2>&- &", "crash", "-", status=-9)
    wait_until(lambda: not journals())
    assert limits(gpu) == ["306000000", "918000000"]


@unsanitized
def test_a_build_without_the_watchers_program_forks_one(monkeypatch):
    gpu = machines.devfreq()
    Path("lib").mkdir()
    for name in ("libjoulekit.so.0", "libjoulekit-marks.so.0"):
        shutil.copy(BUILD / "lib" / name, "lib")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path("lib").absolute()))
    turner("clock", "gpu=612MHz", "crash", "-", status=-9)
    wait_until(lambda: not journals())
    assert limits(gpu) == ["306000000", "918000000"]


def test_restore_mends_what_a_power_cut_left_though_numbers_have_changed():
    """The journal as it was on the disk, and a machine whose hwmon has another number."""
    machines.pwm_fan()
    text = turner("fan", "0%", "run", f"cat {JOURNALS}/*.journal").stdout
    Path("root").rename("before")
    machines.hwmon("platform/other", {"name": "acpitz"})
    fan = machines.put(machines.pwm_fan(), {"pwm1": 0, "pwm1_enable": 1})
    leave_journal(text + '{"event": "change", "hardw\0\0\0')
    assert joulekit("restore", "--dry-run").stdout == "hwmon/pwm-fan/pwm1 fan: left over\n"
    assert (fan / "pwm1").read_text() == "0\n"
    assert joulekit("restore").stdout == "hwmon/pwm-fan/pwm1 fan: restored\n"
    assert [(fan / f).read_text() for f in ("pwm1", "pwm1_enable")] == ["77\n", "2\n"]
    assert "Nothing" in joulekit("restore").stdout


def test_a_version_1_journal_opens_whole():
    gpu, cpu, zone = machines.devfreq(), machines.cpufreq(), machines.rapl_limit()
    leave_journal()
    joulekit("restore")
    assert limits(gpu) == ["408000000", "612000000"] and not journals()
    assert (cpu / "scaling_min_freq").read_text() == "800000\n"
    assert (zone / "constraint_0_power_limit_uw").read_text() == "45000000\n"
    assert (zone / "enabled").read_text() == "0\n"


def test_an_experiment_first_puts_back_what_a_dead_one_left():
    gpu, _ = machines.devfreq(), machines.rapl_limit()
    leave_journal()
    assert "it was put back" in turner("clock", "gpu=918MHz").stderr
    assert limits(gpu) == ["408000000", "612000000"]


def test_what_cannot_be_put_back_stays_until_it_is_forgotten():
    gpu, _ = machines.devfreq(), machines.cpufreq()
    leave_journal()
    done = joulekit("restore", status=1)
    assert "rapl/package-0" in done.stderr and limits(gpu) == ["408000000", "612000000"]
    assert "must be put back first" in turner("clock", "cpu=max", status=1).stderr
    turner("clock", "gpu=max")
    assert joulekit("restore", "--forget").stdout == "rapl/package-0 cap: forgotten\n"
    assert not journals()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [('"version": 1', '"version": 2', "version 2"), ('"settle"', '"set', ":6: the journal is dam")],
)
def test_a_journal_that_cannot_be_read_is_kept_and_blocks_experiments(old, new, words):
    gpu = machines.devfreq()
    leave_journal((FIXTURES / "settings-v1.journal").read_text().replace(old, new))
    assert words in joulekit("restore", status=1).stderr
    assert words in turner("clock", "gpu=max", status=1).stderr
    assert limits(gpu) == ["306000000", "918000000"] and journals()
    joulekit("restore", "--forget")
    assert not journals()


@needs_root
@pytest.mark.parametrize("spoil", ["owner", "mode", "folder owner", "folder mode", "link"])
def test_root_trusts_no_journal_that_another_user_could_have_written(spoil):
    gpu, _ = machines.devfreq(), machines.rapl_limit()
    path = leave_journal()
    target = JOURNALS if "folder" in spoil else path
    if "owner" in spoil:
        os.chown(target, 1000, 1000)
    elif "mode" in spoil:
        target.chmod(0o777)
    else:
        path.symlink_to(path.rename("elsewhere").absolute())
    assert "journal of settings" in joulekit("restore", status=1).stderr
    assert limits(gpu) == ["306000000", "918000000"]


def test_two_experiments_cannot_hold_one_device(nvml):
    gpu, _, _ = machines.devfreq(), machines.cpufreq(), machines.rapl_limit()
    steps = ["clock", "gpu=612MHz", "hold-cap", "cpu=max", "hold-clock", "gpu1=max"]
    with started("turner", *steps, "run", WAIT) as first:
        wait_until(Path("running").exists)
        for rival in (["clock", "gpu=408MHz"], ["clock", "cpu=max"], ["cap", "gpu1=200W"]):
            assert f"experiment, process {first.pid}" in turner(*rival, status=1).stderr
        turner("cap", "gpu2=200W")
        assert joulekit("restore").stdout == "devfreq/17000000.gpu clock: in use\n"
        assert limits(gpu) == ["612000000"] * 2
    turner("clock", "gpu=408MHz")
    wait_until(lambda: not journals())
    assert limits(gpu) == ["306000000", "918000000"]


def test_another_users_experiment_keeps_us_off_too():
    descriptor = os.open(machines.devfreq(), os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another user's experiment" in turner("clock", "gpu=max", status=1).stderr
    os.close(descriptor)


def test_a_simulated_board_hides_the_real_settings():
    machines.devfreq()
    machines.cpufreq()
    lines = turner("sensor", "sim:tx2", "clock", "gpu=624MHz", "fan", "1%", "list", "-").stdout
    assert [line.split()[:2] for line in lines.splitlines()] == [
        ["sim/tx2", name] for name in ("clock", "cap", "fan")
    ]
    assert only(line for line in lines.splitlines() if "clock" in line).endswith(" 624750000")
    assert not JOURNALS.exists()
