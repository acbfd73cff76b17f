"""The many-machine deployment on one machine's loopback, to try out and to test against.

    python deploy/stack.py [FOLDER]

starts S3, Redis, Postgres, two Celery workers and the Dagster UI, until Ctrl-C. Their data and
logs are kept in FOLDER, by default .tools/stack.
"""

import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

DEPLOY = Path(__file__).resolve().parent
TOOLS = DEPLOY.parent / ".tools"
BUCKET = "skynet"
HOST = "127.0.0.1"

_WEED_PARTS = ("master", "volume", "filer", "s3")
_PORTS = ("redis", "postgres", "ui", *_WEED_PARTS, *(f"{part}.grpc" for part in _WEED_PARTS))
_START_SECONDS = 180

Process = subprocess.Popen[bytes]


class StackError(Exception):
    pass


def program(name: str) -> str:
    # Debian's Postgres first: under root it runs as `nobody`, who may not reach this checkout.
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:], TOOLS / "servers" / "bin"]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))) or shutil.which(name):
        return found
    raise StackError(f"{name} is not installed. Run .ci/install-servers.")


@contextmanager
def running(
    command: Sequence[object], log: Path, stop: int = signal.SIGTERM, **options: Any
) -> Iterator[Process]:
    """In a process group of its own, so that its children end with it."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(is_ready: Callable[[], bool], process: Process, log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise StackError(f"a server did not start. {log} ends:\n{log.read_text()[-2000:]}")
        time.sleep(0.1)


@contextmanager
def servers(folder: Path) -> Iterator[dict[str, str]]:
    """S3, Redis and Postgres. Gives the variables that point every client at them."""
    ports, password = _settings(folder)
    home = folder / "dagster_home"
    home.mkdir(exist_ok=True)
    shutil.copy(DEPLOY / "dagster.yaml", home)
    s3, redis = f"http://{HOST}:{ports['s3']}", f"redis://:{password}@{HOST}:{ports['redis']}"
    variables = {
        "SKYNET_PIPELINE_EXECUTOR": "celery",
        "SKYNET_PIPELINE_STORE": f"s3://{BUCKET}/store",
        "CELERY_BROKER_URL": f"{redis}/0",
        "CELERY_RESULT_BACKEND": f"{redis}/1",
        "DAGSTER_POSTGRES_URL": (
            f"postgresql+psycopg2://dagster:{password}@{HOST}:{ports['postgres']}/postgres"
        ),
        "DAGSTER_HOME": str(home),
        "AWS_ACCESS_KEY_ID": "loopback",
        "AWS_SECRET_ACCESS_KEY": password,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": s3,
        "AWS_ENDPOINT_URL_S3": s3,
        # So that no client finds a real account, in a file or at a cloud's metadata address.
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with (
        _redis(folder, ports["redis"], password),
        _postgres(folder, ports["postgres"], password),
        _s3(folder, ports, variables),
    ):
        yield variables


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with no account or server in it but those of `variables`."""
    ours = ("AWS_", "FSSPEC_", "CELERY_", "DAGSTER_")
    return {k: v for k, v in os.environ.items() if not k.startswith(ours)} | dict(variables)


@contextmanager
def worker(name: str, folder: Path, variables: Mapping[str, str]) -> Iterator[Process]:
    log = folder / f"{name}.log"
    command = [sys.executable, "-m", "celery", "--app", "dagster_celery.app", "worker"]
    command += ["--hostname", f"{name}@localhost", "--concurrency", "1", "--loglevel", "INFO"]
    env = environment({"PYTHONPATH": str(DEPLOY), **variables})
    with running(command, log, env=env, cwd=folder) as process:
        wait_until(lambda: " ready." in log.read_text(), process, log)
        yield process


def _settings(folder: Path) -> tuple[dict[str, int], str]:
    """Free ports and a password, which are kept for the next start."""
    path = folder / "settings.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            taken = [stack.enter_context(socket.create_server((HOST, 0))) for _ in _PORTS]
            ports = {name: each.getsockname()[1] for name, each in zip(_PORTS, taken, strict=True)}
        _write_private(path, json.dumps({"ports": ports, "password": secrets.token_hex(16)}))
    settings = json.loads(path.read_text())
    return settings["ports"], settings["password"]


def _write_private(path: Path, text: str) -> Path:
    path.touch(mode=0o600)
    path.write_text(text)
    return path


@contextmanager
def _redis(folder: Path, port: int, password: str) -> Iterator[None]:
    log = folder / "redis.log"
    settings = f'bind {HOST}\nport {port}\nrequirepass {password}\nsave ""\n'
    command = [program("redis-server"), _write_private(folder / "redis.conf", settings)]
    with running(command, log, cwd=folder) as process:
        wait_until(lambda: "Ready to accept" in log.read_text(), process, log)
        yield


@contextmanager
def _postgres(folder: Path, port: int, password: str) -> Iterator[None]:
    home, log = folder / "postgres", folder / "postgres.log"
    home.mkdir(exist_ok=True)
    secret, data = _write_private(home / "password", password), home / "data"
    options: dict[str, Any] = {"cwd": home}
    # Postgres refuses to run as root.
    if os.geteuid() == 0:
        options["user"] = "nobody"
        for path in (home, secret):
            shutil.chown(path, "nobody")
    if not data.exists():
        command = [program("initdb"), f"--pgdata={data}", "--username=dagster", "--no-sync"]
        command += [f"--pwfile={secret}", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        if result.returncode:
            raise StackError(f"initdb failed: {result.stderr}")
    command = [program("postgres"), "-D", str(data), "-h", HOST, "-p", str(port), "-k", ""]
    with running(command, log, signal.SIGINT, **options) as process:
        wait_until(lambda: "ready to accept" in log.read_text(), process, log)
        yield


@contextmanager
def _s3(folder: Path, ports: Mapping[str, int], variables: Mapping[str, str]) -> Iterator[None]:
    home, log = folder / "s3", folder / "s3.log"
    home.mkdir(exist_ok=True)
    command = [program("weed"), "server", f"-dir={home}", f"-ip={HOST}", f"-ip.bind={HOST}"]
    command += ["-filer", "-s3", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.preStopSeconds=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    for part in _WEED_PARTS:
        command += [f"-{part}.port={ports[part]}", f"-{part}.port.grpc={ports[f'{part}.grpc']}"]
    # SeaweedFS takes its one account from the same variables as its clients do.
    with running(command, log, env=environment(variables), cwd=home) as process:
        wait_until(lambda: _listens(ports["s3"]) and _takes_a_file(variables), process, log)
        yield


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _takes_a_file(variables: Mapping[str, str]) -> bool:
    """In a process of its own, where the client sees no other account's settings."""
    script = (
        f"import s3fs; s3 = s3fs.S3FileSystem(); s3.makedirs('{BUCKET}', exist_ok=True); "
        f"s3.pipe_file('{BUCKET}/ready', b'ready'); s3.rm_file('{BUCKET}/ready')"
    )
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment(variables), capture_output=True).returncode == 0


def main(folder: Path) -> None:
    datasets = Path(os.environ.get("SKYNET_PIPELINE_DATASETS") or "datasets").absolute()
    with ExitStack() as stack:
        print("Starting S3, Redis, Postgres, two workers and Dagster.", flush=True)
        variables = stack.enter_context(servers(folder))
        variables["SKYNET_PIPELINE_DATASETS"] = str(datasets)
        for name in ("worker-1", "worker-2"):
            stack.enter_context(worker(name, folder, variables))
        port, log = _settings(folder)[0]["ui"], folder / "dagster.log"
        command = [sys.executable, "-m", "dagster", "dev", "--host", HOST, "--port", str(port)]
        command += ["--workspace", str(DEPLOY.parent / "workspace.yaml")]
        ui = stack.enter_context(running(command, log, signal.SIGINT, env=environment(variables)))
        wait_until(lambda: _listens(port), ui, log)
        exports = "".join(f"export {k}={shlex.quote(v)}\n" for k, v in variables.items())
        print(f"Dagster is at http://{HOST}:{port}, and the logs are in {folder}.")
        print(f"To use the stack from a shell: source {_write_private(folder / 'env', exports)}")
        print("Ctrl-C stops it.", flush=True)
        ui.wait()
        raise StackError(f"Dagster has stopped. See {log}.")


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        main(Path(sys.argv[1]).absolute() if sys.argv[1:] else TOOLS / "stack")
    except KeyboardInterrupt:
        print("Stopped.")
    except StackError as error:
        sys.exit(f"error: {error}")
