"""The checks on cases."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import polars as pl

from skynet_pipeline.cases.build import lacks_output
from skynet_pipeline.cases.model import PARTS, CaseInfo, Cases, SourceCases
from skynet_pipeline.checks.finding import Finding, failed, only_warning, passed, places_of, rows_of
from skynet_pipeline.checks.registry import check
from skynet_pipeline.names import fold
from skynet_pipeline.spec import SKYNET_MAX_CASES, DatasetSpec
from skynet_pipeline.splits.pins import from_test_source
from skynet_pipeline.wording import counted, listed, quoted


@dataclass(frozen=True)
class PreviousCases:
    """The cases of the previous version, which are read only if a header has changed."""

    info: CaseInfo
    read: Callable[[], Cases]


@dataclass(frozen=True)
class CaseFacts:
    spec: DatasetSpec
    cases: SourceCases
    previous: PreviousCases | None
    #: The cases are only being listed, so there cannot be too few of them.
    allows_few: bool = False


@check(
    "cases", "The roles make cases, and no guess differs from the previous version's.", blocks=True
)
def mode_rules(facts: CaseFacts) -> Finding:
    cases, previous, spec = facts.cases, facts.previous, facts.spec
    roles, table = cases.roles, cases.info.table
    if previous and (changes := _changed_guesses(cases, previous, spec)):
        return failed(
            f"{table.title}: {'; '.join(changes)}. If that is meant, say so with `columns` and "
            "`sheet` (--input, --output, --sheet); else put the file back as it was.",
            len(changes),
        )
    inputs = quoted(roles.having("input"))
    if roles.mode == "single":
        unused = counted(cases.info.unused, "row")
        every = " `unlabelled: true` makes a case of each." * bool(cases.info.unused)
        message = f"single: {inputs} of the first row, with {unused} unused.{every}"
    else:
        message = f"{roles.mode}: {inputs}{f' → {roles.output!r}' if roles.output else ''}."
    if roles.doubts:
        fix = "Name the roles under `columns` (--input, --output, --skip)."
        return only_warning(failed(" ".join([message, *roles.doubts, fix]), len(roles.doubts)))
    return passed(message)


def _changed_guesses(cases: SourceCases, previous: PreviousCases, spec: DatasetSpec) -> list[str]:
    now, before = cases.info, previous.info
    earlier = {fold(name): column.role for name, column in before.roles.columns.items()}
    earlier |= {fold(new): earlier[fold(old)] for old, new in _renamed_columns(cases, previous)}
    changes = [
        f"{name!r} would be guessed as {role}, but was "
        f"{earlier.get(fold(name), 'absent')} in the previous version"
        for name in now.roles.guessed
        if (role := now.roles.columns[name].role) != earlier.get(fold(name))
    ]
    output = before.roles.output
    if now.roles.guessed and output and now.roles.mode == "single":
        changes.append(f"there would be no output, but it was {output!r} in the previous version")
    sheets = {source.name: source.sheet for source in before.table.sources}
    only_sheet = before.table.sources[0].sheet if len(now.table.sources) == 1 else None
    for source in now.table.sources if spec.sheet is None else ():
        was = sheets.get(source.name, only_sheet)
        if source.sheet and was and fold(source.sheet) != fold(was):
            changes.append(f"sheet {source.sheet!r} would be read, but it was {was!r} before")
    return changes


def _renamed_columns(cases: SourceCases, previous: PreviousCases) -> Iterator[tuple[str, str]]:
    """The old and new name of each guessed column that holds mostly what a vanished one did."""
    known = set(map(fold, previous.info.roles.columns))
    unknown = [name for name in cases.roles.guessed if fold(name) not in known]
    vanished = known - set(map(fold, cases.roles.columns))
    if not (unknown and vanished):
        return
    earlier = previous.read()
    for part in PARTS:
        for old, new in product(earlier.fields(part), cases.fields(part)):
            if fold(old.name) in vanished and new.name in unknown:
                kept = int(old.text.is_in(new.text.implode()).sum())
                if 2 * kept > min(len(earlier), len(cases)):
                    yield old.name, new.name


@check("cases", "There are at least `min_pairs` cases.", blocks=True)
def minimum_pairs(facts: CaseFacts) -> Finding:
    cases, spec = facts.cases, facts.spec
    table = cases.info.table
    if table.skipped and not len(cases):
        reasons = Counter(re.sub(r"^row \d+ ", "it ", each.reason) for each in table.skipped)
        reason, count = reasons.most_common(1)[0]
        return failed(
            f"{table.title} gives no case: every row is skipped. The commonest reason, in "
            f"{count:,} of {counted(len(table.skipped), 'row')}: {reason}.",
            0,
        )
    if facts.allows_few:
        return passed("The cases are not being split.", len(cases))
    least = 1 if cases.mode == "single" else spec.min_pairs
    noun = "pair" if cases.mode == "pairs" else "case"
    tests = [source.name for source in table.sources if source.is_test]
    if tests and cases.mode != "single" and not from_test_source(cases).any():
        return failed(
            f"the `test_source` {listed(tests)} gives no case. Add rows to it, and name its "
            "columns as the source does.",
            0,
        )
    if len(cases) >= least:
        return passed(f"{counted(len(cases), noun)}; at least {least}.", len(cases))
    skipped = f" ({counted(len(table.skipped), 'row')} skipped)" if table.skipped else ""
    lower = ", or lower `min_pairs`" if least > 2 else ""
    return failed(
        f"{table.title} gives {counted(len(cases), noun)}{skipped}, and {cases.mode} mode needs "
        f"at least {least}. Add rows{lower}.",
        len(cases),
    )


@check("cases", "There are at most `max_cases` cases.", blocks=True)
def case_limit(facts: CaseFacts) -> Finding:
    cases, spec = facts.cases, facts.spec
    found = f"{cases.info.table.title} gives {counted(len(cases), 'case')}"
    if len(cases) > spec.max_cases:
        fix = "Remove rows, or raise `max_cases` (--max-cases)."
        message = f"{found}, past the limit of {spec.max_cases:,}. {fix}"
        return failed(message, len(cases))
    if len(cases) > SKYNET_MAX_CASES:
        message = f"{found}. Skynet would refuse more than {SKYNET_MAX_CASES:,} in one run."
        return only_warning(failed(message, len(cases)))
    return passed(f"{found}; at most {spec.max_cases:,}.", len(cases))


@check("cases", "Every row became a case.")
def skipped_cases(facts: CaseFacts) -> Finding:
    table = facts.cases.info.table
    if not table.skipped:
        return passed("No row was skipped.")
    several = len(table.sources) > 1
    first = "; ".join(f"{each.source}, " * several + str(each) for each in table.skipped[:5])
    more = f"; and {len(table.skipped) - 5:,} more" * (len(table.skipped) > 5)
    return failed(
        f"{counted(len(table.skipped), 'row')} of {table.title} skipped. {first}{more}.",
        len(table.skipped),
        ({"source": each.source, "skipped": each} for each in table.skipped),
    )


@check("cases", "Every case has something to be judged by.")
def blank_outputs(facts: CaseFacts) -> Finding:
    cases = facts.cases
    if cases.output is None:
        return passed("The cases have no output.")
    blank = cases.where(lacks_output(cases.output, cases.fields("metadata")))
    if not len(blank):
        return passed("No output is blank.")
    return failed(
        f"{cases.output.name!r} is blank in {counted(len(blank), 'case')}: {places_of(blank)}. "
        "Fill it in, or set `skip_blank_outputs`.",
        len(blank),
        rows_of(blank),
    )


@check("cases", "No input has two different outputs.")
def conflicting_outputs(facts: CaseFacts) -> Finding:
    cases = facts.cases
    if cases.output is None:
        return passed("The cases have no output.")
    conflicts = (
        cases.frame.select("output", input=cases.input_digests, at=pl.int_range(pl.len()))
        .filter(~cases.output.blank & pl.col("input").is_duplicated())
        .filter(pl.col("output").n_unique().over("input") > 1)
        .sort(pl.col("at").min().over("input"), "at")
    )
    if conflicts.is_empty():
        return passed("No input has two outputs.")
    sets = conflicts.group_by("input", maintain_order=True).agg("at")["at"]
    examples = "; ".join(listed(cases.take(each.head(4)).places()) for each in sets.head(3))
    at_fault = cases.take(conflicts["at"])
    return failed(
        f"{counted(len(at_fault), 'case')} give different outputs for "
        f"{counted(len(sets), 'repeated input')} ({examples}). Keep one output for each input.",
        len(at_fault),
        rows_of(at_fault, output=cases.output.text[conflicts["at"]]),
    )
