"""What a reader has to know of the version before trusting a score on it."""

from collections.abc import Iterator

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.messages import Text
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.precision import on_repeats
from skynet_pipeline.store.last_run import last_run_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import command

NOT_AUDITED = "`leakage` is off, so no one has looked for these test cases in train or val."


def not_held_out(split: str) -> str:
    return f"The score is on {split}, so it is not held out, and is likely too high."


def caveats_of(
    version: Version, spec: DatasetSpec, split: SplitName, scored: int, leaked: int
) -> Iterator[Text]:
    if scored < (total := version.manifest.counts[split]):
        yield (
            f"Only {scored:,} of the {total:,} {split} cases have a score in every file, and "
            "only they are counted."
        )
    if split != "test":
        yield not_held_out(split)
        return
    if leaked:
        yield (
            f"The audit found {leaked:,} of these test cases in train, val or the artifact, in "
            "some form. " + command("library show --leakage") + " lists them."
        )
    if spec.leakage == "off":
        yield NOT_AUDITED
    if repeats := on_repeats(version.manifest.repeats_kept_out, total):
        yield repeats
    for finding in last_run_of(version).checks:
        if finding.name == test_history.name and not finding.passed:
            yield finding.said
