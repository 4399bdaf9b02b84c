import gzip
import hashlib
import io
import json
import os
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpus_tasks.engine.docker.images import find_image, find_pinned, keep, with_tag
from corpus_tasks.errors import Unavailable
from tests.docker_engine import write_root

MEDIA_TYPE = "application/vnd.docker."
MANIFEST = MEDIA_TYPE + "distribution.manifest.v2+json"


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


class Registry(ThreadingHTTPServer):
    """Just enough of a registry to pull from. Engines allow plain HTTP on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Download)
        self.contents = {"": b"{}"}
        self.reference = f"127.0.0.1:{self.server_port}/tool:develop"

    def publish(self, version):
        layer = io.BytesIO()
        write_root(layer, (), {"/unique": os.urandom(8).hex()})
        config = {
            "os": "linux",
            "created": "2020-02-03T04:05:06.123456789Z",
            "config": {"Labels": {"org.opencontainers.image.version": version}},
            "rootfs": {"type": "layers", "diff_ids": [digest_of(layer.getvalue())]},
        }
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self._store("container.image.v1+json", json.dumps(config).encode()),
            "layers": [self._store("image.rootfs.diff.tar.gzip", gzip.compress(layer.getvalue()))],
        }
        content = json.dumps(manifest).encode()
        self.contents["develop"] = self.contents[digest_of(content)] = content

    def _store(self, kind, content):
        self.contents[digest_of(content)] = content
        return {"mediaType": MEDIA_TYPE + kind, "size": len(content), "digest": digest_of(content)}


class Download(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.contents.get(self.path.rpartition("/")[2])
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", MANIFEST)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Docker-Content-Digest", digest_of(content))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(docker_engine):
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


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


def test_a_local_image_is_never_pulled_and_a_kept_one_outlives_its_tag(images, docker_engine):
    name = images.make((), labels={"version": "3.1"})
    image = find_image(name, refresh=True, progress=pytest.fail)
    assert (image.id, image.repo_digest, image.version) == (images.id_of(name), "", "3.1")
    keep(image)
    assert find_image(name, refresh=True, progress=pytest.fail) == image
    docker_engine.api.remove_image(name)
    assert images.is_pinned(image.id)
    assert find_pinned(image.id, "", pytest.fail).version == "3.1"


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
