"""The roles of the columns that no one has named."""

from dataclasses import dataclass

from skynet_pipeline.cases.column_names import (
    answer_rank,
    is_remark,
    is_surely_an_answer,
    may_be_label,
    mentions_answer,
)
from skynet_pipeline.cases.shaping.paths import require
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.table import Table
from skynet_pipeline.spec import Role
from skynet_pipeline.wording import quoted


@dataclass(frozen=True)
class Guess:
    #: The columns that are not here are skipped.
    roles: dict[str, Role]
    doubts: tuple[str, ...] = ()


def guess_roles(table: Table, candidates: list[str], has_output: bool, unlabelled: bool) -> Guess:
    incidental = set(map(fold, table.info.incidental))
    free = [name for name in candidates if fold(name) not in incidental]
    # promptfoo keeps its settings for a test in columns such as `__description`.
    settings = [name for name in free if name.startswith("__") and answer_rank(name) is None]
    free = [name for name in free if name not in settings] or free
    roles: dict[str, Role] = dict.fromkeys(free, "input")
    suggested = {name: role for name, role in table.info.suggested_roles.items() if name in free}
    if table.info.chat:
        roles |= {name: role for name, role in suggested.items() if role == "metadata"}
    if has_output or len(free) < 2:
        return Guess(roles)
    if unlabelled:
        answers = list(filter(is_surely_an_answer, free))
        return _without(roles, answers, f"{quoted(answers)} is skipped, as it may hold the answer.")
    if "output" in suggested.values():
        rivals = [name for name in candidates if table.info.chat and name not in free]
        return Guess(roles | suggested, _rivalry(list(filter(is_surely_an_answer, rivals))))
    if table.info.chat:
        return Guess(roles)

    ranks = {name: rank for name in free if (rank := answer_rank(name)) is not None}
    output = min(reversed(ranks), key=ranks.__getitem__) if ranks else _last_column(table, free)
    roles[output] = "output"
    others = [name for name in free if name != output]
    is_plain = bool(ranks) or may_be_label(output)
    doubts = _rivalry(list(filter(mentions_answer if is_plain else may_be_label, others)))
    if not (is_plain or doubts) and is_remark(output):
        doubts = (f"{output!r} is the output only because it is the last column.",)
    after = free[free.index(output) + 1 :]
    if remarks := [name for name in after if is_remark(name)]:
        doubts += (f"{quoted(remarks)} may be a remark on the case, and no input.",)
    return Guess(_without(roles, [name for name in others if name in ranks], "").roles, doubts)


def _without(roles: dict[str, Role], answers: list[str], doubt: str) -> Guess:
    """An answer is not made an input, unless no other input would be left."""
    kept = {name: role for name, role in roles.items() if name not in answers}
    return Guess(kept, (doubt,)) if answers and "input" in kept.values() else Guess(roles)


def _rivalry(others: list[str]) -> tuple[str, ...]:
    return (f"The output is a guess: {quoted(others)} may hold the answer.",) * bool(others)


def _last_column(table: Table, free: list[str]) -> str:
    last, in_first = require(table, free[-1], "").values, table.places["source"] == 0
    if in_first.any() and last.count() and not last.filter(in_first).count():
        raise DataError(
            f"the last column, {free[-1]!r}, is not in {table.info.sources[0].name}, so the "
            "output cannot be guessed. Give the columns one name with `rename` (--rename), or "
            "name the roles under `columns` (--input, --output)."
        )
    return free[-1]
