"""`run --frames`, on real Mesa under Xvfb."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from product import call, region, run, started, unsanitized, warns
from pytest import approx

pytestmark = unsanitized
needs_mesa = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("glxgears")), reason="no Xvfb or mesa-utils"
)
FLAGS = ("--sensor", "sim:tx2", "--no-settle", "--method", "raw")


@pytest.fixture
def display(monkeypatch):
    command = ("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "320x320x24")
    with started(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().decode().strip())
        yield
        server.terminate()
        server.wait()


@pytest.mark.heavy
@needs_mesa
@pytest.mark.parametrize("flag", ["--frames", "--fence"])
def test_glxgears_gives_as_many_frames_as_it_reports(display, flag):
    # The limit on its output ends it within its first report, before it draws again.
    found = run("prlimit --core=0 --fsize=16 glxgears -geometry 64x64 >out; true", flag, *FLAGS)
    reported = int(Path("out").read_text().split()[0])
    assert found["work"]["frame"] == reported > 1
    frames = region(found, "frame")
    assert frames["count"] == reported - 1  # the first has no known start
    assert frames["total"]["per_unit_j"]["frame"] * (reported - 1) == approx(
        frames["total"]["energy_j"]
    )


# As SDL and GLFW do: the library is opened privately, and its functions are found by name.
EGL_PROGRAM = """
from ctypes import *
egl = CDLL("libEGL.so.1")
for name in ("GetPlatformDisplay", "CreatePbufferSurface", "CreateContext", "GetProcAddress"):
    getattr(egl, "egl" + name).restype = c_void_p
display = c_void_p(egl.eglGetPlatformDisplay(0x31DD, None, None))
config, count = c_void_p(), c_int()
assert egl.eglInitialize(display, None, None)
assert egl.eglChooseConfig(display, (c_int * 3)(0x3033, 1, 0x3038), byref(config), 1, byref(count))
surface = c_void_p(egl.eglCreatePbufferSurface(display, config, None))
context = c_void_p(egl.eglCreateContext(display, config, None, None))
assert egl.eglMakeCurrent(display, surface, surface, context)
found = CFUNCTYPE(c_uint, c_void_p, c_void_p)(egl.eglGetProcAddress(b"eglSwapBuffers"))
for swap in [egl.eglSwapBuffers] * 5 + [found] * 3:
    assert swap(display, surface)
"""


@pytest.mark.heavy
@needs_mesa
def test_egl_swaps_that_are_found_at_run_time():
    assert run([sys.executable, "-c", EGL_PROGRAM], "--fence", *FLAGS)["work"]["frame"] == 8


def test_the_fence_comes_before_the_swap_and_other_look_ups_are_untouched(monkeypatch):
    Path("gl.c").write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        static void finish(void) { fputs("finish ", stdout); }
        void *glXGetProcAddressARB(const char *name) { return finish; }
        void glXSwapBuffers(void *display, unsigned long drawable) { fputs("swap ", stdout); }
        int defined_here_only;
        int is_defined_later(void) { return dlsym(RTLD_NEXT, "defined_here_only") != 0; }""")
    Path("main.c").write_text("""
        void glXSwapBuffers(void *, unsigned long);
        int is_defined_later(void);
        int main(void) {
            glXSwapBuffers(0, 0); glXSwapBuffers(0, 0); return is_defined_later(); }""")
    call("sh", "-c", "gcc -shared -fPIC gl.c -o libgl.so -ldl && gcc main.c ./libgl.so -o draw")
    for flag, calls in (("--frames", "swap swap "), ("--fence", "finish swap finish swap ")):
        assert region(run("./draw >calls", flag, *FLAGS), "frame")["count"] == 1
        assert Path("calls").read_text() == calls


def test_a_program_without_opengl_sees_none_and_is_still_measured():
    program = "import ctypes; assert not hasattr(ctypes.CDLL(None), 'glXSwapBuffers')"
    found = run([sys.executable, "-c", program], "--frames", *FLAGS)
    assert warns(found, "did not swap GLX or EGL buffers") and found["total"]
