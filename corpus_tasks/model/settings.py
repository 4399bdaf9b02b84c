"""The models of the sections of corpus.toml. Every key is optional."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)

from corpus_tasks.model.layout import CATALOG, RULES
from corpus_tasks.model.reading import Handwritten, one_of


def _phrases(given: Any) -> Any:
    phrases = [given] if isinstance(given, str) else given
    if isinstance(phrases, list) and not (phrases and all(str(each).strip() for each in phrases)):
        raise ValueError('a class needs phrases that are not empty, as in ["mmco", "bad slice"]')
    return phrases


def _no_bare_extension(glob: str) -> str:
    if glob.removeprefix(".").isalnum():
        raise ValueError(f'it takes globs, so write "*.{glob.removeprefix(".")}"')
    return glob


Phrases = Annotated[tuple[str, ...], BeforeValidator(_phrases)]


class SubjectSettings(Handwritten):
    """The keys under [subject] that every kind of subject has. A kind adds its own."""

    kind: str = "probe"
    image: str | None = Field(default=None, min_length=1, description="Run in this Docker image.")
    timeout: float | None = Field(default=None, gt=0, description="Seconds for one file.")
    hang_after: float | None = Field(
        default=None, gt=0, description="A run that outlasts these seconds has the state `hang`."
    )
    control: str | None = Field(
        default=None, min_length=1, description="A healthy file, to try if every sample fails."
    )
    ignore_outputs: tuple[str, ...] = Field(
        default=(), description='Globs for outputs that do not count, such as "{stem}.log".'
    )

    @property
    def image_name(self) -> str | None:
        """Return the image that the subject runs in, or None if it runs on the host."""
        return self.image


class ReduceSettings(Handwritten):
    """The keys under [reduce], which limit the search for a clip."""

    min_seconds: float = Field(default=1.0, gt=0, description="The shortest window.")
    max_runs: int = Field(
        default=40, ge=2, description="Subject runs for one sample, the replay included."
    )
    max_minutes: float = Field(default=120.0, gt=0, description="Time to search one sample.")


class SampleSettings(Handwritten):
    """The keys under [samples], which choose the files that count as samples."""

    include: tuple[str, ...] = Field(
        default=(), description="Globs for files to take that are skipped."
    )
    exclude: tuple[str, ...] = Field(default=(), description="Globs for files to skip.")
    sidecars: tuple[Annotated[str, AfterValidator(_no_bare_extension)], ...] = Field(
        default=(), description='Globs for files that go with a sample, such as "*.srt".'
    )


class PathSettings(Handwritten):
    """The keys under [paths], which move files and folders from their usual places."""

    catalog: str = Field(default=f"full/{CATALOG}", description="The catalog of the samples.")
    rules: str = Field(default=f"full/{RULES}", description="The rules file.")
    scratch: str = Field(
        default=".corpus", description="The folder in which disposable copies are made."
    )


class SyntheticSettings(Handwritten):
    """The keys under [synthetic], which set the size and length of the fixtures."""

    size: str | None = Field(default=None, description='Such as "640x360" or "4k".')
    seconds: int | None = Field(default=None, gt=0, description="The length of each fixture.")


class SnapshotSettings(Handwritten):
    """The keys under [snapshots], which say where snapshots are made and how many are kept."""

    dataset: str | None = Field(default=None, description="The ZFS dataset that holds full/.")
    keep: int = Field(default=5, ge=1, description="How many of the newest `gc` keeps.")


class CheckSettings(Handwritten):
    """The keys under [check], which say what fails the check and what it may print."""

    policy: Annotated[
        Literal["strict", "staging"], BeforeValidator(one_of("strict", "staging"))
    ] = Field(default="strict", description="Staging fails only on large changes in the counts.")
    show_names: bool = Field(default=False, description="Print private names even when CI is set.")
    classes: dict[str, Phrases] = Field(
        default_factory=dict, description="Your own classes of messages, each with its phrases."
    )


class NotifySettings(Handwritten):
    """The keys under [notify], which set up the notice that a long run has ended."""

    url: str | None = Field(
        default=None, pattern="^https?://", description="Where to post the notice."
    )
    format: Annotated[Literal["ntfy", "json"], BeforeValidator(one_of("ntfy", "json"))] = Field(
        default="ntfy", description="Plain text with ntfy's headers, or JSON for a webhook."
    )
    after_seconds: float = Field(default=300, ge=0, description="Shorter runs send no notice.")


class ClusterSettings(Handwritten):
    """The keys under [cluster], which send the work to a Dask cluster."""

    scheduler: str | None = Field(default=None, description="A Dask scheduler's address.")
