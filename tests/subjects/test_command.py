import pytest

from corpus_tasks.errors import Incomplete
from corpus_tasks.subjects.command import Command, CommandSettings
from tests.observing import observe


@pytest.fixture
def run(tmp_path):
    def run(script, **settings):
        sample = tmp_path / "My film 2.mkv"
        sample.write_text("x")
        command = ("sh", "-c", script, "sh", "{file}")
        return observe(
            Command(CommandSettings(kind="command", command=command, **settings)), sample
        )

    return run


def test_patterns_read_both_streams_and_the_state_is_the_exit_code(run):
    seen = run(
        'printf "found: a\\r\\n"; echo "error: $1 at 12" >&2; echo "warn ${1##*/}"; exit 3',
        detections=["^found: (.+)"],
        errors=["^error: (.+)"],
        warnings=["^warn.*"],
    )
    assert (seen.result, seen.state, seen.detections) == (False, ("exit 3",), ("a",))
    assert (seen.error_shapes, seen.verify_errors) == (("<FILE> at N",), ("<FILE> at 12",))
    assert seen.warnings == ("warn <FILE>",)


def test_every_key_of_the_json_object_is_optional(run):
    assert run("echo {}", output="json").state == ("exit 0",)
    report = '{"result": true, "state": ["B", "A"], "errors": ["mmco 4"], "warnings": ["w 1"]}'
    seen = run(f"echo '{report}'; exit 1", output="json")
    assert (seen.result, seen.state, seen.warnings) == (True, ("A", "B"), ("w N",))
    assert seen.decode_subtypes == ("Decode-H264-RefPicture",)


def test_a_crash_needs_no_json(run):
    assert run("kill -ABRT $$", output="json").state == ("signal 6",)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo oops >&2", "not one JSON object.*oops"),
        ("echo []", "the command's output"),
        ("""echo '{"detection": []}'""", "Did you mean 'detections'"),
        ("""echo '{"state": "ok"}'""", "state"),
        ("no-such-helper", "could not start a program"),
    ],
)
def test_output_that_makes_no_sense_is_no_observation(run, script, message):
    with pytest.raises(Incomplete, match=message):
        run(script, output="json")
