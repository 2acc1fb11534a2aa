"""A real Dask scheduler and workers on loopback, each process in a directory of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

# Dask reports its load many times a second, which a small machine feels.
SETTINGS = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, **environment):
        self.folder, self.workers, self._started = Path(folder), [], []
        self._environment = os.environ | SETTINGS | environment
        self._file = self.folder / "scheduler.json"
        options = ["--port", "0", "--scheduler-file", self._file]
        self.scheduler = self._start("scheduler", "dask_scheduler", options)

    @property
    def address(self):
        while True:
            assert self.scheduler.poll() is None, (self.scheduler.home / "log").read_text()
            try:
                return json.loads(self._file.read_text())["address"]
            except (OSError, ValueError):
                time.sleep(0.02)

    def add_worker(self, *options):
        """No nanny stands between: the process is the worker, and stays dead if killed."""
        options = [self.address, "--no-nanny", "--nthreads", "1", *options]
        self.workers.append(self._start(f"worker-{len(self.workers)}", "dask_worker", options))
        return self.workers[-1]

    def wait(self):
        """Until every worker that is alive has joined."""
        for worker in self.workers:
            while (
                worker.poll() is None and b"Registered to" not in (worker.home / "log").read_bytes()
            ):
                time.sleep(0.02)

    def _start(self, name, module, options):
        home = self.folder / name
        (home / "tmp").mkdir(parents=True)
        with (home / "log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *options],
                cwd=home,
                env=self._environment | {"TMPDIR": str(home / "tmp")},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        process.home = home
        self._started.append(process)
        return process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()
