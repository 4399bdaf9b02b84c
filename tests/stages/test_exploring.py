"""`doit synth --explore`, and the recipes that it keeps."""

from itertools import islice

import pytest

from corpus_tasks.media.traits.describing import describe
from corpus_tasks.media.traits.summaries import summaries_of
from synthetic import AudioTrack, MediaFile, VideoTrack, from_json
from synthetic.described.combinations import combinations
from synthetic.described.traits import FORMATS, TRAITS

# The subject reports each file's extension, so only a new container is a new finding.
BY_EXTENSION = 'echo "found: ${1##*.}"'
NOT_MEDIA = '{"schema": 1, "container": "html", "suffix": "mkv"}'


def kept(workspace):
    return {path.name: from_json(path.read_text()) for path in workspace.root.glob("recipes/*")}


def test_no_combination_is_in_the_corpus_or_comes_twice_and_all_traits_come():
    known = [{*each.traits, "english"} for each in islice(combinations(3, []), 20)]
    drawn = [frozenset(each.traits) for each in islice(combinations(3, known), 150)]
    assert len({*drawn}) == 150
    assert not any(each <= file for each in drawn for file in known)
    assert TRAITS.keys() <= frozenset().union(*drawn)


@pytest.mark.parametrize(
    ("container", "traits"),
    [
        (
            "matroska",
            "dolby vision, closed captions, anamorphic, 23.98 fps, 5.1, missing language, "
            "commentary, japanese, ass, chapters, fonts, no index, truncated",
        ),
        ("mp4", "hdr10+, rotated, mono, several videos, mov_text, fragmented"),
    ],
)
def test_traits_have_the_names_that_the_catalog_gives_them(media, container, traits):
    recipe = MediaFile(FORMATS[container].container, (VideoTrack("hevc"), AudioTrack()), seconds=2)
    for trait in traits.split(", "):
        recipe = TRAITS[trait](recipe)
    file = media(recipe)
    assert {container, *traits.split(", ")} <= {*describe(file, *summaries_of([file])).traits}


def test_only_what_brings_a_finding_is_kept_and_then_checked(workspace):
    drawn = [each.recipe.extension for each in islice(combinations(5, []), 4)]
    workspace.use_tool(BY_EXTENSION).add(f"sample.{drawn[0]}", "no media")
    call = ("synth", "empty", "--explore", "4", "--seed", "5")
    output = workspace.doit(*call)
    recipes = kept(workspace)
    new = sorted({*drawn} - {drawn[0], "mkv"})  # The fixture `empty` is an mkv.
    assert sorted(recipe.extension for recipe in recipes.values()) == new != []
    assert f"4 combinations tried, {len(recipes)} kept" in output
    assert all(f"detection: {recipe.extension}" in output for recipe in recipes.values())
    assert not workspace.runs(*call)
    assert kept(workspace) == recipes

    workspace.doit("accept")
    workspace.use_tool()
    failure = workspace.doit("check", expect=1)
    assert all(name.removesuffix(".recipe.json") in failure for name in recipes)


def test_a_finding_that_does_not_come_again_is_not_kept(workspace):
    workspace.use_tool('echo "found: $$"')
    output = workspace.doit("synth", "empty", "--explore", "1")
    assert "a second run differed" in output
    assert not kept(workspace)


def test_a_stored_recipe_is_a_fixture_and_other_files_there_are_not(workspace):
    workspace.add("page.recipe.json", NOT_MEDIA, "recipes")
    workspace.add("notes.json", "{", "recipes")
    workspace.use_tool().doit("synth:page")
    assert [*workspace.entries("synthetic")] == ["page.mkv"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("a", '{"schema": 1, "seconds": -1}', "seconds must be"), ("a b", NOT_MEDIA, "Rename")],
)
def test_a_bad_stored_recipe_is_named_with_its_cause(workspace, name, text, cause):
    workspace.add(f"{name}.recipe.json", text, "recipes")
    output = workspace.doit("synth", "--list", expect=2)
    assert f"recipes/{name}.recipe.json" in output
    assert cause in output


@pytest.mark.parametrize("words", ["--seed 1", "--explore 0", "--explore 1 --list"])
def test_wrong_options_are_refused(workspace, words):
    assert "--explore" in workspace.doit("synth", *words.split(), expect=3)
