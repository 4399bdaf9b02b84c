import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

from synthetic import (
    FIXTURES,
    Attachment,
    Audio,
    BadRecipe,
    BrokenAudio,
    BrokenSlice,
    Builder,
    Damage,
    Damaged,
    HeaderEdit,
    Matroska,
    MissingEncoder,
    Options,
    Recipe,
    Remux,
    RepeatedAudioTimestamps,
    Span,
    ToolFailed,
    Truncated,
    Verbatim,
    Video,
)
from synthetic.tools import run_on_host
from tests.filesystems import mounted
from tests.needs import need_tools

CLEAN = Matroska()


class Recorder:
    def __init__(self):
        need_tools("ffmpeg", "ffprobe", "mkvmerge")
        self.calls = []

    def __call__(self, argv):
        self.calls.append(argv)
        return run_on_host(argv)

    def count(self, word):
        return sum(word in argv for argv in self.calls)


@pytest.mark.parametrize("name", ["hdr10plus-cc", "broken-slice", "ts", "wmv", "tags", "flac"])
def test_the_same_tools_give_the_same_bytes(builder, tmp_path, name):
    recipe = FIXTURES[name].recipe
    elsewhere = Builder(tmp_path / "ånother %d: cache")
    assert elsewhere.build(recipe).read_bytes() == builder.build(recipe).read_bytes()


def test_builders_that_share_a_cache_encode_once(tmp_path):
    run = Recorder()
    recipes = [FIXTURES[name].recipe for name in ("clean", "clean", "mp4", "late-captions", "tags")]
    with ThreadPoolExecutor(len(recipes)) as pool:
        built = list(pool.map(lambda recipe: Builder(tmp_path, run).build(recipe), recipes))
    assert len(set(built)) == 4
    assert (run.count("libx264"), run.count("ac3")) == (1, 1)


def test_a_changed_recipe_is_the_only_thing_rebuilt(builder, cache):
    builder.build(CLEAN)
    run = Recorder()
    again = Builder(cache, run)
    again.build(CLEAN)
    again.build(replace(CLEAN, title="Changed"))
    assert [argv[0] for argv in run.calls if "version" not in argv[1]] == ["mkvmerge"]


def test_a_long_file_needs_no_new_video_encode(builder, cache):
    builder.build(CLEAN)
    run = Recorder()
    long = Builder(cache, run).build(CLEAN, Options(seconds=120))
    assert run.count("libx264") == 0
    duration = builder.tools.ffprobe("-show_entries", "format=duration", "-of", "csv=p=0", long)
    assert float(duration) == pytest.approx(120, abs=0.1)


def test_another_tool_version_builds_anew(builder, cache):
    def newer(argv):
        code, stdout, stderr = run_on_host(argv)
        return code, stdout + "and a half", stderr

    assert Builder(cache, newer).build(Audio()) != builder.build(Audio())


def test_keys_differ_by_recipe_and_by_options_and_not_by_process():
    keys = {CLEAN.key(), CLEAN.key(Options(seconds=5)), replace(CLEAN, cues=False).key()}
    assert len(keys) == 3
    code = "from synthetic import *; print(ascii([f.recipe.key() for f in FIXTURES.values()]))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == ascii([fixture.recipe.key() for fixture in FIXTURES.values()])


def test_without_libx265_only_hevc_is_refused(tmp_path):
    def without_libx265(argv):
        # Such an ffmpeg stops at the encoder's option, and never names the encoder.
        code, stdout, stderr = run_on_host([word.replace("-x265", "-absent") for word in argv])
        return code, stdout.replace("libx265", ""), stderr

    need_tools("ffmpeg", "mkvmerge")
    builder = Builder(tmp_path, without_libx265)
    with pytest.raises(MissingEncoder, match="has no libx265 encoder"):
        builder.build(FIXTURES["hdr10-base"].recipe)
    assert builder.build(CLEAN).stat().st_size > 0


def test_a_missing_tool_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolFailed, match="ffmpeg is not on PATH"):
        Builder(tmp_path).build(CLEAN)


def test_a_failed_recipe_leaves_nothing_that_looks_built(builder, tmp_path):
    @dataclass(frozen=True)
    class Halfway(Recipe):
        extension = "bin"

        def write(self, target, builder, options):
            target.write_bytes(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Builder(tmp_path).write(Halfway(), tmp_path / "out.bin")
    assert [file.name for file in tmp_path.iterdir() if file.suffix != ".lock"] == []


def test_a_part_whose_fields_would_be_missing_from_the_key_is_refused():
    class Plain(Damage):
        def apply(self, file, tools, options):
            file.write_bytes(b"")

    with pytest.raises(BadRecipe, match="Plain must be a dataclass"):
        Damaged(CLEAN, (Plain(),))


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (Damaged(CLEAN, (BrokenSlice(at=60),)), "outside a file of 4 s"),
        (Damaged(Remux(CLEAN, "mp4"), (BrokenSlice(),)), "only Matroska"),
        (Damaged(Matroska((Video(),)), (BrokenAudio(),)), "nothing to damage"),
        (Damaged(Matroska(lacing=True), (BrokenAudio(),)), "laced"),
        (Damaged(CLEAN, (RepeatedAudioTimestamps(packets=1),)), "can share a timestamp"),
        (Damaged(CLEAN, (Truncated(at=4),)), "removes nothing"),
        (Damaged(CLEAN, (HeaderEdit(b"absent", b"ABSENT"),)), "must be in the header"),
        (Video(combed=(Span(1.2, 1.8),)), "too short"),
    ],
)
def test_a_defect_that_cannot_be_built_is_never_left_out_silently(builder, recipe, cause):
    with pytest.raises(BadRecipe, match=cause):
        builder.build(recipe)


def test_importing_is_light():
    code = "import sys, synthetic; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"filelock", "asyncio", "pydantic", "corpus_tasks"} & set(loaded)


def test_a_file_that_a_full_disk_cut_short_is_not_cached(each_ffmpeg, tmp_path):
    need_tools("ffmpeg", "mkvmerge")
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=16k", "tmpfs") as disk:
        with pytest.raises(ToolFailed, match="No space left"):
            Builder(disk).build(Audio())
        assert not list(disk.glob("*.ac3"))


@pytest.mark.parametrize("text", ["@options.json", "--version", "-i"])
def test_text_that_mkvmerge_would_take_for_an_option_is_refused(builder, text):
    for recipe in (
        Matroska(title=text),
        Matroska(attachments=(Attachment(Verbatim(b"font"), text, "font/ttf"),)),
    ):
        with pytest.raises(BadRecipe, match="for an option"):
            builder.build(recipe)


@pytest.mark.parametrize("title", ["@home", "--version"])
def test_such_a_title_can_be_had_by_a_header_edit(builder, title):
    masked = f"_{title[1:]}"
    edit = HeaderEdit(masked.encode(), title.encode())
    file = builder.build(Damaged(Matroska(title=masked), (edit,)))
    shown = builder.tools.ffprobe("-show_entries", "format_tags=title", "-of", "csv=p=0", file)
    assert shown.strip() == title
