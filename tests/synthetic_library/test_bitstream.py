"""The byte-level rules of the injectors, on streams made up here."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthetic import BadBitstream, BadRecipe, Options, Video
from synthetic.bitstream.captions import captions
from synthetic.bitstream.hdr10plus import hdr10plus
from synthetic.bitstream.inject import inject
from synthetic.bitstream.sei import Message
from tests.media_common.trickle import Trickle


@pytest.mark.parametrize(
    ("size", "coded"), [(254, b"\xfe"), (255, b"\xff\0"), (511, b"\xff\xff\1")]
)
def test_a_long_message_spreads_its_size_over_bytes(size, coded):
    assert Message(5, b"x" * size).unit(b"\6") == b"\6\5" + coded + b"x" * size + b"\x80"


def test_caption_bytes_follow_a53_and_have_odd_parity():
    messages = captions("Hi", range(10, 20))
    assert messages(9) is None
    assert messages(20) is None
    assert messages(10).payload.hex(" ") == "b5 00 31 47 41 39 34 03 c2 ff fc 94 20 fd 80 80 ff"
    pairs = " ".join(messages(picture).payload[11:13].hex() for picture in range(10, 20))
    assert pairs == "9420 94ae 94e0 c8e9 942f 8080 8080 8080 8080 942c"


@pytest.mark.parametrize(
    ("text", "pictures", "cause"),
    [
        ("a{b", 99, "lack {"),
        ("word " * 40, 999, "4 lines"),
        ("", 99, "4 lines"),
        ("Hi", 5, "needs 6"),
    ],
)
def test_a_caption_that_cannot_be_shown_is_refused(text, pictures, cause):
    with pytest.raises(BadRecipe, match=cause):
        captions(text, range(pictures))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no pictures"),
        (b"\x1a\x45\xdf\xa3 Matroska", "not an Annex B"),
        (b"\0\0\0\x20ftypisom", "not an Annex B"),
        (b"\0\0\1\x65\x88\x80", "before its parameter sets"),
        (b"\0\0\1\x67\x64", "ends too soon"),
    ],
)
def test_other_input_is_refused_with_its_cause(data, cause):
    with pytest.raises(BadBitstream, match=cause):
        inject(io.BytesIO(data), io.BytesIO(), "h264", hdr10plus)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
@given(changes=st.dictionaries(st.integers(0, 120), st.integers(0, 255), max_size=4))
def test_damaged_headers_are_refused_or_copied_whole(builder, codec, changes):
    stream = bytearray(builder.build(Video(codec), Options(seconds=1)).read_bytes())
    for offset, value in changes.items():
        stream[offset] = value
    sink = io.BytesIO()
    try:
        inject(io.BytesIO(stream), sink, codec)
    except BadBitstream:
        assert changes
    else:
        assert sink.getvalue() == stream


def test_output_starts_long_before_the_input_ends(builder):
    source = Trickle(builder.build(Video(), Options(seconds=30)).read_bytes(), 4096)
    read_at = []
    inject(source, io.BytesIO(), "h264", lambda picture: read_at.append(source.tell()))
    assert len(read_at) == 30 * 24
    assert read_at[0] < len(source.getvalue()) / 10
