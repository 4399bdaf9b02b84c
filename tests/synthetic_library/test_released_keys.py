"""Users' baselines rest on each released fixture's recipe key and file name."""

import hashlib
from pathlib import Path

from synthetic import FIXTURES


def digest(fixture):
    text = ascii((fixture.recipe.key(), fixture.file_name))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def test_every_fixture_keeps_its_key():
    """A new fixture adds a line to the list. No line in it may change."""
    lines = Path(__file__).with_name("released_keys.txt").read_text().splitlines()
    assert {name: digest(each) for name, each in FIXTURES.items()} == dict(map(str.split, lines))
