import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.errors import BadFile
from corpus_tasks.model.reading import plain_json, read_json
from corpus_tasks.model.rules import Rules
from corpus_tasks.model.rules_editing import with_regions
from corpus_tasks.model.windows import Window
from tests.needs import ROOT, reference_data

PLAIN = '{\n"regions": {\n"a.mkv": {"start": 560, "end": 570}\n}\n}'
REGION = {"start": 1, "end": 2}


def read(text):
    return read_json(Rules, text.encode() if isinstance(text, str) else text, "rules.json")


def test_the_example_shows_every_section():
    rules = read((ROOT / "rules.example.json").read_bytes())
    assert all(section for _, section in rules)


def test_the_rules_of_the_scripts_load_unchanged():
    rules = read(reference_data("plexcleaner/original/reduction-rules.json").read_bytes())
    assert len(rules.regions) == 2
    assert [rule.method for rule in rules.accept.values()] == ["ffmpeg-fixietf"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        f'// one "\n/* two\n */ {PLAIN} // three',
        PLAIN.replace("570}", "570,},"),
        PLAIN.replace("560", '"9:20"').replace("570", '"0:09:30.0"'),
        PLAIN.replace('"a.mkv"', '"_comment": "x", "_comment": ["y"], "a.mkv"'),
        PLAIN.replace("{", '{"$schema": "x", ', 1),
    ],
)
def test_a_file_as_people_save_it_means_the_same(text):
    assert read(text) == read(PLAIN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"region": {}}', "unknown key 'region'. Did you mean 'regions'?"),
        (PLAIN.replace("start", "strat"), "a.mkv.*unknown key 'strat'. Did you mean 'start'?"),
        (PLAIN.replace("570", "5"), r"regions > a.mkv.*the end \(5\) must come after the start"),
        (PLAIN.replace("560", '"9:75"'), "start: '9:75' is not a time"),
        (PLAIN.replace("570", "Infinity"), "finite"),
        (PLAIN.replace("560", "true"), "start: .*not a time"),
        ('{"accept": {"a": {"method": "mkvmerg"}}}', "a > method.*Did you mean 'mkvmerge'?"),
        ('{"accept": {"a": {"signatures_missing": ["decode-nal"]}}}', "Did you mean 'Decode-NAL'"),
        ('{"skip": {}, "skip": {}}', "'skip' is there twice"),
        ('{"schema": 2}', "schema"),
        ('{\n// a\n"skip": }', "line 3"),
        ("[" * 100_000, "nested far too deeply"),
        (PLAIN.encode("utf-16"), "as UTF-8"),
        (b" " * (17 << 20), "limit of 16 MB"),
    ],
    ids=lambda case: str(case)[:30],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(BadFile, match=f"^rules.json: .*{message}"):
        read(text)


def resolved(keys, samples):
    return read(json.dumps({"regions": dict.fromkeys(keys, REGION)})).resolve(samples, "rules")


@pytest.mark.parametrize(
    ("key", "sample"),
    [
        ("b.mkv", "deep/b.mkv"),
        ("deep\\b.mkv", "deep/b.mkv"),
        ("a.mkv", "a.mkv"),
        ("_x.mkv", "_x.mkv"),
        (unicodedata.normalize("NFD", "é.mkv"), "é.mkv"),
    ],
)
def test_a_key_is_a_path_or_a_base_name(key, sample):
    samples = {"a.mkv", "deep/a.mkv", "deep/b.mkv", "_x.mkv", "é.mkv"}
    assert list(resolved([key], samples).by_sample) == [sample]


def test_an_ambiguous_or_repeated_key_is_refused_and_an_absent_one_reported():
    with pytest.raises(BadFile, match=r"fits x/a\.mkv and y/a\.mkv"):
        resolved(["a.mkv"], {"x/a.mkv", "y/a.mkv"})
    with pytest.raises(BadFile, match="a second rule"):
        resolved(["a.mkv", "x/a.mkv"], {"x/a.mkv"})
    assert "gone.mkv: no such sample" in resolved(["gone.mkv"], {"a.mkv"}).absent[0]


@given(st.dictionaries(st.text('/*",]}\\ a'), st.lists(st.text('/*",]}\\ a'))))
def test_what_looks_like_a_comment_inside_a_string_stays(value):
    assert json.loads(plain_json(json.dumps(value))) == value


@given(st.text('{}[]",:/*\\ \nregions1'))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        assert isinstance(read(text), Rules)
    except BadFile as error:
        assert "rules.json" in str(error)  # noqa: PT017


@given(
    st.sampled_from(
        [
            "",
            "// only a comment",
            "{}",
            '{"regions": {}}',
            PLAIN,
            "\ufeff" + PLAIN.replace("\n", "\r\n"),
            '{"_c": "\\"regions\\": {", /* "regions": { */ "skip": {"regions": {"reason": "}"}},}',
        ]
    ),
    st.text('b"\\é{/', min_size=1),
)
def test_adding_a_region_only_inserts(before, name):
    after = with_regions(before.encode(), {name: [Window(1, 2), Window(5, 6)]}, "rules.json")
    old, new = read(before), read(after)
    assert [region.end for region in new.regions.pop(name)] == [2, 6]
    assert (new.regions, new.skip) == (old.regions, old.skip)
    remaining = iter(after)
    assert all(byte in remaining for byte in before.encode())
