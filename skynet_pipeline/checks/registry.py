"""The one list of checks, which Dagster, the manifest, `--json` and `fail_on` all read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from skynet_pipeline.checks.finding import Finding, failed, in_doubt
from skynet_pipeline.doubts import DoubtError
from skynet_pipeline.errors import DamageError, DataError, SpecError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import nearest

Stage = Literal["table", "cases", "splits", "export"]


class Facts(Protocol):
    """What the checks of one stage are given."""

    @property
    def spec(self) -> DatasetSpec: ...


F = TypeVar("F", bound=Facts)


@dataclass(frozen=True)
class Check(Generic[F]):
    name: str
    stage: Stage
    #: What a pass means.
    description: str
    #: Whether a failure stops the run without being named in `fail_on`.
    blocks: bool
    judge: Callable[[F], Finding]

    def __call__(self, facts: F) -> Finding:
        return self.named(self.judge(facts)).under(facts.spec)

    def named(self, finding: Finding) -> Finding:
        changes = {"name": self.name, "blocking": self.blocks and finding.blocking}
        return finding.model_copy(update=changes)

    @contextmanager
    def failed_by_errors(self) -> Iterator[None]:
        """For work whose refusal is this check's failure, though there is nothing yet to judge."""
        try:
            yield
        except (DataError, DamageError) as error:
            doubts = [error.doubt] if isinstance(error, DoubtError) else []
            found = in_doubt(doubts) if doubts else failed(error.message)
            raise CheckError(found.model_copy(update={"name": self.name})) from None


class CheckError(DataError):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.said)
        self.finding = finding


CHECKS: dict[str, Check[Any]] = {}


def check(
    stage: Stage, description: str, *, blocks: bool = False
) -> Callable[[Callable[[F], Finding]], Check[F]]:
    """Declares a function as the check of that name."""

    def register(judge: Callable[[F], Finding]) -> Check[F]:
        CHECKS[judge.__name__] = Check(judge.__name__, stage, description, blocks, judge)
        return CHECKS[judge.__name__]

    return register


def require_known_checks(names: Iterable[str]) -> None:
    for name in names:
        if name not in CHECKS:
            raise SpecError(f"fail_on: {name!r} is no check.{nearest(name, CHECKS, cutoff=0)}")


def checks_of(stage: Stage) -> list[Check[Any]]:
    return [each for each in CHECKS.values() if each.stage == stage]


def run_checks(stage: Stage, facts: Facts) -> list[Finding]:
    return [each(facts) for each in checks_of(stage)]
