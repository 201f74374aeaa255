"""`python -m joulekit` is the `joulekit` command, for where pip's scripts are not on the PATH."""

import os
import signal
import sys

from ._native import library_path

if __name__ == "__main__":
    program = os.path.join(os.path.dirname(library_path("joulekit")), "..", "bin", "joulekit")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, ["joulekit", *sys.argv[1:]])
