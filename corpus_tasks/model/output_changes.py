"""Finds how the outputs of two runs differ, beyond what another encoder or muxer would change."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from corpus_tasks.model.content_changes import content_changes
from corpus_tasks.model.outputs import Media, Output, Outputs, OutputTrack, by_label
from corpus_tasks.model.track_changes import (
    TIME_TOLERANCE,
    FactChange,
    counted,
    frame_seconds,
    header_changes,
    length_change,
    presence,
    start_change,
    timing_changes,
)

# The number of segments may change by this share when the keyframes fall elsewhere.
_SERIES_TOLERANCE = 0.25
_STATES = {
    "unchanged": "is now left unchanged",
    "rewritten": "is now rewritten",
    "gone": "is now removed",
    "new": "is now written",
}


@dataclass(frozen=True, slots=True)
class OutputChange:
    """One changed fact of one output. Only `file` is private."""

    file: str
    fact: str  # a key that is the same whatever the values, such as "audio 1 sound"
    template: str
    values: Mapping[str, str | int | float] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return self.template.format_map(self.values)


def output_changes(before: Outputs, after: Outputs) -> list[OutputChange]:
    """Return every change from `before` to `after`, in the order of the outputs' names."""
    old, new = ({output.name: output for output in outputs} for outputs in (before, after))
    return [
        OutputChange(name, *difference)
        for name in sorted(old | new)
        for difference in _one_for_each_fact(_file_changes(old.get(name), new.get(name)))
    ]


def _one_for_each_fact(differences: Iterable[FactChange]) -> Iterable[FactChange]:
    first: dict[str, FactChange] = {}
    for difference in differences:
        first.setdefault(difference.fact, difference)
    # Two measures may see the same shift.
    return {(each.template, *each.values.items()): each for each in first.values()}.values()


def _file_changes(old: Output | None, new: Output | None) -> Iterator[FactChange]:
    if old is None or new is None:
        yield FactChange("file", "is now written" if new else "is no longer written", {})
    elif old.state != new.state:
        emptied = new.form == "empty file"
        yield FactChange("file", "is now emptied" if emptied else _STATES[new.state], {})
    elif old.form != new.form:
        forms = {"old": _with_article(old), "new": _with_article(new)}
        yield FactChange("file", "is now {new}, not {old}", forms)
    else:
        yield from _series_changes(old, new)


def _with_article(output: Output) -> str:
    if output.form == "file":
        return "a file with content"
    return f"{'an' if output.form[0] in 'aeiou' else 'a'} {output.form}"


def _series_changes(old: Output, new: Output) -> Iterator[FactChange]:
    is_recut = _is_cut_elsewhere(old, new)
    if old.count != new.count and not is_recut:
        template = "is 1 file, not {old}" if new.count == 1 else "is {new} files, not {old}"
        yield FactChange("count", template, {"old": old.count, "new": new.count})
    elif old.without_content != new.without_content:
        counts = {"old": old.without_content, "new": new.without_content}
        yield FactChange("file", "has no content in {new} of its files, not {old}", counts)
    if old.measured != new.measured:
        words = "is now measured" if new.measured else "is now one of too many files to measure"
        yield FactChange("file", words, {})
    is_same_count = old.count == new.count
    if len(old.media) != len(new.media) and (is_same_count or not (old.media and new.media)):
        lost = len(new.media) < len(old.media)
        yield FactChange("file", "is no longer readable media" if lost else "is now media", {})
    pairs = list(zip(old.media, new.media, strict=False))
    aligned = is_same_count and len(old.media) == len(new.media) and not is_recut
    for pair in pairs if is_same_count else pairs[:1]:
        yield from _media_changes(*pair, aligned=aligned)


def _is_cut_elsewhere(old: Output, new: Output) -> bool:
    """Return whether both are segments of the same seconds, only cut at other keyframes."""
    old_end, new_end = _end_of_segments(old), _end_of_segments(new)
    if old_end is None or new_end is None or any(length_change(old_end, new_end)):
        return False
    if abs(old.count - new.count) > max(1, _SERIES_TOLERANCE * old.count):
        return False
    # If the cuts are where they were, another count means that a segment is missing.
    pairs = zip(old.media[:-1], new.media[:-1], strict=False)
    return any(any(length_change(before.seconds, after.seconds)) for before, after in pairs)


def _end_of_segments(output: Output) -> float | None:
    """Return how long a series lasts, or None if its files are not consecutive on one clock."""
    if len(output.media) < 2:
        return None
    first, last = output.media[0], output.media[-1]
    lengths = [(track.start or 0) + (track.seconds or 0) for track in last.tracks]
    elapsed = last.start - first.start
    return elapsed + max(lengths, default=0) if elapsed > TIME_TOLERANCE else None


def _media_changes(old: Media, new: Media, *, aligned: bool) -> Iterator[FactChange]:
    if old.container != new.container:
        containers = {"old": old.container, "new": new.container}
        yield FactChange("container", "is in the container {new}, not {old}", containers)
    if old.whole != new.whole:
        yield FactChange("size", "is now far smaller" if new.whole else "is now far larger", {})
    if old.decode_errors != new.decode_errors:
        words = "now has decode errors" if new.decode_errors else "now decodes cleanly"
        yield FactChange("decoding", words, {})
    aligned = aligned and old.whole == new.whole
    yield from _about("the file", "", _file_facts(old, new, aligned=aligned))

    old_tracks, new_tracks = by_label(old.tracks), by_label(new.tracks)
    if list(old_tracks) != list(new_tracks) and set(old_tracks) == set(new_tracks):
        orders = {"old": ", ".join(old_tracks), "new": ", ".join(new_tracks)}
        yield FactChange("track order", "has its tracks in the order {new}, not {old}", orders)
    for label in old_tracks | new_tracks:
        if label not in new_tracks:
            yield FactChange(label, "{track} is gone", {"track": label})
        elif label not in old_tracks:
            yield FactChange(label, "{track} is new", {"track": label})
        else:
            changes = _track_changes(old_tracks[label], new_tracks[label], aligned=aligned)
            yield from _about(label, f"{label} ", changes)


def _file_facts(old: Media, new: Media, *, aligned: bool) -> Iterator[FactChange]:
    yield from presence("title", "a title", old.titled, new.titled)
    yield from counted("tags", "tag", old.tags, new.tags)
    yield from counted("chapters", "chapter", old.chapters, new.chapters)
    yield from counted("attachments", "attachment", old.attachments, new.attachments)
    yield from counted("covers", "cover picture", old.covers, new.covers)
    if aligned:
        # Some muxers delay the whole file by the two frames that an encoder reorders.
        slack = 2 * max(map(frame_seconds, old.tracks + new.tracks), default=0)
        yield from start_change(old.start, new.start, slack)
        pairs = zip(old.tracks, new.tracks, strict=False)
        times = {change.fact for pair in pairs for change in timing_changes(*pair)}
        if times.isdisjoint(("start", "length")):  # Otherwise a track's change explains it.
            yield from length_change(old.seconds, new.seconds, slack)


def _track_changes(old: OutputTrack, new: OutputTrack, *, aligned: bool) -> Iterator[FactChange]:
    yield from header_changes(old, new)
    if aligned:
        yield from timing_changes(old, new)
    # A track that starts at another time differs everywhere, and its start is already reported.
    has_moved = any(start_change(old.start, new.start))
    yield from content_changes(old, new, aligned=aligned and not has_moved)


def _about(track: str, prefix: str, differences: Iterable[FactChange]) -> Iterator[FactChange]:
    for fact, template, values in differences:
        yield FactChange(prefix + fact, template, {"track": track, **values})
