"""Resolves an image's name, which can move, to its id, which cannot. Only ids are run."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from corpus_tasks.engine.docker.connection import engine, refusal_as
from corpus_tasks.engine.docker.names import repository, short_repository
from corpus_tasks.engine.docker.origins import (
    is_known_as_built_here,
    is_known_as_pulled,
    registry_has,
)
from corpus_tasks.engine.docker.versions import VERSION_LABELS, own_version
from corpus_tasks.engine.supervision import refuse_if_stopping
from corpus_tasks.errors import Unavailable

Progress = Callable[[str], None]

PINNED_REPOSITORY = "corpus-tasks-pinned"


@dataclass(frozen=True, slots=True)
class Image:
    """An image that the local engine holds."""

    reference: str  # the name that it was asked for by
    id: str
    repo_digest: str  # REPOSITORY@sha256:..., or "" if it did not come from a registry
    version: str  # "" if no label tells
    created: datetime | None


def find_image(reference: str, *, refresh: bool, progress: Progress) -> Image:
    """Return the image that `reference` names. With `refresh`, a registry's is pulled again."""
    details = _inspect(reference)
    if details is None:
        return _pull(
            reference,
            progress,
            problem=f"there is no image {reference} here, and it cannot be pulled",
            cure="Check its name and tag, build it, or use `docker login` if it is private.",
        )
    image, refresh = _image(reference, details), refresh and "@" not in reference
    if image.repo_digest and not _is_from_a_registry(image, details, refresh, progress):
        return replace(image, repo_digest="")
    if refresh and image.repo_digest:
        if is_known_as_built_here(details):
            progress(f"{reference} was built here, so it is not pulled.")
            return image
        return _pull(
            reference,
            progress,
            problem=f"cannot pull the newest {reference}",
            cure="Try again, or pass --no-pull to use the copy that is here.",
        )
    return image


def find_pinned(id: str, repo_digest: str, progress: Progress) -> Image:
    """Return the pinned image, and pull it by its digest if it is not here.

    The digest leads to another id on another kind of processor or engine.
    """
    if image := find_here(id, repo_digest):
        return image
    problem = f"the reference build's image {repo_digest or id} is no longer here"
    cure = (
        "Load it again, or run `doit promote` to make today's image the reference build. To keep "
        "an imported catalog, name an image of its version: `doit import RUN --image NAME`."
    )
    if not repo_digest:
        raise Unavailable(f"{problem}, and it came from no registry. {cure}")
    return _pull(repo_digest, progress, problem=f"{problem}, and it cannot be pulled", cure=cure)


def find_here(id: str, repo_digest: str) -> Image | None:
    """Return the local image with this digest or this id, or None."""
    return (repo_digest and _local(repo_digest)) or _local(id)


def names_of_version(version: str) -> list[str]:
    """Return the names of the local images that are labelled with this version."""
    with refusal_as(lambda reason: Unavailable(f"cannot list the images: {reason}.")):
        lists = [engine().api.images(filters={"label": f"{k}={version}"}) for k in VERSION_LABELS]
    return sorted({name for found in lists for each in found for name in _names_of(each)})


def local_tags(image: str) -> set[str]:
    """Return the tags that this repository has on the local engine."""
    with refusal_as(lambda reason: Unavailable(f"cannot list the images: {reason}.")):
        names = [name for each in engine().api.images() for name in _names_of(each)]
    own = (name for name in names if short_repository(name) == short_repository(image))
    return {name.rpartition(":")[2] for name in own}


def keep(image: Image) -> None:
    """Give the image a tag of its own, so that pruning keeps it once its other tag has moved."""
    with refusal_as(lambda reason: Unavailable(f"cannot tag {image.reference}: {reason}.")):
        engine().api.tag(image.id, PINNED_REPOSITORY, image.id.removeprefix("sha256:")[:12])


def with_tag(reference: str, tag: str) -> str:
    return f"{repository(reference)}:{tag}"


def _names_of(listed: dict[str, Any]) -> list[str]:
    """Return an image's tags, or its id if it has none."""
    return [tag for tag in listed.get("RepoTags") or () if "<none>" not in tag] or [listed["Id"]]


def _is_from_a_registry(
    image: Image, details: dict[str, Any], refresh: bool, progress: Progress
) -> bool:
    """Return whether the image came from a registry, and was not built here.

    In doubt, a refresh fails: a pull may replace a local build, and no pull may test an old image.
    """
    if (known := is_known_as_pulled(image.repo_digest, details)) is not None:
        return known
    try:
        if registry_has(image.repo_digest):
            return True
    except Unavailable as error:
        # Nobody can push under a name without a slash, so that is what local builds are called.
        if refresh and "/" in short_repository(image.reference):
            raise Unavailable(
                f"cannot tell whether {image.reference} was built here, or has a newer version in "
                f"its registry: {str(error).rstrip('.')}. Try again, or pass --no-pull to use the "
                "copy that is here."
            ) from error
    if refresh:
        progress(f"{image.reference} was not found in a registry, so it counts as a local build.")
    return False


def _local(reference: str) -> Image | None:
    details = _inspect(reference)
    return _image(reference, details) if details else None


def _inspect(reference: str) -> dict[str, Any] | None:
    """Return the engine's details of the image, or None if it is absent.

    They include its history if that is needed to tell its version.
    """
    from docker.errors import NotFound

    api, details = engine().api, None
    with (
        refusal_as(
            lambda reason: Unavailable(f"cannot look up the image {reference}: {reason}. Check it.")
        ),
        suppress(NotFound),
    ):
        details = api.inspect_image(reference)  # type: ignore[no-untyped-call]
        if _labels(details).keys() & VERSION_LABELS:
            details["History"] = api.history(reference)  # type: ignore[no-untyped-call]
    return details


def _image(reference: str, details: dict[str, Any]) -> Image:
    created = details.get("Created")
    return Image(
        reference=reference,
        id=details["Id"],
        repo_digest=_repo_digest(reference, details.get("RepoDigests") or []),
        version=own_version(_labels(details), details.get("History") or ()),
        created=datetime.fromisoformat(created) if created else None,
    )


def _labels(details: dict[str, Any]) -> dict[str, str]:
    return (details.get("Config") or {}).get("Labels") or {}


def _repo_digest(reference: str, digests: list[str]) -> str:
    """Return the digest in the reference's own repository, or "".

    Some engines list a digest for every tag, so other repositories do not count.
    """
    wanted = short_repository(reference)
    # Podman files the images that it builds under localhost/.
    if wanted == PINNED_REPOSITORY or wanted.startswith("localhost/"):
        return ""
    own = [digest for digest in digests if short_repository(digest) == wanted]
    return reference if own and "@" in reference else min(own, default="")


def _pull(reference: str, progress: Progress, *, problem: str, cure: str) -> Image:
    def failure(reason: str) -> Unavailable:
        return Unavailable(f"{problem}: {reason}. {cure}")

    progress(f"pulling {reference}")
    reported = set()
    with refusal_as(failure):
        for event in engine().api.pull(reference, stream=True, decode=True):
            refuse_if_stopping()
            if "error" in event:
                raise failure(event["error"].rstrip("."))
            line = _describe(event.get("id"), event.get("status"), event.get("progressDetail"))
            if line and line not in reported:
                reported.add(line)
                progress(line)
    if image := _local(reference):
        return image
    raise failure("the engine ended the download early")


def _describe(layer: str | None, status: str | None, detail: dict[str, int] | None) -> str:
    """Return a progress line that changes only with each quarter of a layer, to keep logs short."""
    line = ": ".join(filter(None, (layer, status)))
    if detail and (total := detail.get("total", 0)) > 0:
        return f"{line} {4 * detail.get('current', 0) // total * 25}% of {total / 1e6:.0f} MB"
    return line
