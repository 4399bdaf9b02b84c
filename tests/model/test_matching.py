import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.matching import Word, words_in
from corpus_tasks.model.traits import language_trait


@pytest.mark.parametrize(
    ("typed", "trait"),
    [
        *[(word, "hevc") for word in ("HEVC", "h265", "H.265", "x265")],
        *[(word, "german") for word in ("German", "ger", "deu", "DE")],
        *[(word, "10-bit") for word in ("10bit", "10-Bit", "10 bit")],
        ("2160p", "4k"),
        ("5.1", "5.1"),
        ("e-ac-3", "eac3"),
        ("hdr10", "hdr10+"),
        ("subtitle", "subtitles"),
        ("interlaced", "partly interlaced"),
        ("tlh", language_trait("tlh-Latn")),
    ],
)
def test_people_s_words_find_a_trait(typed, trait):
    assert Word.of(typed).is_trait(trait)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        *[
            ("interlaced", text)
            for text in ("not interlaced", "Non-Interlaced", "NotInterlaced", "DeInterlaced")
        ],
        ("interlaced", "Interlaced: False"),
        ("interlaced", "interlaced=0, hdr=1"),
        ("audio", "detection: No audio"),
        ("ac3", "eac3"),
        ("5.1", "version 15.1, 5.12, 5.1.3 or 5x1"),
        ("hdr10+", "hdr10"),
        ("it", "it failed"),
        (".*", "anything"),
    ],
)
def test_a_denial_or_a_part_of_a_word_is_no_match(typed, text):
    assert not Word.of(typed).is_trait(text)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("h265", "error: [hevc] bad slice"),
        ("errors", "state: DecodeErrors"),
        ("decode", "could not decode"),
        ("error", "error: no frame!"),
        ("interlaced", "not interlaced at first, then interlaced"),
    ],
)
def test_a_word_is_found_in_a_finding(typed, text):
    assert Word.of(typed).is_in(text)


def test_a_negation_joins_the_next_word():
    assert [word.typed for word in words_in(["hevc", "No", "audio", " "])] == ["hevc", "No audio"]


@given(st.text(min_size=3))
def test_any_text_finds_itself(text):
    assert Word.of(text).is_in(text)
