"""What the last run said of the latest version, where that run published no new one."""

from upath import UPath

from skynet_pipeline.errors import DamageError
from skynet_pipeline.record import Record
from skynet_pipeline.store import files
from skynet_pipeline.store.version import Version


class LastRun(Record):
    #: The data folder of the version that the run gave.
    folder: str
    stable: bool | None


def last_run_path(dataset_folder: UPath) -> UPath:
    return dataset_folder / "last-run.json"


def last_run_of(version: Version) -> LastRun:
    with files.reaching(path := last_run_path(version.dataset_folder)):
        data = files.read_if_there(path)
    try:
        saved = None if data is None else LastRun.model_validate_json(data)
    except ValueError:
        raise DamageError(f"{path} is damaged. Delete it, and run the dataset again.") from None
    if saved and saved.folder == version.manifest.folder:
        return saved
    spec = version.spec
    return LastRun(folder=version.manifest.folder, stable=spec.is_stable or spec.stable)


def save_last_run(version: Version, run: LastRun) -> None:
    if run != last_run_of(version):
        with files.reaching(path := last_run_path(version.dataset_folder)):
            files.replace(path, run.model_dump_json().encode())
