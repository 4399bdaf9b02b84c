"""The options of every task that runs the build under test."""

from dataclasses import dataclass

from corpus_tasks.corpus.builds import Choice
from corpus_tasks.tasks.options import option


@dataclass(frozen=True)
class BuildOptions:
    tag: str | None = option("Use this tag of the image, for this call.")
    image: str | None = option("Use this image, for this call.")
    no_pull: bool = option("Use the copy of the image that is here.", False)

    def choice(self, mode: str | None = None) -> Choice:
        return Choice(self.tag, self.image, self.no_pull, mode)
