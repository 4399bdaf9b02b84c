"""Each regression in an output is put into plain words, and no harmless change is."""

import os
import shutil
import subprocess

import pytest

from corpus_tasks.model.outputs import shared_facts
from corpus_tasks.model.series import both, from_text
from synthetic import FIXTURES
from tests.media.fingerprint_helpers import (
    ENCODE,
    ffmpeg,
    fingerprint,
    left_in,
    make_recording,
    sentences,
)
from tests.needs import need_tools, other_ffmpeg

PART = "enable='between(t,1.5,2.5)'"
COPY = "-map 0 -c copy"
THUMBNAIL = "-frames:v 1 -update 1"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    need_tools("ffmpeg", "ffprobe", "mkvmerge", "mkvpropedit")
    return make_recording(tmp_path_factory.mktemp("source") / "film.mkv")


@pytest.fixture(scope="module")
def encoded(source):
    return fingerprint(source, ffmpeg(source, ENCODE, source.with_name("encoded.mkv")))


@pytest.fixture(scope="module")
def copied(source):
    return fingerprint(source, source)


@pytest.fixture
def made(tmp_path):
    def make(source, options, extension="mkv", program="ffmpeg"):
        return fingerprint(source, ffmpeg(source, options, tmp_path / f"a.{extension}", program))

    return make


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ("-af volume=0", "audio 1 is now silent"),
        (f'-af "volume=0:{PART}"', "audio 1 now has silence where it had none"),
        ("-af pan=stereo|c0=c0", "channel 2 of audio 1 is now silent"),
        ("-af pan=stereo|c0=c1|c1=c0", "audio 1 has its channels in another order"),
        ("-af volume=-9dB", "audio 1 is now 9 dB quieter"),
        ("-af aeval=0.1*sin(900*t):c=same", "audio 1 has another sound"),
        ("-ac 1", "audio 1 has 1 channel, not 2"),
        ("-af asetpts=PTS+0.5/TB", "audio 1 starts 0."),
        ("-af adelay=500:all=1,atrim=end=4", "audio 1 plays about 0.5 s later"),
        (
            "-af atrim=start=0.5,asetpts=N/SR/TB,apad=whole_dur=4",
            "audio 1 plays about 0.5 s earlier",
        ),
        ("-an", "audio 1 is gone"),
        ("-vf scale=80:48", "video 1 is 80x48, not 160x96"),
        ("-vf scale=20:12,scale=160:96", "video 1 is now blurred"),
        ("-vf lutyuv=16:128:128", "video 1 is now black"),
        (f'-vf "lutyuv=16:128:128:{PART}"', "video 1 now has a black picture where it had none"),
        ("-vf loop=-1:1,trim=end=4", "video 1 is now frozen"),
        ("-vf split,freezeframes=36:60:36", "video 1 now has a frozen picture where it had none"),
        ("-vf hflip", "video 1 is now mirrored"),
        ("-vf hue=s=0", "video 1 is now grey"),
        ("-r 12", "video 1 has 12 frames a second, not 24"),
        ("-t 3", "video 1 lasts 3.0 s, not 4.0 s"),
    ],
)
def test_a_change_in_picture_or_sound_is_named(source, encoded, made, options, sentence):
    said = sentences(encoded, made(source, f"{ENCODE} {options}"))
    assert any(each.startswith(sentence) for each in said), said


@pytest.mark.parametrize(
    "options",
    [
        "-crf 14 -preset slow -threads 4",
        "-crf 34 -preset ultrafast -b:a 96k",
        "-g 5 -bf 0 -metadata creation_time=2001-02-03T04:05:06Z -metadata:s:v encoder=other",
    ],
)
def test_other_settings_of_the_encoder_are_no_change(source, encoded, made, options):
    assert sentences(encoded, made(source, f"{ENCODE} {options}")) == []


def test_a_dropout_in_the_middle_of_a_long_clip_is_named(made, tmp_path):
    source = ffmpeg(None, "-f lavfi -i sine=d=25", tmp_path / "long.wav")
    dropout = made(source, "-c:a ac3 -af \"volume=0:enable='between(t,13.2,13.7)'\"")
    said = sentences(made(source, "-c:a ac3"), dropout)
    assert said == ["audio 1 now has silence where it had none"]


def test_grain_that_an_encoder_smooths_away_is_neither_combing_nor_blur(made, tmp_path):
    grain = "-f lavfi -i testsrc2=s=320x180:d=2,noise=alls=14:allf=t -preset veryfast -crf 16"
    source = ffmpeg(None, grain, tmp_path / "grain.mkv")
    assert sentences(made(source, f"{ENCODE} -crf 18"), made(source, f"{ENCODE} -crf 36")) == []


@pytest.mark.parametrize(
    ("options", "extension"),
    [(ENCODE, "mkv"), (f"{ENCODE} -c:a aac", "mp4"), (COPY, "ts"), (THUMBNAIL, "png")],
)
def test_another_ffmpeg_is_no_change_in_the_subject_or_on_the_host(
    source, made, monkeypatch, options, extension
):
    before = made(source, options, extension)
    assert before[1].media
    assert sentences(before, made(source, options, extension, other_ffmpeg() / "ffmpeg")) == []
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}:{os.environ['PATH']}")
    assert sentences(before, made(source, options, extension)) == []


def test_another_ffmpeg_on_the_host_gives_the_same_measures(source, copied, monkeypatch):
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}:{os.environ['PATH']}")
    before, after = (each[1].media[0].tracks[0] for each in (copied, fingerprint(source, source)))
    assert after.detail == pytest.approx(before.detail, rel=0.1)
    for name in ("brightness", "motion", "combing"):
        pairs = both(*(from_text(getattr(track, name)) for track in (before, after)))
        assert max(abs(old - new) for old, new in pairs) <= 1, name


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
def test_colours_of_the_container_count_whichever_ffmpeg_reads_them(
    source, tmp_path, monkeypatch, extension
):
    tagged = ffmpeg(source, f"{ENCODE} -t 1 -vf setparams=colorspace=bt470bg", tmp_path / "a.ts")
    colours = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
    output = ffmpeg(tagged, f"{COPY} {colours}", tmp_path / f"b.{extension}")
    before = fingerprint(source, output)
    assert before[1].media[0].tracks[0].color_matrix == "bt709"
    monkeypatch.setenv("PATH", f"{other_ffmpeg()}:{os.environ['PATH']}")
    assert sentences(before, fingerprint(source, output)) == []


@pytest.mark.parametrize(
    ("edit", "sentence"),
    [
        ("-e track:a1 -s language=ger", "audio 1 has the language ger, not eng"),
        ("-e track:a1 -s language-ietf=en-GB", "audio 1 now has the IETF language en-GB"),
        ("-e track:a1 -s flag-forced=1", "audio 1 now has the forced flag"),
        ("-e track:a1 -s flag-default=1", "audio 1 now has the default flag"),
        ("-e track:v1 -s name=Private", "video 1 now has a title"),
        ("-e info -s title=Private", "the file now has a title"),
        ("--add-track-statistics-tags", "video 1 now has statistics tags"),
        ("--chapters Private.txt", "the file now has 1 chapter"),
        ("--add-attachment Private.txt", "the file now has 1 attachment"),
        ("--tags global:Private.xml", "the file now has 1 tag"),
    ],
)
def test_a_change_in_the_header_is_named_without_its_text(source, copied, tmp_path, edit, sentence):
    (tmp_path / "Private.txt").write_text("CHAPTER01=00:00:01.000\nCHAPTER01NAME=Private\n")
    tag = "<Simple><Name>Private</Name><String>Private</String></Simple>"
    (tmp_path / "Private.xml").write_text(f"<Tags><Tag>{tag}</Tag></Tags>")
    output = tmp_path / "a.mkv"
    shutil.copy(source, output)
    subprocess.run(["mkvpropedit", "-q", output, *edit.split()], cwd=tmp_path, check=True)
    edited = fingerprint(source, output)
    assert sentence in sentences(copied, edited)
    assert sentences(edited, copied)
    assert "private" not in repr(edited).lower()


def test_new_identifiers_are_no_change(source, tmp_path):
    outputs = [tmp_path / "a.mkv", tmp_path / "b.mkv"]
    for output in outputs:
        subprocess.run(["mkvmerge", "-q", "-o", output, source], check=True)
    assert outputs[0].read_bytes() != outputs[1].read_bytes()
    assert fingerprint(source, outputs[0]) == fingerprint(source, outputs[1])


@pytest.mark.parametrize("extension", ["mkv", "ts"])
def test_an_encode_in_place_of_a_copy_is_named(source, made, extension):
    said = sentences(made(source, COPY, extension), made(source, f"{ENCODE} -crf 12", extension))
    assert said == [f"{kind} 1 is no longer copied from the input" for kind in ("video", "audio")]


@pytest.mark.parametrize(
    ("name", "right", "wrong", "sentence"),
    [
        ("interlaced-unflagged", f"{ENCODE} -vf yadif", ENCODE, "video 1 now has combing"),
        ("late-captions", f"{ENCODE} -a53cc 0", ENCODE, "video 1 now has closed captions"),
        (
            "hdr10plus-cc",
            COPY,
            f"{COPY} -bsf:v filter_units=remove_types=39",
            "video 1 no longer has HDR10+ metadata",
        ),
        (
            "hdr10-base",
            COPY,
            f"{COPY} -bsf:v filter_units=remove_types=39",
            "video 1 no longer has the light level 1000/400",
        ),
        (
            "clean",
            ENCODE,
            f"{ENCODE} -vf setparams=color_primaries=unknown -color_primaries unknown",
            "video 1 no longer has the colour primaries bt709",
        ),
    ],
)
def test_what_is_left_in_or_lost_from_the_pictures(media, made, name, right, wrong, sentence):
    source = media(FIXTURES[name].recipe)
    assert sentence in sentences(made(source, right), made(source, wrong))


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("broken-slice", "now has decode errors"),
        ("broken-audio", "now has decode errors"),
        ("truncated", "now has decode errors"),
        ("repeated-audio-timestamps", "audio 1 now has repeated timestamps"),
        ("not-media", "is no longer readable media"),
        ("empty", "is now an empty file, not a file with content"),
    ],
)
def test_damage_is_named(media, name, sentence):
    clean, damaged = (media(FIXTURES[each].recipe) for each in ("clean", name))
    assert sentence in sentences(fingerprint(clean, clean), fingerprint(clean, damaged))


def test_a_thumbnail_is_judged_by_what_it_shows(source, made):
    before = made(source, f"-ss 1 {THUMBNAIL}", "jpg")
    assert sentences(before, made(source, f"-ss 1 {THUMBNAIL} -q:v 20", "jpg")) == []
    black = made(source, f"-ss 1 {THUMBNAIL} -vf lutyuv=16:128:128", "jpg")
    assert sentences(before, black) == ["video 1 is now black"]
    assert sentences(before, made(source, f"-ss 2 {THUMBNAIL}", "jpg"))


def segments(source, folder, options):
    folder.mkdir()
    ffmpeg(source, f"{ENCODE} {options} -f hls -hls_time 1 -hls_list_size 0", folder / "s.m3u8")
    return folder


def test_segments_may_be_cut_elsewhere_but_none_may_be_lost(tmp_path):
    source = make_recording(tmp_path / "film.mkv", seconds=10)
    folder = segments(source, tmp_path / "a", "-g 24")
    before = left_in(folder, source)
    recut = left_in(segments(source, tmp_path / "b", "-g 30"), source)
    assert before[2].count > recut[2].count
    assert sentences(before, recut) == []
    (folder / "s3.ts").write_bytes(b"")
    assert "has no content in 1 of its files, not 0" in sentences(before, left_in(folder, source))
    (folder / "s3.ts").unlink()
    assert sentences(before, left_in(folder, source)) == ["is 9 files, not 10"]


def test_a_clip_must_write_what_its_sample_does_with_any_content(source, tmp_path):
    def run_on(file, folder):
        segments(file, folder, "-g 24")
        ffmpeg(file, f"-ss 3 {THUMBNAIL}", folder / "film.jpg")
        ffmpeg(file, COPY, folder / "film.mp4")
        return left_in(folder, file)

    clip = ffmpeg(source, f"{COPY} -an -t 0.5", tmp_path / "clip.mkv")
    of_sample, of_clip = run_on(source, tmp_path / "a"), run_on(clip, tmp_path / "b")
    assert len(of_sample) > len(of_clip)
    expected = {"{stem}.mkv is unchanged", "{stem}.mp4 is mp4 with h264 video"}
    assert expected < shared_facts(of_clip)
    assert shared_facts(of_sample) - shared_facts(of_clip) == {"{stem}.jpg is written"}
