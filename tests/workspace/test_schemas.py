"""The schemas agree with the product on what is right and what is wrong."""

import json
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from jsonschema import Draft202012Validator

from corpus_tasks.errors import BadFile
from corpus_tasks.model.reading import plain_json, validated
from corpus_tasks.model.rules import Rules
from corpus_tasks.workspace.schemas import write_schemas
from corpus_tasks.workspace.settings import Settings
from synthetic import FIXTURES
from tests.needs import reference_data

with TemporaryDirectory() as folder:
    SCHEMAS = {
        at.name.partition(".")[0]: json.loads(at.read_bytes()) for at in write_schemas(Path(folder))
    }


def faults(schema, value):
    return [fault.message for fault in Draft202012Validator(SCHEMAS[schema]).iter_errors(value)]


def accepted(model, value):
    try:
        validated(model, value, "the file")
    except BadFile:
        return False
    return True


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_is_a_valid_schema(name):
    Draft202012Validator.check_schema(SCHEMAS[name])


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("", True),
        ("_why = 'a comment'\n[subject]\ntimeout = 60", True),
        ("[subject]\nkind = 'plexcleaner'\nmode = 'full'\nimage = 'x:1'", True),
        ("[subject]\nkind = 'command'\ncommand = ['t', '{file}']\nerrors = ['e']", True),
        ("[reduce]\nmin_seconds = 0.5\n[notify]\nurl = 'https://example.org/t'", True),
        ("[subjet]", False),
        ("[reduce]\nmax_run = 3", False),
        ("[reduce]\nmax_runs = 1", False),
        ("[subject]\nkind = 'prob'", False),
        ("[subject]\nmode = 'full'", False),
        ("[subject]\ncommand = ['t', '{file}']", False),
        ("[subject]\nkind = 'command'\ncommand = 't {file}'", False),
    ],
)
def test_settings(text, right):
    value = tomllib.loads(text)
    assert accepted(Settings, value) == right
    assert (not faults("corpus", value)) == right


@pytest.mark.parametrize(
    ("value", "right"),
    [
        ({"$schema": "../schemas/rules.schema.json", "_comment": ["two", "lines"]}, True),
        ({"regions": {"_comment": "x", "a.mkv": {"start": "9:20", "end": "1:09:20.5"}}}, True),
        ({"regions": {"_a.mkv": [{"start": 0, "end": "2.5", "note": "n", "_why": 1}]}}, True),
        ({"accept": {"a.mkv": {"method": "ffmpeg", "state_missing": ["ReMuxed"]}}}, True),
        ({"timeout": {"a.mkv": {"seconds": "90:00"}}, "skip": {"b": {"reason": "r"}}}, True),
        ({"region": {}}, False),
        ({"regions": {"a.mkv": "text"}}, False),
        ({"regions": {"_a.mkv": {"strat": 1, "end": 2}}}, False),
        ({"regions": {"a.mkv": {"start": "9:75", "end": 900}}}, False),
        ({"regions": {"a.mkv": {"start": -1, "end": 9}}}, False),
        ({"timeout": {"a.mkv": {"seconds": 0}}}, False),
        ({"accept": {"a.mkv": {"state_mising": []}}}, False),
    ],
)
def test_rules(value, right):
    assert accepted(Rules, value) == right
    assert (not faults("rules", value)) == right


def test_the_rules_of_the_original():
    text = reference_data("plexcleaner/original/reduction-rules.json").read_text()
    assert faults("rules", json.loads(plain_json(text))) == []


def test_the_task_writes_schemas_that_fit_real_catalogs(workspace, media):
    workspace.add("a.mkv", media(FIXTURES["broken-slice"].recipe))
    workspace.doit("reduce", "schemas")
    for stem, collection in (("catalog", "full"), ("reduced-catalog", "reduced")):
        assert json.loads((workspace / f"schemas/{stem}.schema.json").read_text()) == SCHEMAS[stem]
        catalog = workspace.catalog(collection)
        assert faults(stem, catalog) == []
        catalog["files"][0]["detection"] = []
        assert "'detection' was unexpected" in faults(stem, catalog)[0]
