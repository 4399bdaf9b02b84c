"""Runs a Python program, and causes a fault at one of its steps.

    python tripwire.py PATTERN NUMBER FAULT DELAY PROGRAM [ARGUMENT]...

A step is the start of a process, or a change to a file under the current folder. The fault comes
DELAY seconds after the step NUMBER of those that PATTERN finds. It is the name of a signal, or
`fill` to fill the disk. Counting steps reaches moments that are too short for a clock to hit, and
does not depend on the machine's load. A run that ends says how many steps it had.
"""

import atexit
import contextlib
import itertools
import os
import re
import runpy
import signal
import sys
import threading

_CHANGES = ("os.rename", "os.remove", "os.mkdir", "os.chmod", "shutil.rmtree", "sqlite3.connect")
FILLER = "../filler"


def step_of(event, arguments):
    if event == "subprocess.Popen":
        return "start"
    if event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        return f"{event} {arguments[0]}" if str(arguments[0]).startswith(os.getcwd()) else None
    return None


def cause(fault):
    os.write(2, b"[tripped]\n")
    if fault != "fill":
        os.kill(os.getpid(), signal.Signals[fault])
        return
    with contextlib.suppress(OSError), open(FILLER, "ab", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 16))


def lay(pattern, number, fault, delay):
    steps = itertools.count(1)

    def listen(event, arguments):
        if (step := step_of(event, arguments)) and pattern.search(step) and next(steps) == number:
            if delay:
                threading.Timer(delay, cause, [fault]).start()
            else:
                cause(fault)

    sys.addaudithook(listen)
    atexit.register(lambda: print(f"[steps: {next(steps) - 1}]"))


if __name__ == "__main__":
    _, pattern, number, fault, delay, *sys.argv = sys.argv
    lay(re.compile(pattern), int(number), fault, float(delay))
    runpy.run_path(sys.argv[0], run_name="__main__")
