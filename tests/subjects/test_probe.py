"""What the synthetic library's own proofs leave open: states, odd files, and failing closed."""

import os
import pickle
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.errors import Incomplete
from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.probe.languages import language_fault
from corpus_tasks.subjects.probe.subject import TOOLS, Probe
from synthetic import FIXTURES, Audio, Builder, Matroska, Remux, Subtitles, Track, Video
from tests.needs import ROOT, need_tools, other_ffmpeg, reference_data
from tests.observing import observe, observe_with_probe, raw_output

CLEAN = Matroska()
CUES_ID = bytes.fromhex("1c53bb6b")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    need_tools(*TOOLS)
    builder = Builder(tmp_path_factory.mktemp("media"))
    return lambda recipe: builder.build(FIXTURES[recipe].recipe if recipe in FIXTURES else recipe)


@pytest.fixture
def observe_bytes(tmp_path):
    def run(content, name="sample.mkv"):
        (tmp_path / name).write_bytes(content)
        return observe_with_probe(tmp_path / name)

    return run


@pytest.fixture(scope="module")
def clean_output(build):
    with raw_output(Probe(), build(CLEAN)) as raw:
        yield raw


@pytest.fixture
def tampered(clean_output, tmp_path):
    """The clean file's output, with another end to one step."""

    def tamper(step, code, **logs):
        folder = shutil.copytree(clean_output.folder, tmp_path / "raw")
        for stream, text in logs.items():
            (folder / f"{step}.{stream}").write_text(text)
        codes = {**clean_output.exit_codes, step: code}
        return replace(clean_output, folder=folder, exit_codes=codes)

    return tamper


def test_a_clean_file_has_only_its_tracks(clean_output):
    seen = pickle.loads(pickle.dumps(Probe())).read(clean_output)
    assert seen.model_dump(exclude_defaults=True) == {
        "result": True,
        "state": ("Clean",),
        "tracks": ({"type": "Video", "format": "h264"}, {"type": "Audio", "format": "ac3"}),
    }


def test_the_steps_run_only_the_declared_tools(clean_output):
    assert {step.argv[0] for step in Probe().steps(clean_output.view)} == set(TOOLS)


def test_the_bitrate_limit_is_a_setting(clean_output):
    seen = Probe(max_bitrate=100_000).read(clean_output)
    assert (seen.detections, seen.buckets) == (("Bitrate peak",), ("Bitrate",))


@pytest.mark.parametrize(
    ("name", "result", "state", "buckets"),
    [
        ("flac", True, "Findings", ("ReEncode",)),
        ("broken-slice", True, "DecodeErrors", ("Decode-Generic",)),
        ("not-media", False, "Unreadable", ("Error",)),
    ],
)
def test_states_and_buckets(build, observe_bytes, name, result, state, buckets):
    seen = observe_bytes(build(name).read_bytes())
    assert (seen.result, seen.state, seen.buckets) == (result, (state,), buckets)


def test_a_clip_of_one_second_is_as_clean_as_its_sample(build, clean_output, tmp_path):
    options = ("--disable-track-statistics-tags", "--split", "parts:2s-3s")
    subprocess.run(["mkvmerge", "-q", "-o", tmp_path / "a.mkv", *options, build(CLEAN)], check=True)
    assert observe_with_probe(tmp_path / "a.mkv") == Probe().read(clean_output)


@pytest.mark.parametrize("name", ["not-media", "bad-nal-length"])
def test_the_name_leaves_no_trace(build, observe_bytes, name):
    content = build(name).read_bytes()
    odd = os.fsdecode(b"-@a:b='%d' [\xe9] {x}.mkv")
    assert observe_bytes(content, odd) == observe_bytes(content)


@pytest.mark.parametrize(
    "name", ["clean", "hdr10plus-cc", "interlaced-flagged", "truncated", "empty", "mpeg2-ps"]
)
def test_both_ffmpegs_agree(build, monkeypatch, name):
    file = build(name)
    first = observe_with_probe(file)
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}{os.pathsep}{os.environ['PATH']}")
    # The versions name a message's source differently, which only its shape hides.
    wording = {"verify_errors"}
    assert observe_with_probe(file).model_dump(exclude=wording) == first.model_dump(exclude=wording)


def test_threads_do_not_change_what_is_seen(build, monkeypatch):
    source = Matroska((Video(), Audio(), Audio(hertz=880)))
    file = build(Remux(source, "mkv", arguments=("-bsf:a", "noise=amount=20")))
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}{os.pathsep}{os.environ['PATH']}")
    first, *others = (observe(Probe(), file) for _ in range(3))
    assert first.error_shapes
    assert others == [first, first]


@pytest.mark.parametrize(
    ("spoil", "also"),
    [
        (lambda content: content[:-20], ("Truncated",)),
        (lambda content: content[: content.rindex(CUES_ID)].ljust(len(content), b"\0"), ()),
        (lambda content: content.replace(CUES_ID, bytes.fromhex("1043a770"), 1), ()),
    ],
    ids=["cut off", "garbage", "not in the seek head"],
)
def test_cues_that_a_player_cannot_use(build, observe_bytes, spoil, also):
    seen = observe_bytes(spoil(build(CLEAN).read_bytes()))
    assert seen.detections == ("Seek index unusable", *also)


def test_cues_need_not_be_for_the_first_track(build):
    assert observe_with_probe(build(Matroska((Audio(), Video())))).detections == ()


def test_languages_are_read_from_tracks_behind_the_clusters(build, tmp_path):
    file = shutil.copy(build("unknown-language"), tmp_path / "moved.mkv")
    long_name = ("--edit", "track:1", "--set", f"name={'x' * 9000}")
    subprocess.run(["mkvpropedit", "-q", file, *long_name], check=True)
    assert observe_with_probe(file).detections == ("Unknown language",)


@pytest.mark.parametrize(
    "recipe",
    [
        Remux(CLEAN, "mp4"),
        Remux(CLEAN, "mp4", arguments=("-movflags", "faststart")),
        Remux(CLEAN, "ts"),
        FIXTURES["avi"].recipe,
    ],
    ids=["mp4", "mp4 with its index first", "ts", "avi"],
)
def test_truncation(build, observe_bytes, recipe):
    content = build(recipe).read_bytes()
    seen = observe_bytes(content[: len(content) * 4 // 5 | 1], f"a.{recipe.extension}")
    assert "Truncated" in seen.detections
    assert "Not media" not in seen.detections


def test_a_capture_that_begins_within_a_packet_is_not_truncated(build, observe_bytes):
    seen = observe_bytes(bytes(77) + build("ts").read_bytes(), "a.ts")
    assert seen.detections == ("Container: mpegts",)


def test_a_web_page_is_not_a_truncated_mp4(observe_bytes):
    assert observe_bytes(b"<html>404</html>", "a.mp4").detections == ("Not media",)


def test_a_header_that_is_cut_off_is_the_files_fault(build, observe_bytes):
    seen = observe_bytes(build(CLEAN).read_bytes()[:4300])
    assert (seen.state, seen.detections) == (("Unreadable",), ("Truncated",))


def test_nothing_to_decode_is_no_failure(build):
    seen = observe_with_probe(build(Matroska((Track(Subtitles(), name="Not forced"),))))
    assert (seen.result, seen.detections, seen.error_shapes) == (True, ("No audio", "No video"), ())


@pytest.mark.parametrize(
    ("step", "code", "logs"),
    [
        ("decode", 255, {}),
        ("decode", 123, {"stderr": "Received > 3 system signals, hard exiting"}),
        ("decode", 1, {"stderr": "Unrecognized option 'filter_threads'."}),
        ("decode", 126, {}),
        ("cues", 127, {"stderr": "mkvextract: error while loading shared libraries: libebml.so"}),
        ("packets", 0, {"stdout": ""}),
        ("packets", 1, {"stdout": ""}),
        ("inventory", 0, {"stdout": "{}"}),
        ("inventory", 1, {"stdout": ""}),
        ("identify", 0, {"stdout": "[1]"}),
    ],
)
def test_a_run_that_ended_for_another_reason_is_refused(tampered, step, code, logs):
    with pytest.raises(Incomplete):
        Probe().read(tampered(step, code, **logs))


@pytest.mark.parametrize(
    ("step", "code", "log", "state"),
    [
        ("decode", -11, "", "signal 11"),
        ("packets", -6, "", "signal 6"),
        ("decode", 1, "Decoder not found", "Undecodable"),
        ("decode", 255, "Error while filtering: Operation not permitted", "Undecodable"),
    ],
)
def test_a_step_that_the_file_broke_is_a_finding(tampered, step, code, log, state):
    seen = Probe().read(tampered(step, code, stderr=log))
    assert (seen.result, seen.failed_operation, seen.state) == (False, step, (state,))


def test_a_run_of_equal_messages_adds_no_shape(build):
    file = build(Remux(CLEAN, "mkv", arguments=("-bsf:a", r"noise=amount=gt(n\,50)")))
    shapes = observe_with_probe(file).error_shapes
    assert shapes
    assert [shape for shape in shapes if "repeated" in shape] == []


@pytest.mark.parametrize(
    ("fault", "tags"),
    [
        (None, ["en", "eng", "ger", "deu", "pt-BR", "zh-Hant-TW", "cmn-Hans", "qab", "zxx", "ENG"]),
        (Detection.MISSING_LANGUAGE, ["", "und", "und-Latn"]),
        (Detection.UNKNOWN_LANGUAGE, ["enc", "xx", "x-private"]),
        (Detection.INVALID_LANGUAGE, ["en_GB", "e", "en-", "123", "en gb", "\u212aor"]),
    ],
)
def test_language_tags(fault, tags):
    assert {tag: language_fault(tag) for tag in tags} == dict.fromkeys(tags, fault)


@given(st.from_regex(r"(-[A-Za-z0-9]{1,8}){1,3}", fullmatch=True), st.sampled_from(["en", "enc"]))
def test_only_the_first_subtag_names_the_language(subtags, language):
    assert language_fault(language + subtags) == language_fault(language)


def test_dolby_vision_from_a_phone():
    seen = observe_with_probe(reference_data("public-media/media3_dolbyVision-hdr.MOV"))
    assert {"Dolby Vision", "HLG"} <= set(seen.detections)


def test_the_manual_lists_every_detection():
    manual = (ROOT / "docs" / "probe.md").read_text()
    assert [each for each in Detection if f"| `{each}" not in manual] == []
