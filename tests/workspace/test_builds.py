"""Two builds: the pinned image, and the tag that moves."""

import json
import os
import shutil

import pytest

from synthetic import FIXTURES
from tests.docker_engine import BASIC_PROGRAMS

# A container can log nowhere, so each run leaves a raw output with a number of its own.
TOOL = """#!/bin/sh
cat /proc/sys/kernel/random/uuid >&2
case "$1" in *hangs*) sleep 300;; esac
echo "found: $(cat /version)"
"""
SETTINGS = """
[subject]
kind = "command"
image = "{image}"
command = ["/tool", "{{file}}"]
detections = ['^found: (.+)']
"""


def build(images, version, name=None):
    files = {"/tool": TOOL, "/version": version}
    return images.make(BASIC_PROGRAMS, files=files, labels={"version": version}, name=name)


def raw_outputs(workspace):
    return {path.read_text() for path in (workspace / ".corpus/raw").rglob("command.stderr")}


def new_runs(workspace, *words):
    before = raw_outputs(workspace)
    workspace.output = workspace.doit(*words)
    return len(raw_outputs(workspace) - before)


def versions(workspace):
    return {name: entry["detections"] for name, entry in workspace.entries().items()}


def test_the_pin_holds_until_promote_and_rolling_back_is_free(workspace, images, media):
    tag = build(images, "1.0")
    first = images.id_of(tag)
    workspace.configure(SETTINGS.format(image=tag))
    workspace.add("a.mkv", media(FIXTURES["clean"].recipe))
    assert new_runs(workspace) == 2
    assert f"command 1.0 ({first[:19]}), 0 days old" in workspace.output
    assert json.loads((workspace / "corpus.lock").read_text())["image"]["id"] == first
    assert images.is_pinned(first)

    second = images.id_of(build(images, "2.0", name=tag))
    assert new_runs(workspace) == 0
    workspace.add("b.mkv", "tiny")
    assert new_runs(workspace) == 1
    assert versions(workspace) == {"a.mkv": ["1.0"], "b.mkv": ["1.0"]}
    before = workspace.contents("full", "reduced")

    assert "runs 2 samples: about" in workspace.doit("promote")
    assert images.is_pinned(second)
    new_runs(workspace, "catalog:full")
    assert "catalog 2/2" in workspace.output
    assert versions(workspace) == {"a.mkv": ["2.0"], "b.mkv": ["2.0"]}
    workspace.doit()

    workspace.doit("promote", "--rollback")
    assert new_runs(workspace) == 0
    assert workspace.contents("full", "reduced") == before
    assert images.containers(first) == images.containers(second) == []


def test_a_hung_container_is_killed_and_the_other_files_go_on(workspace, images):
    tag = build(images, "1.0")
    workspace.configure(SETTINGS.format(image=tag))
    workspace.add("hangs.mkv", "x")
    workspace.add("fine.mkv", "y")
    workspace.rules(timeout={"hangs.mkv": {"seconds": 1}})
    assert "hangs.mkv: timed out" in workspace.doit(expect=2)
    assert list(workspace.entries("reduced")) == ["fine.mkv"]
    assert images.containers(images.id_of(tag)) == []


def test_the_files_that_a_command_names_go_into_the_container(workspace, images):
    settings = SETTINGS.format(image=images.make()).replace('"/tool"', '"sh", "bin/mine.sh"')
    workspace.configure(settings + 'inputs = ["words.txt"]')
    workspace.add("mine.sh", "cat words.txt", collection="bin")
    workspace.add("words.txt", "found: mine", collection="")
    workspace.add("a.mkv", "x")
    workspace.doit("catalog:full")
    assert versions(workspace) == {"a.mkv": ["mine"]}


def test_no_engine_is_one_message(workspace, tmp_path):
    workspace.configure(SETTINGS.format(image="some-tool:1"))
    workspace.add("a.mkv", "x")
    workspace.env["DOCKER_HOST"] = f"unix://{tmp_path}/no.sock"
    (line,) = workspace.doit(expect=2).splitlines()
    assert "no.sock" in line
    assert not (workspace / "corpus.lock").exists()


@pytest.mark.skipif(not os.environ.get("PLEXCLEANER_IMAGE"), reason="PLEXCLEANER_IMAGE is not set")
def test_real_plexcleaner_treats_the_clip_as_its_sample(workspace, media):
    image = os.environ["PLEXCLEANER_IMAGE"]
    workspace.configure(f'[subject]\nkind = "plexcleaner"\nimage = "{image}"')
    workspace.add("a.mkv", media(FIXTURES["broken-slice"].recipe, seconds=40))
    workspace.doit()
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["gate"], clip["method"]) == ("exact", "splice")
    assert "Repaired" in clip["state"]
    assert workspace.catalog()["application"].startswith("PlexCleaner")


def test_defects_are_located_with_the_images_ffmpeg(workspace, images, media):
    """The host's ffmpeg cannot decode here, and the clip is found at once all the same."""
    programs = (*BASIC_PROGRAMS, "ffmpeg", "ffprobe")
    workspace.configure(f"""
        [subject]
        kind = "command"
        image = "{images.make(programs)}"
        command = ["ffmpeg", "-v", "error", "-threads", "1", "-i", "{{file}}", "-f", "null", "-"]
        errors = ['^.h264.*']
    """)
    script = f'case "$*" in *null*) exit 1;; esac; exec {shutil.which("ffmpeg")} "$@"'
    broken = workspace.add("ffmpeg", f"#!/bin/sh\n{script}\n", collection="bin")
    broken.chmod(0o755)
    workspace.env["PATH"] = f"{broken.parent}:{os.environ['PATH']}"
    workspace.add("a.mkv", media(FIXTURES["broken-slice"].recipe, seconds=30))
    workspace.doit("reduce")
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["gate"], clip["subject_runs"]) == ("exact", 2)
    assert {site["topic"] for site in clip["sites"]} == {"decode error"}
