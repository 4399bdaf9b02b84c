"""Two checks that tell when ffmpeg's idet has taken a progressive frame for an interlaced one.

idet compares a frame's lines with both ways of weaving it with its neighbours. In interlaced video
one way joins fields that are near in time, and the other fields that are far. In progressive video
both are alike, unless sharp edges keep to even or odd lines as they move up or down, as in rolling
credits, drawn graphics and line-doubled video. Those mislead idet.

One check is idet again, with a higher threshold. The other compares whole fields, to which lines
that come in pairs make no difference. A frame is progressive if neither finds the far pair worse
than the near one, or if one does not, and finds that the frame's own two fields fit best.
"""

from dataclasses import dataclass, field

from corpus_tasks.media.scan.printing import CLOCKS, Record, printing

FIELD_ORDER = "lavfi.idet.single.current_frame"
PROGRESSIVE = "progressive"
# idet takes one progressive frame in ten for combed, but seldom this many in a row.
SOLIDLY_COMBED = 12

_DISTANCE = "lavfi.scd.mafd"
# Of each `SOLIDLY_COMBED` frames in a row, the checks see the last few, so that they cost little.
_FRAMES_SEEN = 5
# Combing runs down the picture, so every line counts, and a few columns are enough.
COLUMNS = 64
# These say, for each check, how many times worse than the near pair the far one must fit to be a
# sign of combing. They lie between what progressive and interlaced videos measure.
_UNEVEN_LINES, _UNEVEN_FIELDS = 1.25, 1.05
# A frame's own fields must fit this many times better than the near pair, as by idet's default.
_OWN_FIT = 1.5
# These are the clocks of the checks' lines, whose timestamps count frames or fields. separatefields
# doubles a timestamp, which turns the first clock into the second.
_STRICT_IDET, _TOP_FIRST, _BOTTOM_FIRST = 1, 2, 3

_PLACE_IN_ROW = "st(0,(ld(0)+1)*eq(pts,prev_pts+1))"
# From version 7, scale refuses colours that it cannot convert.
ANY_COLOURS = "setparams=colorspace=unknown:color_primaries=unknown:color_trc=unknown"
# These filters come after idet. They print to stdout, and pass on nothing of use.
CHECKS = ",".join(
    (
        f"setpts=N,metadata=select:{FIELD_ORDER}:ff:function=ends_with",
        f"select='gte(mod({_PLACE_IN_ROW},{SOLIDLY_COMBED}),{SOLIDLY_COMBED - _FRAMES_SEEN})'",
        ANY_COLOURS,
        f"scale={COLUMNS}:'max(ih,2)':flags=neighbor,format=gray,crop=y=0:h='ih-mod(ih,2)'",
        f"setpts=PTS*{CLOCKS}+{_STRICT_IDET},idet={_UNEVEN_LINES}:{_OWN_FIT}",
        printing(FIELD_ORDER, pipe=1),
        # This prints each field's distance from the one before it, with the top field first.
        "setfield=tff,separatefields,scdet=t=100",
        printing(_DISTANCE, pipe=1),
        # This prints the bottom field's distance from the last frame's top field.
        f"shuffleframes='1 0',scdet=t=100,framestep=2,setpts=PTS-{_TOP_FIRST}+{_BOTTOM_FIRST}",
        printing(_DISTANCE, pipe=1),
    )
)


@dataclass(slots=True)
class IdetChecks:
    """What `CHECKS` printed, by frame. The fields of frame n have the numbers 2n and 2n + 1."""

    _verdicts: dict[int, str] = field(default_factory=dict)
    _top_first: dict[int, float] = field(default_factory=dict)
    _bottom_first: dict[int, float] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self._verdicts)

    def add(self, record: Record, first_frame: int) -> None:
        """Store a record. `first_frame` is the frame at which the filters last began to count."""
        if record.key == FIELD_ORDER:
            self._verdicts[first_frame + record.stamp] = record.value
        elif record.key == _DISTANCE and record.value.replace(".", "", 1).isdecimal():
            distances = self._top_first if record.clock == _TOP_FIRST else self._bottom_first
            distances.setdefault(2 * first_frame + record.stamp, float(record.value))

    def is_progressive(self, frame: int, order: str) -> bool | None:
        """Return whether a frame in which idet saw this field order is really progressive.

        The answer is None unless the checks saw the frame and both of its neighbours.
        """
        if not all(each in self._verdicts for each in (frame - 1, frame, frame + 1)):
            return None
        own = self._top_first.get(2 * frame + 1)
        near, far = self._top_first.get(2 * frame), self._bottom_first.get(2 * frame)
        if own is None or near is None or far is None:
            return None
        if order == "bff":
            near, far = far, near
        by_lines = self._verdicts[frame]
        if far > _UNEVEN_FIELDS * near:
            return by_lines == PROGRESSIVE
        return by_lines != order or near > _OWN_FIT * own
