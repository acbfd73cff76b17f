"""Reading a saved dataset from Python."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

import polars as pl

from skynet_pipeline import html_tables
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import SPLITS, SplitName, View, WholeSplit
from skynet_pipeline.display.printable import PrintableScores
from skynet_pipeline.errors import GateError, PipelineError, StoreError
from skynet_pipeline.flattening import flattened
from skynet_pipeline.messages import worded
from skynet_pipeline.scoring.inputs.memory import note_read
from skynet_pipeline.scoring.options import MOST_ASKED, ScoreOptions, gate_settings, tops_of
from skynet_pipeline.scoring.spec_variants import result_files, spec_for
from skynet_pipeline.store.library import Store, StoreLocation
from skynet_pipeline.store.version import Version

if TYPE_CHECKING:
    from skynet_pipeline.display.page import Page
    from skynet_pipeline.scoring.inputs.files import ResultsLike
    from skynet_pipeline.scoring.inputs.predictions import Predictions


class Dataset:
    """One saved version, from `load` or `split`. It stays that, whatever is published later.

    A split is read when it is asked for, so code that uses only train never opens test. Frames
    have `id`, `row`, and the structs `input`, `expected` (pairs mode) and `metadata` (if any).
    """

    def __init__(self, version: Version) -> None:
        self._version = version
        #: The splits that were asked for, and so may be what predictions without ids are for.
        self._given: set[SplitName] = set()

    def __repr__(self) -> str:
        counts = ", ".join(f"{name}={n}" for name, n in self._version.manifest.counts.items())
        return f"Dataset({self.name!r}, version={self.version}, {counts})"

    def _repr_html_(self) -> str:
        """It shows no case, because a notebook is saved with what it has shown."""
        sizes, roles = self._version.sizes, self._version.manifest.cases.roles
        total = sum(sizes.counts.values())
        uses = {"choosing a variant": sizes.selects_on, "the reported score": sizes.reports_on}
        rows = (
            (
                name,
                f"{count:,}",
                f"{count / total:.0%}",
                " and ".join(use for use, split in uses.items() if split == name),
            )
            for name, count in sizes.counts.items()
        )
        by_role = ((role, roles.having(role)) for role in ("input", "output", "metadata"))
        return html_tables.block(
            html_tables.paragraph(f"{self.name}, version {self.version}", bold=True),
            html_tables.table(("split", "cases", "share", "used for"), rows),
            html_tables.paragraph(
                " · ".join(f"{role}: {', '.join(names)}" for role, names in by_role if names)
            ),
        )

    @property
    def name(self) -> str:
        return self._version.name

    @property
    def version(self) -> int:
        return self._version.number

    @property
    def held_out(self) -> bool:
        """Whether `report` is a test split, which the optimiser never sees."""
        return self._version.sizes.held_out

    @property
    def train(self) -> pl.DataFrame:
        return self._view("train").frame

    @property
    def val(self) -> pl.DataFrame:
        return self._view("val").frame

    @property
    def test(self) -> pl.DataFrame:
        return self._view("test").frame

    @property
    def selection(self) -> pl.DataFrame:
        """The cases to choose the best version on: val, else train."""
        return self._view("selection").frame

    @property
    def report(self) -> pl.DataFrame:
        """The cases to report the score on: test, else val, else train."""
        return self._view("report").frame

    @property
    def contract_samples(self) -> pl.DataFrame:
        """The first three cases of train, continuing into val."""
        return self._view("contract").frame

    def cases(self, split: View) -> list[dict[str, Any]]:
        """Dicts of `id`, `input`, `expected` and, if any, `metadata`, with JSON fields decoded."""
        return list(self._view(split).records())

    def flat(self, split: View) -> pl.DataFrame:
        """`id` and then the source's own columns, with no structs, in the order of the split."""
        return flattened(self._view(split), self._version)

    def _view(self, split: View) -> Cases:
        if split not in get_args(View):
            raise ValueError(f"{split!r} is not one of {', '.join(get_args(View))}")
        if split != "contract":
            self._given.add(self._version.sizes.split_for(split))
            note_read(self._version, self._version.sizes.split_for(split))
        return self._version.view(split)

    def score(
        self,
        *results: "ResultsLike | Predictions | Mapping[str, ResultsLike | Predictions]",
        split: WholeSplit | None = None,
        by: str | None = None,
        partial: bool = False,
        grader: str | Callable[..., Any] | None = None,
        id_column: str | None = None,
        score_column: str | None = None,
        prediction_column: str | None = None,
        out_of: float | Sequence[float] | str | None = None,
        show_test: bool = False,
        accept: bool = False,
        ask: str | os.PathLike[str] | None = None,
        ask_for: int | None = None,
        marks: "ResultsLike | None" = None,
        metric: str | None = None,
        require: str | Sequence[str] = (),
        no_worse_than: float | None = None,
        fail_under: float | None = None,
        fail_if_worse: bool | None = None,
    ) -> PrintableScores:
        """Each variant's mean with its interval, and each later one compared with the first.

        Each of `results` is a path, a frame or a list of dicts, with an `id` and a `score` or a
        `prediction` for every case. It may also be the predictions alone, in the order of `flat`.
        A dict of these gives the variants names. `split` is `report` unless it is named. `grader`
        may be a function, which takes any of `case`, `input`, `expected`, `prediction` and
        `tool_calls`, and returns a score, or a score and a reason. With `ask` or `ask_for`, the
        result's `sheet` has replies for a person to mark, and `marks` takes it back as a frame or a
        file. A gate that is given here raises `GateError` if it fails. The other arguments are the
        flags of `score`. Without results, the spec's `variants` are scored.
        """
        # scipy is slow to import, and nothing else here needs it.
        from skynet_pipeline.scoring.checking.sheet import save_sheet
        from skynet_pipeline.scoring.inputs.predictions import with_ids
        from skynet_pipeline.scoring.score import score_results

        variants: list[tuple[str | None, Any]] = []
        for each in results:
            if isinstance(each, Mapping):
                variants += [(str(name), given) for name, given in each.items()]
            else:
                variants.append((None, each))
        spec = None if results else spec_for(self._version)
        if spec:
            variants += result_files(spec)
        if not variants:
            raise ValueError("give the results of at least one variant, or `variants` in the spec")
        if split not in (None, *get_args(WholeSplit)):
            raise ValueError(f"{split!r} is not one of {', '.join(get_args(WholeSplit))}")
        columns = (id_column, score_column, prediction_column)
        options = ScoreOptions(
            split or "report", by, partial, grader, *columns, tops_of(out_of), show_test, accept
        )
        if ask is not None and ask_for is None:
            ask_for = MOST_ASKED
        options = replace(options, ask_for=ask_for, marks=marks)
        scored = self._version.sizes.split_for(options.split)
        others = [] if split else self._mistakable_for(scored)
        with errors_in_python_words():
            gate = gate_settings(
                metric=metric,
                require=require,
                no_worse_than=no_worse_than,
                fail_under=fail_under,
                fail_if_worse=fail_if_worse,
            )
            options = replace(options, gate=gate)
            rows = [(name, with_ids(e, self._version, options, others)) for name, e in variants]
            scores = score_results(self._version, rows, options, spec, reader="python")
            if ask is not None and scores.sheet is not None:
                save_sheet(scores.sheet, ask, scores.split)
        printable = PrintableScores(**vars(scores))
        if gate.has_gate and scores.gate and not scores.gate.passed:
            raise GateError("The gate fails: " + " ".join(scores.gate.failures), printable)
        return printable

    def page(self, *results: Any, show_test: bool = False, **options: Any) -> "Page":
        """The page that `report` writes. A notebook shows it, and `save(path)` writes it.

        The arguments are those of `score`. Without results, the page is on the dataset alone.
        """
        # The template engine is slow to import, and nothing else here needs it.
        from skynet_pipeline.display.page import page_of

        scores = (
            self.score(*results, show_test=show_test, **options) if results or options else None
        )
        return page_of(self._version, scores, show_test)

    def _mistakable_for(self, split: SplitName) -> list[SplitName]:
        """The other splits that as many predictions could have been made for."""
        counts = self._version.manifest.counts
        alike = [each for each in SPLITS if each != split and counts[each] == counts[split]]
        return [each for each in alike if each in self._given or split not in self._given]


@contextmanager
def errors_in_python_words() -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        error.args = (worded(error.message, "python"),)
        raise


def load(name: str, version: int | None = None, store: StoreLocation | None = None) -> Dataset:
    """The latest version of the dataset with this name or key, unless `version` names another.

    `store` defaults to $SKYNET_PIPELINE_STORE, else the project's `skynet_store`.
    In a step of a Dagster run, the defaults are the version and the store that the run uses.
    """
    if version is not None and not str(version).isdecimal():
        raise StoreError(f"{version!r} is not a version. Give a number, as in version=2.")
    number = None if version is None else int(version)
    # Only a process that has imported Dagster can be in a step, so no other pays for the import.
    if "dagster" in sys.modules:
        from skynet_pipeline.orchestration.resource import version_in_step

        if in_step := version_in_step(name, number, store):
            return Dataset(in_step)
    return Dataset(Store.at(store).find(name).open(number))
