"""The check on the roles of the columns."""

from collections.abc import Iterator
from itertools import product

from skynet_pipeline.cases.model import PARTS, SourceCases
from skynet_pipeline.checks.case_facts import CaseFacts, PreviousCases
from skynet_pipeline.checks.finding import Finding, failed, only_warning, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.names import fold
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.wording import counted, quoted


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
