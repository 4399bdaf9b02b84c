"""Reducing real media, from the command line."""

import json
import os
import shutil
import subprocess

import pytest

from corpus_tasks.media.inventory import take_inventory
from synthetic import (
    FIXTURES,
    Audio,
    BrokenAudio,
    BrokenSlice,
    Damaged,
    Matroska,
    Span,
    Video,
)
from tests.films import add_film
from tests.needs import other_ffmpeg
from tests.workspaces import SETTINGS

CLEAN = FIXTURES["clean"].recipe
TWO_SITES = Damaged(Matroska((Video(captions=Span(10, 14)), Audio())), (BrokenSlice(at=50),))

# The properties behind public bug reports against other tools, and the other time-bound faults.
REPORTED = [
    "unknown-language",
    "repeated-audio-timestamps",
    "repeated-video-timestamps",
    "name-brackets",
    "partly-interlaced",
    "no-cues",
    "renamed-mp4-mov-text",
    "avi-missing-timestamps",
    "name-long",
    "cover-art-65x65",
    "name-quotes",
    "name-not-utf8",
    "truncated",
    "bad-nal-length",
    "interlaced-unflagged",
    "short-audio",
    "wmv",
]


def decode_errors(path):
    command = ["ffmpeg", "-v", "error", "-nostdin", "-i", f"file:{path}", "-f", "null", "-"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


def seconds_kept(entry):
    return sum(end - start for start, end in entry["windows"])


@pytest.mark.parametrize("name", REPORTED)
def test_a_reported_fault_is_reduced_and_keeps_its_property(workspace, media, name):
    fixture = FIXTURES[name]
    sample = workspace.add(fixture.file_name, media(fixture.recipe, seconds=30))
    workspace.doit("reduce")
    clip = workspace.entries("reduced")[fixture.file_name]
    assert (clip["decision"], clip["gate"]) == ("reduced", "exact")
    assert clip["clip_bytes"] * 3 < clip["source_bytes"]
    assert set(clip["detections"]) == fixture.probe.detections
    assert clip["subject_runs"] <= 3
    held, wanted = take_inventory(workspace / "reduced" / sample.name), take_inventory(sample)
    assert (held.tracks, held.attachments) == (wanted.tracks, wanted.attachments)


@pytest.mark.parametrize("second_ffmpeg", [False, True])
def test_faults_far_apart_are_located_and_both_kept(workspace, media, second_ffmpeg):
    if second_ffmpeg:
        workspace.env["PATH"] = f"{other_ffmpeg()}:{os.environ['PATH']}"
    workspace.add("two.mkv", media(TWO_SITES, seconds=60))
    workspace.doit()
    clip = workspace.entries("reduced")["two.mkv"]
    (captions, _), (damage, _) = clip["windows"]
    assert 9 <= captions <= 14
    assert 48 <= damage <= 50
    assert (clip["subject_runs"], clip["detections"]) == (2, ["Closed captions"])
    assert "error while decoding" in decode_errors(workspace / "reduced/two.mkv")
    assert json.loads((workspace / "reduced/coverage.json").read_text())["shape_coverage"] == 1


def test_a_command_subjects_errors_are_located_too(workspace, media):
    workspace.configure("""
        [subject]
        kind = "command"
        command = ["ffmpeg", "-v", "error", "-threads", "1", "-i", "{file}", "-f", "null", "-"]
        errors = ['^\\[ac3.*']
    """)
    workspace.add("a.mkv", media(Damaged(CLEAN, (BrokenAudio(at=41),)), seconds=60))
    workspace.doit()
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["gate"], clip["subject_runs"]) == ("exact", 2)
    assert clip["source_error_shapes"]
    assert seconds_kept(clip) < 3


def mark(path, *faults):
    """Write words into a file's packets, each at a share of its length. No locator knows them."""
    with path.open("r+b") as stream:
        packets = json.loads(
            subprocess.check_output(
                ["ffprobe", "-v", "0", "-of", "json", "-show_entries", "packet=pos,size", path]
            )
        )["packets"]
        large = [packet for packet in packets if int(packet["size"]) > 1000 and "pos" in packet]
        for share, word in faults:
            packet = large[int(share * (len(large) - 1))]
            stream.seek(int(packet["pos"]) + 400)
            stream.write(f"FAULT-{word} ".encode())


@pytest.fixture
def marked(workspace, media):
    """A minute of video with one fault, two thirds of the way in."""
    mark(workspace.use_tool().add("a.mkv", media(CLEAN, seconds=60)), (0.66, "deep"))
    return workspace


def events(folder, extension):
    """Two minutes with one black second and one silent second: valid, so nothing locates them."""
    dark = "drawbox=c=black:t=fill:enable='between(t,31,32)'"
    path = folder / f"events.{extension}"
    sources = ["-f", "lavfi", "-i", f"testsrc2=s=96x64:r=8,{dark}", "-f", "lavfi", "-i"]
    sources += ["sine=r=32000,volume=0:enable='between(t,93,94)'"]
    codecs = ["-c:v", "libx264", "-preset", "ultrafast", "-g", "16", "-c:a", "ac3", "-b:a", "32k"]
    subprocess.run(["ffmpeg", "-v", "error", *sources, "-t", "120", *codecs, path], check=True)
    return path


@pytest.mark.parametrize("extension", ["mkv", "ts", "mp4"])
def test_blind_search_finds_two_unrelated_events(workspace, tmp_path, extension):
    workspace.configure("""
        [subject]
        kind = "command"
        command = ["ffmpeg", "-i", "{file}", "-vf", "blackdetect=0.7", "-af",
                   "silencedetect=d=0.7", "-f", "null", "-"]
        detections = ['(black)_start', '(silence)_start']
    """)
    workspace.add(f"a.{extension}", events(tmp_path, extension))
    workspace.doit("reduce")
    clip = workspace.entries("reduced")[f"a.{extension}"]
    assert (clip["gate"], clip["detections"]) == ("exact", ["black", "silence"])
    assert seconds_kept(clip) < 12
    assert clip["subject_runs"] <= 40


def test_a_region_is_tried_first_and_one_that_fails_is_reported(marked):
    marked.rules(regions={"a.mkv": {"start": 35, "end": 45}})
    assert marked.runs("reduce") == {"a.mkv": 3}
    marked.rules(regions={"a.mkv": {"start": 5, "end": 8}})
    assert "its region fails the gate (the clip lacks the detection deep)" in marked.doit("reduce")
    assert marked.entries("reduced")["a.mkv"]["detections"] == ["deep"]
    explained = marked.doit("explain", "a.mkv")
    assert "0:05.0-0:08.0" in explained
    assert "the clip lacks the detection deep" in explained


def test_the_command_that_explain_prints_reproduces_the_run(marked):
    name = os.fsdecode(b"it's caf\xe9.mkv")
    (marked / "full/a.mkv").rename(marked / "full" / name)
    marked.doit("catalog:full")
    script = marked.doit("explain", name).partition("as it was run:\n")[2]
    environment = os.environ | {"TMPDIR": str(marked.root)}
    assert subprocess.check_output(["sh", "-ec", script], env=environment) == b"found: deep\n"


def test_the_budget_holds_and_a_whole_sample_waits_to_be_asked(workspace, media):
    sample = workspace.add("a.mkv", media(CLEAN, seconds=30))
    whole = f'[ "$(wc -c < "$1")" = {sample.stat().st_size} ] && echo found: whole'
    workspace.use_tool(whole, "[reduce]\nmax_runs = 4")
    assert workspace.runs("reduce")["a.mkv"] <= 1 + 4
    clip = workspace.entries("reduced")["a.mkv"]
    assert clip["decision"] == "kept-full"
    assert "the clip lacks the detection whole" in clip["reason"]
    assert (workspace / "reduced/a.mkv").read_bytes() == sample.read_bytes()

    workspace.use_tool(f"{whole} # A new build.", "[reduce]\nmax_runs = 4")
    assert workspace.runs("reduce") == {"a.mkv": 1}
    assert workspace.runs("reduce", "--shrink")["a.mkv"] > 1


def test_an_accept_rule_is_bounded_recorded_and_reported_once_it_is_not_needed(workspace, media):
    sample = workspace.add("a.mkv", media(CLEAN, seconds=30))
    whole = (
        f'[ "$(wc -c < "$1")" = {sample.stat().st_size} ] && echo found: big && echo found: long'
    )
    workspace.use_tool(whole, "[reduce]\nmax_runs = 5")
    workspace.rules(accept={"a.mkv": {"detections_missing": ["big"]}})
    workspace.doit("reduce")
    assert workspace.entries("reduced")["a.mkv"]["decision"] == "kept-full"

    workspace.rules(accept={"a.mkv": {"method": "ffmpeg", "detections_missing": ["big", "long"]}})
    workspace.doit("reduce")
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["method"], clip["gate"]) == ("ffmpeg", "relaxed")
    assert clip["accepted"] == {"detections_missing": ["big", "long"]}

    workspace.use_tool(settings="[reduce]\nmax_runs = 5")
    assert "accept rule is no longer needed" in workspace.doit("reduce")


def test_a_users_clip_stays_while_it_passes_until_shrink(workspace, media):
    workspace.use_tool().add("a.mkv", media(CLEAN, seconds=30))
    theirs = workspace.add("a.mkv", media(CLEAN, seconds=10), collection="reduced").read_bytes()
    workspace.doit("catalog")
    assert workspace.entries("reduced")["a.mkv"]["gate"] == "unproven"
    workspace.doit()
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["method"], clip["gate"]) == ("existing", "exact")
    assert (workspace / "reduced/a.mkv").read_bytes() == theirs

    workspace.doit("reduce", "--shrink")
    assert workspace.entries("reduced")["a.mkv"]["method"] == "splice"
    assert (workspace / "set-aside/reduced/a.mkv").read_bytes() == theirs
    assert not workspace.runs()


def test_a_clip_without_the_samples_tracks_never_passes(workspace, media):
    workspace.use_tool().add("a.mkv", media(CLEAN, seconds=30))
    workspace.add("a.mkv", media(FIXTURES["no-audio"].recipe), collection="reduced")
    assert "lacks the audio track" in workspace.doit()
    assert workspace.entries("reduced")["a.mkv"]["method"] == "splice"


def test_clips_are_catalogued_where_the_samples_are_not(marked, tmp_path):
    marked.rules(regions={"a.mkv": {"start": 35, "end": 45}})
    marked.doit()
    before = marked.contents("reduced")
    assert not marked.runs("catalog:reduced")
    shutil.rmtree(marked / "full")
    shutil.rmtree(marked / ".corpus")
    assert marked.runs("catalog:reduced") == {"a.mkv": 1}
    assert marked.contents("reduced") == before


def test_locate_adds_regions_and_keeps_what_the_user_wrote(workspace, media):
    workspace.add("two.mkv", media(TWO_SITES, seconds=60))
    workspace.add("mine.mkv", media(FIXTURES["broken-slice"].recipe))
    mine = '{"regions": { // Mine.\n "mine.mkv": {"start": 0, "end": "0:03"},},}'
    rules = workspace.add("reduction-rules.json", mine)
    assert "captions" in workspace.doit("locate")
    assert rules.read_text() == mine
    workspace.doit("locate", "--write-rules")
    assert rules.read_text().endswith(mine.removeprefix('{"regions": {'))
    workspace.doit("reduce")
    clip = workspace.entries("reduced")["two.mkv"]
    assert (len(clip["windows"]), clip["subject_runs"], clip["notes"]) == (2, 2, [])


def test_a_fixture_stands_in_only_if_the_gate_agrees(workspace, media):
    workspace.add("a.mkv", media(FIXTURES["late-captions"].recipe, seconds=20))
    workspace.rules(substitute={"a.mkv": {"fixture": "clean"}})
    assert "substitute fails the gate (the clip lacks the state Findings" in workspace.doit(
        "reduce"
    )
    assert workspace.entries("reduced")["a.mkv"]["method"] == "splice"

    workspace.rules(substitute={"a.mkv": {"fixture": "late-captions"}})
    workspace.doit()
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["method"], clip["gate"], clip["subject_runs"]) == ("substitute", "exact", 2)
    before = workspace.contents("reduced")
    (workspace / "reduced/a.mkv").unlink()
    workspace.doit()
    assert workspace.contents("reduced") == before

    workspace.rules(substitute={"a.mkv": {"fixture": "late-caption"}})
    assert "Did you mean 'late-captions'?" in workspace.doit("reduce", expect=2)


def test_validation_fails_a_whole_file_whose_replay_differs(workspace, tmp_path):
    workspace.use_tool(f"[ -e {tmp_path}/changed ] && echo found: odd").add("a.mkv", "FAULT-one")
    workspace.add("large.mkv", bytes(2 << 20))
    workspace.doit()
    assert "2 clips proved" in workspace.doit("reduce", "--validate")
    (tmp_path / "changed").touch()
    assert "0 clips proved, 2 failed" in workspace.doit("reduce", "--validate", expect=1)


def test_cataloguing_a_clip_never_repeats_a_proof_that_no_longer_holds(workspace):
    workspace.use_tool().configure(SETTINGS.replace("^found", "^nothing"))
    add_film(workspace, "a.mkv", "deep")
    workspace.doit()
    workspace.configure(SETTINGS)
    workspace.doit("catalog")
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["gate"], clip["missing_detections"]) == ("failed", ["deep"])


def test_a_whole_sample_that_was_only_catalogued_is_proved_by_reduce(workspace):
    whole, few = '[ "$(wc -c < "$1")" = 2097152 ] && echo found: whole', "[reduce]\nmax_runs = 3"
    workspace.use_tool(whole, few).add("a.mkv", bytes(2 << 20))
    workspace.doit()
    shutil.rmtree(workspace / ".corpus")
    workspace.use_tool(f"{whole} # A new build.", few).doit("catalog")
    workspace.doit()
    assert "no smaller clip matches" in workspace.entries("reduced")["a.mkv"]["reason"]


def on_short_files(sample, action):
    return f'[ "$(wc -c < "$1")" -lt {sample.stat().st_size // 10} ] && {action}'


def test_a_candidate_on_which_the_subject_prints_nonsense_is_passed_over(workspace, media):
    sample = workspace.add("a.mkv", media(CLEAN, seconds=30))
    workspace.use_tool(on_short_files(sample, "echo ZeroDivisionError") + "; echo {}")
    workspace.configure(SETTINGS.partition("detections")[0] + 'output = "json"')
    workspace.doit()
    assert workspace.entries("reduced")["a.mkv"]["windows"] == [[0, 4]]


def test_a_candidate_that_times_out_is_reported_and_a_longer_one_ships(workspace, media):
    sample = workspace.add("a.mkv", media(CLEAN, seconds=30))
    workspace.use_tool(on_short_files(sample, "sleep 300"), "timeout = 2")
    assert "on a candidate" in workspace.doit(expect=2)
    assert workspace.entries("reduced")["a.mkv"]["windows"] == [[0, 4]]
    assert not workspace.runs()


def test_timeouts_never_keep_a_sample_whole(workspace, media):
    sample = workspace.add("a.mkv", media(CLEAN, seconds=30))
    workspace.use_tool(f'cmp -s "$1" {sample} || sleep 300').doit("catalog:full")
    workspace.rules(timeout={"a.mkv": {"seconds": 0.3}})
    assert workspace.runs(expect=2) == {"a.mkv": 3}
    assert not workspace.entries("reduced")
