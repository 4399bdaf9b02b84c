"""Lists an image's tags in its registry, which a Docker engine has no call for."""

import ipaddress
import re
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from corpus_tasks.engine.docker.connection import engine, refusal_as
from corpus_tasks.errors import Unavailable

if TYPE_CHECKING:
    from requests import Response

_SECONDS = 30
_HUB, _HUB_API = "docker.io", "registry-1.docker.io"
_PARAMETER = re.compile(r'(\w+)="([^"]*)"')


def registry_tags(image: str) -> set[str]:
    """Return the tags of this repository, with the login that `docker login` has stored."""
    from docker.auth import resolve_repository_name
    from requests import ConnectionError as NoConnection

    host, path = resolve_repository_name(image)
    if host == _HUB and "/" not in path:
        path = f"library/{path}"
    place = f"{_HUB_API if host == _HUB else host}/v2/{path}/tags/list"
    try:
        if _may_be_plain(host):
            with suppress(NoConnection):
                return _tags(f"https://{place}", host)
            return _tags(f"http://{place}", host)
        return _tags(f"https://{place}", host)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise Unavailable(
            f"cannot list the tags of {image}: {error}. Try again, use `docker login`, list the "
            "builds yourself, or pass --no-pull to search only the tags that are here."
        ) from error


def _tags(url: str, host: str) -> set[str]:
    tags, asked = set[str](), set[str]()
    while url not in asked:
        asked.add(url)
        answer = _get(url, host)
        tags.update(map(str, answer.json()["tags"] or ()))
        if following := answer.links.get("next"):
            # Only its query is taken, so that the login never goes to another host.
            url = urljoin(url, "?" + urlsplit(following["url"]).query)
    return tags


def _get(url: str, host: str) -> "Response":
    """Return the registry's answer, after logging in if it asks for that."""
    from requests import get

    answer = get(url, timeout=_SECONDS)
    if answer.status_code == HTTPStatus.UNAUTHORIZED:
        scheme, _, rest = answer.headers.get("WWW-Authenticate", "").partition(" ")
        if scheme.lower() == "bearer":
            parameters = dict(_PARAMETER.findall(rest))
            realm = parameters.pop("realm")
            is_safe = realm.startswith("https://") or url.startswith("http://")
            grant = get(realm, parameters, auth=_login(host) if is_safe else None, timeout=_SECONDS)
            grant.raise_for_status()
            token = grant.json().get("token") or grant.json()["access_token"]
            answer = get(url, headers={"Authorization": f"Bearer {token}"}, timeout=_SECONDS)
        else:
            answer = get(url, auth=_login(host), timeout=_SECONDS)
    answer.raise_for_status()
    return answer


def _login(host: str) -> tuple[str, str] | None:
    from docker.auth import load_config

    with refusal_as(Unavailable):
        stored = load_config().resolve_authconfig(host) or {}
    login = {key.lower(): value for key, value in stored.items()}
    return (login["username"], login["password"]) if login.get("password") else None


def _may_be_plain(host: str) -> bool:
    """Return whether the engine would reach this registry without TLS."""
    name = urlsplit(f"//{host}").hostname or ""
    with suppress(ValueError):
        if name == "localhost" or ipaddress.ip_address(name).is_loopback:
            return True
    with refusal_as(Unavailable):
        known = (engine().api.info().get("RegistryConfig") or {}).get("IndexConfigs") or {}
    return not known.get(host, {}).get("Secure", True)
