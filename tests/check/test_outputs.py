"""What a build writes counts in `check`, `accept`, `compare`, `anchor` and the gate."""

import json

import pytest

from tests.films import add_film
from tests.workspaces import SETTINGS, TOOL

SILENCE = "-af volume=0"


def rewriting(options=""):
    """Shell code that re-encodes the copy's sound in place."""
    encode = f'ffmpeg -v error -i "$1" -map 0 -c copy -c:a flac {options} -f matroska "$1.new"'
    return f'{encode} && mv "$1.new" "$1"'


@pytest.fixture
def cleaner(empty):
    add_film(empty, "a.mkv", "alpha", second=0)
    empty.use_tool(rewriting()).doit("snapshot", "accept")
    return empty


def test_silence_fails_both_policies_and_is_said_in_plain_words_everywhere(cleaner):
    assert cleaner.entries()["a.mkv"]["modified"]
    cleaner.use_tool(rewriting("-compression_level 0"))
    assert cleaner.check() == []

    cleaner.use_tool(rewriting(SILENCE))
    for policy in ("staging", "strict"):
        assert cleaner.check("--policy", policy, "--confirm", expect=1) == ["behaviour"]
        assert "audio 1 is now silent" in cleaner.findings("behaviour")
    assert "a.mkv: confirmed on its full sample" in cleaner.output
    cleaner.env["CI"] = "1"
    assert "output {stem}.mkv: audio 1 is now silent" in cleaner.doit("check", expect=1)
    cleaner.env.clear()
    assert "audio 1 is now silent" in cleaner.doit("regress", "--corpus", "reduced", "compare")
    assert "audio 1 is now silent" in cleaner.doit("accept")
    assert cleaner.check() == []


def test_a_full_run_meets_the_clips_baseline_in_what_they_must_share(cleaner):
    assert "1 file compared: no difference" in cleaner.doit("regress", "compare")
    cleaner.use_tool(rewriting("-c:v mpeg4"))
    assert "+ output: {stem}.mkv is matroska with mpeg4 video" in cleaner.doit("regress", "compare")


@pytest.mark.parametrize("named", [[], ["--forbid", "audio 1 is now silent"]])
def test_an_anchor_can_rest_on_an_output(cleaner, named):
    (cleaner / "old.sh").write_text(TOOL.format(log=cleaner.log, before=rewriting(SILENCE)))
    (cleaner / "old.sh").chmod(0o755)
    (cleaner / "broken.toml").write_text(SETTINGS.replace("tool.sh", "old.sh"))
    added = cleaner.doit("anchor", "add", "a.mkv", "--broken", "broken.toml", *named)
    assert "on its clip" in added
    assert "audio 1 is now silent" in added
    cleaner.use_tool(rewriting(SILENCE))
    assert "anchor: reduced/a.mkv: output {stem}.mkv: audio 1" in cleaner.doit("accept", expect=1)
    cleaner.use_tool(rewriting("-an"))
    assert "audio 1 is gone" in cleaner.doit("accept", expect=1)
    cleaner.use_tool(rewriting("-metadata title=other")).doit("accept")


def test_out_is_measured_then_thrown_away_and_a_clip_must_fill_it_too(empty):
    def thumbnails(more="", settings=""):
        script = f'ffmpeg -v error -ss 7 -i "$0" {more} -frames 1 "$1"/a.png; true'
        command = json.dumps(["sh", "-c", script, "{file}", "{out}"])
        empty.configure(f'[subject]\nkind = "command"\ncommand = {command}\n{settings}')

    add_film(empty, "{out} film.mkv", "alpha")
    thumbnails()
    empty.doit("reduce", "accept")
    assert not [*(empty / ".corpus").rglob("*.png")]
    clip = empty.entries("reduced")["{out} film.mkv"]
    assert [output["name"] for output in clip["outputs"]] == ["{stem}.mkv", "{out}/a.png"]

    thumbnails("-vf drawbox=t=fill")
    assert empty.check(expect=1) == ["behaviour"]
    assert "black" in empty.findings("behaviour")
    thumbnails(settings='ignore_outputs = ["{out}/*.PNG"]')
    empty.doit("accept")
    thumbnails("-vf drawbox=t=fill", 'ignore_outputs = ["{out}/*.PNG"]')
    assert empty.check() == []


def test_a_large_copy_that_is_changed_in_place_with_its_times_put_back_is_rewritten(empty):
    with (empty / "full/large.mkv").open("wb") as large:
        large.truncate(17 << 20)
    empty.use_tool("exit 0").doit("catalog:full")
    assert not empty.entries()["large.mkv"]["modified"]
    poke = 'touch -r "$1" times; printf x | dd of="$1" conv=notrunc; touch -r times "$1"; exit 0'
    empty.use_tool(poke).doit("catalog:full")
    assert empty.entries()["large.mkv"]["modified"]
