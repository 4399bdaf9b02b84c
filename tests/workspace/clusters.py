"""A real Dask scheduler and worker processes, on loopback only."""

import json
import os
import subprocess
import sys
from pathlib import Path

from distributed import Client

from tests.drills.aftermath import wait_for

_DASK = Path(sys.executable).with_name("dask")
# Without an address of its own, the status page would listen on every interface.
_LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.workers = {}
        self.scheduler = self._start(
            "scheduler", ["scheduler", "--port=0", f"--scheduler-file={folder}/scheduler.json"]
        )
        wait_for(self._address)
        self.address = self._address()
        self.settings = f'\n[cluster]\nscheduler = "{self.address}"\n'
        self.client = Client(self.address, set_as_default=False)

    def start(self, name, env=None, prefix=()):
        """A worker with one thread. A subject sees its name as $WORKER."""
        words = ["worker", self.address, "--no-nanny", "--nthreads=1", f"--name={name}"]
        words.append(f"--local-directory={self.folder}/local/{name}")
        self.workers[name] = self._start(name, words, {"WORKER": name} | (env or {}), prefix)

    def have(self, *names, **how):
        """Start those of these workers that are not running, and wait until they have joined."""
        for name in set(names) - self.workers.keys():
            self.start(name, **how)
        wait_for(lambda: self._connected() == self.workers.keys())

    def kill(self, *names):
        for name in names:
            worker = self.workers.pop(name)
            worker.kill()
            worker.wait()
        wait_for(lambda: self._connected() == self.workers.keys())

    def keep_only(self, *names):
        self.kill(*self.workers.keys() - set(names))

    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*.log"))

    def scratch(self, name):
        """The copies of samples on a worker's own disk."""
        folders = os.walk(self.folder / "local" / name)  # Unlike rglob, it lets a folder vanish.
        return [file for _, _, files in folders for file in files if file.endswith(".mkv")]

    def close(self):
        self.client.close(timeout=2)
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()

    def _connected(self):
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {worker["name"] for worker in workers.values()}

    def _address(self):
        try:
            return json.loads((self.folder / "scheduler.json").read_text())["address"]
        except (OSError, ValueError):
            return None

    def _start(self, name, words, env=None, prefix=()):
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | (env or {})
        with (self.folder / f"{name}.log").open("ab") as log:
            command = [*prefix, _DASK, *words, *_LOOPBACK]
            return subprocess.Popen(command, stdout=log, stderr=log, env=env, cwd=self.folder)
