"""Tells an image that came from a registry from one that was built here.

Docker's classic image store lists a digest only after a pull or a push. The containerd store, the
default of Docker Desktop and of Docker 29, makes one up for every name, out of the image's id.
"""

from http import HTTPStatus
from typing import Any

from corpus_tasks.engine.docker.connection import engine, refusal_as
from corpus_tasks.engine.docker.names import short_repository
from corpus_tasks.errors import Unavailable

# From this version of the API on, `Identity` lists the repositories that have had an image.
_IDENTITY_SINCE = "1.53"
# Docker Hub denies access to a repository that does not exist.
_NOT_THERE = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
# The engine may pass such a status on only if it came as JSON. Otherwise it fails with these words.
_NOT_THERE_AS_TEXT = ("unknown: ", *(f"error parsing HTTP {code:d} " for code in _NOT_THERE))


def is_known_as_pulled(repo_digest: str, details: dict[str, Any]) -> bool | None:
    """Return whether the registry has had this image, or None if the engine cannot tell."""
    from docker.utils import version_gte

    if not repo_digest.endswith(f"@{details['Id']}"):
        return True
    if "Identity" in details or version_gte(engine().api.api_version, _IDENTITY_SINCE):
        pulls = (details.get("Identity") or {}).get("Pull") or ()
        return short_repository(repo_digest) in {short_repository(p["Repository"]) for p in pulls}
    # Only a build on this engine leaves a parent.
    return False if details.get("Parent") else None


def is_known_as_built_here(details: dict[str, Any]) -> bool:
    """Return whether the engine says that it built the image, which may have been pushed since."""
    return bool((details.get("Identity") or {}).get("Build"))


def registry_has(repo_digest: str) -> bool:
    """Return whether the registry has this digest, without downloading the image.

    It raises `Unavailable` if the registry gives no answer.
    """
    from docker.errors import APIError

    with refusal_as(Unavailable):
        try:
            engine().api.inspect_distribution(repo_digest)  # type: ignore[no-untyped-call]
        except APIError as error:
            said = str(error.explanation)
            if error.status_code in _NOT_THERE or said.startswith(_NOT_THERE_AS_TEXT):
                return False
            raise
    return True
