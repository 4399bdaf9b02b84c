"""A described file can hold no text and no bytes, and its JSON is a stored format."""

import json
from dataclasses import fields, is_dataclass
from itertools import islice
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthetic import (
    AudioTrack,
    BadRecipe,
    DataTrack,
    MediaFile,
    Options,
    Overwritten,
    Peak,
    Period,
    VideoTrack,
    from_json,
    to_json,
)
from synthetic.described.closed import Between, Closed, OneOf
from synthetic.described.combinations import combinations

STORED = """{
  "schema": 1,
  "container": "mp4",
  "tracks": [
    {"kind": "video", "codec": "hevc", "captions": {"start": 1.0}},
    {"kind": "audio", "language": "ger", "flags": ["forced"]}
  ],
  "seconds": 2.0,
  "faults": [
    {"kind": "overwritten", "track": 1, "seed": 7}
  ]
}
"""
RECIPE = MediaFile(
    "mp4",
    (VideoTrack("hevc", captions=Period(1)), AudioTrack(language="ger", flags=("forced",))),
    seconds=2,
    faults=(Overwritten(1, seed=7),),
)


def open_types(hint, limit=None):
    """Yield each type under `hint` that could hold text, bytes, or a number of any size."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        yield from open_types(*arguments)
    elif origin in (Union, UnionType):
        for each in arguments:
            yield from open_types(each)
    elif origin is tuple and isinstance(limit, Between):
        yield from open_types(arguments[0])
    elif is_dataclass(hint) and issubclass(hint, Closed) and hint.__repr__ is Closed.__repr__:
        for field in fields(hint):
            yield from open_types(field.type)
    elif not (
        origin is Literal
        or hint in (bool, NoneType)
        or (hint in (int, float) and isinstance(limit, Between))
        or (hint is str and isinstance(limit, OneOf))
    ):
        yield hint


def test_every_field_is_a_bounded_number_or_a_listed_word():
    assert [*open_types(MediaFile)] == []
    assert [*open_types(Annotated[tuple[str | int, ...], Between(0, 1)])] == [str, int]


@pytest.mark.parametrize("private", ["Zqprivate", b"Zqprivate", ("Zqprivate",), 1e300, 10**400])
@pytest.mark.parametrize("kind", [MediaFile, VideoTrack, AudioTrack, Overwritten, Peak])
def test_no_field_takes_or_repeats_other_values(kind, private):
    for field in fields(kind):
        with pytest.raises(BadRecipe) as refusal:
            kind(**{field.name: private})
        assert field.name in str(refusal.value)
        assert "Zq" not in str(refusal.value)


def test_a_stored_recipe_keeps_its_text_and_its_key():
    assert (to_json(RECIPE), from_json(STORED)) == (STORED, RECIPE)
    assert from_json(STORED).key(Options(seconds=9)) == (
        "3 MediaFile(container='mp4', tracks=(VideoTrack(codec='hevc', "
        "captions=Period(start=1.0)), AudioTrack(language='ger', flags=('forced',))), "
        "seconds=2.0, faults=(Overwritten(track=1, seed=7),)) Options(size=(320, 180), seconds=4)"
    )


def test_every_trait_comes_back_from_json():
    for _, recipe in islice(combinations(1, []), 60):
        assert repr(from_json(to_json(recipe))) == repr(recipe)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"schema": 2}, "newer"),
        ({"note": "x"}, "note"),
        ({"tracks": [{"kind": "audio", "note": "x"}]}, "tracks.0.audio.note"),
        ({"tracks": [{}]}, "kind"),
        ({"seconds": "1"}, "seconds"),
        ({"seconds": float("nan")}, "seconds"),
        ({"tracks": [{"kind": "audio"}] * 65}, "length"),
        ({"tracks": [{"kind": "video", "width": 3840, "height": 2160}], "seconds": 60}, "too much"),
        ({"tracks": [{"kind": "video", "peak": {}}], "seconds": 100}, "too much"),
        ({"tracks": [{"kind": "audio", "kilobits": 1000000}], "seconds": 100}, "too much"),
        ({"tracks": [{"kind": "video", "codec": "vp9", "hdr10_plus": True}]}, "hevc"),
        ({"container": "avi", "fragmented": True}, "mp4"),
        ({"faults": [{"kind": "cut_off"}]}, "lacks"),
    ],
)
def test_a_strangers_bad_recipe_is_refused_with_its_cause(fields, cause):
    with pytest.raises(BadRecipe, match=cause):
        from_json(json.dumps({"schema": 1} | fields))


@pytest.mark.parametrize("text", [b"", b"\xff", b"[]", b"[" * 100_000, b" " * 2_000_000])
def test_what_is_no_recipe_is_refused(text):
    with pytest.raises(BadRecipe):
        from_json(text)


@given(st.integers(0, len(STORED)), st.integers(0, 6), st.text('{}[]",:-.e019 nul', max_size=4))
def test_an_edited_recipe_is_read_or_refused(at, lost, typed):
    try:
        recipe = from_json(STORED[:at] + typed + STORED[at + lost :])
    except BadRecipe:
        return
    assert from_json(to_json(recipe)) == recipe


def test_a_trait_that_the_container_cannot_hold_is_refused():
    for track in (DataTrack("scte_35"), VideoTrack(rotation=90)):
        with pytest.raises(BadRecipe):
            MediaFile("avi", (track,))
