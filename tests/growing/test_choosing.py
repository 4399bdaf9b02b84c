import random

from corpus_tasks.stages.growing.choosing import (
    fewest_with,
    promising,
    telling,
    within_default_budget,
)


def test_thousands_of_combinations_take_few_runs_and_the_rarest_file_goes_first():
    chance, languages = random.Random(1), [f"language {n}" for n in range(60)]
    signs = {
        str(n): telling([f"codec {n % 30}", f"{n}x800", *chance.sample(languages, 3)])
        for n in range(3000)
    }
    signs["7"] |= {"a rare clue"}
    signs["8"] |= telling(["language tlh"])
    sizes = {name: chance.randint(1, 30) for name in signs}
    ranked = promising(signs, set(), sizes)
    assert ranked[0] == "7"
    assert len(ranked) < 40
    assert set().union(*map(signs.get, ranked)) == set().union(*signs.values())
    assert promising(signs, set().union(*map(signs.get, ranked)), sizes) == []


def test_one_file_beats_two_of_about_its_size_but_not_two_far_smaller_ones():
    holds = {"x": {"x"}, "y": {"y"}, "xy": {"x", "y"}}
    assert fewest_with(holds, {"x": 10, "y": 10, "xy": 25}) == ["xy"]
    assert fewest_with(holds, {"x": 10, "y": 10, "xy": 99}) == ["x", "y"]


def test_the_default_budget_is_under_two_percent_of_all_scans_but_new_files_get_runs():
    ranked = [*map(str, range(100))]
    assert len(within_default_budget(ranked, files=2000, already_run=0, newcomers=ranked)) == 39
    assert len(within_default_budget(ranked, files=2000, already_run=30, newcomers=())) == 9
    assert within_default_budget(ranked, files=2000, already_run=39, newcomers=["70"]) == ["70"]
