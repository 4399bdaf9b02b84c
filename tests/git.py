"""Asks the real git what it would take."""

import os
import subprocess

from tests.needs import need_tools


def staged_by_git(folder):
    """The paths that `git add -A` stages in a repository at `folder`, which is made if need be."""
    need_tools("git")
    for words in (("init", "-q"), ("add", "-A"), ("ls-files", "-z")):
        listed = subprocess.check_output(["git", "-C", folder, *words])
    return set(map(os.fsdecode, listed.split(b"\0")[:-1]))
