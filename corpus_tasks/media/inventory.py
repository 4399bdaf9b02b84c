"""This module lists what a file holds, from one quick look at its head."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from corpus_tasks.engine import process
from corpus_tasks.media.tools import ffmpeg_input
from corpus_tasks.model.observation import Track

_INTERLACED_ORDERS = {"tt", "bb", "tb", "bt"}
# These list no tracks. ffprobe numbers them as their first packets come, which a cut may change.
_UNORDERED_CONTAINERS = {"mpeg", "flv"}


@dataclass(frozen=True, slots=True)
class Inventory:
    """An inventory lists a file's tracks and attachments. It is empty if the file is not media."""

    container: str = ""  # ffmpeg's name for it, such as "matroska,webm"
    seconds: float = 0.0  # as the file claims; 0 if it does not say
    pixels: int = 0  # of the largest picture
    tracks: tuple[Track, ...] = ()
    languages: tuple[str, ...] = ()  # one for each track
    attachments: tuple[str, ...] = ()  # names, cover art included
    has_packets: bool = False

    @classmethod
    def parse(cls, report: str) -> Self:
        """Return the inventory in the output of `inventory_argv`."""
        try:
            found = json.loads(report)
        except ValueError:
            return cls()
        streams, container = found.get("streams", []), found.get("format", {})
        tracks = [stream for stream in streams if not is_attachment(stream)]
        playable = {stream["index"] for stream in tracks}
        return cls(
            container=container.get("format_name", ""),
            seconds=max(float(container.get("duration", 0)), 0),
            pixels=max((s.get("width", 0) * s.get("height", 0) for s in tracks), default=0),
            tracks=tuple(_track(stream) for stream in tracks),
            languages=tuple(stream.get("tags", {}).get("language", "und") for stream in tracks),
            attachments=tuple(
                stream.get("tags", {}).get("filename", "cover art")
                for stream in streams
                if is_attachment(stream)
            ),
            has_packets=any(p.get("stream_index") in playable for p in found.get("packets", [])),
        )

    def differences(self, sample: "Inventory") -> list[str]:
        """Return every reason why a file with this inventory cannot stand in for `sample`."""
        wanted, held = sample._contents(), self._contents()
        return [
            *(f"lacks {name}" for name in sorted(wanted - held)),
            *(f"adds {name}" for name in sorted(held - wanted)),
            *(("has its tracks in another order",) if self._is_reordering_of(sample) else ()),
            *(("has no packets",) if sample.has_packets and not self.has_packets else ()),
        ]

    def _is_reordering_of(self, sample: "Inventory") -> bool:
        return sample.container not in _UNORDERED_CONTAINERS and any(
            held != wanted and sorted(held) == sorted(wanted)
            for held, wanted in zip(self._orders(), sample._orders(), strict=True)
        )

    def _orders(self) -> tuple[list[str], list[str]]:
        """Return the tracks by codec, and by codec and language, which a remux may change.

        Data tracks are left out: the MP4 muxer always puts timecodes and chapters last.
        """
        labels = [
            (track.format, language)
            for track, language in zip(self.tracks, self.languages, strict=False)
            if track.type != "Data"
        ]
        return [codec for codec, _ in labels], [" ".join(label) for label in labels]

    def _contents(self) -> Counter[str]:
        tracks = [f"the {track.type.lower()} track ({track.format})" for track in self.tracks]
        return Counter(tracks + [f"the attachment {name}" for name in self.attachments])


def inventory_argv(path: Path) -> tuple[str, ...]:
    # Each attached picture is a packet too, so more than one is read.
    packets = ("-show_entries", "packet=stream_index", "-read_intervals", "%+#64")
    sections = ("-show_format", "-show_streams", *packets)
    return ("ffprobe", "-v", "error", "-of", "json", *sections, *ffmpeg_input(path))


def take_inventory(path: Path) -> Inventory:
    return Inventory.parse(process.capture(inventory_argv(path)).stdout)


def is_attachment(stream: dict[str, Any]) -> bool:
    pictured = stream.get("disposition", {}).get("attached_pic")
    return bool(pictured) or stream.get("codec_type") == "attachment"


def _track(stream: dict[str, Any]) -> Track:
    return Track(
        type=stream.get("codec_type", "data").capitalize(),
        format=stream.get("codec_name", "unknown"),
        interlaced=stream.get("field_order") in _INTERLACED_ORDERS,
    )
