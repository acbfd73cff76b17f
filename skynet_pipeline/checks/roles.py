"""The check on the roles of the columns."""

from collections.abc import Iterator
from itertools import product

from skynet_pipeline.cases.model import PARTS, SourceCases
from skynet_pipeline.cases.readings import Reading
from skynet_pipeline.checks.case_facts import CaseFacts, PreviousCases
from skynet_pipeline.checks.finding import Finding, in_doubt, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.column_names import ANSWERS, kind_of
from skynet_pipeline.wording import counted, quoted


@check("cases", "The roles are named or certain, and they make cases.", blocks=True)
def mode_rules(facts: CaseFacts) -> Finding:
    cases, previous, spec = facts.cases, facts.previous, facts.spec
    roles, doubts = cases.roles, cases.roles.doubts
    if previous:
        doubts = (
            *changed_sheet(cases, previous, spec),
            *(doubts or changed_columns(cases, previous)),
        )
    if doubts := doubts or (*unused_answers(cases, spec),):
        return in_doubt(doubts)
    inputs = quoted(roles.having("input"))
    if roles.mode == "single":
        unused = counted(cases.info.unused, "row")
        every = " `unlabelled: true` makes a case of each." * bool(cases.info.unused)
        message = f"single: {inputs} of the first row, with {unused} unused.{every}"
    else:
        message = f"{roles.mode}: {inputs}{f' → {roles.output!r}' if roles.output else ''}."
    named = set(map(fold, spec.named_columns))
    left_out = [name for name in roles.having("skip") if roles.guessed and fold(name) not in named]
    return passed(message + f" Not used: {quoted(left_out)}." * bool(left_out))


@doubt("Only inputs are named, which makes one case, though the rows seem to have answers.")
def unused_answers(cases: SourceCases, spec: DatasetSpec) -> Doubt | None:
    named = set(map(fold, spec.named_columns))
    answers = [
        name
        for name in cases.roles.having("skip")
        if fold(name) not in named and kind_of(name) in ANSWERS
    ]
    if not (answers and cases.roles.mode == "single" and cases.info.unused):
        return None
    options = [option(f"expect {name!r}", columns={name: "output"}) for name in answers]
    single = option("make one case, of the first row", columns=dict.fromkeys(answers, "skip"))
    message = f"No output is named, but {quoted(answers)} may hold the answers."
    return asking(message, [*options, single])


@doubt("A column that the previous version used is gone, and the roles are guessed anew.")
def changed_columns(cases: SourceCases, previous: PreviousCases) -> Doubt | None:
    """A column that was only renamed keeps its role, and is no doubt."""
    now, before = cases.roles, previous.info.roles
    had = {fold(name): column.role for name, column in before.columns.items()}
    had |= {fold(new): had[fold(old)] for old, new in _renamed_columns(cases, previous)}
    changes = [
        f"{name!r} would be guessed as {role}, but was "
        f"{had.get(fold(name), 'absent')} in the previous version"
        for name in now.guessed
        if (role := now.columns[name].role) != had.get(fold(name))
    ]
    if now.guessed and before.output and now.mode == "single":
        changes.append(f"There would be no output, but it was {before.output!r} before")
    if not changes:
        return None
    reading = Reading(tuple(now.having("input")), now.output, tuple(now.having("metadata")))
    options = [reading.as_option(), option("put the columns back as they were published")]
    return asking(f"{'; '.join(changes)}.", options)


@doubt("Another sheet would be read than for the previous version.")
def changed_sheet(cases: SourceCases, previous: PreviousCases, spec: DatasetSpec) -> Doubt | None:
    now, before = cases.info.table.sources, previous.info.table.sources
    sheets = {source.name: source.sheet for source in before}
    for source in now if spec.sheet is None else ():
        was = sheets.get(source.name, before[0].sheet if len(now) == 1 else None)
        if source.sheet and was and fold(source.sheet) != fold(was):
            return asking(
                f"Sheet {source.sheet!r} would be read, but it was {was!r} before.",
                [
                    option(f"read {source.sheet!r}", sheet=source.sheet),
                    option(f"read {was!r}, as published", sheet=was),
                ],
            )
    return None


def _renamed_columns(cases: SourceCases, previous: PreviousCases) -> Iterator[tuple[str, str]]:
    """The old and new name of each guessed column that holds mostly what a vanished one did."""
    known = set(map(fold, previous.info.roles.columns))
    unknown = [name for name in cases.roles.guessed if fold(name) not in known]
    vanished = known - set(map(fold, cases.roles.columns))
    if not (unknown and vanished):
        return
    published = previous.read()
    for part in PARTS:
        for old, new in product(published.fields(part), cases.fields(part)):
            if fold(old.name) in vanished and new.name in unknown:
                kept = int(old.text.is_in(new.text.implode()).sum())
                if 2 * kept > min(len(published), len(cases)):
                    yield old.name, new.name
