"""The built-in fixtures."""

from synthetic.damage import BrokenSlice, Damaged
from synthetic.fixture import Fixture
from synthetic.mux import Matroska, Remux
from synthetic.options import MIDDLE, Span
from synthetic.streams import Audio
from synthetic.video import Video

CLEAN = Matroska()

_ALL = (
    Fixture("clean", "nothing wrong", CLEAN),
    Fixture("broken-slice", "a broken slice", Damaged(CLEAN, (BrokenSlice(),))),
    Fixture("late-captions", "late captions", Matroska((Video(captions=Span(MIDDLE)), Audio()))),
    Fixture("mp4", "MP4", Remux(CLEAN, "mp4")),
    Fixture("ts", "MPEG-TS", Remux(CLEAN, "ts")),
)
FIXTURES = {fixture.name: fixture for fixture in _ALL}
