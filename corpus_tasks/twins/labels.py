"""Turns a sample's own words into those of the closed lists. Any other word is left behind."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from corpus_tasks.subjects.probe.detections import Detection
from corpus_tasks.subjects.probe.languages import language_fault
from corpus_tasks.twins.facts import Section, tags_of
from synthetic.described import words

# A muxer writes these tags by itself, and nobody's own words are in them.
MUXERS_TAGS = re.compile(
    r"(encoder|major_brand|minor_version|compatible_brands|vendor_id|duration|bps|mimetype|timecode"
    r"|number_of_\w+|_statistics_\w+|language|\w+_version(_num)?|operational_pattern_ul)(-\w+)?"
)
_NAMING_TAGS = {"title", "handler_name", "filename"}
_NOT_FORCED = re.compile(r"\b(non.?|not )forced\b")
_MOST_WORDS = 5
# Some tools look for these within longer words too, so the list has a longer word for each.
_WITHIN_WORDS = {"forced": "Unforced", "cc": "Accent"}


def listed(word: object, choices: object) -> Any:
    """Return the word if it is one of the choices, which are a `Literal`, and else None."""
    return word if word in get_args(choices) else None


def title_of(text: str) -> words.Title:
    """Return the words of a title that may drive a decision, and "Title" if it has others."""
    text, negations = _NOT_FORCED.subn(" ", text.lower())
    known = {word.lower(): word for word in get_args(words.TitleWord)}
    own = re.findall(r"\w+", text)
    others = [word for word in own if word not in known]
    kept: list[Any] = [
        *(["Non-Forced"] if negations else []),
        *(known[word] for word in own if word in known),
        *(word for part, word in _WITHIN_WORDS.items() if any(part in each for each in others)),
    ]
    kept = [*dict.fromkeys(kept)][:_MOST_WORDS]
    if others or (text.strip() and not kept):
        kept.append("Title")
    return tuple(kept)


def tag_names_of(section: Section) -> words.Tags:
    """Return the names of a section's tags. A comment stands for those that are not listed."""
    names = (name for name in tags_of(section) if not MUXERS_TAGS.fullmatch(name))
    kept: set[Any] = {
        listed(name, words.TagKey) or "comment" for name in names if name not in _NAMING_TAGS
    }
    return tuple(sorted(kept))


def has_statistics_tags(track: Section) -> bool:
    return any(name.startswith("_statistics") for name in tags_of(track))


def language_of(tag: str) -> str:
    """Return a tag's language, or the word that stands for every tag with the same fault."""
    language = tag.lower().partition("-")[0]
    match language_fault(tag):
        case Detection.MISSING_LANGUAGE:
            return "und"
        case Detection.INVALID_LANGUAGE:
            return words.INVALID_LANGUAGE
        case Detection.UNKNOWN_LANGUAGE:
            return words.UNKNOWN_LANGUAGE
    return language if language in words.LANGUAGES else "qaa"


def labels_of(tracks: Iterable[Section], ietf_tags: Iterable[str | None]) -> Iterator[Section]:
    """Yield each track's language, title and flags. Titles differ where the sample's do."""
    texts: dict[words.Title, list[str]] = {}
    for track, ietf in zip(tracks, ietf_tags, strict=False):
        tags = tags_of(track)
        title = title_of(text := tags.get("title", ""))
        if text not in (alike := texts.setdefault(title, [])):
            alike.append(text)
        language = language_of(tags.get("language", ""))
        if ietf and (language == "und" or language_fault(ietf)):
            language = language_of(ietf)
        flags = track.get("disposition", {})
        yield {
            "language": language,
            "region": listed((ietf or "").partition("-")[2].partition("-")[0], words.Region),
            "title": title,
            "title_number": alike.index(text) + 1 if title and alike.index(text) else None,
            "flags": tuple(flag for flag in get_args(words.Flag) if flags.get(flag)),
        }
