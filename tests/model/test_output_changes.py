"""The comparison of fingerprints, on values alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_tasks.model.output_changes import output_changes
from corpus_tasks.model.outputs import Media, Output, OutputTrack, shared_facts
from corpus_tasks.model.series import Series, as_text, from_text

steps = st.lists(st.none() | st.integers(0, 63), max_size=20)
series = st.builds(Series, st.lists(steps.map(tuple), max_size=2).map(tuple), steps.map(tuple))
seconds = st.none() | st.floats(0, 100)
tracks = st.builds(
    OutputTrack,
    kind=st.sampled_from(["video", "audio", "subtitle"]),
    codec=st.sampled_from(["h264", "ac3"]),
    flags=st.sampled_from(["", "default", "default forced"]),
    **dict.fromkeys(["start", "seconds", "frame_rate", "aspect", "saturation", "detail"], seconds),
    **dict.fromkeys(["packets", "copied"], st.none() | st.integers(0, 100)),
    **dict.fromkeys(["combed_frames", "decoded_frames", "channels"], st.integers(0, 100)),
    **dict.fromkeys(["brightness", "motion", "combing", "loudness"], series.map(str)),
    **dict.fromkeys(["channel_loudness", "pitch"], steps.map(as_text)),
    layout=st.just("") | st.lists(st.integers(0, 63), min_size=48, max_size=48).map(as_text),
)
files = st.builds(
    Media,
    container=st.just("matroska"),
    start=st.floats(0, 9),
    seconds=seconds,
    tracks=st.lists(tracks, max_size=2).map(tuple),
)
outputs = st.builds(
    Output,
    name=st.just("Private {x}"),
    count=st.integers(1, 9),
    media=st.lists(files, max_size=2).map(tuple),
)


def with_track(kind="video", **facts):
    track = OutputTrack(kind=kind, **{"codec": "h264"} | facts)
    return (Output(name="a", media=(Media(container="matroska", tracks=(track,)),)),)


def sentences(before, after):
    return [str(change) for change in output_changes(before, after)]


@settings(max_examples=40)
@given(outputs)
def test_a_stored_fingerprint_is_read_back_and_equals_itself(output):
    stored = Output.model_validate_json(output.model_dump_json())
    assert stored == output
    assert output_changes((output,), (stored,)) == []


@settings(max_examples=40)
@given(outputs, outputs)
def test_changes_are_whole_sentences_that_name_no_file(before, after):
    changes = output_changes((before,), (after,))
    assert len({change.fact for change in changes}) == len(changes)
    for change in changes:
        assert change.file == before.name
        assert "Private" not in str(change)
        assert "{" not in str(change)


@given(steps)
def test_a_series_is_read_back(values):
    read = from_text(as_text(values))
    assert [*read, *[None] * (len(values) - len(read))] == values


@given(st.lists(st.tuples(st.integers(2, 61), st.integers(-1, 1)), min_size=1, max_size=50))
def test_noise_of_one_step_is_no_change(bins):
    exact, noisy = as_text(step for step, _ in bins), as_text(map(sum, bins))
    before, after = (
        with_track(brightness=text, motion=text, combing=text, loudness=text)
        for text in (exact, noisy)
    )
    assert sentences(before, after) == []


@given(st.lists(st.integers(25, 63), min_size=20, max_size=50), st.integers(0, 15))
def test_half_a_second_of_silence_is_always_a_change(levels, at):
    silenced = [*levels[:at], 0, 0, 0, 0, 0, *levels[at + 5 :]]
    before, after = (with_track("audio", loudness=as_text(each)) for each in (levels, silenced))
    assert sentences(before, after)
    assert sentences(after, before)


def test_defaults_are_not_stored():
    assert Output(name="a").model_dump() == {"name": "a"}
    assert OutputTrack(kind="audio", codec="ac3", start=0).model_dump()["start"] == 0


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ({"start": 0}, {"start": 0.1}, []),
        ({"start": 0}, {"start": 0.2}, ["video 1 starts 0.2 s later"]),
        ({"seconds": 9}, {"seconds": 8.9}, []),
        ({"seconds": 9}, {"seconds": 8.5}, ["video 1 lasts 8.5 s, not 9.0 s"]),
        ({"frame_rate": 24}, {"frame_rate": 23.98}, []),
        ({"packets": 96}, {"packets": 97}, []),
        ({"packets": 1}, {"packets": 0}, ["video 1 no longer has frames"]),
        ({"copied": 0}, {"copied": 10}, []),
        (
            {"size": "320x180", "detail": 1, "combing": "KK"},
            {"size": "128x72", "detail": 9, "combing": "KK"},
            ["video 1 is 128x72, not 320x180"],
        ),
        (
            {"language": "eng", "ietf_language": "en"},
            {"language": "jpn", "ietf_language": "ja"},
            ["video 1 has the language jpn, not eng"],
        ),
        ({"motion": "SSEEEEEESS"}, {"motion": "SS000000SS"}, []),
        ({"motion": "SSSSSSSSSS"}, {"motion": "0000000000"}, ["video 1 is now frozen"]),
        ({"flags": "forced"}, {}, ["video 1 no longer has the forced flag"]),
        ({}, {"decodes": False}, ["video 1 no longer decodes"]),
        (
            {"copied": 100, "copied_from": "video 1"},
            {"copied": 100, "copied_from": "video 2"},
            ["video 1 is a copy of the input's video 2, not video 1"],
        ),
    ],
)
def test_the_tolerances(old, new, said):
    assert sentences(with_track(**old), with_track(**new)) == said


def test_a_delay_in_a_steady_sound_is_told_by_its_opening():
    before, after = (with_track("audio", loudness=text) for text in ("k" * 20, "0" * 5 + "k" * 15))
    assert sentences(before, after) == ["audio 1 now opens with about 0.5 s more silence"]


def test_the_length_of_the_file_is_told_only_if_no_track_explains_it():
    def lasting(file, track):
        tracks = (OutputTrack(kind="audio", codec="ac3", seconds=track),)
        return (Output(name="a", media=(Media(container="mp4", seconds=file, tracks=tracks),)),)

    assert sentences(lasting(4, 4), lasting(5, 5)) == ["audio 1 lasts 5.0 s, not 4.0 s"]
    assert sentences(lasting(4, 4), lasting(5, 4)) == ["the file lasts 5.0 s, not 4.0 s"]


def test_one_picture_fewer_in_a_long_series_is_a_change():
    picture = Media(container="jpeg", tracks=(OutputTrack(kind="video", codec="mjpeg"),))
    before, after = ((Output(name="{n}.jpg", count=n, media=(picture,) * 3),) for n in (20, 19))
    assert sentences(before, after) == ["is 19 files, not 20"]


def test_a_file_that_is_no_longer_measured_is_a_change():
    said = sentences((Output(name="a"),), (Output(name="a", measured=False),))
    assert said == ["is now one of too many files to measure"]


def test_a_clip_shares_the_codec_and_not_the_length():
    sample = shared_facts(with_track(seconds=600, size="1920x1080"))
    assert shared_facts(with_track(seconds=2, size="720x576")) == sample
    assert shared_facts(with_track(codec="hevc")) != sample


def test_faint_combing_counts_if_it_is_in_many_frames():
    def combed(frames, level):
        return with_track(decoded_frames=1000, combed_frames=frames, combing=level * 20)

    assert sentences(combed(0, "K"), combed(200, "P")) == ["video 1 now has combing"]
    assert sentences(combed(0, "K"), combed(100, "P")) == []
