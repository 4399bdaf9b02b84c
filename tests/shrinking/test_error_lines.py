import pytest

from corpus_tasks.shrinking.error_lines import error_lines

ERRORS = """\
[h264 @ 0x55d0c8] mmco: unref short
[matroska,webm @ 0x55d0c8] Element at 0x4f1 ending at 0x9f0 exceeds containing master element
[libx264 @ 0x55d0c8] Error setting profile
Error while decoding stream #0:0: Invalid data found when processing input
Stream #0:0 error: no keyframe
soundfile.LibsndfileError: flac decoder lost sync
tool: tool.c:8: main: Assertion `ret >= 0' failed.
thread 'main' panicked at src/mp4.rs:12:5:
3 errors, 0 warnings"""

NOISE = """\
ffmpeg version 5.1.9 Copyright (c) 2000-2026 the FFmpeg developers
  configuration: --enable-error-resilience
Input #0, matroska,webm, from '<FILE>':
    title           : A Comedy of Errors
  Duration: 00:02:00.00, start: 0.000000, bitrate: 100 kb/s
Output #0, mp4, to 'failed.mp4':
frame=  250 fps=0.0 q=-1.0 Lsize=N/A time=00:00:10.00 bitrate=N/A speed= 100x
video:10kB audio:0kB subtitle:0kB other streams:0kB global headers:0kB muxing overhead: unknown
[libx264 @ 0x55d0c8] frame I:1     Avg QP:20.00  size:  1000
[aac @ 0x55d0c8] Qavg: 120.000
[swscaler @ 0x55d0c8] deprecated pixel format used, make sure you did set range correctly
Progress: 45%
Finished with no errors
0 decoding errors
took 1.2 s"""


@pytest.mark.parametrize("line", ERRORS.splitlines())
def test_an_error_is_kept_among_noise(line):
    assert [*error_lines([], [*NOISE.splitlines(), line, "Done."], failed=False)] == [line]


def test_the_last_line_counts_only_for_a_failure_with_no_other_error():
    assert [*error_lines([], ["reading", "cue 7 is odd", ""], failed=True)] == ["cue 7 is odd"]
    assert [*error_lines([], ["reading", "cue 7 is odd"], failed=False)] == []


def test_stdout_counts_only_where_it_calls_itself_an_error():
    stdout = ['"error_concealment": 1', "title=Bad Error", "Error: no such track"]
    assert [*error_lines(stdout, [], failed=True)] == ["Error: no such track"]
