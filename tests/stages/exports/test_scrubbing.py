"""The scrubber and the packet statistics, without tools."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.stages.exports import fields
from corpus_tasks.stages.exports.fields import Kind
from corpus_tasks.stages.exports.packets import packet_statistics, packets_in
from corpus_tasks.stages.exports.scrubbing import Scrubber, built_in_words

MARKER = "Zebrafinch"
marked = st.builds("{}{}{}".format, st.text(max_size=6), st.just(MARKER), st.text(max_size=6))


def scrubber(secret="secret"):
    return Scrubber(secret, built_in_words())


def plain(value):
    return re.sub(r"-\d{9}", "", value)


@pytest.mark.parametrize("tool", fields._FIELDS)
def test_no_listed_field_or_tag_lets_a_text_through(tool):
    def filled(table):
        return {key: f"1 {MARKER}" for key, kind in table.items() if kind is not Kind.CONSTANT}

    tags = filled(fields._TAGS)
    report = [filled(fields._FIELDS[tool]), {"tags": tags, "extra": tags}]
    report.append({f"tag_{key}": value for key, value in tags.items()})
    assert MARKER not in json.dumps(scrubber().report(tool, report))


keys = marked | st.sampled_from(["streams", "tags", "extra", "title", "id", "Format", "errors"])


@given(
    st.sampled_from([*fields._FIELDS]),
    st.recursive(
        marked, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=6
    ),
)
def test_no_shape_of_report_lets_a_text_through(tool, report):
    assert MARKER not in json.dumps(scrubber().report(tool, report))


def test_an_unforeseen_field_loses_its_name_its_numbers_and_what_it_holds():
    report = {"year": 1917, "place": {"width": 1917, "profile": "Main"}, "tags": {"size": "1917"}}
    assert not re.search(
        r"year|\b1917\b|width|Main|size", str(scrubber().report("ffprobe", report))
    )


@pytest.mark.parametrize(
    ("title", "kept"),
    [
        ("English [SDH]", "text SDH"),
        ("Director's commentary, forced", "text commentary forced"),
        ("Not Forced", "text non-Forced"),
        ("Soccer", "text xcc"),
        ("1917", "text"),
        ("", ""),
    ],
)
def test_a_title_keeps_only_what_implies_a_flag(title, kept):
    assert plain(scrubber().report("mkvmerge", {"track_name": title})["track_name"]) == kept


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("[h264 @ 0xADDR] error while decoding MB 9 2, bytestream -9", None),
        ("[vist#0:0/h264 @ 0xADDR] [dec:h264 @ 0xADDR] corrupt decoded frame", None),
        ("<FILE>: Invalid data found when processing input", None),
        ("Audio timestamp fault", None),
        ('Title: "Audio", Title: "The Last Frame"', 'Title: "text", Title: "text"'),
        ("error opening '/media/video/the end.mov': 2", "error opening '/path': 2"),
        (r"error opening C:\video\end.mov", "error opening /path"),
        ("unknown codec Zebra7 0x5a656272616669", "unknown codec word word"),
    ],
)
def test_a_message_keeps_known_words_but_no_title_or_path_made_of_them(message, kept):
    scrubbing = scrubber()
    scrubbing.report("mkvmerge", [{"title": text} for text in ("Audio", "h264", "The Last Frame")])
    assert plain(scrubbing.message(message)) == (kept or message)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Tags re-detected after clearing", None),
        ("Closed Captions re-detected after removing", None),
        ('No audio track matching requested language : ["fr"] not in ["en"], selecting "fr"', None),
        ("Title: Closed Captions, clearing, Selecting, matching", "Title: text, text, word, word"),
        ("Tags re-detected after clearing the last frame", "Tags re-detected text"),
        ("option not enabled", "text"),
    ],
)
def test_plexcleaners_words_stay_in_its_phrases_and_nowhere_else(message, kept):
    scrubbing = scrubber()
    titles = ("Closed Captions", "clearing", "after clearing the last frame", "option not enabled")
    scrubbing.report("mkvmerge", [{"title": text, "language_ietf": "fr"} for text in titles])
    assert plain(scrubbing.message(message)) == (kept or message)


def test_a_placeholder_cannot_be_made_from_the_text_alone():
    assert scrubber("one").hide("A") == scrubber("one").hide("A") != scrubber("two").hide("A")


def test_packet_statistics_count_faults_and_skip_a_packet_that_broke_off():
    audio = {"codec_type": "audio", "stream_index": 1, "size": "10", "flags": "K_"}
    packets = [
        audio | {"pts_time": "0.5", "dts_time": "0.5", "side_data_list": [{"id": 1}]},
        audio | {"dts_time": "0.5", "flags": "__"},
        audio | {"pts_time": "9e9", "dts_time": "1"},
    ]
    listing = json.dumps({"packets": [*packets, audio]}, indent=4)[:-30].splitlines()
    assert [*packets_in(listing)] == packets
    (stream,) = packet_statistics(packets)
    assert (stream["packets"], stream["keyframes"]) == (3, 2)
    assert (stream["missing_pts"], stream["non_monotonic_dts"]) == (1, 1)
    assert stream["bytes_by_second"] == {"0": 20, "9000000000": 10}
    assert stream["peak_bits_per_second"] == 160
