"""`doit bisect`, and `explain` on other builds."""

import os
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.check.bisecting.search import Mark, bounds_of, next_place
from corpus_tasks.engine.docker.versions import read_version, tags_between
from tests.check.test_images import SETTINGS as IMAGE_SETTINGS
from tests.gate import on
from tests.registry import serving
from tests.workspaces import DOIT, SETTINGS, TOOL

pytestmark = pytest.mark.usefixtures("in_process")


def builds(workspace, codes):
    """Settings files for host builds, each of which first runs its shell code."""
    for number, code in enumerate(codes):
        (workspace / f"{number}.sh").write_text(TOOL.format(log=workspace.log, before=code))
        (workspace / f"{number}.sh").chmod(0o755)
        (workspace / f"b {number}.toml").write_text(SETTINGS.replace("tool.sh", f"{number}.sh"))
    return [f"b {number}.toml" for number in range(len(codes))]


def shell(workspace, script):
    path = f"{DOIT.parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "TMPDIR": str(workspace.root.parent)}
    return subprocess.check_output(
        ["sh", "-ec", script], cwd=workspace.root, env=environment
    ).decode()


@given(st.integers(2, 64), st.data())
def test_the_search_is_right_and_logarithmic(count, data):
    first = data.draw(st.integers(1, count))
    broken = data.draw(st.sets(st.integers(1, count - 1), max_size=3))
    marks = {0: Mark.SAME}
    while (place := next_place(marks, count)) is not None:
        marks[place] = (
            Mark.SKIPPED if place in broken else Mark.CHANGED if place >= first else Mark.SAME
        )
    same, changed = bounds_of(marks, count)
    assert same < first <= changed
    assert {*range(same + 1, changed)} <= broken
    assert broken or len(marks) <= 1 + (count - 1).bit_length()


@pytest.mark.parametrize(
    ("first", "last", "between"),
    [
        ("1.9.0", "2.0.0", "1.9.1 1.10.0-beta.2 1.10.0-rc1 1.10.0-rc10 1.10.0 1.11.2-gacd795ca90"),
        ("1.11.0", "develop", "1.11.2-gacd795ca90 2.0.0 2.0.1"),
        ("v1.9.0-alpine", "v2.0.0-alpine", "v1.10.0-alpine"),
        ("nightly-2024-01-02", "nightly-2024-03-01", "nightly-2024-02-11"),
    ],
)
def test_tags_are_in_version_order_and_of_one_family(first, last, between):
    tags = """latest 2.0.1 1.10.0 1.10 1 1.10.0-rc10 1.10.0-rc1 1.9.1 v1.9.1 1.10.0-beta.2
        2.0.0 1.9.0 v1.10.0-alpine 1.11.2-gacd795ca90 sha-19abcde 1e5f3aa pr-12
        nightly-2024-02-11"""
    assert tags_between(tags.split(), read_version(first), read_version(last)) == between.split()


def test_sixteen_builds_take_five_runs_a_sample_and_the_anchor_can_be_pasted(accepted):
    odd = "--it's $a\t.mkv"
    accepted.add(odd, "FAULT-odd")
    accepted.doit("reduce", "accept")
    changes = {1: on("holiday.mkv", "exit 0"), 11: 'grep -q odd "$1" && echo found: late'}
    codes = ["\n".join(code for since, code in changes.items() if n >= since) for n in range(16)]
    words = ["corpus.toml", *builds(accepted, codes)[1:]]
    assert accepted.runs("bisect", *words) == {
        "holiday.mkv": 5,
        odd: 5,
        "plain.mkv": 1,
        "Lisbon 2019.mkv": 1,
    }
    found = accepted.output
    assert "build is b 1.toml, after corpus.toml:\n  holiday.mkv\n      - detection: cues" in found
    assert "build is b 11.toml, after b 10.toml:" in found
    assert "b 15.toml does what corpus.toml does on 2 files." in found
    assert "forbids detection: late" in shell(accepted, re.findall("doit anchor .*", found)[-1])
    assert accepted.runs("bisect", "b 0.toml", *words[1:], "--sample", odd) == {odd: 5}


def test_builds_that_cannot_run_or_tell_leave_a_range(accepted):
    changed = "echo found: ghost"
    words = builds(accepted, ["", "", "", "kill -9 $$", "exit 7", changed, changed])
    accepted.remove("2.sh")
    found = accepted.doit("bisect", *words, "--sample", "plain.mkv", expect=2)
    assert "is one of b 2.toml, b 3.toml, b 4.toml, b 5.toml, of which" in found
    assert "--broken 'b 5.toml' --fixed 'b 1.toml'" in found
    assert "nothing to hold the others" in accepted.doit("bisect", *words[2:], expect=2)
    assert "there is no typo.toml" in accepted.doit("bisect", *words, "typo.toml", expect=3)


def test_a_baseline_that_is_out_of_date_blames_no_build(accepted):
    accepted.use_tool("[ -e library ] && echo found: new").doit("accept")
    (accepted / "library").touch()
    words = builds(accepted, ["echo found: new", "echo found: new; echo found: ghost"])
    assert "first changed build is b 1.toml" in accepted.doit("bisect", "corpus.toml", *words)


def test_a_finding_that_comes_and_goes_does_not_decide(empty):
    toss = "mkdir toss 2>/dev/null && echo found: slow || rmdir toss"
    empty.use_tool(toss).add("a.mkv", "text")
    empty.doit("reduce", "accept")
    words = builds(empty, [toss, toss, f"{toss}; echo found: ghost"])
    found = empty.doit("bisect", *words)
    assert "build is b 2.toml, after b 1.toml:\n  a.mkv\n      + detection: ghost\n  If" in found


def test_the_tags_come_from_the_registry_and_the_engine(empty, images, tmp_path):
    def tool(minor):
        return {"/bin/tool": f"#!/bin/sh\necho found: {'new' if minor >= 10 else 'old'}\n"}

    with serving(images) as registry:
        for minor in (8, 9, 11, 12):
            registry.publish(f"1.{minor}", f"1.{minor}", ["sh"], tool(minor))
        images.make(["sh"], files=tool(10), name=f"{registry.image}:1.10")
        empty.env["DOCKER_CONFIG"] = str(tmp_path / "no-login")
        empty.configure(IMAGE_SETTINGS.format(image=f"{registry.image}:1.8"))
        empty.add("a.mkv", "text")
        empty.doit("reduce", "accept")

        found = empty.doit("bisect", "1.8", "1.12")
        assert "Searching 5 builds: 1.8, 1.9, 1.10, 1.11, 1.12" in found
        assert "doit anchor add --broken 1.10 --fixed 1.9 a.mkv" in found
        assert "Name the older first" in empty.doit("bisect", "1.12", "1.8", expect=3)
        registry.refusal = 503
        assert "cannot list the tags" in empty.doit("bisect", "1.8", "1.12", expect=2)
        assert "build is 1.10, after 1.9" in empty.doit("bisect", "1.8", "1.12", "--no-pull")

        explained = empty.doit("explain", "a.mkv", "--tag", "1.10")
        assert "detection:   new" in explained
        past = (
            r"1\.9: the same\n.*:1\.10\n +\+ detection: new\n +- detection: old\n.*1\.1\d: the same"
        )
        assert re.search(past, explained)
        assert images.id_of(f"{registry.image}:1.10") in explained


def test_explain_tells_the_past_and_repeats_the_clip(films):
    films.use_tool("echo found: ghost").check(expect=1)
    films.use_tool()
    explained = films.doit("explain", "a.mkv")
    assert re.search(
        r"Its clip under each build.*\n.*\n.*\n.*alpha\n.*\n +\+ detection: ghost", explained
    )
    script = explained.partition("copy of the clip:\n")[2].partition("\n\n")[0]
    assert "/reduced/a.mkv" in script
    assert "found: alpha" in shell(films, script)
