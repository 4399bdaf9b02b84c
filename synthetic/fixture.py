"""A fixture is a recipe with a name, and the findings that it must produce."""

from collections.abc import Set
from dataclasses import KW_ONLY, dataclass

from synthetic.builder import Recipe


@dataclass(frozen=True, slots=True)
class ProbeFindings:
    """These findings are exactly what the `probe` subject reports."""

    detections: Set[str] = frozenset()
    signatures: Set[str] = frozenset()
    """The signatures are the classes of its errors."""
    errors: bool = False
    """This says whether there is any error, in a class or not."""
    optional_signatures: Set[str] = frozenset()
    """Only some versions of ffmpeg add these classes, when they word the same error otherwise."""

    def matches(self, seen: "ProbeFindings") -> bool:
        """Return whether `seen`, which a run reported, is what these findings demand."""
        return (
            seen.detections == self.detections
            and seen.errors == self.errors
            and self.signatures <= seen.signatures <= self.signatures | self.optional_signatures
        )


@dataclass(frozen=True, slots=True)
class PlexCleanerFindings:
    """These findings are exactly what PlexCleaner reports with its regression settings."""

    state: Set[str]
    detections: Set[str] = frozenset()
    failed_operation: str | None = None


@dataclass(frozen=True, slots=True)
class Fixture:
    """A fixture is a named recipe and its findings. `None` claims nothing for that subject."""

    name: str
    summary: str
    recipe: Recipe
    probe: ProbeFindings | None = None
    plexcleaner: PlexCleanerFindings | None = None
    _: KW_ONLY
    extension: str | None = None
    """This extension takes the place of the recipe's own."""
    awkward_name: str | None = None
    """This is the whole file name, for a fixture whose name is its defect."""

    @property
    def file_name(self) -> str:
        return self.awkward_name or f"{self.name}.{self.extension or self.recipe.extension}"
