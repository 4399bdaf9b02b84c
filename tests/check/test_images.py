"""Builds as images, on a real engine."""

import json

from corpus_tasks.subjects.probe.subject import TOOLS
from synthetic import Matroska

SETTINGS = """
[subject]
kind = "command"
image = "{image}"
command = ["/bin/tool", "{{file}}"]
detections = ['^found: (.+)']
"""


def tool_image(images, finding, name=None):
    script = f"#!/bin/sh\necho found: {finding}\n"
    return images.make(["sh"], files={"/bin/tool": script}, name=name)


def pin(workspace):
    return json.loads((workspace / "corpus.lock").read_bytes())["image"]["id"]


def test_promote_accepts_and_rolls_back_unless_an_anchor_objects(empty, images):
    name = tool_image(images, "old")
    old = images.id_of(name)
    empty.configure(SETTINGS.format(image=name))
    empty.add("a.mkv", "text")
    assert empty.check(expect=1)
    assert not (empty / "corpus.lock").exists()
    assert "no clip or fixture to accept yet" in empty.doit("promote")
    empty.doit("reduce", "accept")

    new = images.id_of(tool_image(images, "new", name))
    assert empty.check(expect=1) == ["behaviour"]
    empty.doit("promote")
    assert (pin(empty), empty.pinned()) == (new, {"a.mkv": ["new"]})
    assert empty.check() == []
    empty.doit()
    outputs = empty.contents(".corpus/raw")
    empty.doit("promote", "--rollback", "reduce")
    assert empty.contents(".corpus/raw") == outputs
    assert (pin(empty), empty.pinned()) == (old, {"a.mkv": ["old"]})

    tool_image(images, "old", name.replace("latest", "fix"))
    empty.doit("anchor", "add", "a.mkv", "--broken", "latest", "--fixed", "fix")
    assert "cannot be waived" in empty.doit("promote", expect=1)
    assert (pin(empty), empty.pinned()) == (old, {"a.mkv": ["old"]})


def test_an_image_with_ffmpeg_taken_out(empty, images, media):
    empty.add("a.mkv", media(Matroska(), seconds=1))
    empty.doit("reduce", "accept")
    image = images.make([tool for tool in TOOLS if tool != "ffmpeg"])
    assert empty.check("--image", image, expect=2) == ["behaviour"]
    assert "cannot start ffmpeg in the image" in empty.findings("behaviour")
