"""A clip keeps what is amiss in its sample, even where today's build says nothing of it."""

import subprocess

from tests.films import add_film


def add_broken_film(workspace):
    """Its picture at 6 s cannot be decoded."""
    path = add_film(workspace, "a.mkv", "none")
    listing = [
        "-select_streams",
        "v",
        "-show_entries",
        "packet=pts_time,pos,size",
        "-of",
        "csv=p=0",
    ]
    rows = subprocess.check_output(["ffprobe", "-v", "error", *listing, path], text=True).split()
    _, _, position = next(row.split(",")[:3] for row in rows if row.startswith("6.0"))
    with path.open("r+b") as file:
        file.seek(int(position) + 4)  # The first NAL unit's length follows the block's header.
        file.write(b"\x7f" * 4)
    assert decode_errors(path)
    return path


def decode_errors(path):
    argv = ["ffmpeg", "-v", "error", "-i", path, "-f", "null", "-"]
    return subprocess.run(argv, capture_output=True, text=True).stderr


def test_a_decode_error_that_the_subject_overlooks_stays_in_the_clip(workspace):
    add_broken_film(workspace)
    workspace.configure('[subject]\nkind = "command"\ncommand = ["true", "{file}"]\n')
    workspace.doit("reduce")
    clip = workspace.entries("reduced")["a.mkv"]
    assert (clip["decision"], clip["subject_runs"], clip.get("left_out")) == ("reduced", 2, None)
    assert decode_errors(workspace / "reduced/a.mkv")


def test_what_cannot_be_kept_is_named_by_the_audit(workspace):
    size = add_broken_film(workspace).stat().st_size
    # Only a short clip with the damage makes it speak.
    short = f'[ "$(wc -c < "$1")" -lt {size} ]'
    broken = 'ffmpeg -v error -i "$1" -f null - 2>&1 | grep -q .'
    workspace.use_tool(f"{short} && {broken} && echo error: short and broken; exit 0")
    said = workspace.doit("audit")
    assert "a.mkv: the decode error" in said.partition("Left out of its clip")[2]
    assert workspace.entries("reduced")["a.mkv"]["gate"] == "exact"
