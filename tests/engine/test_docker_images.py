import io
import json
import os
import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from docker.errors import APIError

from corpus_tasks.engine.docker.connection import engine
from corpus_tasks.engine.docker.images import find_image, find_pinned, keep, with_tag
from corpus_tasks.engine.docker.names import repository
from corpus_tasks.engine.docker.registry import registry_tags
from corpus_tasks.errors import Unavailable
from tests.registry import Registry, digest_of, serving

OCI_VERSION = "org.opencontainers.image.version"


@pytest.fixture
def registry(docker_engine):
    with serving() as server:
        yield server


@pytest.fixture
def find(images):
    def find(reference, *, refresh=False, progress=lambda line: None):
        image = find_image(reference, refresh=refresh, progress=progress)
        images.adopt(image.id)
        return image

    return find


def test_a_missing_image_is_pulled_with_progress(registry, find):
    registry.publish("1.0")
    lines = []
    image = find(registry.reference, progress=lines.append)
    assert image.version == "1.0"
    assert image.created == datetime(2020, 2, 3, 4, 5, 6, 123456, UTC)
    assert image.repo_digest.endswith("/tool@" + digest_of(registry.contents["develop"]))
    assert any("Pull complete" in line for line in lines)


def test_only_a_refresh_follows_the_tag(registry, find):
    registry.publish("1.0")
    find(registry.reference)
    registry.publish("2.0")
    assert find(registry.reference).version == "1.0"
    assert find(registry.reference, refresh=True).version == "2.0"
    del registry.contents["develop"]
    with pytest.raises(Unavailable, match="--no-pull"):
        find(registry.reference, refresh=True)


def test_no_such_image(registry, find):
    with pytest.raises(Unavailable, match=r"there is no image .*/tool:develop here"):
        find(registry.reference)


def test_a_lost_pin_is_pulled_by_its_digest(registry, find, docker_engine):
    registry.publish("1.0")
    pinned = find(registry.reference)
    registry.publish("2.0")
    docker_engine.api.remove_image(pinned.id, force=True)
    found = find_pinned(pinned.id, pinned.repo_digest, lambda line: None)
    assert (found.id, found.repo_digest, found.version) == (pinned.id, pinned.repo_digest, "1.0")

    docker_engine.api.remove_image(pinned.id, force=True)
    registry.contents = {"": b"{}"}
    for digest in (pinned.repo_digest, ""):
        with pytest.raises(Unavailable, match="doit promote"):
            find_pinned(pinned.id, digest, lambda line: None)


def test_a_kept_image_outlives_its_tag(registry, images, find, docker_engine):
    name = images.make((), labels={"version": "3.1"}, name=registry.reference)
    image = find(name, refresh=True)
    assert (image.id, image.repo_digest, image.version) == (images.id_of(name), "", "3.1")
    keep(image)
    assert find(name, refresh=True) == image
    docker_engine.api.remove_image(name)
    assert images.is_pinned(image.id)
    assert find_pinned(image.id, "", pytest.fail).version == "3.1"


@pytest.fixture(params=["as it is", "containerd", "containerd with Identity"])
def store(request, docker_engine, monkeypatch):
    """Makes the engine describe images as moby's daemon/containerd/image_inspect.go does."""
    api = engine().api
    inspect = api.inspect_image

    def as_containerd(reference):
        details = inspect(reference)
        repositories = {repository(tag) for tag in details["RepoTags"]}
        pulled = [each for each in details["RepoDigests"] if registry_had(each)]
        details["Id"] = pulled[0].partition("@")[2] if pulled else details["Id"]
        details["RepoDigests"] = [f"{name}@{details['Id']}" for name in repositories]
        if "Identity" in request.param:
            pulls = [{"Repository": repository(each)} for each in pulled]
            details["Identity"] = {"Pull": pulls} if pulls else {"Build": [{"Ref": "x"}]}
        return details

    if request.param != "as it is":
        monkeypatch.setattr(api, "inspect_image", as_containerd)
    return request.param


def registry_had(repo_digest):
    return repo_digest.partition("@")[2] in Registry.published


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("answer", ["another image", 401, 403, 404])
def test_a_local_build_is_not_pulled_over_and_has_no_digest(
    registry, images, store, answer, refresh
):
    registry.publish("published")
    registry.refusal = None if answer == "another image" else answer
    built = images.id_of(images.make((), labels={"version": "mine"}, name=registry.reference))
    image = find_image(registry.reference, refresh=refresh, progress=lambda line: None)
    assert (image.version, image.repo_digest) == ("mine", "")
    assert images.id_of(registry.reference) == built


def test_a_pulled_image_follows_its_tag_on_every_store(registry, images, store):
    for version in ("1.0", "2.0"):
        registry.publish(version)
        for refresh in (True, False):
            image = find_image(registry.reference, refresh=refresh, progress=lambda line: None)
            images.adopt(images.id_of(registry.reference))
            assert image.version == version
            assert image.repo_digest.endswith(digest_of(registry.contents["develop"]))
    registry.refusal = 429
    with pytest.raises(Unavailable, match="--no-pull"):
        find_image(registry.reference, refresh=True, progress=lambda line: None)


def test_a_local_build_that_was_pushed_is_not_pulled_over(registry, find, monkeypatch):
    registry.publish("mine")
    digest = find(registry.reference).repo_digest
    registry.publish("published")
    identity = {"Build": [{"Ref": "x"}], "Pull": [{"Repository": repository(digest)}]}
    inspect = engine().api.inspect_image
    monkeypatch.setattr(
        engine().api, "inspect_image", lambda name: inspect(name) | {"Identity": identity}
    )
    image = find(registry.reference, refresh=True)
    assert (image.version, image.repo_digest) == ("mine", digest)


@pytest.mark.parametrize("store", ["containerd"], indirect=True)
def test_a_build_without_a_registrys_name_works_offline(images, store, monkeypatch):
    def offline(name):
        raise APIError("", explanation="no such host")

    monkeypatch.setattr(engine().api, "inspect_distribution", offline)
    lines = []
    assert not find_image(images.make(()), refresh=True, progress=lines.append).repo_digest
    assert "counts as a local build" in lines[0]


def test_a_pin_with_a_digest_that_no_registry_has_is_found(registry, images):
    built = images.id_of(images.make((), name=registry.reference))
    keep(find_pinned(built, "", pytest.fail))
    images.make((), name=registry.reference)
    made_up = f"{repository(registry.reference)}@{built}"
    assert find_pinned(built, made_up, pytest.fail).id == built


def test_a_missing_credential_helper_is_named(registry, workspace, tmp_path):
    (tmp_path / "config.json").write_text('{"credsStore": "absent"}')
    workspace.env["DOCKER_CONFIG"] = str(tmp_path)
    workspace.configure(f'[subject]\nimage = "{registry.reference}"')
    workspace.add("a.mkv", "x")
    _, said = workspace.doit(expect=2).splitlines()
    assert "docker-credential-absent" in said
    assert "stopped answering" not in said


@pytest.mark.parametrize(
    ("steps", "labels", "version"),
    [
        ("", {}, ""),
        ("LABEL version=1.2", {}, "1.2"),
        (f"LABEL {OCI_VERSION}=1.2\nCOPY Dockerfile /more\nCMD tool", {}, "1.2"),
        ("", {OCI_VERSION: "1.2"}, "1.2"),
    ],
)
def test_a_base_images_version_is_not_the_tools(
    registry, images, docker_engine, find, steps, labels, version
):
    base = f"FROM {images.make((), name=registry.reference)}\nLABEL {OCI_VERSION}=24.04\nCMD bash"
    recipe = io.BytesIO(f"{base}\nCOPY Dockerfile /tool\n{steps}".encode())
    docker_engine.images.build(fileobj=recipe, tag=registry.reference, labels=labels, rm=True)
    assert find(registry.reference).version == version


@pytest.mark.parametrize(("system", "version"), [("CMD bash\n", "1.2"), ("", "")])
def test_an_image_built_on_the_tools_keeps_its_version(
    registry, images, docker_engine, find, system, version
):
    """Without an operating system's image beneath it, the labelled image is taken for one."""
    tool = f"{system}LABEL version=1.2\nCOPY Dockerfile /tool\nCMD tool"
    recipe = f"FROM {images.make((), name=registry.reference)}\n{tool}\nCOPY Dockerfile /more"
    docker_engine.images.build(fileobj=io.BytesIO(recipe.encode()), tag=registry.reference, rm=True)
    assert find(registry.reference).version == version


def test_the_version_of_a_base_without_a_history_is_not_shown(registry, images, find):
    labels = {OCI_VERSION: "24.04", "org.opencontainers.image.ref.name": "ubuntu"}
    assert find(images.make((), labels=labels, name=registry.reference)).version == ""


def test_the_tags_of_a_private_repository_take_the_stored_login(registry, tmp_path, monkeypatch):
    registry.tags, registry.login = {*"abcde"}, "Basic dXNlcjpwYXNz"
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(Unavailable, match="docker login"):
        registry_tags(registry.image)
    stored = {"auths": {registry.image.partition("/")[0]: {"auth": "dXNlcjpwYXNz"}}}
    (tmp_path / "config.json").write_text(json.dumps(stored))
    assert registry_tags(registry.image) == registry.tags


def test_no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(Unavailable, match=r"no Docker engine answers at unix://.*DOCKER_HOST"):
        find_image("tool", refresh=False, progress=pytest.fail)


def test_no_permission_on_the_socket(tmp_path):
    script = """
import os, docker, encodings.idna, netrc
from corpus_tasks.engine.docker.connection import engine
if os.getuid() == 0:
    os.setuid(65534)
try:
    engine()
except Exception as error:
    print(error)
"""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        (tmp_path / "s").chmod(0)
        environment = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/s"}
        said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "no permission" in said


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("tool", "tool:new"),
        ("docker.io/me/tool:old", "docker.io/me/tool:new"),
        ("host:5000/tool", "host:5000/tool:new"),
        ("host:5000/tool:old@sha256:12ab", "host:5000/tool:new"),
        ("tool@sha256:12ab", "tool:new"),
    ],
)
def test_with_tag(reference, expected):
    assert with_tag(reference, "new") == expected
