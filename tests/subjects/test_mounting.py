"""A subject that only reads gets a large file through a mount that nothing can write through."""

import os
import subprocess

import pytest

from corpus_tasks.engine.hashing import signature
from corpus_tasks.subjects.mounting import WORTH_A_MOUNT_BYTES
from tests.docker_engine import BASIC_PROGRAMS

# Each change that works is a finding.
TOOL = """
try() { name=$1; shift; "$@" && echo "found: $name"; }
try read test "$(head -c 5 "$1")" = start
try append sh -c 'echo x >> "$0"' "$1"
try reopen sh -c 'exec 3< "$0"; echo x >> /proc/self/fd/3' "$1"
try chmod chmod 600 "$1"
try link ln "$1" "$1.link"
try remount mount -n -o remount,bind,rw "$1"
try remove rm -f "$1"
exit 0
"""
SETTINGS = """[subject]
kind = "command"
command = ["sh", "tool.sh", "{file}"]
detections = ['^found: (.+)']
only_reads = true
"""
ON_A_COPY = ["append", "chmod", "link", "read", "remove", "reopen"]


def changes_that_work(workspace, settings=""):
    workspace.add("tool.sh", TOOL, collection="")
    workspace.configure(SETTINGS + settings)
    sample = workspace.add("library/film.mkv", "start", collection="..")
    os.truncate(sample, WORTH_A_MOUNT_BYTES)
    (workspace / "full/a: b.mkv").symlink_to(sample)
    before = signature(sample.stat())
    workspace.doit("catalog:full")
    assert signature(sample.stat()) == before
    entry = workspace.entries()["a: b.mkv"]
    assert entry["modified"] == (entry["detections"] != ["read"])
    return entry["detections"]


def test_on_the_host(workspace):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode:
        pytest.skip("this kernel allows no user namespaces")
    assert changes_that_work(workspace) == ["read"]


def test_in_a_container(workspace, images):
    image = images.make([*BASIC_PROGRAMS, "head", "chmod", "ln", "rm"])
    assert changes_that_work(workspace, f'image = "{image}"') == ["read"]


def test_without_a_mount_it_gets_a_copy(workspace):
    workspace.add("bin/mount", "#!/bin/sh\nexit 32", collection="..").chmod(0o755)
    workspace.env["PATH"] = f"{workspace.root.parent}/bin:{os.environ['PATH']}"
    assert changes_that_work(workspace) == ON_A_COPY
