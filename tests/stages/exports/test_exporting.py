"""`doit fixtures`, as a user calls it."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import zlib

import pytest

from corpus_tasks.engine.hashing import hash_file
from corpus_tasks.model.twin_names import twin_name
from synthetic import FIXTURES, Audio, Matroska, Subtitles, Video
from tests.needs import ROOT, need_tools, other_ffmpeg
from tests.workspaces import SETTINGS, Workspace

MARKER = "Zebrafinch"
NUMBER = "8675309"
# Tags by these names fill MediaInfo's own fields, or look like ffprobe's.
TAG_NAMES = (MARKER, "Standard", "Format_Profile", "Language", "profile", "BPS", "ENCODER")
# A subject that repeats the file's path and every text in it.
GOSSIP = f"""echo "error: cannot read $1"; echo "found: in /home/data/video.mkv"
grep -aio '{MARKER}[a-z ]*' "$1" | sed 's/^/found: /'"""


def run(*argv):
    subprocess.run([*map(str, argv)], check=True, stdout=subprocess.DEVNULL)


def reported(*argv):
    return json.loads(subprocess.check_output(argv))


def marked_matroska(plain, folder):
    names = (*TAG_NAMES, "PHONE", "Format_Level")
    values = (*(f"{MARKER} {name}" for name in TAG_NAMES), NUMBER, NUMBER)
    tags = "".join(map("<Simple><Name>{}</Name><String>{}</String></Simple>".format, names, values))
    (folder / "tags.xml").write_text(f"<Tags><Tag>{tags}</Tag></Tags>")
    (folder / "chapters.txt").write_text(f"CHAPTER01=00:00:00.000\nCHAPTER01NAME={MARKER} one\n")
    # Its header becomes the track's private data, which mkvmerge prints in hexadecimal.
    (folder / "styled.ass").write_text(
        f"[Script Info]\nTitle: {MARKER}\nScriptType: v4.00+\n[Events]\nFormat: Start, End, Text\n"
        "Dialogue: 0:00:00.00,0:00:01.00,Hello\n"
    )
    run(
        *("mkvmerge", "-o", folder / "marked.mkv", "--title", f"{MARKER} {NUMBER}"),
        *("--global-tags", folder / "tags.xml", "--chapters", folder / "chapters.txt"),
        *("--attachment-name", f"{MARKER}.{MARKER}", "--attachment-description", MARKER),
        *("--attachment-mime-type", f"text/{MARKER}", "--attach-file", folder / "chapters.txt"),
        *("--tags", f"0:{folder / 'tags.xml'}", "--language", f"1:en-x-{MARKER[:8]}"),
        *("--track-name", f"0:{MARKER}", "--track-name", f"2:{MARKER} (Forced)", plain),
        folder / "styled.ass",
    )
    labels = (f"muxing-application={MARKER}", "-s", f"writing-application={MARKER}")
    codec = (f"codec-id=S_{MARKER}", "-s", f"codec-name={MARKER}")
    run("mkvpropedit", folder / "marked.mkv", "-s", *labels, "-e", "track:s1", "-s", *codec)
    return folder / "marked.mkv"


def marked_by_ffmpeg(plain, target, *options):
    keys = ("title", "comment", "handler_name", "service_name", "service_provider", *TAG_NAMES)
    pairs = [*(f"{key}={MARKER}" for key in keys), "creation_time=1987-06-05T04:03:02Z"]
    tags = [word for pair in pairs for at in ("", ":s") for word in (f"-metadata{at}", pair)]
    run("ffmpeg", "-v", "error", "-i", plain, "-sn", "-c", "copy", *tags, *options, target)
    return target


def export_folder(workspace):
    (folder,) = (at for at in (workspace / "fixtures").iterdir() if at.is_dir())
    return folder


def read(folder, name):
    return json.loads((folder / name).read_bytes())


def unpacked(sidecar):
    fields = json.loads(sidecar.read_bytes())
    data = (name for name in fields if name.endswith("Data"))
    return {name: zlib.decompress(base64.b64decode(fields[name]), wbits=-15) for name in data}


@pytest.fixture
def workspace(workspace):
    need_tools("mediainfo")
    return workspace


@pytest.fixture(scope="module")
def marked(tmp_path_factory, media):
    """A workspace that has exported three clips with the marker in every name and text."""
    need_tools("mediainfo", "mkvpropedit")
    folder = tmp_path_factory.mktemp(MARKER)
    workspace = Workspace(folder / "workspace").use_tool(before=GOSSIP)
    plain = media(Matroska((Video(), Audio(), Subtitles())), seconds=1)
    matroska = marked_matroska(plain, folder)
    mp4 = marked_by_ffmpeg(matroska, folder / "marked.mp4", "-movflags", "use_metadata_tags")
    for file in (matroska, mp4, marked_by_ffmpeg(plain, folder / "marked.ts")):
        assert MARKER in subprocess.getoutput(f"cd {folder} && mediainfo {file.name}")
        workspace.add(f"{MARKER}/{MARKER} {NUMBER}{file.suffix}", file, "reduced")
    workspace.output = workspace.doit("fixtures", "--clips", "--only", "empty")
    return workspace


def clip_export(marked, extension):
    return export_folder(marked) / re.search(rf"\.{extension} +(clip-\w+)", marked.output)[1]


def test_a_marker_in_every_name_and_text_appears_nowhere(marked):
    files = marked.contents("fixtures")
    for sidecar in (marked / "fixtures").rglob("*.PlexCleaner"):
        files |= {f"{sidecar.name} {name}": text for name, text in unpacked(sidecar).items()}
    assert len(files) == 4 * (11 + 3) + 1
    secrets = (MARKER[:8], MARKER.encode().hex(), NUMBER, "1987-", "/home", "/tmp", ".corpus")
    for name, content in files.items():
        text = f"{name} {content.decode()}".lower()
        assert [secret for secret in secrets if secret.lower() in text] == [], name


def test_the_structure_that_tests_need_stays(marked):
    folder = clip_export(marked, "mkv")
    mkvmerge, ffprobe = read(folder, "mkvmerge.json"), read(folder, "ffprobe.json")
    video, _, subtitles, _ = (track["properties"] for track in mkvmerge["tracks"])
    assert re.fullmatch(r"text-\d+ Forced", subtitles["track_name"])
    assert ffprobe["streams"][2]["tags"]["title"] == subtitles["track_name"]
    assert read(folder, "mediainfo.json")["media"]["track"][1]["UniqueID"] == str(video["uid"])
    assert (video["codec_id"], video["language_ietf"]) == ("V_MPEG4/ISO/AVC", "en")
    assert len(mkvmerge["attachments"]) == len(mkvmerge["chapters"]) == 1
    assert ffprobe["format"]["filename"] == f"/media/{folder.name}.mkv"
    assert read(clip_export(marked, "ts"), "packets.json")["streams"][0]["packets"] == 24


@pytest.mark.parametrize("extension", ["mkv", "mp4", "ts"])
def test_the_packets_of_a_clip_are_ffprobes_own(marked, extension):
    clip = marked / f"reduced/{MARKER}/{MARKER} {NUMBER}.{extension}"
    listed = reported("ffprobe", "-v", "error", "-show_packets", "-of", "json", clip)
    assert read(clip_export(marked, extension), "ffprobe-packets.json") == listed


def test_a_twin_is_exported_as_the_tools_report_it_with_its_captions(workspace, media):
    workspace.env["PATH"] = f"{other_ffmpeg()}:{os.environ['PATH']}"
    built = media(FIXTURES["hdr10-cc"].recipe, seconds=1)
    name = twin_name("captions.mkv", hash_file(built))
    twin = workspace.use_tool().add(name, built, "twins")
    workspace.add(f"{name}.json", "{}", "twins")
    workspace.doit("fixtures", "--only", name)
    folder = export_folder(workspace) / twin.stem
    assert read(folder, "ffprobe-captions.json")["streams"][0]["closed_captions"] == 1
    assert read(folder, "mkvmerge.json")["tracks"] == reported("mkvmerge", "-J", twin)["tracks"]
    assert read(folder, "mediainfo.json")["media"]["track"][0]["File_Modified_Date"][:4] == "2000"
    twin.unlink()
    workspace.doit("fixtures", "--only", "empty")
    assert not folder.exists()


def test_placeholders_depend_on_the_content_and_not_on_the_name_or_the_machine(marked, workspace):
    workspace.use_tool(before=GOSSIP)
    workspace.add("other.mkv", marked / f"reduced/{MARKER}/{MARKER} {NUMBER}.mkv", "reduced")
    workspace.doit("fixtures", "--clips", "--only", "empty")
    first = clip_export(marked, "mkv")
    for name in ("ffprobe.json", "mediainfo.json", "mkvmerge.json", "verify.txt", "idet.txt"):
        again = export_folder(workspace) / first.name / name
        assert again.read_bytes() == (first / name).read_bytes()
    titles = {
        read(clip_export(marked, e), "ffprobe.json")["format"]["tags"]["title"]
        for e in ("mkv", "mp4")
    }
    assert len(titles) == 2


def test_an_export_holds_what_the_tools_report_and_the_manuals_test_passes(workspace, media):
    workspace.doit("fixtures", "--only", "bad-nal-length", "--only", "implied-flag")
    folder = export_folder(workspace) / "bad-nal-length"
    content = media(FIXTURES["bad-nal-length"].recipe).read_bytes()
    assert "Invalid NAL unit size" in (folder / "verify.txt").read_text()
    assert read(folder, "exit-codes.json")["verify"] != 0
    assert "Decode-NAL" in read(folder, "observation.json")["decode_subtypes"]
    assert "Multi frame detection: TFF:" in (folder / "idet.txt").read_text()
    sidecar = folder / "bad-nal-length.PlexCleaner"
    assert unpacked(sidecar)["MkvMergeInfoData"] == (folder / "mkvmerge.json").read_bytes()
    stated = base64.b64decode(read(folder, sidecar.name)["MediaHash"])
    assert stated == hashlib.sha256(content).digest()

    manual = (ROOT / "docs/fixtures.md").read_text(encoding="utf-8")
    (workspace / "test_it.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "test_it.py"],
        cwd=workspace.root,
        capture_output=True,
        text=True,
    )
    assert "2 passed" in tested.stdout


def test_exports_are_cached_restored_and_removed_with_their_clips(workspace):
    call = ("fixtures", "--clips", "--only", "empty")
    workspace.use_tool()
    assert "`doit reduce` makes them" in workspace.doit(*call, expect=2)
    workspace.add("a.mkv", "FAULT-glitch", "reduced")
    twin = workspace.add("b.mkv", "FAULT-glitch", "reduced")
    assert "fixtures/words.txt: glitch" in workspace.doit(*call)
    before = workspace.contents("fixtures")
    assert "Up to date: 3 exports" in workspace.doit(*call)
    shutil.rmtree(export_folder(workspace) / "empty")
    assert workspace.runs("fixtures", "--only", "empty") == {}
    assert workspace.contents("fixtures") == before

    twin.unlink()
    workspace.add("words.txt", "Glitch", "fixtures")
    assert workspace.runs(*call) == {}
    (clip,) = export_folder(workspace).glob("clip-*")
    assert read(clip, "observation.json")["detections"] == ["glitch"]
    workspace.doit("clean", "fixtures")
    assert os.listdir(workspace / "fixtures") == ["words.txt"]


def test_two_versions_stay_side_by_side_and_can_be_compared(workspace):
    assert "needs ffprobe 8" in workspace.use_tool().doit("fixtures", "--only", "not-media")
    assert "nothing to compare" in workspace.doit("fixtures", "--diff", expect=2)
    workspace.env["PATH"] = f"{other_ffmpeg()}:{os.environ['PATH']}"
    workspace.doit("fixtures", "--only", "not-media")
    assert len([*(workspace / "fixtures").glob("ffmpeg-*/not-media/verify.txt")]) == 2
    listed = workspace.doit("fixtures", "--diff")
    assert re.search(r"exit-codes.json +verify +1 +183 +not-media", listed)


def test_the_images_tools_report_where_it_has_them(workspace, images):
    mediainfo = """#!/bin/sh
        [ "$1" = --version ] && echo 'MediaInfoLib - v99.1' || echo '{"media": null}'"""
    image = images.make(files={"usr/bin/mediainfo": mediainfo})
    workspace.configure(SETTINGS.replace('"./tool.sh"', '"cat"') + f'image = "{image}"')
    workspace.doit("fixtures", "--only", "not-media")
    folder = export_folder(workspace)
    assert "_mediainfo-99.1_" in folder.name
    assert read(folder, "not-media/mediainfo.json") == {"media": None}
    assert read(folder, "not-media/mkvmerge.json")["container"]["recognized"] is False
