"""write_manuals.py JOULEKIT FOLDER: manual pages and shell completion from the program's own help,
laid out as under /usr/share."""

from __future__ import annotations

import itertools
import re
import sys
from pathlib import Path

import completion
from command_help import Command, Option, ask, describe

# What no --help says.
_GENERAL = r""".SH EXIT STATUS
0 on success, 1 for bad input or a failure, and 2 for wrong usage.
.B run
gives its command's own status, and 125 when it fails itself.
.B diff \-\-fail\-above
gives 3 for too large a rise, and 4 when it cannot tell.
.SH ENVIRONMENT
.TP
.B JOULEKIT_SYSROOT
Is put before the paths under /sys, /proc/device\-tree and /dev/cpu that sensors use.
.TP
.B JOULEKIT_MARKS
Is set for a measured command, and leads its marks to the recorder.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I /usr/share/doc/joulekit/docs/
The full manual.
.TP
.I /usr/share/joulekit/60\-joulekit\-rapl.rules
A udev rule that lets one group read RAPL. It is off until you follow the steps at its top.
"""


def _roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    escaped = re.sub(r"[^\x00-\x7f]", lambda found: rf"\[u{ord(found[0]):04X}]", escaped)
    return r"\&" + re.sub(r"`(.*?)`", r"\\fB\1\\fR", escaped)


def _page_name(command: Command) -> str:
    return "-".join(command.words)


def _entry(option: Option) -> list[str]:
    spellings = ", ".join(rf"\fB{_roff(each)}\fR" for each in option.spellings)
    argument = rf"=\fI{_roff(option.argument)}\fR" if option.argument else ""
    return [".TP", spellings + argument, _roff(option.text)]


def page(command: Command, version: str) -> str:
    name = _page_name(command)
    lines = [f'.TH {name.upper()} 1 "" "{version}" "User Commands"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"{name} \- {_roff(command.summary)}", ".SH SYNOPSIS"]
    for usage in command.usages:
        lines += [f".B {command.name}", _roff(usage[len(command.name) :].strip()), ".br"]
    lines[-1] = ".SH DESCRIPTION"
    lines.append("\n.PP\n".join(map(_roff, command.paragraphs)))
    lines += [".SH COMMANDS"] if command.commands else []
    for inner in command.commands:
        lines += [".TP", f".BR {_page_name(inner)} (1)", _roff(inner.summary)]
    lines += [".SH OPTIONS"] if command.options else []
    ungrouped_first = sorted(command.options, key=lambda option: bool(option.group))
    for group, options in itertools.groupby(ungrouped_first, lambda option: option.group):
        lines += [f".SS {_roff(group)}"] if group else []
        lines += [line for option in options for line in _entry(option)]
    ending = _GENERAL if len(command.words) == 1 else ".SH SEE ALSO\n.BR joulekit (1)\n"
    return "\n".join([*lines, ending])


def main(program: str, folder: str) -> None:
    root, version = describe(program, ["joulekit"], ""), ask(program, "--version").strip()
    root.options += [
        Option("", "-h", "--help", None, "List the commands"),
        Option("", None, "--version", None, "Give the version"),
    ]
    files = {f"man/man1/{_page_name(each)}.1": page(each, version) for each in root.family()}
    files["bash-completion/completions/joulekit"] = completion.bash(root)
    files["zsh/site-functions/_joulekit"] = completion.zsh(root)
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
