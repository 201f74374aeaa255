"""The wheel, the .deb and the static command, tried away from the checkout.

scripts/package installs what it needs. The C code is built twice: by pip, and for Arm.
"""

import fcntl
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import machines
import product
import pytest
from product import PROJECT, call, only
from pytest import approx

pytestmark = [
    pytest.mark.heavy,
    product.unsanitized,
    pytest.mark.skipif(not shutil.which("dpkg"), reason="packages are built on Debian or Ubuntu"),
]

# With the user's own home, where downloads are kept.
OUTSIDE = {name: value for name, value in os.environ.items() if not name.startswith("JOULEKIT_")}

PROGRAM = """
import sys, time, joulekit
with joulekit.measure(settle=False, method="raw") as run, joulekit.region("wait"):
    time.sleep(0.2)
result = joulekit.analyze(sys.argv[1], method="raw")
assert result.curve(result.channels[0].id).power_w.max() > 0
print(run.result.region("wait").total.mean_w, result.total.energy_j)
print(*{line.split()[-1] for line in open("/proc/self/maps") if ".so" in line})
"""


def build(*argv, **settings):
    done = subprocess.run(
        [str(each) for each in argv], env={**OUTSIDE, **settings}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done


def package(kind, **settings):
    done = build(
        PROJECT / "scripts/package", kind, JOULEKIT_DIST=os.path.abspath("dist"), **settings
    )
    return Path(done.stdout.splitlines()[-1]), done.stderr


def repository():
    """The working tree as a git repository of its own, whose URL it gives."""
    listed = call("git", "ls-files", "-zco", "--exclude-standard", cwd=PROJECT).stdout.split("\0")
    for name in filter(lambda name: (PROJECT / name).is_file(), listed):
        Path("repository", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, Path("repository", name))
    git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        call(*git, *command)
    return f"git+file://{os.path.abspath('repository')}"


def a_log():
    """A real one where the public recordings are at hand. Gives its name and its joules."""
    if product.DATA.is_dir():
        return shutil.copy(product.DATA / "logs/tegrastats/nano.txt", "log"), approx(504.52, 0.005)
    return product.write_table("log", "time_s,power_w", [(0, 1), (1, 2), (2, 3)]), approx(4)


def check_command(*command):
    machines.orin_nano()
    script = 'for edge in begin end; do "$@" mark $edge work; sleep 0.1; done'
    flags = ["--json", "--no-settle", "--method=raw", "--summary=summary.json"]
    call(*command, "run", *flags, "--", "sh", "-c", script, "sh", *command)
    measured = product.region(product.parse(Path("summary.json").read_text()), "work")
    assert measured["total"]["mean_w"] == approx(6)
    log, joules = a_log()
    analysed = json.loads(call(*command, "analyze", "--json", "--method=raw", log).stdout)
    assert analysed["total"]["energy_j"] == joules
    call(*command, "report", log, "-o", "report.html")
    assert "Dygraph" in Path("report.html").read_text()
    Path("answer.lua").write_text("print(6 * 7)")
    assert "42" in call(*command, "script", "answer.lua").stdout
    shutil.rmtree("root")


def check_python(environment):
    """Gives the libraries that Python had loaded."""
    machines.orin_nano()
    log, joules = a_log()
    figures, libraries = call(environment / "bin/python", "-c", PROGRAM, log).stdout.splitlines()
    assert [*map(float, figures.split())] == [approx(6), joules]
    shutil.rmtree("root")
    return libraries.split()


def needs_of(file):
    return dict(re.findall(r"(\S+) => (.*?)(?: \(0x\w+\))?$", call("ldd", file).stdout, re.M))


def test_the_wheel_and_an_install_from_git():
    wheel, _ = package("wheel", JOULEKIT_SOURCE=repository())
    shutil.rmtree("repository")
    environment = Path("env [1]").absolute()
    python, command = environment / "bin/python", environment / "bin/joulekit"
    call(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]

    build(*pip, only(Path("dist/plain").iterdir()))  # as `pip install git+file://...` builds it
    check_python(environment)
    check_command(command)
    installed = {each.name.split("-")[0] for each in environment.glob("lib/*/*/*.dist-info")}
    assert installed == {"joulekit", "numpy"}

    build(*pip, "--force-reinstall", "--no-deps", wheel)
    assert "-py3-none-manylinux" in wheel.name and command.read_bytes().startswith(b"\x7fELF")
    assert any("joulekit.libs/libjansson" in each for each in check_python(environment))
    check_command(command)
    assert call(python, "-m", "joulekit", "--version").stdout == call(command, "--version").stdout
    assert (environment / "share/man/man1/joulekit-run.1").exists()

    native = only(environment.glob("lib/*/site-packages/joulekit/native"))
    everywhere = re.compile(r"lib(c|m|z|dl|pthread|gcc_s)\.so")
    plugins = [f"lib/joulekit/{name}" for name in plugins_in(native / "lib") if name != "alsa.so"]
    assert os.access(native / "lib/joulekit/jk-watcher", os.X_OK)
    for file in ("bin/joulekit", *plugins):
        for name, path in needs_of(native / file).items():
            assert path.startswith(str(environment)) or everywhere.match(name), (file, name, path)
    assert plugins_in(native / "lib") == plugins_in(product.BUILD / "lib")
    with zipfile.ZipFile(wheel) as archive:
        notices = archive.read(only(n for n in archive.namelist() if n.endswith("/NOTICES")))
    assert all(f"== {name}=".encode() in notices for name in ("jansson", "lapack", "libmicrohttpd"))

    build(*pip, "--no-deps", "--target=target", wheel)
    assert call("target/bin/joulekit", "--version").stdout == call(command, "--version").stdout


def plugins_in(folder):
    return sorted(each.name for each in folder.glob("joulekit/*") if each.is_file())


def test_without_a_library_pip_stops_with_the_apt_line():
    Path("hide.cmake").write_text(
        f'set(CMAKE_FIND_ROOT_PATH "{Path.cwd()}")\nset(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)\n'
    )
    done = call(
        *(sys.executable, "-m", "pip", "install", "--no-deps", "--target=target", repository()),
        env={**OUTSIDE, "CMAKE_ARGS": f"-DCMAKE_PROJECT_INCLUDE={Path('hide.cmake').absolute()}"},
        status=1,
    )
    line = only(re.findall(r"sudo apt-get install (.*)", done.stderr + done.stdout)).split()
    assert {"zlib1g-dev", "libjansson-dev", "liblapacke-dev"} <= set(line)
    call("dpkg-query", "--show", *line)


def test_the_deb(monkeypatch):
    deb, _ = package("deb", JOULEKIT_BUILD=str(product.BUILD))
    assert "Inst joulekit" in call("apt-get", "install", "--simulate", deb).stdout
    depends, recommends = (
        call("dpkg-deb", "-f", deb, key).stdout for key in ("Depends", "Recommends")
    )
    assert (
        "libjansson4" in depends and "libmicrohttpd" in recommends and "microhttpd" not in depends
    )
    Path("system").mkdir()
    Path("database").mkdir()
    places = [
        f"--instdir={Path.cwd()}/system",
        f"--admindir={Path.cwd()}/database",
        "--log=dpkg.log",
    ]
    sbin = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    call("dpkg", *places, "--force-depends,not-root", "--install", deb, env=sbin)
    usr = Path("system/usr").absolute()
    assert os.listdir("system") == ["usr"] and not list(usr.rglob("rules.d"))
    for name in (
        "man/man1/joulekit-run.1.gz",
        "bash-completion/completions/joulekit",
        "zsh/vendor-completions/_joulekit",
        "joulekit/60-joulekit-rapl.rules",
        "joulekit/deploy/joulekit.service",
        "doc/joulekit/copyright",
        "../include/joulekit/marks.f90",
    ):
        assert (usr / "share" / name).stat().st_size
    check_command(usr / "bin/joulekit")
    assert needs_of(usr / "bin/joulekit")["libjoulekit.so.0"].startswith(str(usr))
    libraries = only(usr.rglob("libjoulekit.so")).parent
    assert plugins_in(libraries) == plugins_in(product.BUILD / "lib")

    shutil.copytree(PROJECT / "examples", "examples")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(libraries / "pkgconfig"))
    flags = call("pkg-config", "--cflags", "--libs", "joulekit").stdout.split()
    call("cc", "examples/analyze_log.c", "-o", "by-pkg-config", *flags, f"-Wl,-rpath,{libraries}")
    call("cmake", "-S", "examples", "-B", "out", f"-DCMAKE_PREFIX_PATH={usr}")
    call("cmake", "--build", "out", "--target", "analyze_log")
    product.write_table("log.csv", "time_s,power_w", [(0, 1), (1, 2), (2, 3)])
    for program in ("./by-pkg-config", "out/analyze_log"):
        assert re.search(r"\b4(\.0*)? J", call(program, "log.csv").stdout)


# The TX1's core, and JetPack 4's kernel.
EMULATOR = ["qemu-aarch64", "-cpu", "cortex-a57", "-r", "4.9.140"]
ARM_BUILD = product.BUILD / "aarch64"


@pytest.fixture
def arm_package():
    """One build serves every test: after the first, there is nothing left to compile."""
    if not shutil.which(EMULATOR[0]):
        pytest.skip("qemu-user is not installed")
    ARM_BUILD.mkdir(exist_ok=True)
    with open(ARM_BUILD / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return package("aarch64", JOULEKIT_ARM_TESTS=str(ARM_BUILD))


def test_the_c_tests_on_an_emulated_tx1(arm_package):
    # By the loader, since qemu's own -L would make that folder the program's "/" too.
    libraries = "/usr/aarch64-linux-gnu/lib" if platform.machine() != "aarch64" else "/lib"
    loaded = [*EMULATOR, f"{libraries}/ld-linux-aarch64.so.1", "--library-path", libraries]
    programs = ARM_BUILD / "tests"
    for source in sorted((PROJECT / "tests/unit").glob("*.c")):
        unit = programs / f"unit-{source.stem}"
        assert "PASSED" in call(*loaded, unit, product.FIXTURES / "recording-1.jk").stderr

    # The ring, with a reader on Arm and with this machine's own.
    machines.orin_nano()
    ways = '"$@" crowd 100; "$@" forked; "$@" abandon'
    flags = ("run", "--json", "--no-settle", "--method=raw", "sh", "-c", ways, "sh")
    for command in ([*EMULATOR, ARM_BUILD / "bin/joulekit"], [product.JOULEKIT]):
        document = product.parse(call(*command, *flags, *loaded, programs / "marker").stderr)
        assert sorted(each["count"] for each in document["regions"]) == [1, 1, 2] + [100] * 64
        assert document["lost_marks"] == 1


def test_the_static_command_on_an_emulated_tx1(arm_package):
    archive, said = arm_package
    assert "Left out: the http plugin" in said
    call("tar", "-xf", archive, "--one-top-level=arm", "--strip-components=1")
    headers = call("readelf", "-ldn", "arm/bin/joulekit").stdout
    assert "INTERP" not in headers and "NEEDED" not in headers
    assert tuple(map(int, re.search(r"ABI: (\d+)\.(\d+)", headers).groups())) <= (4, 9)

    command = [*EMULATOR, os.path.abspath("arm/bin/joulekit")]
    check_command(*command)
    recording = product.FIXTURES / "recording-1.jk"
    emulated = json.loads(call(*command, "analyze", "--json", recording).stdout)
    assert emulated["total"]["energy_j"] == approx(product.analyze(recording)["total"]["energy_j"])
    assert "static build" in call(*command, "serve", status=1).stderr

    machines.tx1()
    marks = ["-Iarm/include", "arm/lib/libjoulekit-marks.a"]
    Path("app.c").write_text('#include <joulekit/marks.h>\nint main() { jk_end(jk_begin("arm")); }')
    call("aarch64-linux-gnu-gcc", "-static", "app.c", *marks, "-o", "app")
    traced = [*EMULATOR, "-d", "strace", "-D", "calls", command[-1]]
    done = call(*traced, "run", "--json", "--no-settle", "--", *EMULATOR, "./app")
    assert product.region(product.parse(done.stderr), "arm")["count"] == 1
    calls = Path("calls").read_text(errors="replace")
    assert "in_power0_input" in calls and not re.search(r"openat\(.*\.so[.\"]", calls)
