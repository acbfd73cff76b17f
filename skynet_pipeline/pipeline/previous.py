"""What a run follows: the latest version in the store, and the lock beside the spec."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from skynet_pipeline.cases.splits import in_source_order
from skynet_pipeline.checks.case_facts import PreviousCases
from skynet_pipeline.errors import DamageError, DataError
from skynet_pipeline.history.model import History
from skynet_pipeline.lock.file import Lock
from skynet_pipeline.lock.keys import SECRET_VARIABLE, MissingKeyError
from skynet_pipeline.lock.privacy import LockPrivacy
from skynet_pipeline.lock.sealing import Key
from skynet_pipeline.messages import Message, Text
from skynet_pipeline.names import fold, slug
from skynet_pipeline.run_options import RecordedVersion, Run
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import argument, command, listed, remedy, switch

_RESPLIT = switch("resplit")


@dataclass(frozen=True)
class PreviousVersion:
    """One look at the store. A run that loses a race looks again."""

    #: The last version's number, or 0.
    number: int
    #: That version, unless there is none or a resplit passes over its damage.
    latest: Version | None
    #: Why the saved dataset with this key is another dataset, if it is.
    conflict: Message | None

    @classmethod
    def of(cls, run: Run) -> Self:
        number = run.dataset.last_number()
        try:
            latest = run.dataset.version(number) if number else None
        except DamageError as error:
            if not run.options.resplit:
                raise _without_history(run.spec, error) from None
            latest = None
        return cls(number, latest, _conflict(run, latest) if latest else None)

    @property
    def version(self) -> Version | None:
        """The version whose history this run continues."""
        return None if self.conflict else self.latest

    @property
    def cases(self) -> PreviousCases | None:
        if (version := self.version) is None:
            return None
        return PreviousCases(version.manifest.cases, lambda: in_source_order(version.splits()))


@dataclass(frozen=True)
class PreviousHistory:
    """The history of the store and that of the lock, each of which may be missing."""

    run: Run
    #: Its `version` is the one that `stored` comes from.
    last: PreviousVersion
    stored: History | None
    #: Why the store's history is missing or incomplete, if it is.
    loss: str | None
    #: Both are None where the run has no `lock_path`.
    lock: Lock | None = None
    privacy: LockPrivacy | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        last = PreviousVersion.of(run)
        version, loss = last.version, lost_version(run)
        try:
            stored = version.history() if version else None
        except DamageError as error:
            if run.must_follow_history:
                raise _without_history(run.spec, error) from None
            stored, loss = None, str(error)
        if (privacy := LockPrivacy.of(run)) is None:
            return cls(run, last, stored, loss)
        digest = version.manifest.lock_digest if version else None
        try:
            lock = Lock.read(privacy.keyring, digest, stored)
        except MissingKeyError as error:
            if run.must_follow_history:
                raise _with_remedies(error, privacy, version) from None
            lock = Lock.unopened(privacy.path)
        return cls(run, last, stored, loss, lock, privacy)

    def key_for(self, history: History) -> Key | None:
        """What the lock is to be sealed with. Under --frozen, a sealed lock keeps its key."""
        if self.lock is None or self.privacy is None:
            return None
        if self.run.options.frozen and self.lock.keys:
            return self.lock.keys[0]
        return self.privacy.key_for(self.lock, history)

    @property
    def locked(self) -> History | None:
        return self.lock.history if self.lock else None

    @cached_property
    def merged(self) -> History | None:
        if self.locked is None or self.stored is None or self.locked is self.stored:
            return self.locked or self.stored
        return History.merged([self.locked, self.stored])

    @property
    def lock_lead(self) -> int:
        """How many more resplits the lock has seen than the store."""
        if self.locked is None or self.stored is None:
            return 0
        return self.locked.header.resplits - self.stored.header.resplits

    def unexplained_loss(self, split: SplitResult) -> str | None:
        """The loss, unless the lock makes up for it. It blocks a stable dataset."""
        must_follow, recorded = self.run.must_follow_history, self.run.options.recorded
        if must_follow and split.recognition and (cause := split.recognition.lost):
            fix = "Name the earlier inputs again, or start over with " + _RESPLIT
            raise DataError(f"{cause}. " + fix + ".")
        if self.loss is None or (self.lock and _accounts_for(self.lock, split, recorded)):
            return None
        if must_follow:
            commit = ", or run this data where its lock is kept and deploy that lock"
            raise DataError(
                f"{self.loss} Cases that it trained on could now be put in test. Restore the "
                f"store{commit * (self.lock is not None)}. Keep the store on a disk or in a bucket "
                "that outlasts a run. To give up the history instead, run with " + _RESPLIT + "."
            )
        return self.loss


def _accounts_for(lock: Lock, split: SplitResult, recorded: RecordedVersion | None) -> bool:
    """Whether the lock is that of the lost version, or knows every case that is here now."""
    if lock.history is None:
        return False
    if recorded and recorded.lock_digest == lock.digest:
        return True
    numbers = split.history.lines.filter("present")["case"]
    return numbers.is_in(lock.history.lines["case"].implode()).all()


def lost_version(run: Run) -> str | None:
    dataset, recorded = run.dataset, run.options.recorded
    if recorded is None:
        return None
    if recorded.number <= dataset.last_number():
        folder = recorded.folder
        with suppress(DamageError):
            folder = dataset.version(recorded.number).manifest.folder
        if folder == recorded.folder:
            return None
    return (
        f"Dagster recorded version {recorded.number} in {dataset.folder}, which is not there now."
    )


def _with_remedies(
    error: MissingKeyError, privacy: LockPrivacy, version: Version | None
) -> MissingKeyError:
    """The remedy that loses least comes first."""
    path, repository = privacy.path, privacy.repository
    message: Text
    if version and version.manifest.lock_digest == Lock.unopened(path).digest:
        message = (
            f"{path} cannot be opened, because its key is not here. Delete it and run again. That "
            f"loses nothing, since version {version.number} in this store wrote this very lock."
        )
        if error.kind == "secret":
            message += (
                " The new lock may have another secret, which teammates and CI then need. To keep "
                f"the old one, set ${SECRET_VARIABLE} to it instead."
            )
        return MissingKeyError(message, error.kind)
    message = str(error)
    if error.kind == "data" and repository and repository.is_shallow():
        message = (
            f"{path} opens with its data as an earlier commit had it, and this clone is shallow. "
            "Fetch the history (`git fetch --unshallow`, or `fetch-depth: 0` in GitHub Actions) "
            f"and run again. If that does not help: {error}"
        )
    if version:
        message += (
            " If nobody has it, delete the lock and run again. The cases that this store knows "
            "then keep their splits, but one that only the lock knew may go from train to test."
        )
    else:
        message += " If nobody has it, start over with " + _RESPLIT
        message += ", which may put cases that were trained on in test."
    return MissingKeyError(message, error.kind)


def _without_history(spec: DatasetSpec, error: DamageError) -> DamageError:
    return DamageError(
        f"{error} The history of {spec.name!r} cannot be read without it. "
        "Restore the file from a backup, or start over with " + _RESPLIT + "."
    )


def _conflict(run: Run, version: Version) -> Message | None:
    spec, saved = run.spec, version.spec
    origins = {each.location for each in version.manifest.table.info.sources}
    if run.options.anonymous and spec.source != saved.source and set(spec.source) != origins:
        this = remedy(f"--name {saved.name!r}", python=f"`name={saved.name!r}`")
        fix = "Pass another " + argument("name") + ", or " + this
        return (
            f"the dataset {saved.name!r} in {run.store.root} came from {listed(saved.source)}, "
            f"not from {listed(spec.source)}. " + fix + " to make this file its next version."
        )
    if spec.key == slug(spec.name) == slug(saved.name) and fold(spec.name) != fold(saved.name):
        return (
            f"{spec.name!r} has the key {spec.key!r}, as the saved {saved.name!r} does. Use that "
            "name, rename it with " + command("library rename") + ", or set another name or `key`."
        )
    return None
