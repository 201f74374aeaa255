"""The manual pages and the completion that an installation writes from the program's help."""

import re
import shutil
import sys
from pathlib import Path

import product
import pytest

pytestmark = product.unsanitized
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    folder = tmp_path_factory.mktemp("share")
    writer = product.PROJECT / "packaging/manuals/write_manuals.py"
    product.call(sys.executable, "-B", writer, product.JOULEKIT, folder)
    return folder


def test_every_command_has_a_page_with_every_option(share):
    commands = re.findall(r"^  (\w+) ", product.joulekit("--help").stdout, re.M)
    pages = {page.stem: page.read_text().replace("\\-", "-") for page in share.glob("man/man1/*")}
    assert {f"joulekit-{name}" for name in commands} | {"joulekit-model-fit"} <= set(pages)
    for name, text in pages.items():
        words = name.split("-")[1:]
        if ".SH COMMANDS" not in text:
            usage = product.joulekit(*words, "--usage").stdout
            assert set(re.findall(r"\[(--[\w-]+)", usage)) == set(
                re.findall(r"&(--[\w-]+)\\fR", text)
            )


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_pages_render_without_a_warning(share):
    for page in share.glob("man/man1/*"):
        done = product.call("groff", "-man", "-ww", "-Tutf8", "-P-cbou", page)
        assert not done.stderr and page.stem.replace("-", " ") in done.stdout


LINES = [
    ("joulekit ana", "analyze"),
    ("joulekit run --no-set", "--no-settle"),
    ("joulekit run --method der", "derivative"),
    ("joulekit analyze --method=der", "derivative"),
    ("joulekit run --sensor sim:tx", "tx2"),
    ("joulekit analyze only", "only.csv"),
    ("joulekit analyze --regions only", "only.csv"),
    ("joulekit mark beg", "begin"),
    ("joulekit nn pre", "predict"),
    ("joulekit model pre", "predict"),
    ("joulekit model fit --max-cou", "--max-counters"),
    ("joulekit run -o x.jk -- sha256s", "sha256sum"),
    ("joulekit run --sensor=sim:tx2 sha256s", "sha256sum"),
]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_tab_key_completes(share, shell):
    if not shutil.which(shell) or not BASH_COMPLETION.exists():
        pytest.skip("it needs bash-completion and zsh")
    set_up = {
        "bash": f"source {BASH_COMPLETION} {share}/bash-completion/completions/joulekit; source $_",
        "zsh": f"fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -u -D",
    }[shell]
    Path("only.csv").touch()
    tmux = ["tmux", "-S", "socket", "-f", "/dev/null"]
    bare = ["bash", "--norc"] if shell == "bash" else ["zsh", "-f"]
    product.call(*tmux, "new-session", "-d", "-x", "300", *bare)

    def wait_for(text):
        product.wait_until(lambda: text in product.call(*tmux, "capture-pane", "-p").stdout)

    try:
        product.call(*tmux, "send-keys", f"{set_up}; echo $((6 * 7))nd", "Enter")
        wait_for("42nd")
        for typed, word in LINES:
            product.call(*tmux, "send-keys", "C-u", typed, "Tab")
            wait_for(re.sub(r"[^ =:]*$", word, typed, count=1))
    finally:
        product.call(*tmux, "kill-server")


def test_the_udev_rule_opens_the_counter_to_one_group_alone():
    rule = (product.PROJECT / "packaging/60-joulekit-rapl.rules").read_text()
    action = product.only(re.findall(r"RUN\+=\"/bin/sh -c '(.*)'\"", rule))
    counter = Path("sys/zone/energy_uj")
    counter.parent.mkdir(parents=True)
    counter.touch(0o400)
    action = action.replace("%S%p", "sys/zone")
    product.call("sh", "-c", action.replace("joulekit", "no-such-group"), status=1)
    assert counter.stat().st_mode & 0o777 == 0o400
    product.call("sh", "-c", action.replace("joulekit", str(counter.stat().st_gid)))
    assert counter.stat().st_mode & 0o777 == 0o440
