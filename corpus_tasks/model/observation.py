"""The model of an observation, which is what one build did to one file."""

from collections.abc import Iterable
from typing import Self

from corpus_tasks.errors import CorpusError
from corpus_tasks.model.codes import coded
from corpus_tasks.model.outputs import Outputs
from corpus_tasks.model.shapes import shape_of, signatures_of, without_addresses
from corpus_tasks.model.value import Names, Value, absent_by_default

# A damaged film prints an error for every macroblock, and a few of each shape are enough.
EXAMPLES_PER_SHAPE = 5
# Real tools know a few hundred messages. Far more means that a pattern captures noise.
MAX_FINDINGS = 10_000
# So many are no codes, but numbers that only look like them.
_MAX_CODES = 100


class Track(Value):
    """One track of a file, as the subject reported it."""

    type: str  # Video, Audio, Subtitle or Data
    format: str
    interlaced: bool = False


class Observation(Value):
    """What one build did to one file.

    It holds no path, address or clock time, so equal behaviour gives equal observations.
    """

    result: bool
    failed_operation: str | None = None
    state: Names = ()
    detections: Names = ()
    warnings: Names = ()  # shapes
    error_shapes: Names = ()
    verify_errors: Names = ()  # examples of the error shapes, with their numbers
    decode_subtypes: Names = ()  # signature classes of the error shapes
    buckets: Names = ()
    modified: bool = False
    in_errors: bool = False
    in_verifyfailed: bool = False
    ignored: bool = False
    tracks: tuple[Track, ...] = ()
    # This is None if the subject only reads, or if an earlier version of this program ran it.
    outputs: Outputs | None = absent_by_default()
    codes: Names = absent_by_default(())  # see `model.codes`
    # Of several runs, the fields above hold all that any showed. These count the runs, and how
    # many of them showed each finding that comes and goes.
    runs: int = absent_by_default(1)
    unstable: tuple[tuple[str, int], ...] = absent_by_default(())

    @classmethod
    def of(cls, source: "Observation", /, **more: object) -> Self:
        """Return a model of this class with just the observed fields of `source`, and `more`."""
        observed = {name: getattr(source, name) for name in Observation.model_fields}
        return cls.model_validate(observed | more)


class Findings:
    """A collector of a run's findings, in bounded memory. Messages must have their paths masked."""

    def __init__(self) -> None:
        self.detections: set[str] = set()
        self.warnings: set[str] = set()
        self._errors: dict[str, set[str]] = {}
        self._codes: set[str] = set()

    def detect(self, detection: str) -> None:
        self.detections.add(detection)
        self._refuse_too_many()

    def warn(self, message: str) -> None:
        self.warnings.add(shape_of(message))
        self._note_code(message)
        self._refuse_too_many()

    def error(self, message: str) -> None:
        examples = self._errors.setdefault(shape_of(message), set())
        if len(examples) < EXAMPLES_PER_SHAPE:
            examples.add(without_addresses(message))
        self._note_code(message)
        self._refuse_too_many()

    def observation(
        self, *, result: bool, buckets: Iterable[str] = (), **more: object
    ) -> Observation:
        """Return the finished observation. `more` sets its other fields, such as `state`."""
        signatures = signatures_of(self._errors)
        return Observation.model_validate(
            {
                "result": result,
                "in_errors": not result,
                "detections": self.detections,
                "warnings": self.warnings,
                "error_shapes": set(self._errors),
                "verify_errors": set().union(*self._errors.values()),
                "decode_subtypes": signatures,
                "codes": self._codes,
                "buckets": {*buckets, *signatures, *(() if result else ("Error",))},
            }
            | more
        )

    def _note_code(self, message: str) -> None:
        if len(self._codes) < _MAX_CODES and (code := coded(message)):
            self._codes.add(code)

    def _refuse_too_many(self) -> None:
        if len(self.detections) + len(self.warnings) + len(self._errors) > MAX_FINDINGS:
            raise CorpusError(
                f"the subject reported more than {MAX_FINDINGS:,} different findings. "
                "Make its patterns capture less, or skip the sample with a rule."
            )
