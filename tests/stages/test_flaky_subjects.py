"""Findings that come and go, hangs and crashes, from `reduce` to `check`."""

from tests.films import add_film

SETTINGS = '[subject]\nkind = "command"\ncommand = ["sh", "tool.sh", "{file}"]\n'
# The race shows on every other run of a file that has the trigger, and on its first only for a.mkv.
RACE = """
name=$(basename "$1")
count='{counts}'/$name-$(cksum < "$1" | tr ' ' -)
[ -e "$count" ] || [ "$name" != b.mkv ] || echo > "$count"
echo >> "$count"
grep -qa FAULT-late "$1" && [ $(($(wc -l < "$count") % 2)) = 1 ] && echo "found: race"
exit 0
"""


def use(workspace, script, settings=""):
    workspace.add("tool.sh", script, collection="")
    workspace.configure(SETTINGS + settings)


def holds_trigger(workspace, name):
    return b"FAULT-late" in (workspace / "reduced" / name).read_bytes()


def test_a_race_stays_in_every_clip_and_decides_no_verdict_by_one_toss(empty, tmp_path):
    use(empty, RACE.format(counts=tmp_path), "detections = ['^found: (.+)']")
    sample = add_film(empty, "a.mkv", "late")
    add_film(empty, "b.mkv", "late")
    assert "flaky on it: detection: race in 4 of 8 runs" in empty.doit("reduce")
    assert not empty.entries()["b.mkv"]["detections"]
    for name, clip in empty.entries("reduced").items():
        assert (clip["gate"], clip["flaky"], holds_trigger(empty, name)) == (
            "exact",
            ["race"],
            True,
        )
        assert clip["clip_bytes"] < sample.stat().st_size / 2
    empty.doit("accept")
    assert empty.check() == empty.check() == []
    assert "no longer does what it did" not in empty.output
    use(empty, 'echo "found: race"', "detections = ['^found: (.+)']")
    assert empty.check(expect=1) == ["behaviour"]


def test_a_hang_is_a_state_that_a_clip_keeps(empty):
    use(empty, 'grep -qa FAULT-late "$1" && exec sleep 600; exit 0', "hang_after = 1.5\n")
    add_film(empty, "a.mkv", "late")
    empty.rules(regions={"a.mkv": [{"start": 9, "end": 10}]})
    empty.doit("reduce")
    clip = empty.entries("reduced")["a.mkv"]
    assert (clip["state"], clip["gate"], holds_trigger(empty, "a.mkv")) == (["hang"], "exact", True)


def test_a_crash_matches_only_a_crash_with_the_same_last_words(empty):
    script = 'if grep -qa FAULT-late "$1"; then echo lost sync; else echo too short; fi >&2'
    use(empty, f'[ "$(basename "$1")" = a.mkv ] || exit 0; {script}; kill -ABRT $$')
    add_film(empty, "a.mkv", "late")
    add_film(empty, "healthy.mkv", "none")
    empty.doit("reduce")
    clip = empty.entries("reduced")["a.mkv"]
    assert (clip["decision"], holds_trigger(empty, "a.mkv")) == ("reduced", True)
    assert clip["codes"] == ['the last words "lost sync"']


def test_a_file_that_nothing_can_parse_is_cut_by_bytes(workspace):
    workspace.use_tool().add("a.mkv", bytes(1_500_000) + b"FAULT-late" + bytes(700_000))
    workspace.doit("reduce")
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["method"], clip["gate"], clip["windows"]) == ("bytes", "exact", [])
    assert clip["clip_bytes"] < 20_000
    (workspace / "reduced/a.mkv").unlink()
    assert not workspace.runs("reduce")
    assert holds_trigger(workspace, "a.mkv")
