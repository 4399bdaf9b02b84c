"""The notice, as a server on loopback receives it."""

import base64
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from corpus_tasks.model.settings import NotifySettings
from corpus_tasks.report import notice
from corpus_tasks.report.notice import RunSummary, send_notice

LONG = RunSummary(("reduce", "audit"), 2, 7560.4, files_done=1203, files_failed=2)


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.received.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.received, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/secret-topic"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def deaf():
    """A port of ours that refuses connections until `listen` is called, and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


@pytest.mark.parametrize(
    ("code", "words", "tags", "priority"),
    [
        (0, "finished", "white_check_mark", "default"),
        (1, "ended with a failed verdict", "x", "high"),
        (2, "could not finish", "warning", "high"),
        (None, "was interrupted", "stop_sign", "default"),
    ],
)
def test_ntfy_gets_plain_words(server, code, words, tags, priority):
    assert send_notice(NotifySettings(url=server.url), RunSummary(("check",), code, 600, 1)) is None
    [(path, headers, body)] = server.received
    assert (path, body) == ("/secret-topic", f"doit check {words} after 10 min. 1 file done.")
    assert headers["Title"] == f"corpus-tasks {words}"
    assert (headers["Tags"], headers["Priority"]) == (tags, priority)


def test_a_webhook_gets_json(server):
    assert send_notice(NotifySettings(url=server.url, format="json"), LONG) is None
    [(_, headers, body)] = server.received
    assert headers["Content-Type"] == "application/json"
    assert body == (
        '{"schema": 1, "text": "doit reduce audit could not finish after 2.1 h. '
        '1,203 files done, 2 could not be done.", "verdict": "error", '
        '"tasks": ["reduce", "audit"], "exit_code": 2, "seconds": 7560, '
        '"files_done": 1203, "files_failed": 2}'
    )


def test_a_short_run_sends_nothing(server):
    assert send_notice(NotifySettings(url=server.url), RunSummary((), 0, 299)) is None
    assert send_notice(NotifySettings(), LONG) is None
    assert server.received == []


def test_a_password_in_the_url_becomes_basic_authentication(server):
    assert send_notice(NotifySettings(url=server.url.replace("//", "//me:pw@")), LONG) is None
    assert server.received[0][1]["Authorization"] == f"Basic {base64.b64encode(b'me:pw').decode()}"


@pytest.mark.parametrize("status", [302, 307, 403, 500])
def test_a_refusal_is_a_reason_and_a_redirect_is_not_followed(server, status):
    server.status = status
    assert f"answered {status}" in send_notice(NotifySettings(url=server.url), LONG)
    assert len(server.received) == 1


def test_no_reason_quotes_the_url(deaf, monkeypatch):
    settings = NotifySettings(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/secret")
    assert send_notice(settings, LONG) == "the server could not be reached"
    deaf.listen()
    monkeypatch.setattr(notice, "TIMEOUT_SECONDS", 0.2)
    assert send_notice(settings, LONG) == "the server did not answer within 0.2 s"
    broken = NotifySettings(url="http://127.0.0.1:secret/")
    assert send_notice(broken, LONG) == "`url` under [notify] is not a usable address"
