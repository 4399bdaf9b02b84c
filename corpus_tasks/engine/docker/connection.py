"""The connection to the Docker engine. The SDK is slow to import, so it loads on first use."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from corpus_tasks.errors import CorpusError, Unavailable

if TYPE_CHECKING:
    from docker import APIClient


@dataclass(frozen=True, slots=True)
class Engine:
    """A client of a running Docker or Podman engine."""

    api: "APIClient"
    user: str  # who to be in a container, so that its files belong to the calling user


def engine() -> Engine:
    """Return the engine that DOCKER_HOST names, or else the default one."""
    return _connect(os.environ.get("DOCKER_HOST", ""))


@contextmanager
def refusal_as(failure: Callable[[str], CorpusError]) -> Iterator[None]:
    """Raise `failure(reason)` if the engine refuses, and `Unavailable` if it does not answer."""
    from docker.credentials import StoreError
    from docker.errors import APIError, DockerException
    from requests import RequestException
    from urllib3.exceptions import HTTPError

    try:
        yield
    except APIError as error:
        raise failure(str(error.explanation or error).rstrip(".")) from error
    except (DockerException, RequestException, HTTPError, ConnectionError) as error:
        if isinstance(error.__cause__, StoreError):
            raise failure(
                f"Docker's credential helper failed ({str(error.__cause__).rstrip('.')}). Install "
                "it, or remove it from `credsStore` or `credHelpers` in Docker's config.json"
            ) from error
        raise Unavailable(
            f"the Docker engine at {_address()} stopped answering. Start it, and run again."
        ) from error


@cache
def _connect(host: str) -> Engine:
    import docker

    # A missing credential helper is reported where it matters, in a message of our own.
    warnings.filterwarnings("ignore", module=r"docker\.credentials")
    try:
        api = docker.from_env().api
        rootless = "name=rootless" in (api.info().get("SecurityOptions") or ())
    except (docker.errors.DockerException, OSError) as error:
        # The SDK keeps the cause only as text.
        if "PermissionError" in str(error):
            raise Unavailable(
                f"you have no permission to use the Docker engine at {_address()}. Join the "
                "`docker` group and log in again, or set DOCKER_HOST to a rootless engine."
            ) from error
        raise Unavailable(
            f"no Docker engine answers at {_address()}. Start Docker, or set DOCKER_HOST to "
            "the socket of a running Docker or Podman."
        ) from error
    # A rootless engine maps a container's root to the user, and any other id to an unrelated one.
    return Engine(api, "0:0" if rootless else f"{os.getuid()}:{os.getgid()}")


def _address() -> str:
    return os.environ.get("DOCKER_HOST") or "its default socket"
