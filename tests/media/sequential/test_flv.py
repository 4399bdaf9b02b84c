from corpus_tasks.media.file_reader import FileReader
from corpus_tasks.media.sequential.flv_metadata import Metadata
from corpus_tasks.media.sequential.flv_tags import SCRIPT, TAGS, VIDEO, Role
from corpus_tasks.model.windows import Window
from tests.media.cutting_helpers import H264, TWO, encoded, steps
from tests.media.sequential.clips import played, sample, spliced


def tags(path):
    with path.open("rb") as file:
        return list(TAGS.walk(FileReader(file), 13, path.stat().st_size))


def with_second_part(starting_at):
    second = encoded(".flv", f"-t 4 -s 32x48 {H264} -c:a aac -ac 2")
    data, appended = bytearray(second.read_bytes()), b""
    for tag in tags(second):
        place, time = tag.timed(tag.time + starting_at)
        data[place.start : place.stop] = time
        appended += b"" if tag.kind == SCRIPT else data[tag.offset : tag.stop]
    return sample("flv").read_bytes() + appended


def video_headers(path):
    return sum(tag.kind == VIDEO and tag.role is Role.SEQUENCE_HEADER for tag in tags(path))


def test_a_window_brings_the_latest_headers_and_keeps_a_change_inside_it(tmp_path):
    data = with_second_part(20_200)
    after, _ = spliced("flv", data, [Window(22, 23)], tmp_path)
    across, _ = spliced("flv", data, [Window(19.5, 21)], tmp_path)
    apart, _ = spliced("flv", data, [*TWO, Window(22, 23)], tmp_path)

    assert [video_headers(clip) for clip in (after, across, apart)] == [1, 2, 2]
    assert played(after)[0] == played(apart)[0] == ""
    assert 0 < min(steps(apart)) <= max(steps(apart)) < 0.2


def test_a_clock_that_starts_anew_does_so_in_the_clip(tmp_path):
    clip, _ = spliced("flv", with_second_part(0), [Window(19.5, 21)], tmp_path)
    assert min(steps(clip)) < -0.5
    assert max(tag.time for tag in tags(clip)) < 3000


def test_the_index_names_the_keyframes_of_the_clip(tmp_path):
    clip, _ = spliced("flv", sample("flv").read_bytes(), TWO, tmp_path)
    script, *rest = tags(clip)
    metadata = Metadata(clip.read_bytes()[script.offset : script.stop])

    keyframes = [tag for tag in rest if tag.is_key and tag.role is Role.FRAME]
    assert [offset for offset, _ in metadata.keyframes()] == [tag.offset for tag in keyframes]
    assert metadata.get("filesize") == clip.stat().st_size
