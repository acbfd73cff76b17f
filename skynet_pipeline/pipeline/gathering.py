"""The first stage of a run: what it is about to read, and one digest that stands for all of it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from skynet_pipeline.checks.registry import require_known_checks
from skynet_pipeline.checks.table import source_limits
from skynet_pipeline.errors import DamageError, SpecError
from skynet_pipeline.lock.privacy import LockPrivacy
from skynet_pipeline.paraphrases.model_files import digest_of_folder
from skynet_pipeline.pipeline.previous import PreviousVersion
from skynet_pipeline.release import libraries, release_digest
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.finding import Sources, find_sources, read_artifact
from skynet_pipeline.sources.image_files import ImageName
from skynet_pipeline.spec import DatasetSpec


@dataclass(frozen=True)
class Gathered:
    sources: Sources
    artifact: bytes
    #: None if it is damaged. That is reported where its history is needed.
    previous: PreviousVersion | None


def gather(run: Run) -> Gathered:
    try:
        _require_known_names(run.spec)
    except SpecError as error:
        raise SpecError(f"{run.options.spec_path or run.spec.name}: {error}") from None
    previous = None
    with suppress(DamageError):
        previous = PreviousVersion.of(run)
    with source_limits.failed_by_errors():
        artifact = b"" if run.goal in ("table", "cases") else read_artifact(run.spec)
        return Gathered(find_sources(run.spec, run.store), artifact, previous)


def _require_known_names(spec: DatasetSpec) -> None:
    """The checks and the graders are built on the spec, so it cannot look their names up itself."""
    require_known_checks(spec.fail_on)
    if spec.grader:
        # The graders are slow to import, and most specs name none.
        from skynet_pipeline.scoring.graders.model import require_known_grader

        require_known_grader(spec.grader)


def run_digest(
    run: Run,
    artifact: bytes,
    sources: Iterable[str],
    images: Mapping[ImageName, str],
    lock: str | None,
    privacy: LockPrivacy | None,
) -> str:
    """Of all that a run depends on but the previous version. The files are given as digests."""
    spec, options = run.spec, run.options
    parts = [
        [release_digest(), libraries()],
        [spec.model_dump(mode="json"), options.allows_few, options.borrows_lock],
        [list(sources), list(images.values()), sha256(artifact).hexdigest()],
        [str(options.lock_path), lock, privacy.data_in_git if privacy else None],
        digest_of_folder(spec.paraphrase_model) if spec.paraphrases else None,
    ]
    return sha256(json.dumps(parts).encode()).hexdigest()
