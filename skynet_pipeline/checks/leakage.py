"""The leakage audit: test cases with a near-duplicate in train or val."""

import re

from skynet_pipeline.cases.ids import combined
from skynet_pipeline.checks.finding import MOST_ROWS, Finding, failed, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import SplitFacts
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.leaks import Leaks
from skynet_pipeline.splits.model import Splits, joined, names_of
from skynet_pipeline.wording import counted, listed, quoted

_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu)?id$)|[a-z]I[dD]$")
_NO_LEAK = "No test case has a near-duplicate in train or val."


@check("splits", _NO_LEAK)
def leakage(facts: SplitFacts) -> Finding:
    return judge_leaks(facts.leaks, facts.splits, facts.table, facts.spec)


def judge_leaks(leaks: Leaks, splits: Splits, table: Table, spec: DatasetSpec) -> Finding:
    """It needs nothing that a saved version lacks, so one can be audited again."""
    if spec.leakage == "off":
        return passed("Not audited: `leakage` is off.")
    count, first = leaks.pairs["test_row"].n_unique(), leaks.pairs.head(MOST_ROWS)
    if not count and not leaks.unsure:
        return _hidden_by_ids(splits, table, spec) or passed(_NO_LEAK)
    places = [table.places_of(first[side]) for side in ("test_row", "other_row")]
    rows = [
        {
            "similarity": f"{pair['similarity']:.2f}",
            "test case": here,
            "its input": pair["test_input"],
            "near-duplicate": f"{there} ({pair['other_split']})",
            "that input": pair["other_input"],
        }
        for pair, here, there in zip(first.to_dicts(), *places, strict=True)
    ]
    example = f", such as {places[0][0]} and {places[1][0]}" if count else ""
    unsure = f" {leaks.unsure:,} more resemble too many cases to be compared with them all."
    retire = " and run once with --retire" * spec.is_stable
    fix = f"Set `leakage: prevent` (--leakage prevent){retire}"
    # An official test set cannot move, and the source's cases cannot join it.
    fix = "Take those out of the source" if spec.test_source else fix
    message = (
        f"{count:,} of {counted(len(splits['test']), 'test case')} "
        f"{'has' if count == 1 else 'have'} a near-duplicate in train or val{example}."
        f"{unsure * bool(leaks.unsure)} {fix}, or `compare` only the inputs that tell cases apart."
    )
    return failed(message, count, rows, all_rows=leaks.pairs.height)


def _hidden_by_ids(splits: Splits, table: Table, spec: DatasetSpec) -> Finding | None:
    """An id column that was taken for an input makes equal cases look unlike."""
    cases, is_test = joined(list(splits.values())), names_of(splits) == "test"
    ids = [name for name in cases.roles.having("input") if _ID_NAME.search(name)]
    others = [each for each in cases.fields("input") if each.name not in ids]
    if spec.compare or not (ids and others):
        return None
    digests = combined(each.digests() for each in others)
    repeats = cases.where(is_test & digests.is_in(digests.filter(~is_test).implode()))
    if not len(repeats):
        return None
    places = table.places_of(repeats.frame["row"])
    message = (
        f"But for {quoted(ids)}, train or val holds the input of "
        f"{counted(len(repeats), 'test case')}: {listed(places)}. Give a column that only "
        "numbers the rows the role `skip` (--skip), or name the inputs to `compare`."
    )
    rows = ({"place": at, "input": text} for at, text in zip(places, repeats.labels(), strict=True))
    return failed(message, len(repeats), rows)
