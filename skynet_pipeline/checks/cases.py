"""The checks on cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import polars as pl

from skynet_pipeline.cases.build import lacks_output
from skynet_pipeline.cases.model import PARTS, Cases, Description
from skynet_pipeline.checks.finding import Finding, failed, only_warning, passed, places_of, rows_of
from skynet_pipeline.names import fold
from skynet_pipeline.readers.table import Reading
from skynet_pipeline.spec import SKYNET_MAX_CASES, DatasetSpec
from skynet_pipeline.splits.pins import from_test_source
from skynet_pipeline.wording import counted, listed, quoted


@dataclass(frozen=True)
class PreviousCases:
    """The cases of the previous version, which are read only if a header has changed."""

    description: Description
    read: Callable[[], Cases]


def check_cases(cases: Cases, spec: DatasetSpec, previous: PreviousCases | None) -> list[Finding]:
    return [
        mode_rules(cases, previous, spec),
        minimum_pairs(cases, spec),
        case_limit(cases, spec),
        skipped_cases(cases.description.reading),
        blank_outputs(cases),
        conflicting_outputs(cases),
    ]


def mode_rules(cases: Cases, previous: PreviousCases | None, spec: DatasetSpec) -> Finding:
    roles, reading = cases.roles, cases.description.reading
    if previous and (changes := _changed_guesses(cases, previous, spec)):
        return failed(
            "mode_rules",
            f"{reading.title}: {'; '.join(changes)}. If that is meant, say so with `columns` and "
            "`sheet` (--input, --output, --sheet); else put the file back as it was.",
            len(changes),
        )
    inputs = quoted(roles.having("input"))
    if roles.output is not None:
        return passed("mode_rules", f"pairs: {inputs} → {roles.output!r}.")
    unused = counted(cases.description.unused, "row")
    return passed("mode_rules", f"single: {inputs} of the first row, with {unused} unused.")


def _changed_guesses(cases: Cases, previous: PreviousCases, spec: DatasetSpec) -> list[str]:
    now, before = cases.description, previous.description
    earlier = {fold(name): column.role for name, column in before.roles.columns.items()}
    earlier |= {fold(new): earlier[fold(old)] for old, new in _renamed_columns(cases, previous)}
    changes = [
        f"{name!r} would be guessed as {role}, but was "
        f"{earlier.get(fold(name), 'absent')} in the previous version"
        for name in now.roles.guessed
        if (role := now.roles.columns[name].role) != earlier.get(fold(name))
    ]
    output = before.roles.output
    if now.roles.guessed and output and now.roles.output is None:
        changes.append(f"there would be no output, but it was {output!r} in the previous version")
    sheets = {source.name: source.sheet for source in before.reading.sources}
    only_sheet = before.reading.sources[0].sheet if len(now.reading.sources) == 1 else None
    for source in now.reading.sources if spec.sheet is None else ():
        was = sheets.get(source.name, only_sheet)
        if source.sheet and was and fold(source.sheet) != fold(was):
            changes.append(f"sheet {source.sheet!r} would be read, but it was {was!r} before")
    return changes


def _renamed_columns(cases: Cases, previous: PreviousCases) -> Iterator[tuple[str, str]]:
    """The old and new name of each guessed column that holds mostly what a vanished one did."""
    known = set(map(fold, previous.description.roles.columns))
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


def minimum_pairs(cases: Cases, spec: DatasetSpec) -> Finding:
    reading = cases.description.reading
    least, noun = (spec.min_pairs, "pair") if cases.mode == "pairs" else (1, "case")
    tests = [source.name for source in reading.sources if source.is_test]
    if tests and cases.mode == "pairs" and not from_test_source(cases).any():
        return failed(
            "minimum_pairs",
            f"the `test_source` {listed(tests)} gives no case. Add rows to it, and name its "
            "columns as the source does.",
            0,
        )
    if len(cases) >= least:
        return passed(
            "minimum_pairs", f"{counted(len(cases), noun)}; at least {least}.", len(cases)
        )
    skipped = f" ({counted(len(reading.skipped), 'row')} skipped)" if reading.skipped else ""
    lower = ", or lower `min_pairs`" if least > 2 else ""
    return failed(
        "minimum_pairs",
        f"{reading.title} gives {counted(len(cases), noun)}{skipped}, and {cases.mode} mode needs "
        f"at least {least}. Add rows{lower}.",
        len(cases),
    )


def case_limit(cases: Cases, spec: DatasetSpec) -> Finding:
    found = f"{cases.description.reading.title} gives {counted(len(cases), 'case')}"
    if len(cases) > spec.max_cases:
        fix = "Remove rows, or raise `max_cases` (--max-cases)."
        message = f"{found}, past the limit of {spec.max_cases:,}. {fix}"
        return failed("case_limit", message, len(cases))
    if len(cases) > SKYNET_MAX_CASES:
        message = f"{found}. Skynet would refuse more than {SKYNET_MAX_CASES:,} in one run."
        return only_warning(failed("case_limit", message, len(cases)))
    return passed("case_limit", f"{found}; at most {spec.max_cases:,}.", len(cases))


def skipped_cases(reading: Reading) -> Finding:
    if not reading.skipped:
        return passed("skipped_cases", "No row was skipped.")
    several = len(reading.sources) > 1
    first = "; ".join(f"{each.source}, " * several + str(each) for each in reading.skipped[:5])
    more = f"; and {len(reading.skipped) - 5:,} more" * (len(reading.skipped) > 5)
    return failed(
        "skipped_cases",
        f"{counted(len(reading.skipped), 'row')} of {reading.title} skipped. {first}{more}.",
        len(reading.skipped),
        (each.model_dump() for each in reading.skipped),
    )


def blank_outputs(cases: Cases) -> Finding:
    if cases.output is None:
        return passed("blank_outputs", "Single mode has no output.")
    blank = cases.where(lacks_output(cases.output, cases.fields("metadata")))
    if not len(blank):
        return passed("blank_outputs", "No output is blank.")
    return failed(
        "blank_outputs",
        f"{cases.output.name!r} is blank in {counted(len(blank), 'case')}: {places_of(blank)}. "
        "Fill it in, or set `skip_blank_outputs`.",
        len(blank),
        rows_of(blank),
    )


def conflicting_outputs(cases: Cases) -> Finding:
    if cases.output is None:
        return passed("conflicting_outputs", "Single mode has no output.")
    conflicts = (
        cases.frame.select("output", input=cases.input_digests, at=pl.int_range(pl.len()))
        .filter(~cases.output.blank & pl.col("input").is_duplicated())
        .filter(pl.col("output").n_unique().over("input") > 1)
        .sort(pl.col("at").min().over("input"), "at")
    )
    if conflicts.is_empty():
        return passed("conflicting_outputs", "No input has two outputs.")
    sets = conflicts.group_by("input", maintain_order=True).agg("at")["at"]
    examples = "; ".join(listed(cases.take(each.head(4)).places()) for each in sets.head(3))
    at_fault = cases.take(conflicts["at"])
    return failed(
        "conflicting_outputs",
        f"{counted(len(at_fault), 'case')} give different outputs for "
        f"{counted(len(sets), 'repeated input')} ({examples}). Keep one output for each input.",
        len(at_fault),
        rows_of(at_fault, output=cases.output.text[conflicts["at"]]),
    )
