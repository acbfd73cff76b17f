"""The Dagster webserver and daemon, started from workspace.yaml as `make ui` starts them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from tests.project import REPOSITORY, Project

PATIENCE = 240


def eventually(condition, pause=0.5):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(pause)
    return value


@dataclass
class Server:
    project: Project
    url: str

    def ask(self, query):
        body = json.dumps({"query": query}).encode()
        request = Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as response:
            return json.load(response)["data"]

    def is_ready(self):
        try:
            return bool(self.ask("{assetNodes {id}}")["assetNodes"])
        except OSError:
            return False

    def runs(self, job):
        """The job's runs that succeeded, each as its tags."""
        found = self.ask(
            f'{{runsOrError(filter: {{pipelineName: "{job}", statuses: [SUCCESS]}})'
            "{... on Runs {results {tags {key value}}}}}"
        )
        runs = found["runsOrError"]["results"]
        return [{tag["key"]: tag["value"] for tag in run["tags"]} for run in runs]

    def versions(self, key):
        return len(list(self.project.store.glob(f"{key}/versions/*.json")))


@contextmanager
def serving(project, variables=None, module=None):
    """`variables` may name another instance and store, and `module` a project of the test's own."""
    home = project.folder / "dagster_home"
    home.mkdir()
    shutil.copy(REPOSITORY / "dagster_home/dagster.yaml", home)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SKYNET_PIPELINE_")}
    own = {"DAGSTER_HOME": str(home), "SKYNET_PIPELINE_DATASETS": str(project.folder / "datasets")}
    command = [Path(sys.executable).with_name("dagster"), "dev", "--host", "127.0.0.1"]
    command += ["--port", str(port)]
    command += (
        ["--python-file", module] if module else ["--workspace", REPOSITORY / "workspace.yaml"]
    )
    log = project.folder / "dagster.log"
    with log.open("wb") as output:
        # In a group of its own, because its children outlive it.
        process = subprocess.Popen(
            command,
            cwd=project.folder,
            env=inherited | own | (variables or {}),
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        server = Server(project, f"http://127.0.0.1:{port}")
        eventually(lambda: process.poll() is not None or server.is_ready())
        assert process.poll() is None, log.read_text()
        yield server
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
