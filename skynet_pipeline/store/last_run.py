"""What the last run that gave a version said of it.

A run with the same data publishes nothing, yet its settings and findings may differ from those in
the manifest, which never changes. They are kept beside the version's exports.
"""

from contextlib import suppress
from hashlib import sha256
from typing import Any

import polars as pl
from pydantic import ValidatorFunctionWrapHandler, field_validator
from upath import UPath

from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.errors import DamageError
from skynet_pipeline.leakage.visibility import Visibility
from skynet_pipeline.legacy.leaks import with_kinds
from skynet_pipeline.messages import (
    Text,
)
from skynet_pipeline.record import Record
from skynet_pipeline.spec import ApOptions, DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.store.outlines import Outline
from skynet_pipeline.store.publishing import as_saved, parquet_bytes
from skynet_pipeline.store.version import LEAKAGE, Version


class Rerun(Record):
    """What a run found. It holds for as long as all that a run reads gives this `digest`."""

    digest: str
    #: The source and the cell that named each image file.
    images: tuple[tuple[str, str], ...]
    keeps_lock: bool
    checks: tuple[Finding, ...]
    notes: tuple[Text, ...]
    margin_of_error: float | None
    #: What `test_history` said of the versions so far, if it passed.
    history_so_far: str | None
    outlines: dict[str, Outline]


class LastRun(Record):
    spec: dict[str, Any]
    checks: tuple[Finding, ...]
    #: The name of the file with its leaked pairs, unless those are the version's own.
    leakage: str | None = None
    #: One that another release saved may have another shape. Its digest would not match anyway.
    rerun: Rerun | None = None

    @field_validator("rerun", mode="wrap")
    @classmethod
    def _if_readable(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        with suppress(ValueError, TypeError):
            return validate(given)
        return None


def last_run_of(version: Version) -> LastRun:
    manifest = version.manifest
    try:
        if data := files.read_or_explain(path := version.exports_folder / "last-run.json"):
            return LastRun.model_validate_json(data)
        # Format 1 kept only the `ap` options of such a run.
        data = files.read_or_explain(path := version.exports_folder / "options.json")
        options = {"ap": ApOptions.model_validate_json(data).model_dump()} if data else {}
    except ValueError:
        raise DamageError(f"{path} is damaged. Delete it, and run the dataset again.") from None
    return LastRun(spec=manifest.spec | options, checks=manifest.checks)


def last_spec_of(version: Version) -> DatasetSpec:
    return version.spec_from(last_run_of(version).spec)


def leakage_path(version: Version) -> UPath:
    name = last_run_of(version).leakage
    return version.exports_folder / name if name else version.folder / LEAKAGE


def leaked_pairs(version: Version) -> pl.DataFrame:
    if (name := last_run_of(version).leakage) is None:
        return with_kinds(pl.read_parquet(version.read(LEAKAGE)))
    data = files.read_or_explain(path := version.exports_folder / name) or b""
    if _name_for(data) != name:
        raise DamageError(f"{path} is damaged. Run the dataset again.")
    return pl.read_parquet(data)


def visibility_of(version: Version, shows_test: bool = False) -> Visibility:
    spec, pairs = last_spec_of(version), leaked_pairs(version)
    return Visibility(version.splits(), spec, version.table, pairs, shows_test)


def save_last_run(
    version: Version, spec: DatasetSpec, checks: tuple[Finding, ...], leakage: pl.DataFrame
) -> LastRun:
    pairs = parquet_bytes(leakage)
    is_own = sha256(pairs).hexdigest() == version.manifest.files[LEAKAGE].sha256
    name = None if is_own else _name_for(pairs)
    run = LastRun(spec=as_saved(spec), checks=checks, leakage=name)
    with files.explaining_errors(version.exports_folder):
        if name and files.read_or_explain(version.exports_folder / name) != pairs:
            files.replace(version.exports_folder / name, pairs)
        if run != last_run_of(version).model_copy(update={"rerun": None}):
            write_last_run(version, run)
    return run


def save_rerun(version: Version, run: LastRun | None, rerun: Rerun | None) -> None:
    """Without `run`, it follows the one that published. A failure only costs the next run time."""
    if rerun is not None:
        run = run or LastRun(spec=version.manifest.spec, checks=version.manifest.checks)
        with files.if_possible():
            write_last_run(version, run.model_copy(update={"rerun": rerun}))


def write_last_run(version: Version, run: LastRun) -> None:
    files.replace(version.exports_folder / "last-run.json", run.model_dump_json().encode())


def _name_for(pairs: bytes) -> str:
    return f"leakage-{sha256(pairs).hexdigest()[:16]}.parquet"
