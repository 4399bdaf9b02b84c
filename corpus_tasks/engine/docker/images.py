"""Turns a name, which moves, into an image id, which does not. Only ids are run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from corpus_tasks.engine.docker.connection import engine, refusal_as
from corpus_tasks.engine.supervision import refuse_if_stopping
from corpus_tasks.errors import Unavailable

Progress = Callable[[str], None]

PINNED_REPOSITORY = "corpus-tasks-pinned"

_VERSION_LABELS = ("version", "org.opencontainers.image.version")
_TAG_AND_DIGEST = re.compile(r"(:[^:/@]*)?(@.*)?$")
_IMPLIED_PREFIX = re.compile(r"^((index\.)?docker\.io/)?(library/)?")


@dataclass(frozen=True, slots=True)
class Image:
    reference: str  # the name that it was asked for by
    id: str
    repo_digest: str  # REPOSITORY@sha256:..., or "" if it did not come from a registry
    version: str  # "" if no label tells
    created: datetime | None


def find_image(reference: str, *, refresh: bool, progress: Progress) -> Image:
    """What `reference` names. With `refresh`, an image from a registry is pulled afresh."""
    image = _local(reference)
    if image is None:
        return _pull(
            reference,
            progress,
            problem=f"there is no image {reference} here, and it cannot be pulled",
            cure="Check its name and tag, build it, or use `docker login` if it is private.",
        )
    if refresh and image.repo_digest and "@" not in reference:
        return _pull(
            reference,
            progress,
            problem=f"cannot pull the newest {reference}",
            cure="Try again, or pass --no-pull to use the copy that is here.",
        )
    return image


def find_pinned(id: str, repo_digest: str, progress: Progress) -> Image:
    """The pinned image. A digest leads to another id on another kind of processor or engine."""
    if image := (repo_digest and _local(repo_digest)) or _local(id):
        return image
    problem = f"the reference build's image {repo_digest or id} is no longer here"
    cure = "Load it again, or run `doit promote` to make today's image the reference build."
    if not repo_digest:
        raise Unavailable(f"{problem}, and it came from no registry. {cure}")
    return _pull(repo_digest, progress, problem=f"{problem}, and it cannot be pulled", cure=cure)


def keep(image: Image) -> None:
    """Give the image a tag of its own, so that pruning spares it once its other tag has moved."""
    with refusal_as(lambda reason: Unavailable(f"cannot tag {image.reference}: {reason}.")):
        engine().api.tag(image.id, PINNED_REPOSITORY, image.id.removeprefix("sha256:")[:12])


def with_tag(reference: str, tag: str) -> str:
    return f"{_repository(reference)}:{tag}"


def _local(reference: str) -> Image | None:
    from docker.errors import NotFound

    with refusal_as(
        lambda reason: Unavailable(f"cannot look up the image {reference}: {reason}. Check it.")
    ):
        try:
            details = engine().api.inspect_image(reference)  # type: ignore[no-untyped-call]
        except NotFound:
            return None
    labels = (details.get("Config") or {}).get("Labels") or {}
    created = details.get("Created")
    return Image(
        reference=reference,
        id=details["Id"],
        repo_digest=_repo_digest(reference, details.get("RepoDigests") or []),
        version=next((labels[name] for name in _VERSION_LABELS if labels.get(name)), ""),
        created=datetime.fromisoformat(created) if created else None,
    )


def _repo_digest(reference: str, digests: list[str]) -> str:
    """Some engines list a digest for every tag, so only the reference's own repository counts."""
    wanted = _short_repository(reference)
    # Podman files the images that it builds under localhost/.
    if wanted == PINNED_REPOSITORY or wanted.startswith("localhost/"):
        return ""
    own = [digest for digest in digests if _short_repository(digest) == wanted]
    return reference if own and "@" in reference else min(own, default="")


def _repository(reference: str) -> str:
    return _TAG_AND_DIGEST.sub("", reference, count=1)


def _short_repository(reference: str) -> str:
    return _IMPLIED_PREFIX.sub("", _repository(reference))


def _pull(reference: str, progress: Progress, *, problem: str, cure: str) -> Image:
    def failure(reason: str) -> Unavailable:
        return Unavailable(f"{problem}: {reason}. {cure}")

    progress(f"pulling {reference}")
    told = set()
    with refusal_as(failure):
        for event in engine().api.pull(reference, stream=True, decode=True):
            refuse_if_stopping()
            if "error" in event:
                raise failure(event["error"].rstrip("."))
            line = _describe(event.get("id"), event.get("status"), event.get("progressDetail"))
            if line and line not in told:
                told.add(line)
                progress(line)
    if image := _local(reference):
        return image
    raise failure("the engine ended the download early")


def _describe(layer: str | None, status: str | None, detail: dict[str, int] | None) -> str:
    """A line that changes with each quarter of a layer, so that a CI log stays short."""
    line = ": ".join(filter(None, (layer, status)))
    if detail and (total := detail.get("total", 0)) > 0:
        return f"{line} {4 * detail.get('current', 0) // total * 25}% of {total / 1e6:.0f} MB"
    return line
