"""Small real films with faults at known times, which the logging tool finds in their subtitles."""

import subprocess


def add_film(workspace, name, fault, second=9):
    subtitles = workspace.root.parent / "film.srt"
    subtitles.write_text(
        "1\n00:00:00,100 --> 00:00:00,600\nhello\n\n"
        f"2\n00:00:{second:02},100 --> 00:00:{second:02},600\nFAULT-{fault}\n"
    )
    path = workspace / "full" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    sources = ["testsrc=s=64x48:r=5:d=12", "sine=d=12:r=8000"]
    inputs = [word for source in sources for word in ("-f", "lavfi", "-i", source)]
    codecs = ["-c:v", "libx264", "-g", "5", "-c:a", "flac", "-c:s", "srt"]
    argv = ["ffmpeg", "-v", "error", "-y", *inputs, "-i", subtitles, *codecs, path]
    subprocess.run(argv, check=True)
    return path
