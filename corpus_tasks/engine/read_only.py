"""Gives a program a file through a read-only mount, so that no copy need be made.

The kernel then refuses every change through that path: from root, through /proc/self/fd, and by a
hard link, which cannot leave a mount. The mount is private to the program, and ends with it.
"""

import os
from collections.abc import Sequence
from pathlib import Path

# A failure must not look like the program's own exit code, so the shell kills itself.
_MOUNT_AND_RUN = (
    'mount -n --bind "$1" "$2" && mount -n -o remount,bind,ro "$2" || kill -KILL $$; '
    'shift 2; exec "$@"'
)


def with_read_only_mount(argv: Sequence[str], source: Path, target: Path) -> tuple[str, ...]:
    """Return a command that runs `argv` on this host, with `source` mounted over `target`.

    The program runs in a second user namespace, which has no right to undo the first one's mounts.
    """
    as_before = (f"--map-user={os.getuid()}", f"--map-group={os.getgid()}")
    return (
        *("unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT_AND_RUN, "sh"),
        *(str(source), str(target), "unshare", *as_before, "--", *argv),
    )
