"""`skynet-pipeline run` in a process of its own, forked from one that has done the imports."""

import contextlib
import itertools
import json
import multiprocessing
import os
import signal
import threading

from skynet_pipeline.cli.main import cli
from skynet_pipeline.store import leases
from skynet_pipeline.store.library import Store
from tests.integration.ui.server import eventually
from tests.store.faults import around_writes
from tests.store.saved import leftovers

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "pytest",
        "s3fs",
        "skynet_pipeline.cli.main",
        "skynet_pipeline.cli.run",
    ]
)


def start(source, kill=None, line=None):
    """`kill` is a write's number and a delay after its start. Racers wait at the `line`."""
    process = PROCESSES.Process(target=_run, args=(dict(os.environ), source, kill, line))
    process.daemon = True
    process.start()
    return process


def finish(process):
    process.join(600)
    return process.exitcode


def outcome(source):
    """What the run printed, and how many writes it made."""
    return json.loads(source.with_suffix(".out").read_text()), int(
        source.with_suffix(".writes").read_text()
    )


def prune_until_clean(project):
    """On S3, a killed run counts as live until its marker is a minute old."""
    eventually(lambda: project.cli("library", "prune", "--older-than", 0) and not leftovers(), 5)


def _run(environment, source, kill, line):
    os.environ.clear()
    os.environ.update(environment)
    writes, (at, delay) = itertools.count(), kill or (None, None)
    killer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))

    @contextlib.contextmanager
    def guard(in_part):
        number = next(writes)
        if number == at:
            in_part()
            killer.start()
        elif killer.ident and number > at + 2:
            # However the threads are scheduled, the run gets no further than this.
            threading.Event().wait()
        yield

    def claim(folder, claim=leases.claim):
        leases.claim = claim
        line.wait(600)
        return claim(folder)

    if line:
        leases.claim = claim
    with (
        source.with_suffix(".out").open("w") as output,
        contextlib.redirect_stdout(output),
        around_writes(Store.at().root, guard),
    ):
        try:
            # Each sample replaces about half of the cases.
            cli(["run", str(source), "--name", "qa", "--accept", "--json"])
        finally:
            if killer.ident:
                killer.join()
            source.with_suffix(".writes").write_text(str(next(writes)))
