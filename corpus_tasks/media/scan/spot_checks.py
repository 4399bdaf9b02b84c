"""Checks the combing in an output of version 0.1, whose decode asked idet alone.

Such outputs stay in the cache, since a sample is never run again for an upgrade. A short video, as
a clip has, is measured whole, so the answer is that of a new run. A long one is measured in a few
spots, and each spot decides for the frames that are nearer to it than to any other.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from corpus_tasks.engine.launcher import Step, View
from corpus_tasks.engine.raw import RawOutput
from corpus_tasks.media.scan.combing import CHECKED_IDET, Combing, CombingReader
from corpus_tasks.media.scan.packets import PacketTable
from corpus_tasks.media.scan.printing import stamping
from corpus_tasks.media.scan.steps import DECODING
from corpus_tasks.media.tools import ffmpeg_input

# A step's name is this, and then `whole` or the millisecond in the spot's middle.
SPOT = "spot-"

_WHOLE = f"{SPOT}whole"
_MAX_WHOLE_FRAMES = 1000
_MAX_SPOTS = 12
_SPOT_SECONDS = 2
_MIN_SECONDS_APART = 10
# In these containers a seek lands between keyframes, so it must land a group of pictures early.
_LEAD_IN_SECONDS = {"mpegts": 10, "mpeg": 1}


@dataclass(frozen=True, slots=True)
class SpotChecks:
    """A program that checks what idet found in a file."""

    by_idet: Combing
    table: PacketTable
    config: Mapping[str, bytes] = field(default_factory=dict)

    def steps(self, view: View) -> list[Step]:
        if self.by_idet.frames <= _MAX_WHOLE_FRAMES:
            return [_step(_WHOLE, view, (), "null")]
        return [self._spot(view, each) for each in sorted({*islice(self._middles(), _MAX_SPOTS)})]

    def _middles(self) -> Iterator[int]:
        """Yield each spot's middle in milliseconds, spread evenly over the spans, longest first."""
        spans = sorted(self.by_idet.spans, key=lambda span: -span.seconds)
        apart = max(sum(span.seconds for span in spans) / _MAX_SPOTS, _MIN_SECONDS_APART)
        for span in spans:
            count = max(int(span.seconds / apart), 1)
            for part in range(count):
                yield max(round(1000 * (span.start + span.seconds * (part + 0.5) / count)), 0)

    def _spot(self, view: View, middle: int) -> Step:
        start = max(middle / 1000 - _SPOT_SECONDS / 2, 0)
        lead_in = min(_LEAD_IN_SECONDS.get(self.table.container, 0), start)
        seek = ("-ss", f"{start - lead_in:.3f}") if start > lead_in else ()
        reading = (*seek, "-t", f"{lead_in + _SPOT_SECONDS:.3f}")
        first = self.table.start + start
        trim = f"trim={first:.3f}:{first + _SPOT_SECONDS:.3f}"
        return _step(f"{SPOT}{middle}", view, reading, trim)


def with_spot_checks(raw: RawOutput, start: float, decode: CombingReader) -> Combing:
    """Return the combing that a decode saw, corrected by any spot checks in the output."""
    checks = {
        step: Combing.parse(raw.lines(f"{step}.stdout"), start)
        for step in raw.exit_codes
        if step.startswith(SPOT)
    }
    if not checks:
        return decode.finish()
    # A check tells nothing if its ffmpeg could not decode the file, or could not seek in it.
    usable = {step: seen for step, seen in checks.items() if seen.spans or seen.overruled_frames}
    if _WHOLE in usable:
        return usable[_WHOLE]
    spots = {int(step.removeprefix(SPOT)) / 1000: seen for step, seen in usable.items()}

    def is_progressive_at(second: float) -> bool:
        return bool(spots) and not spots[min(spots, key=lambda spot: abs(spot - second))].spans

    return decode.finish(is_progressive_at)


def _step(name: str, view: View, reading: tuple[str, ...], trim: str) -> Step:
    measuring = ("-map", "0:V:0", "-filter:v", f"{trim},{stamping(0)},{CHECKED_IDET},select=0")
    source = (*reading, *ffmpeg_input(view.alias))
    return Step(name, ("ffmpeg", *DECODING, *source, *measuring, "-f", "null", "-"))
