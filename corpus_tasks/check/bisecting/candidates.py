"""Turns the words of `doit bisect` into the builds to search, oldest first."""

from collections.abc import Sequence

from corpus_tasks.engine.docker.images import find_image, local_tags
from corpus_tasks.engine.docker.names import repository, short_repository
from corpus_tasks.engine.docker.registry import registry_tags
from corpus_tasks.engine.docker.versions import Version, read_version, tags_between
from corpus_tasks.errors import WrongCall
from corpus_tasks.workspace.builds import Builds, is_settings_file


def builds_to_search(builds: Builds, words: Sequence[str], *, no_pull: bool) -> list[str]:
    """Return the words, and between two tags of one image also its other tags, in version order."""
    if len(words) < 2 or len({*words}) < len(words):
        raise WrongCall("name the old and the new build, or list the builds in order, each once.")
    for word in filter(is_settings_file, words):
        builds.settings_in(word)  # A typo must not pass for a build that cannot run.
    names = [builds.image_named(word) for word in words if not is_settings_file(word)]
    is_one_image = len({*map(short_repository, names)}) == 1
    if not (len(words) == len(names) == 2 and is_one_image):
        return [*words]
    old, new = (find_image(name, refresh=False, progress=builds.journal.note) for name in names)
    first, last = (_version_of(image.reference, image.version) for image in (old, new))
    if not first:
        raise WrongCall(
            f"neither the tag of {words[0]} nor its label is a version, so it is not known which "
            "tags follow it. Start at a version, or list three or more builds in their order."
        )
    if last and last < first:
        raise WrongCall(f"{words[0]} is a later version than {words[1]}. Name the older first.")
    image = repository(old.reference)
    tags = local_tags(image)
    # Only an image that came from a registry has one: any other name would lead to Docker Hub.
    if not no_pull and (old.repo_digest or new.repo_digest):
        tags |= registry_tags(image)
    prefix = "" if words[0] != names[0] else f"{image}:"
    between = (prefix + tag for tag in tags_between(tags, first, last))
    return [words[0], *(word for word in between if word not in words), words[1]]


def _version_of(reference: str, label: str) -> Version | None:
    tag = reference.removeprefix(repository(reference)).partition("@")[0].removeprefix(":")
    return read_version(tag) or read_version(label)
