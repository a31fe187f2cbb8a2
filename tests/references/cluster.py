"""A real Dask scheduler and its workers, on loopback, started as the docs start them."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.references.jobs import until

ROOT = Path(__file__).parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(contextlib.ExitStack):
    """Each process has an empty folder of its own, and ends with the `with` block."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.started = folder, 0

    def _start(self, *arguments, source=ROOT):
        self.started += 1
        (home := self.folder / f"dask-{self.started}").mkdir()
        log = self.enter_context((home / "log").open("w"))
        settings = {"PYTHONPATH": str(source), "DASK_TEMPORARY_DIRECTORY": str(home)}
        settings["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = subprocess.Popen(command, cwd=home, env=os.environ | settings, stderr=log)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def start_scheduler(self):
        written = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", written)
        until(lambda: written.exists() and written.read_text().rstrip().endswith("}"))
        self.address = json.loads(written.read_text())["address"]

    def start_worker(self, source=ROOT, nanny=False):
        """With a nanny, as by default in Dask, the worker is a daemonic child of the process."""
        name, mode = f"worker-{self.started}", "--nanny" if nanny else "--no-nanny"
        arguments = "worker", self.address, "--nthreads", "1", "--name", name, mode
        process = self._start(*arguments, source=source)
        until(lambda: name in self.worker_names())
        return process

    def worker_names(self):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            return [worker["name"] for worker in client.scheduler_info()["workers"].values()]
