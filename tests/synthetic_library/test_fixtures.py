"""Every fixture's proof: `probe` finds what the fixture claims, and nothing else."""

from dataclasses import replace
from itertools import pairwise

import pytest

from synthetic import (
    FIXTURES,
    Audio,
    BrokenAudio,
    BrokenSlice,
    Damaged,
    Matroska,
    Options,
    ProbeFindings,
    RepeatedAudioTimestamps,
    Span,
    Video,
)
from tests.observing import observe_with_probe

SHORT = Options(seconds=2)


def findings(builder, fixture, folder, options=SHORT):
    seen = observe_with_probe(builder.write(fixture.recipe, folder / fixture.file_name, options))
    return ProbeFindings(set(seen.detections), set(seen.decode_subtypes), bool(seen.error_shapes))


@pytest.mark.parametrize("name", FIXTURES)
def test_probe_finds_exactly_what_is_expected(each_ffmpeg, builder, tmp_path, name):
    assert FIXTURES[name].probe.matches(findings(builder, FIXTURES[name], tmp_path))


@pytest.mark.parametrize("name", ["broken-slice", "broken-audio", "truncated", "unknown-language"])
def test_a_fixture_without_its_damage_fails_its_proof(builder, tmp_path, name):
    mended = replace(FIXTURES[name], recipe=replace(FIXTURES[name].recipe, damage=()))
    assert not mended.probe.matches(findings(builder, mended, tmp_path))


def test_findings_match_only_when_nothing_is_missing_or_added():
    seen = ProbeFindings({"Tags"}, {"A"}, errors=True)
    expected = replace(seen, optional_signatures={"B"})
    assert expected.matches(seen)
    assert expected.matches(replace(seen, signatures={"A", "B"}))
    for change in (
        {"detections": set()},
        {"detections": {"Tags", "HLG"}},
        {"signatures": {"B"}},
        {"signatures": {"A", "C"}},
        {"errors": False},
    ):
        assert not expected.matches(replace(seen, **change))


def test_only_controls_expect_what_a_clean_file_gives():
    silent = [each for each in FIXTURES.values() if each.probe == FIXTURES["clean"].probe]
    assert [each.name for each in silent if not each.awkward_name] == ["clean"]


def test_no_two_fixtures_share_a_file_even_where_case_is_ignored():
    assert len({each.file_name.lower() for each in FIXTURES.values()}) == len(FIXTURES) >= 36


def test_several_defects_land_on_their_seconds_in_a_long_file(builder):
    captioned = Matroska((Video(captions=Span(10, 12)), Audio()))
    recipe = Damaged(captioned, (BrokenAudio(at=31), BrokenSlice(at=47.5)))
    file = builder.build(recipe, Options(seconds=60))

    def errors(start, end):
        return builder.tools.decoder_errors("-ss", start, "-to", end, "-i", file)

    assert "[ac3" in errors(30, 32)
    assert "error while decoding MB" in errors(47, 48)
    assert errors(0, 29) == errors(33, 45) == errors(49, 60) == ""


def test_damage_lands_on_its_second_in_a_file_of_audio_alone(builder):
    """mkvmerge counts such a file's time in samples, not in milliseconds."""
    damage = (BrokenAudio(at=3), RepeatedAudioTimestamps(at=6))
    file = builder.build(Damaged(Matroska((Audio(),)), damage), Options(seconds=8))
    listing = builder.tools.ffprobe("-show_entries", "packet=pts_time", "-of", "csv=p=0", file)
    times = [float(time) for time in listing.split()]
    assert [round(time, 1) for time, later in pairwise(times) if time == later] == [6.0]
    assert builder.tools.decoder_errors("-t", 2.8, "-i", file) == ""
    assert "[ac3" in builder.tools.decoder_errors("-t", 3.2, "-i", file)
