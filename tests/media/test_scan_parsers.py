"""The scans' parsers, on output that the tests write."""

import contextlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import Incomplete
from corpus_tasks.media.scan.frames import Frames
from corpus_tasks.media.scan.idet_checks import FIELD_ORDER
from corpus_tasks.media.scan.locators import locate
from corpus_tasks.media.scan.logs import Tick, decode_log
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.scan.spans import MAX_SITES, Spans

HEADER = [
    "stream,0,h264,video,1/1000,0",
    "stream,1,ac3,audio,1/1000,0",
    'format,"matroska,webm",0.000000,99999',
]


@contextlib.contextmanager
def output(packets, **logs):
    files = {"packets_stdout": [*packets, *HEADER], **logs}
    with tempfile.TemporaryDirectory() as name:
        for file, lines in files.items():
            Path(name, file.replace("_", ".")).write_text("".join(f"{line}\n" for line in lines))
        view = View(Path("/media"), Path("/out"), Path("/config"), "a.mkv")
        yield RawOutput(Path(name), view, {"packets": 0, "decode": 0}, 0)


def packet(stream, pts, duration=40, size=100):
    return f"packet,{stream},{pts},N/A,{duration},{size},N/A,__"


def stamp(pts):
    return f"frame:7    pts:{pts:<7} pts_time:0.5"


def faults(packets):
    with output(packets) as raw:
        return [fault for timeline in Scan(raw).timelines for fault in timeline.faults]


@given(st.data(), st.lists(st.from_regex(r"[a-z]+( [a-z]+)?", fullmatch=True), max_size=5))
def test_ticks_that_fall_within_messages_leave_them_whole(data, texts):
    writes = [part for text in texts for part in ("[h264 @ 0x1] ", f"{text}\n")]
    times = data.draw(st.lists(st.integers(-(10**6), 10**9), max_size=5))
    for milliseconds in times:
        for part in (f"{stamp(milliseconds * 10 + 3)}\n", "tick=1\n"):
            writes.insert(data.draw(st.integers(0, len(writes))), part)
    events = list(decode_log("".join(writes).splitlines(), start=0))
    assert [e for e in events if isinstance(e, str)] == [f"[h264 @ 0x1] {text}" for text in texts]
    ticks = sorted(e for e in events if isinstance(e, Tick))
    assert ticks == [Tick(milliseconds / 1000, 3) for milliseconds in sorted(times)]


@given(st.lists(st.tuples(st.integers(1, 400), st.integers(1, 5000)), min_size=1, max_size=60))
def test_the_peak_is_the_heaviest_of_all_seconds(steps):
    times = [5 * sum(gap for gap, _ in steps[: count + 1]) for count in range(len(steps))]
    sized = [(time, size) for time, (_, size) in zip(times, steps, strict=True)]
    heaviest = max(sum(size for t, size in sized if 0 <= t - start < 1000) for start in times)
    with output([packet(0, time, size=size) for time, size in sized]) as raw:
        assert Scan(raw).timelines[0].peak.bits == heaviest * 8


@given(st.lists(st.integers(1, 17).flatmap(lambda n: st.permutations(range(n))), max_size=8))
def test_reordered_pictures_are_no_fault(groups):
    order = []
    for group in groups:
        order += [len(order) + place for place in group]
    assert faults([packet(0, frame * 40) for frame in order]) == []


def test_a_jump_back_is_a_fault_where_it_leaves():
    assert faults([packet(0, 5000 + 40 * n) for n in range(50)] + [packet(0, 0)]) == [(6.96, 6.96)]


def test_audio_packets_shorter_than_the_time_base_may_share_a_timestamp():
    assert faults([packet(1, time, duration=0) for time in (0, 1, 2, 2, 3)]) == []
    assert faults([packet(1, time, duration=1) for time in (0, 1, 2, 2, 3)]) == [(0.002, 0.002)]


@given(st.lists(st.integers(1, 9), max_size=50))
def test_the_longest_spans_are_kept(lengths):
    spans = Spans(gap=1)
    for number, length in enumerate(lengths):
        for second in range(length + 1):
            spans.add(number * 100 + second)
    kept = sorted(span.seconds for span in spans.finish())
    assert kept == sorted(lengths)[-MAX_SITES:]


@pytest.mark.parametrize(
    ("verdicts", "spans", "mostly"),
    [
        (["tff"] * 24, 1, True),
        (["bff"] * 24 + ["progressive"] * 25, 1, False),
        (["tff", "bff"] * 24, 0, False),
        (["tff"] * 3 + ["undetermined"] * 21, 0, False),
    ],
)
def test_only_a_solid_run_of_combed_frames_counts(verdicts, spans, mostly):
    records = ((stamp(n * 400), f"{FIELD_ORDER}={each}") for n, each in enumerate(verdicts))
    frames = Frames.parse([line for record in records for line in record], start=0)
    assert (len(frames.combing.spans), frames.combing.is_mostly_combed) == (spans, mostly)


def test_a_damaged_timestamp_elsewhere_does_not_widen_an_error():
    times = [90_000_000 if frame == 3 else frame * 40 for frame in range(100)]
    log = [stamp(20000), "[h264 @ 0x1] bad", stamp(20400)]
    with output([packet(0, time) for time in times], decode_stderr=log) as raw:
        assert locate(raw)[0].window == (1.999, 2.081)


def test_a_packet_line_in_an_unknown_form_is_refused():
    with output(["packet,video,0,0"]) as raw, pytest.raises(Incomplete, match="unknown form"):
        locate(raw)


numbers = st.one_of(st.just("N/A"), st.integers(-3000, 3000), st.integers(-(2**63), 2**63))
packet_lines = st.tuples(st.integers(0, 2), numbers, numbers, numbers, st.integers(0, 999), numbers)
log_lines = st.one_of(
    st.text(st.characters(codec="utf-8"), max_size=20),
    st.integers(-30000, 30000).map(stamp),
    st.sampled_from(
        [
            "tick=1",
            "captions=1",
            stamp("NOPTS"),
            "[ac3 @ 0x1] [error] bad",
            "[matroska,webm @ 0x1] [error] 0x00 at pos 500 (0x1f4) invalid",
            "[matroska,webm @ 0x1] [error] File ended prematurely",
            "Error while decoding stream #0:9",
        ]
    ),
)


@given(st.lists(packet_lines, max_size=20), st.lists(log_lines, max_size=20))
def test_any_timestamps_and_any_log_give_sound_windows(packets, log):
    lines = [f"packet,{','.join(map(str, fields))},K_" for fields in packets]
    with output(lines, packets_stderr=log, decode_stderr=log, decode_stdout=log) as raw:
        assert all(0 <= site.window.start <= site.window.end for site in locate(raw))
