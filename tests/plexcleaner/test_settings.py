import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.errors import BadFile
from corpus_tasks.plexcleaner.settings import canonical_settings, regression_settings

PLAIN = {
    "$schema": "https://example.org//schema.json",
    "ToolsOptions": {"UseSystem": False, "AutoUpdate": True, "RootPath": ".\\Tools\\"},
    "ProcessOptions": {"DeInterlace": False, "PreferredAudioFormats": ["truehd", "ac-3"]},
    "VerifyOptions": {"MaximumBitrate": 100000000, "RegisterInvalidFiles": False},
}
TEXT = json.dumps(PLAIN)


def canonical(text):
    return canonical_settings(text, "mine.json")


def test_only_meaning_counts():
    reordered = json.dumps(dict(reversed(PLAIN.items())), indent=4)
    decorated = "\ufeff// mine\n" + reordered.replace('"ac-3"', '"ac-3", /* last */')
    assert canonical(decorated.replace("\n", "\r\n")) == canonical(TEXT)
    assert json.loads(canonical(TEXT)) == PLAIN
    assert canonical(TEXT.replace('"truehd", "ac-3"', '"ac-3", "truehd"')) != canonical(TEXT)


@given(st.text(max_size=12))
def test_any_value_survives(value):
    settings = PLAIN | {"Extra": value}
    assert json.loads(canonical(json.dumps(settings))) == settings


def test_a_run_is_never_asked_to_write_to_its_settings():
    registering = TEXT.replace('"RegisterInvalidFiles": false', '"RegisterInvalidFiles": true')
    assert registering != TEXT
    assert canonical(registering) == canonical(TEXT)


def test_the_five_regression_changes():
    assert json.loads(regression_settings(TEXT)) == PLAIN | {
        "ToolsOptions": {"UseSystem": True, "AutoUpdate": False, "RootPath": ".\\Tools\\"},
        "ProcessOptions": {
            "DeInterlace": True,
            "RemoveDuplicateTracks": True,
            "RemoveUnwantedLanguageTracks": True,
            "PreferredAudioFormats": ["truehd", "ac-3"],
        },
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Empty"),
        ('{\n"a": }', "line 2"),
        ("[]", "not a JSON object"),
        ('{"ToolsOptions": 3}', "no ToolsOptions section"),
        ("[" * 5000, "nested too deeply"),
        (" " * 600_000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_settings(text, cause):
    with pytest.raises(BadFile, match=rf"mine\.json does not hold .*{cause}.*defaultsettings"):
        canonical(text)
