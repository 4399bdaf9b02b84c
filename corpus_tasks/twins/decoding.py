"""Decodes damaged copies of one draft with the host's ffmpeg, for the search for damage."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from corpus_tasks.engine import process
from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.media.scan.logs import Message, packet_log
from corpus_tasks.media.scan.scan import Scan
from corpus_tasks.media.tools import ffmpeg_input
from corpus_tasks.reduce.aiming import Depth
from corpus_tasks.reduce.locating import Scanning, run_on_host
from corpus_tasks.subjects.runner import SubjectRunner
from corpus_tasks.twins.damage_search import Damage
from corpus_tasks.twins.errors_seen import CORRUPT_FRAME, Errors, concealed_in, errors_in, errors_of
from synthetic import BadRecipe, Builder, MediaFile, VideoTrack
from synthetic.described.damaging import damaged
from synthetic.described.faults import Fault
from synthetic.described.packets import Packets, packets_of

_MOST_COPIES, _FEWEST_COPIES = 80, 4
_PIXELS_IN_A_BATCH = 60_000_000
_BYTES_IN_A_BATCH = 20_000_000
_SCREENING = (
    *("ffmpeg", "-nostdin", "-nostats", "-v", "repeat+level+verbose", "-max_error_rate", "1"),
    *("-threads", "1", "-f", "concat", "-auto_convert", "0"),
)
_NO_OUTPUT = ("-filter:v", "select=0", "-filter:a", "aselect=0", "-f", "null", "-")
_FILE_CLOSED = "] Statistics: "


@dataclass
class HostDecoder:
    """The `DamageDecoder` of one draft, whose own faults stay in every copy."""

    runner: SubjectRunner
    builder: Builder
    recipe: MediaFile
    folder: Path

    @cached_property
    def packet_counts(self) -> dict[int, int]:
        """How many packets each audio and video track has, if it has any."""
        tracks = enumerate(zip(self.recipe.tracks, self._packets.tracks, strict=False))
        return {
            n: len(own) for n, (track, own) in tracks if own and track.kind in ("video", "audio")
        }

    @property
    def batch(self) -> int:
        videos = (track for track in self.recipe.tracks if isinstance(track, VideoTrack))
        rate = max((track.width * track.height * track.frame_rate for track in videos), default=1)
        by_pixels = int(_PIXELS_IN_A_BATCH / (rate * self.recipe.seconds))
        by_bytes = _BYTES_IN_A_BATCH // len(self._bytes)
        return max(min(by_pixels, by_bytes, _MOST_COPIES), _FEWEST_COPIES)

    def errors(self, damage: Damage) -> Errors | None:
        with scratch_folder(self.folder) as folder, suppress(BadRecipe):
            copy = self._write(folder / f"copy.{self.recipe.extension}", damage)
            file = HashedFile.of(copy, copy.name)
            with run_on_host(self.runner, Scanning(Depth.DECODE), file) as raw:
                return errors_of(Scan(raw))
        return None

    def screen(self, track: int, faults: Sequence[Fault]) -> dict[Fault, Errors]:
        found: dict[Fault, Errors] = {}
        with scratch_folder(self.folder) as folder:
            whole, copies = self._write(folder / "whole", ()), []
            for number, fault in enumerate(dict.fromkeys(faults)):
                with suppress(BadRecipe):
                    copies.append((fault, self._write(folder / str(number), (fault,))))
            # A copy that makes ffmpeg give up ends the process, so another takes the rest.
            while rest := copies[len(found) :]:
                errors = self._decode_in_turn([path for _, path in rest], whole, track)
                found.update(zip((fault for fault, _ in rest), errors, strict=False))
        return found

    def _decode_in_turn(self, copies: Sequence[Path], whole: Path, track: int) -> Iterator[Errors]:
        """Yield the errors of each copy, and at least of the first, from one process.

        Since version 7 ffmpeg reads ahead of its decoder. So the whole draft follows each copy,
        which gives the decoder the time to complain, and leaves nothing of one copy to the next.
        """
        listing = whole.with_name("list")
        listing.write_text("".join(f"file {each.name}\nfile {whole.name}\n" for each in copies))
        kind = self.recipe.tracks[track].kind
        place = sum(each.kind == kind for each in self.recipe.tracks[:track])
        chosen = ("-map", f"0:{kind[0]}:{place}")
        argv = (*_SCREENING, *ffmpeg_input(Path(listing.name)), *chosen, *_NO_OUTPUT)
        for log in _logs_by_pair(process.capture(argv, cwd=whole.parent).stderr.splitlines()):
            errors = errors_in(message.text for message in log if message.is_error)
            is_concealed = not errors and any(CORRUPT_FRAME in message.text for message in log)
            yield (
                Errors([concealed_in(self.recipe.tracks[track].codec)]) if is_concealed else errors
            )

    def _write(self, target: Path, damage: Damage) -> Path:
        target.write_bytes(damaged(self._bytes, self._packets, (*self.recipe.faults, *damage)))
        return target

    @cached_property
    def _undamaged(self) -> Path:
        return self.builder.build(replace(self.recipe, faults=()))

    @cached_property
    def _bytes(self) -> bytes:
        return self._undamaged.read_bytes()

    @cached_property
    def _packets(self) -> Packets:
        kinds = [track.kind for track in self.recipe.tracks]
        return packets_of(self._undamaged, self.builder.tools, kinds)


def _logs_by_pair(log: Iterable[str]) -> Iterator[list[Message]]:
    """Yield the messages that were logged while each pair of files was open."""
    messages, closed = list[Message](), 0
    for message in packet_log(log):
        messages.append(message)
        if _FILE_CLOSED in message.text and (closed := closed + 1) % 2 == 0:
            yield messages
            messages = []
    yield messages
