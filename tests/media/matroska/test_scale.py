"""What splicing costs on a 10 GB film, which is a sparse file."""

import os
import tracemalloc

import pytest

from corpus_tasks.media.matroska.splice import splice
from corpus_tasks.model.windows import Window
from tests.media.matroska import ebml_builder as mkv

SECONDS = 5000
PICTURE_BYTES = 2 << 20
SOUNDS_PER_SECOND = 8


def write_film(path, *, cued, attachment_bytes=0):
    """A cluster a second, with one huge picture and a few sounds. Every block has a cue point."""
    tracks = (
        mkv.element(mkv.TRACK, mkv.uint(0xD7, kind), mkv.uint(0x83, kind))
        for kind in (mkv.VIDEO, mkv.AUDIO)
    )
    sections = mkv.element(mkv.INFO) + mkv.element(mkv.TRACKS, *tracks)
    sounds = b"".join(
        mkv.element(mkv.SIMPLE_BLOCK, b"\x82" + ms.to_bytes(2) + b"\x80sound")
        for ms in range(0, 1000, 1000 // SOUNDS_PER_SECOND)
    )
    picture = mkv.header(mkv.SIMPLE_BLOCK, 4 + PICTURE_BYTES) + b"\x81\0\0\x80"

    def seek_head(position):
        entry = mkv.uint(mkv.SEEK_ID, mkv.CUES), mkv.uint(mkv.SEEK_POSITION, position, 8)
        return mkv.element(mkv.SEEK_HEAD, mkv.element(mkv.SEEK, *entry)) if cued else b""

    with path.open("wb") as file:
        body = file.write(mkv.HEAD + mkv.header(mkv.SEGMENT, None))
        file.write(seek_head(0) + sections + mkv.header(mkv.ATTACHMENTS, attachment_bytes))
        file.seek(attachment_bytes, os.SEEK_CUR)
        points = []
        for time in range(0, SECONDS * 1000, 1000):
            for index in range(SOUNDS_PER_SECOND * cued):
                sound = mkv.Packet(mkv.AUDIO, time + index * 1000 // SOUNDS_PER_SECOND, True, b"")
                relative = 6 + index * len(sounds) // SOUNDS_PER_SECOND
                points.append(mkv.cue_point(sound, file.tell() - body, relative))
            content = mkv.uint(mkv.TIMESTAMP, time, 4) + sounds + picture
            file.write(mkv.header(mkv.CLUSTER, len(content) + PICTURE_BYTES) + content)
            file.seek(PICTURE_BYTES, os.SEEK_CUR)
        position = file.tell() - body
        file.write(mkv.element(mkv.CUES if cued else mkv.TAGS, *points))
        file.seek(body)
        file.write(seek_head(position))
    assert path.stat().st_size > 10**10


@pytest.fixture
def sample(tmp_path):
    yield tmp_path / "film.mkv"
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.fixture
def reads(monkeypatch):
    sizes, pread = [], os.pread

    def counted(*arguments):
        sizes.append(len(data := pread(*arguments)))
        return data

    monkeypatch.setattr(os, "pread", counted)
    return sizes


def test_with_cues_the_cost_follows_the_clip(sample, reads):
    write_film(sample, cued=True)
    clip = sample.with_name("clip.mkv")

    assert splice(sample, [Window(3210.2, 3210.9)], clip) == (Window(3210, 3211),)

    assert not mkv.faults(mkv.read(clip.read_bytes()))
    assert PICTURE_BYTES < clip.stat().st_size < PICTURE_BYTES + 1000
    # The cues alone are a megabyte, and hopping over the clusters takes several reads for each.
    assert PICTURE_BYTES < sum(reads) < PICTURE_BYTES + 100_000
    assert len(reads) < SECONDS


def test_without_cues_only_the_headers_of_clusters_are_read(sample, reads):
    write_film(sample, cued=False)
    splice(sample, [Window(3210.2, 3210.9)], sample.with_name("clip.mkv"))
    assert PICTURE_BYTES < sum(reads) < PICTURE_BYTES + 100 * SECONDS


def test_memory_stays_flat_through_a_large_window_and_a_large_attachment(sample):
    write_film(sample, cued=False, attachment_bytes=30 << 20)
    clip = sample.with_name("clip.mkv")
    tracemalloc.start()
    try:
        splice(sample, [Window(100, 115)], clip)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert clip.stat().st_size > 60 << 20
    assert peak < 5 << 20
