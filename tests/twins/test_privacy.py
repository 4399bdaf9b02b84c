"""What a draft takes from a sample's words and numbers, and what the second guard finds."""

import random

import pytest

from corpus_tasks.media.inventory import Inventory
from corpus_tasks.twins.drafting import draft
from corpus_tasks.twins.facts import PacketFacts, SampleContent, SampleFacts, SampleHeader
from corpus_tasks.twins.labels import labels_of, language_of, title_of
from corpus_tasks.twins.naming import telling_name
from corpus_tasks.twins.privacy import leaked, private_strings
from corpus_tasks.twins.scale import Scale, steps_of
from synthetic import to_json


def facts_with(word, seconds):
    """Return the facts of a recording in which every text and number is its own."""
    tags = {"title": word, word: word, "location": f"+48.{seconds}+2.2945/", "language": word}
    stream = {"tags": tags, "profile": word, "codec_tag_string": word, "start_time": "0"}
    video = {"codec_type": "video", "codec_name": "h264", "width": 1920, "height": 1080}
    audio = {"codec_type": "audio", "codec_name": "aac", "bit_rate": f"128{seconds % 1000:03}"}
    header = SampleHeader(
        Inventory("flv", seconds),
        format={"tags": tags, "start_time": f"50{seconds % 1000:03}.25"},
        streams=[
            stream | video | {"avg_frame_rate": f"{seconds * 25 + 1}/{seconds}"},
            stream | audio,
        ],
    )
    packets = {(kind, 0): PacketFacts(4000 + seconds / 10) for kind in ("video", "audio")}
    return SampleFacts(f"{word}.{word}", header, SampleContent(packets))


def test_samples_that_differ_only_in_what_is_private_have_one_recipe_at_any_scale():
    chance, drafts = random.Random(1), set()
    for _ in range(50):
        word = "".join(chance.choices("bdghjklmpqvwxz", k=8))
        facts = facts_with(word, chance.randrange(3000, 9000))
        largest = Scale(
            **{name: steps[-1] for name, steps in steps_of(facts).items()} | {"seconds": 2}
        )
        recipes = [draft(facts, scale) for scale in (Scale(), largest)]
        drafts.add(tuple((to_json(recipe), telling_name(recipe)) for recipe in recipes))
    assert len(drafts) == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ()),
        ("FORCED", ("Forced",)),
        ("Commentary by Ann Smith", ("Commentary", "Title")),
        ("English (non-forced) [SDH]", ("Non-Forced", "SDH", "Title")),
        ("Soccer", ("Accent", "Title")),
        ("...", ("Title",)),
    ],
)
def test_a_title_keeps_only_the_words_that_drive_decisions(text, words):
    assert title_of(text) == words


def test_titles_differ_where_the_samples_do():
    tracks = [{"tags": {"title": text}} for text in ("Ann", "Bob", "Ann")]
    first, second, third = labels_of(tracks, [None] * 3)
    assert first == third != second


def test_a_language_that_is_not_listed_keeps_only_its_fault():
    tags = ("", "GER", "pt-BR", "smith", "a b", "qtz")
    assert [*map(language_of, tags)] == ["und", "ger", "pt", "enc", "en_GB", "qaa"]


HEADER = SampleHeader(
    format={"tags": {"title": "Up 2009", "location": "+48.8584+002.2945/", "encoder": "Lavf59"}},
    streams=[
        {"tags": {"filename": "cover.jpg", "handler_name": "VideoHandler", "title": "Forced"}}
    ],
    chapters=[{"tags": {"title": "Chapter 01"}}, {"tags": {"title": "Wedding of 東京"}}],
)
STRINGS = private_strings(
    "Holidays/Dune h264 many-tracks.mkv", HEADER, ["Hello, Margaret", "Winter"], "v9 ('Winter')"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["Holidays", "Dune", "Up 2009", "+48.8584+002.2945/", "wedding", "Margaret"]
)
def test_the_guard_finds_names_tags_and_subtitles(text, encoding):
    assert leaked(STRINGS, b"", b"\x85" + text.encode(encoding) + b"D\x89")


def test_the_guard_lets_listed_words_and_the_muxers_own_pass():
    harmless = b'Lavf59 VideoHandler Forced cover.jpg Chapter 01 "tracks" "h264" Winter'
    assert not leaked(STRINGS, harmless, random.Random(1).randbytes(200_000))
