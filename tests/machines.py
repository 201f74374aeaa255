"""Fake sysfs trees of real machines, under ./root, with the kernel's own links."""

import os
import struct
from pathlib import Path

RANGE_UJ = 262143328850


def put(path, files):
    folder = Path("root", path).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())
    return folder


def link(path, target):
    path = Path("root", path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def hwmon(device, files, device_files=None):
    number = len(list(Path("root/sys/class/hwmon").glob("*")))
    parent = put(f"sys/devices/{device}", device_files or {})
    folder = put(f"{parent}/hwmon/hwmon{number}", files)
    link(f"sys/class/hwmon/hwmon{number}", folder)
    link(folder / "device", parent)
    return folder


def rapl(zone, name, energy_uj=1000000, range_uj=RANGE_UJ, tree="intel-rapl"):
    """Adds a zone such as 0 or 0:1, and returns its counter file."""
    path = f"sys/devices/virtual/powercap/{tree}/{tree}:{zone.split(':')[0]}"
    files = {"name": name, "energy_uj": energy_uj}
    if range_uj:
        files["max_energy_range_uj"] = range_uj
    folder = put(f"{path}/{tree}:{zone}" if ":" in zone else path, files)
    link(f"sys/class/powercap/{tree}:{zone}", folder)
    return folder / "energy_uj"


def write(*changes):
    """Shell commands that give open files new values, with no moment at which one is empty."""
    return "".join(f"printf '%-20s\\n' {value} 1<>'{file}'; " for file, value in changes)


def moves(*changes):
    """The same, with readings before and after."""
    return f"sleep 0.15; {write(*changes)}sleep 0.15"


def x86(vendor=0, family=6, model=0x9E, packages=(0,)):
    alias = f"cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000,0001"
    topology = {f"cpu{i}/topology/physical_package_id": p for i, p in enumerate(packages)}
    return put("sys/devices/system/cpu", {"modalias": alias, **topology})


def msr(cpu, registers):
    path = put(f"dev/cpu/{cpu}", {}) / "msr"
    with path.open("wb") as file:
        for address, value in sorted(registers.items()):
            file.seek(address)
            file.write(struct.pack("<Q", value))
        file.write(bytes(256))
    return path


def board(model):
    put("sys/firmware/devicetree/base", {"model": model.encode() + b"\0"})


def ina3221_iio(address, rails, config=None, running_mode=1):
    files = {"name": "ina3221x", "running_mode": running_mode}
    for c, (name, watts) in enumerate(rails.items()):
        files |= {f"rail_name_{c}": name, f"in_power{c}_input": round(watts * 1000)}
        files |= {f"in_voltage{c}_input": 19000, f"in_power{c}_trigger_input": 0}
    tree = {"of_node/ti,continuous-config": struct.pack(">I", config)} if config else {}
    link(f"sys/bus/i2c/drivers/ina3221x/{address}", put(f"sys/devices/i2c/{address}", tree))
    return put(f"sys/devices/i2c/{address}/iio:device{address[-1]}", files)


def ina3221(address, rails, samples=512, update_interval=1):
    """A rail whose power is None is switched off."""
    files = {"name": "ina3221", "samples": samples, "update_interval": update_interval}
    files |= {"in7_label": "sum of shunt voltages", "in7_input": 9000, "curr4_input": 4000}
    for c, (name, watts) in enumerate(rails.items(), 1):
        files |= {f"in{c}_label": name, f"in{c}_enable": int(watts is not None)}
        files |= {f"in{c}_input": 5000, f"curr{c}_input": round((watts or 0) * 200)}
        files |= {f"in{c + 3}_input": 3000, f"shunt{c}_resistor": 5000}
    folder = hwmon(f"i2c/{address}", files)
    link(f"sys/bus/i2c/drivers/ina3221/{address}", folder.parent.parent)
    return folder


def tx1():
    board("jetson_tx1")
    ina3221_iio("1-0040", {"VDD_IN": 5, "VDD_GPU": 1, "VDD_CPU": 2})
    ina3221_iio("1-0042", {"VDD_MUX": 3, "VDD_5V_IO_SYS": 1, "VDD_3V3_SYS": 1})


def nano():
    board("NVIDIA Jetson Nano Developer Kit")
    return ina3221_iio("6-0040", {"POM_5V_GPU": 1, "POM_5V_IN": 4, "POM_5V_CPU": 1.5})


def tx2():
    board("quill")
    ina3221_iio("0-0040", {"VDD_SYS_GPU": 1, "VDD_SYS_SOC": 0.5, "VDD_4V0_WIFI": 0.1})
    ina3221_iio("0-0041", {"VDD_IN": 7, "VDD_SYS_CPU": 2, "VDD_SYS_DDR": 1})
    ina3221_iio("0-0042", {"VDD_MUX": 3, "VDD_5V0_IO_SYS": 1, "VDD_3V3_SYS": 1})


def agx_xavier():
    board("Jetson-AGX")
    ina3221("1-0040", {"GPU": 1, "CPU": 2, "SOC": 3})
    ina3221("1-0041", {"CV": 0.5, "VDDRQ": 1, "SYS5V": 2.5})


def orin_nano():
    board("NVIDIA Jetson Orin Nano Developer Kit")
    return ina3221("1-0040", {"VDD_IN": 6, "VDD_CPU_GPU_CV": 2, "VDD_SOC": 1.5})


def agx_orin():
    board("NVIDIA Jetson AGX Orin Developer Kit")
    ina3221("1-0040", {"VDD_GPU_SOC": 3, "VDD_CPU_CV": 1, "VIN_SYS_5V0": 4})
    ina3221("1-0041", {"NC": 0, "VDDQ_VDD2_1V8AO": 0.5, "unused": None})


def thor():
    board("NVIDIA Jetson AGX Thor Developer Kit")
    ina3221("2-0040", {"VDD_GPU": 3, "VDD_CPU_SOC_MSS": 5.5, "VIN_SYS_5V0": 5})
    hwmon("i2c/2-0044", {"name": "ina238", "label": "VIN", "power1_input": 20000000})
    supply = {"type": "USB", "voltage_now": 28000000, "current_now": 5000000, "status": "Charging"}
    put("sys/class/power_supply/ucsi-source-psy-1", supply)


def battery(name, status="Discharging", **files):
    return put(f"sys/class/power_supply/{name}", {"type": "Battery", "status": status, **files})


def gpu_metrics(version, size, fields):
    """`fields` maps an offset to a struct format and a value; the rest says "absent"."""
    table = bytearray(b"\xff" * size)
    struct.pack_into("<HBB", table, 0, size, *version)
    for offset, (form, value) in fields.items():
        struct.pack_into(f"<{form}", table, offset, value)
    return bytes(table)


def amdgpu(address, files, **device_files):
    return hwmon(f"pci/{address}", {"name": "amdgpu", **files}, device_files)


def devfreq(name="17000000.gpu", megahertz=(306, 408, 612, 918), node="gpu"):
    """A Jetson's GPU, or another device with a clock. Returns its devfreq folder."""
    hertz = [round(f * 1e6) for f in megahertz]
    files = {"available_frequencies": " ".join(map(str, hertz)), "governor": "nvhost_podgov"}
    files |= {"min_freq": hertz[0], "max_freq": hertz[-1], "cur_freq": hertz[0]}
    parent = put(f"sys/devices/platform/{name}", {"of_node/name": node, "load": 0})
    folder = put(f"{parent}/devfreq/{name}", files)
    link(f"sys/class/devfreq/{name}", folder)
    link(folder / "device", parent)
    return folder


def cpufreq(policy=0, megahertz=(800, 1600, 2400), listed=True):
    """A driver such as intel_pstate lists no clocks, and takes any in its range."""
    kilohertz = [round(f * 1e3) for f in megahertz]
    files = {"cpuinfo_min_freq": kilohertz[0], "cpuinfo_max_freq": kilohertz[-1]}
    files |= {"scaling_min_freq": kilohertz[0], "scaling_max_freq": kilohertz[-1]}
    files |= {"scaling_cur_freq": kilohertz[0], "affected_cpus": policy}
    if listed:
        files["scaling_available_frequencies"] = " ".join(map(str, reversed(kilohertz))) + " "
    return put(f"sys/devices/system/cpu/cpufreq/policy{policy}", files)


def rapl_limit(zone="0", name="package-0", watts=65, enabled=1):
    limits = {f"constraint_0_{f}_uw": watts * 10**6 for f in ("power_limit", "max_power")}
    return put(rapl(zone, name).parent, {"enabled": enabled, **limits})


def pwm_fan():
    return hwmon("platform/pwm-fan", {"name": "pwmfan", "pwm1": 77, "pwm1_enable": 2})
