"""The splicer on hand-built files, where every byte and every packet is known."""

import struct
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tasks.errors import CannotCut
from corpus_tasks.media.matroska.splice import splice
from corpus_tasks.model.windows import Window, merged
from tests.media.matroska import ebml_builder as mkv
from tests.media.matroska.ebml_builder import (
    AUDIO,
    CLUSTER,
    CUES,
    SECOND_VIDEO,
    SUBTITLES,
    VIDEO,
    Film,
)

ORDERS = [
    mkv.USUAL,
    (mkv.INFO, mkv.TRACKS, CLUSTER, mkv.TAGS),
    (mkv.SEEK_HEAD, mkv.INFO, mkv.TRACKS, CUES, CLUSTER, mkv.ATTACHMENTS),
    (mkv.SEEK_HEAD, mkv.INFO, mkv.VOID, CLUSTER, CUES, mkv.TRACKS, mkv.TAGS, mkv.SEEK_HEAD),
]
films = st.builds(
    Film,
    seconds=st.just(14),
    order=st.sampled_from(ORDERS),
    tracks=st.sampled_from(
        [(VIDEO, AUDIO, SUBTITLES), (VIDEO,), (AUDIO,), (VIDEO, AUDIO, SECOND_VIDEO)]
    ),
    gop_ms=st.sampled_from([400, 2000, 6000]),
    cluster_ms=st.sampled_from([200, 1300, 3000]),
    origin_ms=st.sampled_from([0, 90_000]),
    ticks_per_ms=st.sampled_from([1, 10]),
    lace=st.sampled_from([1, 8]),
    groups=st.booleans(),
    crc=st.booleans(),
    sized=st.booleans(),
    positions=st.booleans(),
    cue_every=st.sampled_from([1, 1000]),
)
windows = st.lists(
    st.tuples(st.integers(0, 13_500), st.integers(300, 2000)), min_size=1, max_size=3
).map(lambda spans: merged(Window(at / 1000, (at + length) / 1000) for at, length in spans))


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    folder = tmp_path_factory.mktemp("splice")

    def cut(data, *spans):
        (folder / "sample.mkv").write_bytes(data)
        kept = splice(folder / "sample.mkv", [Window(*span) for span in spans], folder / "clip.mkv")
        assert (folder / "sample.mkv").read_bytes() == data
        return (folder / "clip.mkv").read_bytes(), kept

    return cut


def shown(clip, track):
    return sorted(packet.source_ms for packet in mkv.packets(mkv.read(clip), track))


def cluster_at(segment, ms):
    return [node for node in segment.all(CLUSTER) if node.value(mkv.TIMESTAMP) <= ms][-1]


@settings(max_examples=120)
@given(films, windows)
def test_a_sound_file_gives_a_sound_clip_of_its_own_packets(cut, film, spans):
    data = film.build()
    source = mkv.read(data)
    assert not mkv.faults(source)

    clip_data, kept = cut(data, *spans)
    clip = mkv.read(clip_data)

    assert not mkv.faults(clip)
    assert mkv.outline(clip) == mkv.outline(source)
    untouched = (mkv.TRACKS, mkv.TAGS, mkv.CHAPTERS, mkv.ATTACHMENTS, mkv.VOID)
    assert [n.raw for n in clip.all(*untouched)] == [n.raw for n in source.all(*untouched)]
    held, own = ([p.payload for p in mkv.packets(segment)] for segment in (clip, source))
    assert held == list(filter(set(held).__contains__, own))
    for packet in mkv.packets(source):
        if any(start <= packet.source_ms / 1000 < end for start, end in (*spans, *kept)):
            assert packet.payload in held
    assert min(packet.time for packet in mkv.packets(clip)) == film.ticks(0)


@settings(max_examples=80)
@given(films, windows)
def test_tracks_stay_in_step_and_never_overlap_at_a_join(cut, film, spans):
    clip_data, kept = cut(film.build(), *spans)
    clip = mkv.read(clip_data)

    shifts = {film.ticks(packet.source_ms) - packet.time for packet in mkv.packets(clip)}
    assert len(shifts) <= len(kept)
    steps = {VIDEO: mkv.FRAME_MS, SECOND_VIDEO: mkv.FRAME_MS, AUDIO: mkv.AUDIO_MS * film.lace}
    for track, step in steps.items():
        in_order = sorted(mkv.packets(clip, track), key=lambda packet: packet.source_ms)
        assert all(packet.keyframe for packet in in_order[:1])
        for before, after in pairwise(in_order):
            assert after.time - before.time >= step * film.ticks_per_ms
            assert after.keyframe or after.source_ms - before.source_ms == step
            if track == VIDEO:
                assert (after.time - before.time) % (step * film.ticks_per_ms) == 0


@settings(max_examples=20)
@given(films)
def test_a_window_over_everything_changes_nothing_but_the_duration(cut, film):
    data = film.build()
    clip, _ = cut(data, (0, float("inf")))
    (info,) = mkv.read(data).all(mkv.INFO)
    assert (clip[: info.start], clip[info.end :]) == (data[: info.start], data[info.end :])


def test_a_clip_holds_no_more_than_it_must(cut):
    clip, kept = cut(Film(cluster_ms=5000).build(), (8.5, 8.6))
    # From the keyframe in mid-cluster to the P-frame that the B-frames at 8.52 and 8.56 need.
    assert shown(clip, VIDEO) == list(range(8000, 8601, 40))
    assert shown(clip, AUDIO) == list(range(8000, 8640, 32))
    assert kept == (Window(8, 8.64),)
    assert struct.unpack(">d", mkv.read(clip).all(mkv.DURATION)[0].content) == (640,)


def test_the_keyframe_may_be_many_clusters_back(cut):
    _, kept = cut(Film(seconds=40, gop_ms=16_000, cluster_ms=200).build(), (31, 31.1))
    assert kept[0].start == 16


def test_a_join_closes_the_gap(cut):
    clip, _ = cut(Film().build(), (4, 5), (16, 17))
    times = sorted(packet.time for packet in mkv.packets(mkv.read(clip), VIDEO))
    assert max(b - a for a, b in pairwise(times)) <= 2 * mkv.FRAME_MS


def test_windows_in_one_gop_become_one(cut):
    _, kept = cut(Film().build(), (4.1, 4.2), (5.5, 5.6))
    assert [span.start for span in kept] == [4]


def test_a_window_past_the_end_reports_where_the_packets_stop(cut):
    assert cut(Film().build(), (19, 50), (60, 70))[1] == (Window(18, 20),)


@pytest.mark.parametrize("spans", [[], [(21, 30)]])
def test_windows_without_a_packet_are_refused(cut, spans):
    with pytest.raises(CannotCut, match=r"sample\.mkv cannot be spliced: no packet"):
        cut(Film().build(), *spans)


def test_the_sample_is_never_the_target(tmp_path):
    sample, data = tmp_path / "sample.mkv", Film().build()
    sample.write_bytes(data)
    with pytest.raises(CannotCut, match="would replace it"):
        splice(sample, [Window(0, 1)], sample)
    assert sample.read_bytes() == data


@pytest.mark.parametrize("wild", [b"\x00\x10", b"\xff\x00"])
def test_a_cluster_with_a_wild_time_stays_in_its_window(cut, wild):
    data = Film().build()
    stamp = cluster_at(mkv.read(data), 10_500).all(mkv.TIMESTAMP)[0]
    clip, _ = cut(mkv.overwritten(data, stamp.body, wild), (8, 13))
    assert shown(clip, VIDEO)[:125] == list(range(8000, 13_000, 40))
    times = [packet.time for packet in mkv.packets(mkv.read(clip), AUDIO)]
    assert times != sorted(times)


@pytest.mark.parametrize("kind", [mkv.SEEK_HEAD, mkv.INFO, CLUSTER, CUES])
def test_a_wrong_crc_stays_wrong(cut, kind):
    data = Film(crc=True).build()
    source = mkv.read(data)
    node = cluster_at(source, 10_500) if kind == CLUSTER else source.all(kind)[0]
    clip, _ = cut(mkv.overwritten(data, node.body + 2, b"oops"), (10, 11))
    assert mkv.faults(mkv.read(clip)) == {f"CRC of {kind:x}"}


@pytest.mark.parametrize("error", [-3000, -1, 2, 10**6])
def test_a_seek_entry_that_misses_still_misses(cut, error):
    data = Film().build()
    (seek,) = (node for node in mkv.read(data).all(mkv.SEEK) if node.value(mkv.SEEK_ID) == CUES)
    wrong = (seek.value(mkv.SEEK_POSITION) + error).to_bytes(4)
    clip, _ = cut(mkv.overwritten(data, seek.all(mkv.SEEK_POSITION)[0].body, wrong), (10, 11))
    assert mkv.faults(mkv.read(clip)) == {f"seek to {CUES:x}"}


def test_cues_that_no_seek_head_names_stay_unnamed(cut):
    clip = mkv.read(cut(Film(unlisted=(CUES,)).build(), (10, 11))[0])
    assert CUES not in [seek.value(mkv.SEEK_ID) for seek in clip.all(mkv.SEEK)]
    assert clip.all(mkv.POINT)
    assert not mkv.faults(clip)


@pytest.mark.parametrize(
    ("broken", "span", "expected"),
    [(slice(None), (10, 11), {"cue"}), (slice(5, 6), (10, 11), {"cue"}), (slice(1), (4, 5), set())],
)
def test_wrong_cue_points_stay_wrong_where_they_are_kept(cut, broken, span, expected):
    data = Film().build()
    for node in mkv.read(data).all(mkv.CUE_CLUSTER)[broken]:
        data = mkv.overwritten(data, node.body, (int.from_bytes(node.content) + 7).to_bytes(5))
    assert mkv.faults(mkv.read(cut(data, span)[0])) == expected


def test_a_duration_that_promises_too_much_still_does(cut):
    data = Film().build()
    data = mkv.overwritten(data, mkv.read(data).all(mkv.DURATION)[0].body, struct.pack(">d", 80e3))
    (duration,) = mkv.read(cut(data, (4, 5))[0]).all(mkv.DURATION)
    assert struct.unpack(">d", duration.content)[0] == pytest.approx(61_000, abs=100)


@pytest.mark.parametrize("sized", [True, False])
@pytest.mark.parametrize("where", ["block", "cluster header"])
def test_damage_is_kept_inside_a_window_and_skipped_outside(cut, sized, where):
    data = Film(sized=sized).build()
    cluster = cluster_at(mkv.read(data), 10_500)
    garbage = b"\0" + bytes(range(1, 250)) * 4
    start = cluster.children[20].start if where == "block" else cluster.start
    data = mkv.overwritten(data, start, garbage)

    inside, _ = cut(data, (10, 13))
    assert garbage in inside
    assert b"1@12800 " in inside
    outside, _ = cut(data, (8, 9), (14, 15))
    assert not mkv.faults(mkv.read(outside))


@pytest.mark.parametrize("sized", [True, False])
@pytest.mark.parametrize("span", [(2, 3), (14, 60)])
def test_a_cut_off_file_ends_in_the_same_partial_block(cut, sized, span):
    whole = Film(sized=sized).build()
    block = cluster_at(mkv.read(whole), 15_000).children[20]
    clip, _ = cut(whole[: block.end - 2], span)
    assert clip.endswith(block.raw[:-2])
    # Given back the bytes that the sample lost, the clip is whole: it lacks exactly as many.
    assert mkv.outline(mkv.read(clip + whole[block.end - 2 :])) == mkv.USUAL


def test_a_file_cut_off_in_its_cues_stays_so(cut):
    whole = Film().build()
    (cues,) = mkv.read(whole).all(CUES)
    clip, _ = cut(whole[: cues.start + 50], (2, 3))
    assert clip.endswith(cues.raw[:50])
    assert mkv.outline(mkv.read(clip + whole[cues.start + 50 :])) == mkv.USUAL


@pytest.mark.parametrize("film", [Film(), Film(order=ORDERS[1][:-1], sized=False)])
def test_a_little_of_the_trailing_garbage_stays(cut, film):
    clean, _ = cut(film.build(), (19, 30))
    assert cut(film.build() + bytes(10**6), (19, 30))[0] == clean + bytes(4096)


def test_two_files_end_to_end_are_refused(cut):
    with pytest.raises(CannotCut, match="goes on after its segment"):
        cut(Film().build() * 2, (0, 1))


SMALL_FILES = [
    Film(seconds=3, gop_ms=400, cluster_ms=500, order=order, **options).build()
    for order in ORDERS
    for options in ({"crc": True, "groups": True, "positions": True}, {"sized": False, "lace": 4})
]
# Half of the harm goes to either end, where the pointers and the sizes that matter most are.
offsets = st.integers(-400, 400) | st.integers(0, 10_000)
harm = st.tuples(offsets, st.integers(0, 12), st.binary(max_size=12))


@settings(max_examples=300)
@given(st.sampled_from(SMALL_FILES), st.lists(harm, min_size=1, max_size=6), st.none() | offsets)
def test_damaged_input_is_cut_or_refused_the_same_way_each_time(cut, data, harms, end):
    for offset, count, new in harms:
        offset %= len(data)
        data = data[:offset] + new + data[offset + count :]

    def attempt():
        try:
            return cut(data[:end], (0.5, 0.7), (2.1, 9))
        except CannotCut as refusal:
            return str(refusal)

    assert attempt() == attempt()


@given(st.sampled_from([b"", mkv.HEAD, mkv.HEAD + mkv.header(mkv.SEGMENT, None)]), st.binary())
def test_random_input_is_refused(cut, head, rest):
    with pytest.raises(CannotCut):
        cut(head + rest, (0, 1))
