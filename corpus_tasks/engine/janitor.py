"""A tiny process that outlives a `kill -9` of its parent, to end the parent's subjects.

The parent writes a process group's id when it starts, and the negated id when it ends. The pipe
closes however the parent dies, and whatever is still listed then is killed.
"""

import contextlib
import os
import signal
import sys

if __name__ == "__main__":
    groups: set[int] = set()
    for line in sys.stdin:
        if (group := int(line)) > 0:
            groups.add(group)
        else:
            groups.discard(-group)
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
