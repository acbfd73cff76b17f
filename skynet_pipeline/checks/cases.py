"""The checks on cases."""

from collections import Counter

import numpy as np
import polars as pl

from skynet_pipeline.cases.pins import from_test_source
from skynet_pipeline.cases.unanswered import (
    blank_answers,
    error_values,
    is_blank_an_answer,
    lacks_output,
)
from skynet_pipeline.checks.case_facts import CaseFacts
from skynet_pipeline.checks.finding import (
    Finding,
    failed,
    idle,
    in_doubt,
    only_warning,
    passed,
    places_of,
    rows_of,
)
from skynet_pipeline.checks.registry import check
from skynet_pipeline.spec import SKYNET_MAX_CASES
from skynet_pipeline.text.components import first_equal, linked
from skynet_pipeline.wording import counted, listed, setting


@check("cases", "There are at least `min_pairs` cases.", blocks=True)
def minimum_pairs(facts: CaseFacts) -> Finding:
    cases, spec = facts.cases, facts.spec
    table = cases.info.table
    if table.skipped and not len(cases):
        reasons = Counter(each.reason for each in table.skipped)
        reason, count = reasons.most_common(1)[0]
        return failed(
            f"{table.title} gives no case: every row is skipped. The commonest reason, in "
            f"{count:,} of {counted(len(table.skipped), 'row')}: {reason}.",
            0,
        )
    if facts.allows_few:
        return idle("The cases are not being split.", len(cases))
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
        fix = "Remove rows, or raise " + setting("max_cases", where="") + "."
        return failed(f"{found}, past the limit of {spec.max_cases:,}. " + fix, len(cases))
    if len(cases) > SKYNET_MAX_CASES:
        message = f"{found}. Skynet would refuse more than {SKYNET_MAX_CASES:,} in one run."
        return only_warning(failed(message, len(cases)))
    return passed(f"{found}; at most {spec.max_cases:,}.", len(cases))


@check("cases", "Every row became a case, unless the spec leaves it out.")
def skipped_cases(facts: CaseFacts) -> Finding:
    table = facts.cases.info.table
    if not table.skipped:
        return passed("No row was skipped.")
    several = len(table.sources) > 1
    first = "; ".join(f"{each.source}, " * several + str(each) for each in table.skipped[:5])
    more = f"; and {len(table.skipped) - 5:,} more" * (len(table.skipped) > 5)
    message = f"{counted(len(table.skipped), 'row')} of {table.title} skipped. {first}{more}."
    if all(each.is_meant for each in table.skipped):
        return passed(message, len(table.skipped))
    rows = ({"source": each.source, "skipped": each} for each in table.skipped)
    return failed(message, len(table.skipped), rows)


@check("cases", "Every case has something to be judged by, and no cell is an error.", blocks=True)
def blank_outputs(facts: CaseFacts) -> Finding:
    cases, spec, output = facts.cases, facts.spec, facts.cases.output
    doubts = () if spec.error_cells else error_values(cases)
    if output is None:
        return in_doubt(doubts) if doubts else idle("The cases have no output.")
    blank = cases.where(lacks_output(output, cases.fields("metadata")))
    is_meant = len(blank) and (spec.skip_blank_outputs is False or is_blank_an_answer(output))
    # The ap format allows a case with no criterion.
    if not (is_meant or cases.info.table.ap):
        doubts += blank_answers(blank)
    if doubts:
        return in_doubt(doubts)
    if not len(blank):
        return passed("No output is blank.")
    said = f"{output.name!r} is blank in {counted(len(blank), 'case')}"
    if is_meant:
        return passed(f"{said}, and that is taken as the answer.", len(blank))
    fix = "Fill it in, or set " + setting("skip_blank_outputs") + "."
    return only_warning(failed(f"{said}: {places_of(blank)}. " + fix, len(blank), rows_of(blank)))


@check("cases", "No input, nor a near-duplicate of it, has two different outputs.")
def conflicting_outputs(facts: CaseFacts) -> Finding:
    cases = facts.cases
    if cases.output is None:
        return idle("The cases have no output.")
    inputs = first_equal(cases.input_digests)
    if facts.copies is not None:
        inputs = linked(inputs, np.arange(len(cases)), first_equal(pl.Series(facts.copies)))
    conflicts = (
        cases.frame.select("output", input=inputs, at=pl.int_range(pl.len()))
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
        f"{counted(len(sets), 'input')}, repeated exactly or nearly ({examples}). "
        "Correct the outputs that are wrong.",
        len(at_fault),
        rows_of(at_fault, output=cases.output.text[conflicts["at"]]),
    )
