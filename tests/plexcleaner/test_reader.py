"""The reader, on a few recordings and on logs written here in PlexCleaner's format."""

import json
import shutil
import tracemalloc
from itertools import chain, repeat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.errors import BadFile, Incomplete, Unavailable
from corpus_tasks.model.observation import Observation, Track
from corpus_tasks.plexcleaner.failures import STEP
from corpus_tasks.plexcleaner.run_folder import LOG_NAME, RESULTS_NAME, read_run
from corpus_tasks.plexcleaner.run_log import RunLog
from corpus_tasks.plexcleaner.subject import PlexCleaner

RECORDINGS = Path(__file__).with_name("recordings")
PATH = '"/media/a.mkv"'


def line(level, text, thread=1, time="10:00:00"):
    return f"{time} [{level}] <{thread}> {text}\n"


def quote(text):
    return '"' + text.replace('"', '\\"') + '"'


def before(path="/media/a.mkv", **prefix):
    return line("INF", f'"ProcessFiles" (0.00%) Before : {quote(path)}', **prefix)


def after(path="/media/a.mkv", **prefix):
    return line("INF", f'"ProcessFiles" (100.00%) After : {quote(path)}', **prefix)


def tool_failure(output, code=183, path="/media/a.mkv"):
    head = f"Failed execution of FfMpeg : VerifyMedia : ExitCode: {code}"
    return line("ERR", f"{head} : {quote(output)} : {quote(path)}")


def results(*paths, **outcome):
    entry = {"Result": True, "Modified": False, "State": "Verified"} | outcome
    return json.dumps(
        {
            "Versions": {"Application": "PlexCleaner : 3.22.3.0", "Tools": []},
            "Results": {"Results": [{"OriginalFileName": path} | entry for path in paths]},
        }
    )


def write(folder, files):
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, newline="")


def read(folder, log=None, outcome=None, *, name="a.mkv", code=0, stdout=None, stderr=None):
    write(folder, {f"out/{LOG_NAME}": log, f"out/{RESULTS_NAME}": outcome})
    write(folder, {f"{STEP}.stdout": stdout, f"{STEP}.stderr": stderr})
    view = View(Path("/media"), Path("/out"), Path("/config"), name)
    return PlexCleaner("PlexCleaner", b"{}").read(RawOutput(folder, view, {STEP: code}, 1))


@pytest.fixture
def observe(tmp_path):
    def observe(*lines, **outcome):
        log = before() + "".join(lines) + after()
        return read(tmp_path, log, results("/media/a.mkv", **outcome))

    return observe


@pytest.fixture
def recorded(tmp_path):
    def recorded(recording, name):
        shutil.copytree(RECORDINGS / recording, tmp_path / "out")
        return read(tmp_path, name=name)

    return recorded


def test_a_name_is_no_detection(recorded):
    observation = recorded("motion-detected", "Motion detected.mkv")
    assert observation.detections == ()
    assert observation.buckets == ("Decode-Generic", "VerifyRepair")
    assert "Motion" not in observation.model_dump_json()


def test_a_name_with_quotes_and_separators(recorded):
    observation = recorded("quoted-name", 'Say "hi" : now.mkv')
    assert (observation.result, observation.failed_operation) == (False, "GetMediaProps")
    assert (observation.state, observation.in_errors) == ((), True)
    assert observation.error_shapes == (
        "Failed to get media tool info",
        "Failed to read media properties",
        "The file '<FILE>' could not be opened for reading: open file error.",
    )


def test_a_timestamp_fault_keeps_its_meaning(recorded):
    observation = recorded("timestamps", "Timestamps-Deep.mkv")
    assert observation.detections == ("Verify detected non-monotonic DTS timestamps",)


def test_a_cut_off_file_differs_from_another_repair_with_the_same_state(recorded):
    observation = recorded("truncated", "Truncated.mkv")
    assert observation.state == ("ReMuxed", "Verified")
    assert observation.warnings == ("Matroska seek index unusable, ParseError",)
    assert observation.error_shapes == (
        "GetSeekIndexIssue : System.IO.EndOfStreamException: "
        "Attempted to read past the end of the stream.",
    )


def test_an_ignored_file(recorded):
    assert recorded("ignored", "Ignored.sample.mkv") == Observation(result=True, ignored=True)


def test_the_console_format_reads_like_the_file_format(tmp_path, recorded):
    expected = recorded("truncated", "Truncated.mkv")
    lines = (tmp_path / "out" / LOG_NAME).read_text().splitlines(keepends=True)
    console = "".join(text[11:19] + text[30:] if text[0].isdigit() else text for text in lines)
    assert console.startswith("12:26:45 [INF] <1> ")
    assert read(tmp_path, console, name="Truncated.mkv") == expected


def test_an_error_that_no_class_knows_still_counts(observe):
    observation = observe(tool_failure("[vvc @ 0x55aa00112233] Novel trouble at 12"))
    assert observation.error_shapes == ("[vvc] Novel trouble at N",)
    assert observation.verify_errors == ("[vvc @ 0xADDR] Novel trouble at 12",)
    assert observation.decode_subtypes == ()


def test_a_clip_whose_numbers_differ_has_the_same_shapes(observe):
    def observed(number, rate, more):
        return observe(
            line("WRN", f'Maximum bitrate exceeded : "{rate}" > "100Mbps" : {PATH}'),
            line("WRN", f'Interlaced video detected : Idet, "TFF: {number}" : {PATH}'),
            line(
                "WRN", f'Sidecar SHA256 out of sync with media file : "x{number}=" != "y" : {PATH}'
            ),
            tool_failure(
                f"[h264 @ 0x{number:012x}] error while decoding MB {number} 0, bytestream -{number}"
                f" |   Duration: 00:{number}:00 | frame= {number} fps=0.0 | {more} |",
                path=f"/media/a.tmp{number}",
            ),
        )

    sample = observed(11, "1.20Gbps", "    title           : Private | Cannot load libcuda.so.1")
    clip = observed(
        7,
        "130Mbps",
        "    Last message repeated 3 times | [enc:pcm_s16le] Could not open encoder before EOF",
    )
    assert sample.error_shapes == clip.error_shapes
    assert sample.error_shapes == ("[h264] error while decoding MB N N, bytestream N",)
    assert sample.warnings == clip.warnings
    assert len(sample.warnings) == 2
    assert sample.detections == clip.detections == ("Interlaced video",)


@pytest.mark.parametrize(
    ("entry", "shape"),
    [
        (tool_failure("Conversion failed! |"), "Conversion failed!"),
        (tool_failure("", code=139), "FfMpeg crashed with SIGSEGV"),
        (line("ERR", "Failed execution of FfMpeg : ExitCode: 1"), "Failed execution of FfMpeg"),
        (line("ERR", '"\n[aac @ 0x55aa00112233] env_facs_q 255\n"'), "[aac] env_facs_q N"),
        (line("FTL", f"Something new : {PATH}"), "Something new"),
    ],
)
def test_no_failure_goes_unrecorded(observe, entry, shape):
    assert observe(entry).error_shapes == (shape,)


def test_a_second_detection_after_a_repair_is_a_warning(observe):
    observation = observe(line("WRN", f"Tags re-detected after clearing : {PATH}"))
    assert observation.detections == ()
    assert observation.warnings == ("Tags re-detected after clearing",)


def test_a_failed_verification(observe):
    observation = observe(Result=False, State="VerifyFailed, RepairFailed", Modified=True)
    assert observation.buckets == ("Error", "VerifyFailed", "VerifyRepair")
    assert (observation.in_verifyfailed, observation.modified) == (True, True)


def test_tracks_are_those_of_the_first_listing(observe):
    def track(parser, kind, form, interlaced=False):
        video = f", Interlaced: {interlaced}, HDR: " if kind == "Video" else ""
        return line("DBG", f'{parser} : {kind} : Format: "{form}", Codec: "c"{video} : {PATH}')

    observation = observe(
        track("MkvMerge", "Video", "MPEG-1/2"),
        track("MkvMerge", "Audio", "AC-3"),
        track("MkvMerge", "Audio", "AC-3"),
        track("FfProbe", "Video", "mpeg2video", interlaced=True),
        line("DBG", "Sidecar created"),
        track("MkvMerge", "Video", "AVC"),
    )
    audio = Track(type="Audio", format="AC-3")
    video = Track(type="Video", format="MPEG-1/2", interlaced=True)
    assert observation.tracks == (video, audio, audio)


PIECES = [
    '"',
    "'",
    " ",
    " : ",
    " | ",
    " detected",
    "\\",
    "\n",
    "\r",
    ".",
    "é",
    "{%}",
    "(",
    "secret",
]


@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_any_name_gives_the_same_observation(tmp_path, stem):
    def observed(stem):
        path, temporary = f"/media/{stem}.MP4", f"/media/{stem}.tmp11"
        as_ffmpeg_saw_it = temporary.replace("\r", "\n").replace("\n", " | ")
        log = (
            before(path)
            + line("WRN", f"File missing audio : {quote(temporary)}")
            + tool_failure(f"{as_ffmpeg_saw_it}: Invalid data | More |", path=temporary)
            + after(path)
        )
        return read(tmp_path, log, results(path), name=f"{stem}.MP4")

    # Reading joins the two into one line break.
    stem = stem.replace("\r\n", "\n")
    assert observed(stem) == observed("a")


def test_a_name_that_splits_into_several_arguments_stays_private(tmp_path):
    path = '/media/The "Big Secret" Show.mkv'
    complaint = "Error: The argument 'Secret Show.mkv' is not allowed"
    log = before(path) + tool_failure(complaint, path=path) + after(path)
    observation = read(tmp_path, log, results(path), name=Path(path).name)
    assert observation.error_shapes == ("Error: The argument '<FILE>' is not allowed",)


def test_memory_does_not_grow_with_the_log():
    noise = repeat("x" * 10_000, 3_000)
    errors = (tool_failure(f"{'y' * 10_000} {number}") for number in range(300))
    tracemalloc.start()
    log = RunLog(chain([before().rstrip(), line("DBG", "output")], noise, errors))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(log.files["/media/a.mkv"].findings.observation(result=True).error_shapes) == 1
    assert peak < 10_000_000


WHOLE, FINE = before() + after(), results("/media/a.mkv")


@pytest.mark.parametrize(
    ("log", "outcome", "code", "message"),
    [
        (WHOLE, None, 0, "wrote no results"),
        (WHOLE, FINE[:-9], 0, "results that cannot be understood"),
        (WHOLE, "{}", 0, "results that cannot be understood"),
        (WHOLE + line("ERR", "Disk trouble"), FINE, 1, "exit code 1.*Disk trouble"),
        (None, FINE, 0, "no log"),
        ("a log of another kind\n", FINE, 0, "no log"),
        (line("INF", "Total files : 0"), results(), 0, "did not look at the file"),
        (before("/media/b.mkv") + after("/media/b.mkv"), FINE, 0, "did not look at the file"),
        (WHOLE, results(), 0, "neither ignored the file nor gave a result"),
        (before(), FINE, 0, "log ends before"),
        (before() + tool_failure("", code=137) + after(), FINE, 0, "FfMpeg was killed"),
        (None, None, -11, "crashed before it reached the file"),
    ],
)
def test_fails_closed(tmp_path, log, outcome, code, message):
    with pytest.raises(Incomplete, match=message):
        read(tmp_path, log, outcome, code=code)


@pytest.mark.parametrize(
    "complaint", ['MkvMerge not found : "mkvmerge"', 'Error opening settings file : "x"']
)
def test_trouble_that_no_file_would_escape(tmp_path, complaint):
    with pytest.raises(Unavailable, match=complaint):
        read(tmp_path, line("ERR", complaint), code=1)


def test_a_crash_is_an_observation_with_all_that_the_console_showed(tmp_path):
    console = before() + line("WRN", f"Tags detected : MkvMerge: True : {PATH}")
    last_words = f"Unhandled exception. System.Exception: bad {PATH} at 7\n   at Main()\n"
    observation = read(tmp_path, before(), code=-6, stdout=console, stderr=last_words)
    assert (observation.result, observation.state) == (False, ("signal 6",))
    assert observation.detections == ("Tags",)
    assert observation.error_shapes == ('Unhandled exception. System.Exception: bad "<FILE>" at N',)


def test_a_run_on_many_threads_in_an_appended_and_rolled_log(tmp_path):
    first, second, third = "/m/a b/x/1.mkv", "/m/a b/x/y/1.mkv", "/m/a b/x/stopped.mkv"
    start = line("INF", 'Starting "ProcessFiles", processing 3 files ...')
    command = line(
        "INF", "Commandline : " + quote('P.dll process "--mediafiles=/m/a b" --parallel')
    )
    log = (
        (start + before("/old/0.mkv") + after("/old/0.mkv") + command + start)
        + before(first, thread=1, time="23:59:58")
        + before(second, thread=7)
        + line("WRN", f"Tags detected : {quote(second)}", thread=7)
    )
    sequel = (
        line("WRN", "No path here", thread=1)
        + after(first, thread=1, time="00:00:03")
        + after(second, thread=7)
        + line("ERR", "A summary belongs to no file", thread=1)
        + before(third)
    )
    write(tmp_path, {LOG_NAME: log, "PlexCleaner_process_001.log": sequel})
    write(tmp_path, {RESULTS_NAME: results(first, second)})
    run = read_run(tmp_path)
    findings = {
        name: (seen.detections, seen.warnings, seen.error_shapes)
        for name, seen in run.observations.items()
    }
    assert findings == {"x/1.mkv": ((), ("No path here",), ()), "x/y/1.mkv": (("Tags",), (), ())}
    assert run.seconds["x/1.mkv"] == 5
    assert list(run.incomplete) == ["x/stopped.mkv"]
    assert run.build_info is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({RESULTS_NAME: None}, f"cannot read .*{RESULTS_NAME}"),
        ({RESULTS_NAME: "[" * 100_000}, f"cannot understand .*{RESULTS_NAME}"),
        ({LOG_NAME: None}, f"cannot read .*{LOG_NAME}"),
        ({LOG_NAME: "nonsense", RESULTS_NAME: results()}, "does not tell of any file"),
        ({RESULTS_NAME: results("/media/b.mkv")}, "does not tell of /media/b.mkv"),
        ({"buildinfo.json": '{"ImageId": 3}'}, "buildinfo.json .ImageId"),
    ],
)
def test_a_run_folder_that_makes_no_sense(tmp_path, damage, message):
    write(tmp_path, {LOG_NAME: WHOLE, RESULTS_NAME: FINE} | damage)
    with pytest.raises(BadFile, match=message):
        read_run(tmp_path)
