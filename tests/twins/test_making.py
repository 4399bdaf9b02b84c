"""Twins of real files, under `probe` and under small imagined functions."""

import json
import random
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.engine.launcher import HostLauncher
from corpus_tasks.engine.raw import RawCache
from corpus_tasks.media.inventory import Inventory, take_inventory
from corpus_tasks.model.build import Build
from corpus_tasks.model.settings import ReduceSettings
from corpus_tasks.model.twin_names import is_named_for
from corpus_tasks.reduce.gate import Grade
from corpus_tasks.shrinking import runner_of
from corpus_tasks.subjects.probe.subject import Probe, ProbeSettings
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.drafting import draft
from corpus_tasks.twins.facts import PacketFacts, SampleContent, SampleFacts, SampleHeader
from corpus_tasks.twins.making import make_twin, prove_twin
from corpus_tasks.twins.request import NoTwin, TwinRequest
from corpus_tasks.twins.scale import Scale
from synthetic import Builder, from_json
from tests.needs import need_tools

PRIVATE = "Qzvholiday"
SOURCES = "-f lavfi -i testsrc2=s=322x180:r=25:d=1,gblur -f lavfi -i sine=d=1:r=48000"


def encode(target, options):
    words = f"ffmpeg -v error -nostdin {SOURCES} {options}".split()
    subprocess.run([*words, target], cwd=target.parent, check=True)
    return target


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """A file that is private in every place, with a broken picture."""
    need_tools("ffmpeg", "ffprobe", "mkvmerge", "mkvinfo", "mkvextract")
    folder = tmp_path_factory.mktemp("film")
    (folder / "cues.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,600\n{PRIVATE} says hello\n")
    (folder / f"{PRIVATE}.ttf").write_bytes(PRIVATE.encode() * 50)
    chapter = f"[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle={PRIVATE}\n"
    (folder / "meta").write_text(f";FFMETADATA1\ntitle={PRIVATE}\n{PRIVATE}=2019-07-14\n{chapter}")
    path = encode(
        folder / f"{PRIVATE} (2019).mkv",
        "-i cues.srt -i meta -map 0 -map 1 -map 2 -map_metadata 3 -c:v libx264 -c:a ac3 -c:s srt "
        f"-metadata:s:a language=ger -metadata:s:s title={PRIVATE}-Forced "
        f"-attach {PRIVATE}.ttf -metadata:s:t mimetype=font/ttf",
    )
    listing = [
        "ffprobe",
        "-v",
        "error",
        "-select_streams",
        "v",
        "-show_entries",
        "packet=pos",
        "-of",
        "csv=p=0",
    ]
    start = int(subprocess.check_output([*listing, path], text=True).split()[5].strip(","))
    data = bytearray(path.read_bytes())
    data[start + 4 : start + 8] = b"\x7f\x12\x34\x56"  # the length of its NAL unit
    path.write_bytes(data)
    return path


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    build, subject = Build(id="probe", kind="probe"), Probe(ProbeSettings().max_bitrate)
    cache = RawCache(folder / "raw")
    return SubjectRunner(build, subject, HostLauncher(folder), cache, folder / "scratch")


def request_for(runner, path, folder, **more):
    sample = HashedFile.of(path, path.name)
    outbox = folder / f"twin-{random.getrandbits(32)}"
    return TwinRequest(sample, runner.observe(sample), outbox, ReduceSettings(), **more)


@pytest.fixture(scope="module")
def twin(film, probe):
    return make_twin(probe, request_for(probe, film, film.parent))


def test_a_damaged_film_gets_an_exact_twin_that_holds_nothing_of_it(film, probe, twin):
    sample = probe.observe(HashedFile.of(film, film.name))
    assert "Decode-NAL" in sample.decode_subtypes
    assert {"Implied flag", "Attachments", "Tags"} <= {*sample.detections}
    assert (twin.grade, twin.runs) == (Grade.EXACT, 2)
    again = probe.replay(twin.file)
    assert (again.detections, again.error_shapes) == (sample.detections, sample.error_shapes)
    assert twin.file.name.startswith("h264-broken-")
    assert is_named_for(twin.file.name, twin.file.digest)
    assert take_inventory(twin.file.path).languages == take_inventory(film).languages
    public = twin.file.path.read_bytes() + twin.recipe + twin.observation.model_dump_json().encode()
    assert PRIVATE.lower().encode() not in public.lower()
    assert b"2019" not in twin.recipe


def test_the_recipe_alone_gives_the_twin(twin, tmp_path):
    built = Builder(tmp_path).build(from_json(twin.recipe))
    assert built.read_bytes() == twin.file.path.read_bytes()


def test_a_second_search_finds_the_same_twin(film, probe, twin, tmp_path):
    assert make_twin(probe, request_for(probe, film, tmp_path)).file.digest == twin.file.digest


def test_a_known_recipe_costs_one_run_and_keeps_its_bytes(film, probe, twin, tmp_path):
    again = make_twin(probe, request_for(probe, film, tmp_path, known=twin.recipe))
    assert (again.runs, again.file.name) == (1, twin.file.name)


def test_the_guard_refuses_a_file_that_passes_the_gate_and_holds_a_title(film, probe, tmp_path):
    request = request_for(probe, film, tmp_path)
    refused = prove_twin(probe, request, replace(request.sample, name="twin.mkv"), b"{}")
    assert isinstance(refused, NoTwin)
    assert "holds the sample's own" in refused.reason


def test_other_tracks_are_no_twin_though_the_subject_cannot_tell(film, tmp_path):
    runner = runner_of(lambda _: True, tmp_path)
    other = encode(tmp_path / "other.mkv", "-c:v libx264 -c:a flac")
    request = request_for(runner, film, tmp_path)
    refused = prove_twin(runner, request, HashedFile.of(other, other.name), b"{}")
    assert "lacks the audio track (ac3)" in refused.reason


def test_a_subject_that_fails_on_everything_gives_no_twin(tmp_path):
    def fail(_):
        raise ValueError("no licence")

    runner = runner_of(fail, tmp_path)
    sample = encode(tmp_path / "a.flac", "-map 1")
    assert "on healthy files" in make_twin(runner, request_for(runner, sample, tmp_path)).reason


def test_a_codec_that_cannot_be_generated_is_the_reason(tmp_path):
    runner = runner_of(lambda _: True, tmp_path)
    sample = encode(tmp_path / "a.mka", "-map 1 -c:a real_144 -ar 8000")
    refused = make_twin(runner, request_for(runner, sample, tmp_path))
    assert refused == NoTwin("ra_144 audio cannot be generated", runs=0)


def test_a_fact_that_the_subject_needs_is_restored_and_no_other(tmp_path):
    def has_odd_width(path: Path):
        return take_inventory(path).pixels == 322 * 180

    runner = runner_of(has_odd_width, tmp_path)
    sample = encode(tmp_path / "a.avi", "-map 0 -c:v mpeg4")
    twin = make_twin(runner, request_for(runner, sample, tmp_path))
    (video,) = json.loads(twin.recipe)["tracks"]
    assert (twin.grade, video["width"], video.get("kilobits")) == (Grade.EXACT, 322, None)


def test_a_fault_that_the_subject_overlooks_stays(film, tmp_path):
    runner = runner_of(lambda _: False, tmp_path)
    assert from_json(make_twin(runner, request_for(runner, film, tmp_path)).recipe).faults


def test_a_subject_that_never_does_the_same_twice_gives_no_twin(tmp_path):
    answers = iter(
        ["same", "same", *(f"other-{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(600))]
    )
    runner = runner_of(lambda _: next(answers), tmp_path)
    sample = encode(tmp_path / "a.flac", "-map 1")
    assert isinstance(make_twin(runner, request_for(runner, sample, tmp_path)), NoTwin)


@pytest.mark.parametrize("codec", ["eac3", "dts", "truehd"])
def test_the_sound_of_a_disc_is_drafted_with_what_the_encoder_takes(codec, tmp_path):
    track = {"codec_type": "audio", "codec_name": codec, "channels": 8, "sample_rate": "96000"}
    header = SampleHeader(Inventory("matroska,webm"), streams=[track])
    facts = SampleFacts("a.mkv", header, SampleContent({("audio", 0): PacketFacts()}))
    (built,) = take_inventory(Builder(tmp_path).build(draft(facts, Scale()))).tracks
    assert built.format == codec
