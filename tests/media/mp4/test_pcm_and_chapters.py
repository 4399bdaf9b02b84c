import pytest

from corpus_tasks.media.frame_choice import moment_at
from corpus_tasks.media.inventory import take_inventory
from corpus_tasks.media.mp4.splice import splice
from corpus_tasks.model.windows import Window
from media_common.mp4_boxes import find_all
from tests.media.cutting_helpers import (
    H264,
    assert_faithful,
    encoded,
    ffmpeg,
    ffprobe,
    payloads,
    payloads_shown_in,
)

LONG = (Window(1.2, 8.1), Window(12.4, 12.5), Window(19.5, 30))
TABLES = (b"moov", b"trak", b"mdia", b"minf", b"stbl")


@pytest.mark.parametrize(
    ("options", "is_old"),
    [
        (f"{H264} -c:a pcm_s16le -timecode 01:00:00:00", False),
        ("-vn -c:a pcm_s24be -ac 2", True),
        ("-vn -c:a pcm_mulaw", True),
    ],
    ids=["with video", "old sizes", "one byte"],
)
def test_uncompressed_sound_keeps_its_packets(options, is_old, tmp_path):
    sample, clip = tmp_path / "sample.mov", tmp_path / "clip.mov"
    data = bytearray(encoded(".mov", options).read_bytes())
    if is_old:
        (stsz,) = find_all(data, *TABLES, b"stsz")
        data[stsz.body + 4 : stsz.body + 8] = (1).to_bytes(4)
    sample.write_bytes(data)
    kept = splice(sample, LONG, clip)

    seconds = sum(window.seconds for window in kept)
    assert_faithful(clip, sample)
    assert payloads_shown_in(sample, LONG) <= payloads(clip) <= payloads(sample)
    assert take_inventory(clip).seconds == pytest.approx(seconds, abs=0.15)
    assert clip.stat().st_size < 1.2 * len(data) * seconds / 20


def test_a_moment_of_each_chapter_keeps_each_chapter_once(tmp_path):
    sample, clip, listing = (tmp_path / name for name in ("a.m4b", "b.m4b", "chapters"))
    entries = (f"[CHAPTER]\nTIMEBASE=1/5\nSTART={n}\nEND={n + 1}\ntitle={n}\n" for n in range(100))
    listing.write_text(";FFMETADATA1\n" + "".join(entries))
    ffmpeg("-i", encoded(".mp4", f"{H264} -c:a aac"), "-i", listing, "-vn", "-c", "copy", sample)
    kept = splice(sample, [moment_at(n / 5) for n in range(100)], clip)

    in_track = ffprobe(clip, "-show_chapters")["chapters"]
    clip.write_bytes(clip.read_bytes().replace(b"tref", b"free"))
    in_list = ffprobe(clip, "-show_chapters")["chapters"]
    for chapters in (in_track, in_list):
        assert [chapter["tags"]["title"] for chapter in chapters] == [str(n) for n in range(100)]
    starts = [[float(c["start_time"]) for c in chapters] for chapters in (in_track, in_list)]
    assert starts[0] == pytest.approx(starts[1], abs=0.03)
    assert starts[1][-1] < sum(window.seconds for window in kept) < 5
