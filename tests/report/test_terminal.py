"""The live display, as a person at a terminal sees it."""

import contextlib
import os
import pty
import re
import select
import signal
import termios

import pytest

LONG_NAME = "A film whose name is much too long for one line of a narrow terminal [b].mkv"
COLUMNS = 60
ESCAPE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
COLOUR = re.compile(r"\x1b\[(?:\d+;)*[39]\d(?:;\d+)*m")
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Screen:
    """A run of `doit` under a pseudo-terminal. Its subject waits until it is released."""

    def __init__(self, workspace):
        self.workspace, self.written = workspace, b""
        self.release = (workspace / "go").touch
        workspace.use_tool(f"while [ ! -e '{workspace / 'go'}' ]; do sleep 0.05; done")
        workspace.add(LONG_NAME, "FAULT-one")
        workspace.env |= {"TERM": "xterm-256color", "NO_COLOR": "", "COLUMNS": ""}

    def start(self, **env):
        self.workspace.env |= env
        self.reader, writer = pty.openpty()
        termios.tcsetwinsize(writer, (24, COLUMNS))
        self.process = self.workspace.start(stdin=writer, stdout=writer)
        os.close(writer)

    def read(self, until=None):
        """All that was written by the time `until` shows, or else by the end."""
        with contextlib.suppress(OSError):  # The other end has closed.
            while not (until and until.encode() in self.written):
                assert select.select([self.reader], [], [], 120)[0], self.written
                self.written += os.read(self.reader, 1 << 16)
        return self.written.decode(errors="replace")


@pytest.fixture
def screen(workspace):
    screen = Screen(workspace)
    yield screen
    screen.process.kill()
    screen.process.wait()
    os.close(screen.reader)


def test_progress_and_the_closing_table_fit_the_terminal(screen):
    screen.start()
    live = screen.read(until="…")
    assert "0/1 files, 0 B of 9 B" in live
    assert re.search(r"\d s  A film whose name .*…", live)
    assert COLOUR.search(live)
    screen.release()
    text = ESCAPE.sub("", screen.read())
    assert screen.process.wait() == 0
    table = text[text.index("Sample ") : text.index("No sample has an error")]
    assert "[b].mkv" in table
    assert max(map(len, table.splitlines())) <= COLUMNS


def test_no_color_is_honoured_and_ctrl_c_gives_the_cursor_back(screen):
    screen.start(NO_COLOR="1")
    assert HIDE_CURSOR in screen.read(until="A film")
    screen.process.send_signal(signal.SIGINT)
    written = screen.read()
    assert screen.process.wait() == 130
    assert not COLOUR.search(written)
    assert "Interrupted." in written.rpartition(HIDE_CURSOR)[2].partition(SHOW_CURSOR)[2]


def test_in_ci_even_a_terminal_gets_plain_lines(screen):
    screen.release()
    screen.start(CI="true")
    assert f"catalog 1/1 {LONG_NAME}" in screen.read()
    assert not ESCAPE.search(screen.read())
