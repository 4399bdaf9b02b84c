"""A dropper takes out what it is told to, and leaves a file that decodes to the same packets."""

import random
import subprocess
from contextlib import suppress

import pytest

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.dropping.contents import contents_of
from corpus_tasks.media.dropping.droppers import droppers_for
from corpus_tasks.media.dropping.parts import PartKind
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.matroska.cues import Cues
from corpus_tasks.media.matroska.ebml import EbmlFile, Id
from corpus_tasks.media.matroska.segment import Segment, seek_target
from tests.needs import need_tools

FILM = "-f lavfi -i testsrc2=s=64x48:r=10:d=3 -f lavfi -i sine=d=3:r=22050 -c:v libx264 -g 10 -bf 0"
SOUND = "-f lavfi -i sine=d=2:r=22050"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe")
    folder = tmp_path_factory.mktemp("droppers")

    def make(suffix):
        if not (path := folder / f"whole.{suffix}").exists():
            recipe = SOUND if suffix in ("mp3", "flac") else f"{FILM} -c:a aac"
            ffmpeg(*recipe.split(), "-metadata", "title=Private title", path)
        return path

    return make


def ffmpeg(*words):
    done = subprocess.run(["ffmpeg", "-v", "error", *words], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def frames(path):
    listing = ffmpeg("-i", path, "-map", "0:0", "-vsync", "passthrough", "-f", "framemd5", "-")
    return [line.split()[-1] for line in listing.splitlines() if line[0] != "#"]


def dropper_of(path):
    first, *others = droppers_for(take_inventory(path).container)
    return others[0] if path.suffix == ".flac" else first


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts", "flv"])
def test_a_track_tags_and_packets_go(made, tmp_path, suffix):
    source, target = made(suffix), tmp_path / "fewer"
    parts = [*(dropper := dropper_of(source)).parts(source)]
    video, audio = (part for part in parts if part.kind is PartKind.TRACK)
    pictures = [p for p in parts if p.kind is PartKind.PACKET and p.track == video.track]
    assert [at for at, packet in enumerate(pictures) if packet.keyframe] == [0, 10, 20]
    tags = [part for part in parts if part.kind is PartKind.TAGS]
    dropper.write_without(source, {audio, *tags, *pictures[:10], *pictures[14:20]}, target)
    whole = frames(source)
    assert frames(target) == whole[10:14] + whole[20:]
    assert b"Private title" in source.read_bytes()
    assert b"Private title" not in target.read_bytes()
    assert [(track.kind, track.packets) for track in contents_of(target).tracks] == [("video", 14)]


@pytest.mark.parametrize("suffix", ["mp3", "flac"])
def test_tags_go_and_the_sound_keeps_its_bytes(made, tmp_path, suffix):
    source, target = made(suffix), tmp_path / "fewer"
    (dropper := dropper_of(source)).write_without(source, {*dropper.parts(source)}, target)
    assert "title=Private title" in contents_of(source).tags
    assert b"Private title" not in target.read_bytes()
    assert source.read_bytes().endswith(target.read_bytes()[50:])
    assert frames(target) == frames(source)


def test_matroska_cues_and_seek_heads_lead_to_what_has_moved(made, tmp_path):
    source, target = made("mkv"), tmp_path / "fewer"
    parts = [*(dropper := dropper_of(source)).parts(source)]
    audio = [part for part in parts if part.kind is PartKind.TRACK][1]
    dropper.write_without(source, {audio, *(p for p in parts if p.kind is PartKind.TAGS)}, target)
    with target.open("rb") as opened:
        segment = Segment.find(file := EbmlFile(opened))
        sections = {each.id: each for each in file.children(segment.element)}
        seeks = [seek_target(segment, e) for e in file.children(sections[Id.SEEK_HEAD], Id.SEEK)]
        assert {file.element(offset).id: named for named, offset in seeks} == {
            each: each for each in (Id.INFO, Id.TRACKS, Id.CUES)
        }
        points = [*Cues(segment, sections[Id.CUES]).around(0)]
        assert [segment.has_cluster_at(point.cluster) for point in points] == [True] * 3


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts", "mp3", "flac"])
def test_damage_raises_nothing_but_cannot_cut(made, tmp_path, suffix):
    dropper, chance = dropper_of(made(suffix)), random.Random(suffix)
    source, written = tmp_path / "damaged", 0
    for _ in range(30):
        data = bytearray(made(suffix).read_bytes())
        for _ in range(6):
            data[chance.randrange(-1500, 1500)] = chance.randrange(256)
        source.write_bytes(data[: chance.choice([len(data), chance.randrange(len(data))])])
        with suppress(CannotCut):
            dropped = {part for part in dropper.parts(source) if chance.random() < 0.3}
            dropper.write_without(source, dropped, tmp_path / "fewer")
            written += 1
    assert written


def test_uncompressed_sound_closes_up(tmp_path):
    source, target = tmp_path / "whole.mov", tmp_path / "fewer"
    ffmpeg(*SOUND.split(), "-c:a", "pcm_s16le", source)
    dropper = dropper_of(source)
    packets = [part for part in dropper.parts(source) if part.kind is PartKind.PACKET]
    dropper.write_without(source, {*packets[1:-1]}, target)
    (track,) = contents_of(target).tracks
    claimed = take_inventory(target).seconds
    ticks = (packets[0].size + packets[-1].size) / 2
    assert (track.seconds, claimed) == pytest.approx((ticks / 22050,) * 2, abs=0.002)
