"""Sites in real files, with both versions of ffmpeg: they hold the fault, and are tight."""

import os
import subprocess
from dataclasses import dataclass, field, replace

import pytest

from corpus_tasks.media.scan.locators import locate, scanned_seconds
from corpus_tasks.media.scan.spans import MAX_SITES
from corpus_tasks.media.scan.steps import DECODE, decode_step, packet_step
from corpus_tasks.model.windows import Topic
from synthetic import (
    FIXTURES,
    Audio,
    BadNalLength,
    BrokenAudio,
    BrokenSlice,
    Builder,
    Damaged,
    Matroska,
    Options,
    Remux,
    RepeatedAudioTimestamps,
    RepeatedVideoTimestamps,
    Span,
    Subtitles,
    Truncated,
    Video,
)
from tests.needs import need_tools, other_ffmpeg
from tests.observing import raw_output

OPTIONS = Options(seconds=8)
CLEAN = Matroska()
IN_ORDER = Matroska((Video(b_frames=0), Audio()))


@dataclass(frozen=True)
class Scans:
    makers: tuple = (packet_step, decode_step)
    config: dict = field(default_factory=dict)

    def steps(self, view):
        return [make(view.alias) for make in self.makers]


BOTH, PACKETS_ONLY = Scans(), Scans((packet_step,))


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe", "mkvmerge")
    builder = Builder(tmp_path_factory.mktemp("media"))
    return lambda recipe: builder.build(recipe, OPTIONS)


@pytest.fixture(params=["ffmpeg on PATH", "other ffmpeg"])
def sites(request):
    """The sites of one topic. Only the scans use the other ffmpeg, so the media are the same."""
    path = os.environ["PATH"]
    if request.param == "other ffmpeg":
        path = f"{other_ffmpeg()}{os.pathsep}{path}"

    def find(file, topic, scans=BOTH):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PATH", path)
            with raw_output(scans, file) as raw:
                return [site for site in locate(raw) if site.topic == topic]

    return find


def changed_packet(intact, damaged):
    """The time of the one packet whose bytes differ, by ffprobe's hashes."""

    def packets(file):
        entries = ("-show_entries", "packet=pts_time,data_hash", "-show_data_hash", "crc32")
        argv = ("ffprobe", "-v", "quiet", "-of", "csv=p=0", *entries, file)
        return set(subprocess.check_output(argv, text=True).split())

    (packet,) = packets(damaged) - packets(intact)
    return float(packet.split(",")[0])


def assert_all_hold(found, second, *, within):
    assert found
    for site in found:
        assert site.window.start <= second <= site.window.end, site
        assert site.window.seconds < within, site


@pytest.mark.parametrize(
    ("damage", "within"),
    [(BrokenSlice(5.3), 0.8), (BadNalLength(5.3), 1.2), (BrokenAudio(5.3), 0.6)],
)
def test_an_error_is_dated_to_its_packet(build, sites, damage, within):
    damaged = build(Damaged(CLEAN, (damage,)))
    second = changed_packet(build(CLEAN), damaged)
    assert_all_hold(sites(damaged, Topic.DECODE_ERROR), second, within=within)


@pytest.mark.parametrize(("damage", "part"), [(BadNalLength, "NAL"), (BrokenAudio, "ac3")])
def test_a_decoder_that_runs_ahead_of_slow_filters_is_still_dated(build, sites, damage, part):
    def slow_decode(file):
        step = decode_step(file)
        brakes = {"settb": "realtime=speed=16,", "aselect": "arealtime=speed=16,"}
        argv = (brakes.get(word.partition("=")[0], "") + word for word in step.argv)
        return replace(step, argv=tuple(argv))

    damaged = build(Damaged(IN_ORDER, (damage(5.3),)))
    found = sites(damaged, Topic.DECODE_ERROR, Scans((packet_step, slow_decode)))
    assert any(part in site.label for site in found)
    assert_all_hold(found, changed_packet(build(IN_ORDER), damaged), within=1.2)


@pytest.mark.parametrize(
    ("container", "offset"), [("mp4", "0"), ("mkv", "20000"), ("ts", "0"), ("ts", "95440")]
)
def test_times_count_from_the_first_timestamp_even_across_a_wrap(build, sites, container, offset):
    damaged = Damaged(CLEAN, (BrokenSlice(5.3),))
    moved = build(Remux(damaged, container, arguments=("-output_ts_offset", offset)))
    second = changed_packet(build(CLEAN), build(damaged))
    assert_all_hold(sites(moved, Topic.DECODE_ERROR), second, within=0.8)


def test_an_error_is_dated_by_its_own_track_after_another_has_ended(build, sites):
    intact = Matroska((Video(), Audio(), Audio(until=1)))
    damaged = build(Damaged(intact, (BrokenAudio(6.5),)))
    second = changed_packet(build(intact), damaged)
    assert_all_hold(sites(damaged, Topic.DECODE_ERROR), second, within=0.6)


def test_the_packet_scan_alone_dates_a_hole(build, sites, tmp_path):
    content = bytearray(build(CLEAN).read_bytes())
    at = len(content) * 9 // 16
    content[at : at + 6000] = bytes(6000)
    (file := tmp_path / "hole.mkv").write_bytes(content)
    assert_all_hold(sites(file, Topic.DECODE_ERROR, PACKETS_ONLY), 4.7, within=1.2)


@pytest.mark.parametrize(
    ("damage", "label"),
    [(RepeatedVideoTimestamps(5, packets=6), "0/video"), (RepeatedAudioTimestamps(5), "1/audio")],
)
def test_a_timestamp_fault_is_one_site(build, sites, damage, label):
    (site,) = sites(build(Damaged(IN_ORDER, (damage,))), Topic.TIMESTAMPS, PACKETS_ONLY)
    assert site.label == label
    assert site.window == pytest.approx((5.03, 5.03), abs=0.03)


def test_captions_are_spans(build, sites):
    file = build(Matroska((Video(captions=Span(3, 6)), Audio())))
    (site,) = sites(file, Topic.CAPTIONS)
    assert site.window == pytest.approx((3, 6), abs=0.2)


def test_interlacing_is_flagged_in_one_span_and_measured_in_another(build, sites):
    file = build(Matroska((Video(combed=(Span(3, 5),), interlaced_flag=True), Audio())))
    flagged, measured = sites(file, Topic.INTERLACED)
    assert (flagged.label, measured.label) == ("flagged", "measured")
    assert flagged.window == pytest.approx((0, 8), abs=0.2)
    assert measured.window == pytest.approx((3, 5), abs=0.1)


@pytest.mark.parametrize("container", ["mkv", "ts"])
def test_a_cut_off_end_is_the_last_packets(build, sites, container):
    file = build(Damaged(Remux(CLEAN, container), (Truncated(5.55),)))
    (site,) = sites(file, Topic.CUT_OFF, PACKETS_ONLY)
    with raw_output(PACKETS_ONLY, file) as raw:
        assert 5 < scanned_seconds(raw) < 6
        assert site.window.end == pytest.approx(scanned_seconds(raw), abs=0.01)
    assert site.window.seconds < 0.7


def test_a_clean_file_has_only_its_peak_and_the_start_of_each_track(build):
    with raw_output(BOTH, build(Matroska((Video(), Audio(), Subtitles())))) as raw:
        found = locate(raw, {*Topic} - {Topic.TRACK})
    assert [(site.topic, site.label) for site in found] == [
        (Topic.BITRATE, ""),
        *((Topic.TRACK_START, label) for label in ("0/video", "1/audio", "2/subtitle")),
    ]
    assert all(site.window.end < 0.01 for site in found[1:])


def test_the_bitrate_peak_is_the_heaviest_second(build, sites):
    (site,) = sites(build(FIXTURES["bitrate-peak"].recipe), Topic.BITRATE, PACKETS_ONLY)
    assert site.window == pytest.approx((1, 2), abs=0.1)


def test_a_transport_streams_length_counts_on_where_its_clock_is_set_back(build, tmp_path):
    (twice := tmp_path / "twice.ts").write_bytes(build(Remux(CLEAN, "ts")).read_bytes() * 2)
    with raw_output(PACKETS_ONLY, twice) as raw:
        assert scanned_seconds(raw) == pytest.approx(16, abs=0.3)


def test_packets_without_timestamps_have_a_length(build):
    with raw_output(PACKETS_ONLY, build(FIXTURES["avi-missing-timestamps"].recipe)) as raw:
        assert DECODE not in raw.exit_codes
        assert scanned_seconds(raw) == pytest.approx(8, abs=0.15)


def test_a_file_full_of_errors_has_few_sites(build):
    noisy = Remux(CLEAN, "mkv", arguments=("-bsf:a", "noise=amount=8"))
    with raw_output(BOTH, build(noisy)) as raw:
        labels = [site.label for site in locate(raw) if site.topic == Topic.DECODE_ERROR]
    assert max(map(labels.count, labels)) == MAX_SITES


def test_what_is_not_media_has_no_sites(build):
    with raw_output(BOTH, build(FIXTURES["not-media"].recipe)) as raw:
        assert (locate(raw), scanned_seconds(raw)) == ([], 0)
