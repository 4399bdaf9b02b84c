"""The models of a build, which is one exact subject, and of the pin on the reference build."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from corpus_tasks.model.value import Value


class ImageRecord(Value):
    """A Docker image, as corpus.lock records it."""

    reference: str  # as the settings name it
    id: str  # what runs
    repo_digest: str = ""  # what to pull when it is gone
    version: str = ""
    created: str = ""


class Pin(Value):
    """The content of corpus.lock: the reference build's image, and the one before it."""

    version: Literal[1] = Field(default=1, alias="schema")
    image: ImageRecord
    previous: ImageRecord | None = None


class Build(Value):
    """One exact version of a subject, with the image or the tools that it runs on."""

    id: str  # equal ids behave alike
    kind: str
    version: str = ""
    mode: str | None = None
    image: str | None = None
    digest: str | None = None
    tools: dict[str, str] = Field(default_factory=dict)
    created: str = Field(default="", exclude=True)  # catalogs hold no clock time
    # This sets cached runs apart from earlier ones under the same id, which are no longer trusted.
    generation: str = Field(default="", exclude=True)

    @property
    def label(self) -> str:
        digest = (self.digest or self.id)[: 19 if self.digest else 12]
        return " ".join(filter(None, (self.kind, self.version, f"({digest})")))

    def described(self) -> str:
        """Return the build's label, followed by its age if that is known."""
        try:
            days = (datetime.now(UTC) - datetime.fromisoformat(self.created).astimezone(UTC)).days
        except ValueError:  # A build on the host has no date.
            return self.label
        return f"{self.label}, {max(days, 0)} day{'' if days == 1 else 's'} old"
