"""This module reads where a file's chapters are."""

import json
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.media.frame_choice import moment_at
from corpus_tasks.media.tools import ffmpeg_input
from corpus_tasks.model.windows import Window, merged


def chapter_moments(path: Path) -> tuple[Window, ...]:
    """Return one moment from the middle of each chapter."""
    listing = ("-of", "json", "-show_entries", "chapter=start_time,end_time")
    answer = process.capture(("ffprobe", "-v", "error", *listing, *ffmpeg_input(path)))
    chapters = [] if answer.code else json.loads(answer.stdout).get("chapters", [])
    times = (
        (float(each.get("start_time", 0)), float(each.get("end_time", 0))) for each in chapters
    )
    return merged(moment_at(max(start + end, 0) / 2) for start, end in times)
