"""A registry on loopback, with just enough of the protocol to list tags and to pull."""

import gzip
import hashlib
import io
import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.docker_engine import write_root

MEDIA_TYPE = "application/vnd.docker."
MANIFEST = MEDIA_TYPE + "distribution.manifest.v2+json"


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


class Registry(ThreadingHTTPServer):
    """Engines allow plain HTTP on loopback."""

    published = set()  # noqa: RUF012 - the digests of all that any of them has had
    refusal = None  # the status of every answer but the greeting
    login = None  # the Authorization that its token takes, if it takes any

    def __init__(self, images):
        super().__init__(("127.0.0.1", 0), Download)
        self.contents = {"": b"{}"}
        self.images, self.tags = images, set()
        self.image = f"127.0.0.1:{self.server_port}/tool"
        self.reference = f"{self.image}:develop"

    def publish(self, version, tag="develop", programs=(), files=None):
        layer = io.BytesIO()
        write_root(layer, programs, {"/unique": os.urandom(8).hex()} | (files or {}))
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
            "layers": [
                self._store("image.rootfs.diff.tar.gzip", gzip.compress(layer.getvalue(), 0))
            ],
        }
        content = json.dumps(manifest).encode()
        self.contents[tag] = self.contents[digest_of(content)] = content
        self.published.add(digest_of(content))
        self.tags.add(tag)
        if self.images:
            self.images.adopt(manifest["config"]["digest"])

    def _store(self, kind, content):
        self.contents[digest_of(content)] = content
        return {"mediaType": MEDIA_TYPE + kind, "size": len(content), "digest": digest_of(content)}


class Download(BaseHTTPRequestHandler):
    # An engine tries TLS first, and falls back only if the refusal starts with a status line.
    default_request_version = "HTTP/1.0"

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/token":
            is_known = self.headers["Authorization"] == self.server.login
            self.answer(200 if is_known else 401, {"token": "granted"})
        elif url.path.endswith("/tags/list") and not self.server.refusal:
            self.list_tags(url)
        else:
            self.download()

    def list_tags(self, url):
        """Two to a page, for the bearer of a token, as large registries do."""
        if self.headers["Authorization"] != "Bearer granted":
            realm = f"http://127.0.0.1:{self.server.server_port}/token"
            self.answer(401, {}, ("WWW-Authenticate", f'Bearer realm="{realm}",scope="pull"'))
            return
        [last] = parse_qs(url.query).get("last", [""])
        tags = sorted(tag for tag in self.server.tags if tag > last)
        links = [("Link", f'<{url.path}?last={tags[1]}>; rel="next"')] if tags[2:] else []
        self.answer(200, {"tags": tags[:2]}, *links)

    def answer(self, status, document, *headers):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def download(self):
        content = self.server.contents.get(self.path.rpartition("/")[2])
        if content is None or (self.server.refusal and self.path != "/v2/"):
            self.send_error(self.server.refusal or 404)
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


@contextmanager
def serving(images=None):
    """A running registry. `images` removes what was pulled from it at the end of the session."""
    with Registry(images) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
