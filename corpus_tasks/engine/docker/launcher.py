"""Runs each program in a container of its own, which sees one run's folders and nothing else.

The engine's init is the container's first process, because the kernel drops the signals that a
first process sends itself: abort() would not abort. Init reports a signal as 128 plus its number.
"""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from corpus_tasks.engine import cleanup
from corpus_tasks.engine.docker.connection import engine, refusal_as
from corpus_tasks.engine.launcher import Launcher, View
from corpus_tasks.engine.process import CRASHES, LOCALE, own_doing
from corpus_tasks.engine.supervision import Limits, supervised
from corpus_tasks.errors import CorpusError, Incomplete, NoSuchProgram, Stopped

OWNER_LABEL = "corpus-tasks.owner"

_MEDIA, _OUT, _CONFIG = Path("/media"), Path("/out"), Path("/config")
_NOT_UTF8 = re.compile("[\ud800-\udfff]")
# Docker's init and Podman's print this when they cannot start the program.
_CANNOT_START = re.compile(
    rb"(?:\[FATAL tini \(\d+\)\] exec .* failed|ERROR \(catatonit:\d+\): failed to exec pid1): (.+)"
)
# The output ends when the container does. A longer wait means that the output broke off.
_EXIT_SECONDS = 60
_STDERR_HEAD_BYTES = 4096


@dataclass(frozen=True, slots=True)
class DockerLauncher:
    """A launcher that runs each program in a new container of one image."""

    image_id: str
    owner: str  # labels the containers, for `remove_leftovers`
    environment: Mapping[str, str] = field(default_factory=dict)

    def with_environment(self, environment: Mapping[str, str]) -> Launcher:
        return replace(self, environment=environment)

    def view(self, on_host: View) -> View:
        return View(_MEDIA, _OUT, _CONFIG, on_host.name)

    def run(
        self,
        argv: Sequence[str],
        on_host: View,
        stdout: IO[bytes],
        stderr: IO[bytes],
        limits: Limits,
    ) -> int:
        view = self.view(on_host)
        container = _Container(self, [_in_utf8(word, view) for word in argv], on_host)
        with (
            cleanup.minding("container", container.name),
            supervised(container.remove, limits),
            refusal_as(_refused),
        ):
            return container.run(stdout, stderr)


def remove_leftovers(owner: str) -> int:
    """Remove the containers that a killed run left, and return their number.

    Nothing else of `owner` may be running.
    """
    from docker.errors import NotFound

    api = engine().api
    with refusal_as(_refused):
        leftovers = api.containers(all=True, filters={"label": f"{OWNER_LABEL}={owner}"})
        for leftover in leftovers:
            with suppress(NotFound):
                api.remove_container(leftover["Id"], force=True, v=True)
    return len(leftovers)


class _Container:
    """A container for one program. Any thread may remove it at any time, even before it exists."""

    def __init__(self, launcher: DockerLauncher, argv: list[str], on_host: View) -> None:
        self._launcher, self._argv, self._on_host = launcher, argv, on_host
        self._engine = engine()
        self.name = f"corpus-tasks-{os.urandom(8).hex()}"
        self._guard = threading.RLock()
        self._removed = False
        self._attachment = ExitStack()

    def run(self, stdout: IO[bytes], stderr: IO[bytes]) -> int:
        api = self._engine.api
        # Ctrl-C cannot cut a request short in another thread, so none is still under way, unseen,
        # when the container is removed.
        with ThreadPoolExecutor(1) as uninterrupted:
            uninterrupted.submit(self._create).result()
        output = api.attach(self.name, stream=True, demux=True)
        self._attachment.callback(output.close)
        api.start(self.name)
        stderr_head = b""
        for out, err in output:
            stdout.write(out or b"")
            stderr.write(err or b"")
            stderr_head = (stderr_head + (err or b""))[:_STDERR_HEAD_BYTES]
        status = api.wait(self.name, timeout=_EXIT_SECONDS)["StatusCode"]
        return self._outcome(status, stderr_head)

    def remove(self) -> None:
        """Remove the container if the engine can. If not, `remove_leftovers` does so later."""
        with self._guard:
            if not self._removed:
                with suppress(CorpusError), refusal_as(_refused):
                    self._engine.api.remove_container(self.name, force=True, v=True)
                self._removed = True
            with suppress(CorpusError, OSError), refusal_as(_refused):
                self._attachment.close()

    def _create(self) -> None:
        from docker.types import LogConfig, Mount

        api, on_host = self._engine.api, self._on_host
        confinement = api.create_host_config(
            mounts=[
                Mount(
                    str(inside),
                    str(outside.absolute()),
                    "bind",
                    read_only=inside not in (_MEDIA, _OUT),
                )
                for inside, outside in (
                    (_MEDIA, on_host.media),
                    (_OUT, on_host.out),
                    (_CONFIG, on_host.config),
                    (_MEDIA / on_host.name, on_host.original),
                )
                if outside
            ],
            tmpfs={"/tmp": "rw,exec,mode=1777"},
            network_mode="none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            init=True,
            log_config=LogConfig(type="none"),
        )
        with self._guard:
            if self._removed:
                raise Stopped("interrupted")
            api.create_container(
                self._launcher.image_id,
                name=self.name,
                entrypoint=self._argv[:1],
                command=self._argv[1:],
                user=self._engine.user,
                working_dir=str(_CONFIG),
                environment={
                    **self._launcher.environment,
                    **LOCALE,
                    "HOME": "/tmp",
                    "TMPDIR": "/tmp",
                },
                labels={OWNER_LABEL: self._launcher.owner},
                healthcheck={"test": ["NONE"]},
                # A program that is asked to stop may exit as if it had finished.
                stop_signal="SIGKILL",
                host_config=confinement,
                use_config_proxy=False,
            )

    def _outcome(self, status: int, stderr_head: bytes) -> int:
        program = self._argv[0]
        if status and (refusal := _CANNOT_START.match(stderr_head)):
            raise NoSuchProgram(
                f"cannot start {program} in the image {self._launcher.image_id[:19]}: "
                f"{refusal[1].decode(errors='replace')}. Check that the image holds it, "
                "and that any user may run it."
            )
        # The kernel may have killed a helper only, and left the program to report a failure.
        if self._engine.api.inspect_container(self.name)["State"]["OOMKilled"]:
            raise Incomplete(
                f"{Path(program).name} ran out of memory. Run fewer files at once with `doit -n 1`."
            )
        return 128 - status if status - 128 in CRASHES else own_doing(status, program)


def _in_utf8(word: str, view: View) -> str:
    """Return the argument as valid UTF-8, using the sample's alias if its name is not.

    The engine's API is JSON, which cannot carry anything else.
    """
    if _NOT_UTF8.search(word):
        word = word.replace(str(view.file), str(view.alias))
    if _NOT_UTF8.search(word):
        raise Incomplete(
            f"the argument {word!a} is not UTF-8, so it cannot be passed to a container. "
            "Rename the file."
        )
    return word


def _refused(reason: str) -> Incomplete:
    return Incomplete(
        f"the Docker engine could not run a container: {reason}. Check that it is healthy, "
        "and that it runs on this machine, where the files are."
    )
