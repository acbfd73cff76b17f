"""Only one column is the output, however many the settings name."""

from skynet_pipeline.cases.readings import first_rows, name_for_combined
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings, ColumnSpec
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import quoted


def wanted_outputs(settings: CaseSettings) -> list[str]:
    """Unless just one is named, a combined column that has no other use is wanted too.

    It stands for its parts.
    """
    wanted = _named_outputs(settings)
    if len(wanted) != 1 and not settings.unlabelled:
        used = set(map(fold, settings.named_columns))
        wanted += [name for name in settings.combine if fold(name) not in used]
    parts = {
        fold(part)
        for name, own in settings.combine.items()
        for part in own
        if fold(name) in map(fold, wanted) and fold(part) != fold(name)
    }
    return [name for name in wanted if fold(name) not in parts]


def with_one_output(settings: CaseSettings) -> dict[str, ColumnSpec]:
    """The spec's columns, in which the last output that is wanted turns the others to skip."""
    columns = settings.columns | dict.fromkeys(_named_outputs(settings), ColumnSpec(role="skip"))
    for name in wanted_outputs(settings)[-1:]:
        columns[name] = settings.columns.get(name, ColumnSpec(role="output"))
    return columns


@doubt("Several columns are named as the output, and a case has only one.")
def several_outputs(table: Table, settings: CaseSettings) -> Doubt | None:
    outputs = wanted_outputs(settings)
    if len(outputs) < 2:
        return None
    *others, last = outputs
    whole = name_for_combined(table)
    alone = dict.fromkeys(others, "skip") | {last: "output"}
    return asking(
        f"{quoted(outputs)} are each named as the output, but a case has only one.",
        [
            option(f"expect {last!r} alone", columns=alone),
            option(
                "expect them all, as the fields of one object",
                combine={whole: outputs},
                columns={whole: "output"},
            ),
        ],
        first_rows(table, outputs),
    )


def _named_outputs(settings: CaseSettings) -> list[str]:
    return [name for name, column in settings.columns.items() if column.role == "output"]
