"""One case for each row of a table."""

from collections.abc import Callable
from typing import Any

import polars as pl

from skynet_pipeline.cases.conversation_ids import conversation_columns, with_conversations
from skynet_pipeline.cases.ids import combined, derived_ids, with_kept_ids
from skynet_pipeline.cases.images import with_images
from skynet_pipeline.cases.model import CaseInfo, SourceCases, as_struct
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.paths import require
from skynet_pipeline.cases.time_doubts import needs_time
from skynet_pipeline.cases.times import times_of
from skynet_pipeline.cases.unanswered import has_error, lacks_output
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings, Role
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import listed, setting, shortened

_BLANK_OUTPUT, _ERROR_CELL = "its output is blank", "it has an error cell"
_NO_TIME = "it has no time that can be read"
_ROLE_OF_PART: dict[str, Role] = {"input": "input", "expected": "output", "metadata": "metadata"}


def build_cases(
    table: Table, roles: Roles, settings: CaseSettings, read_file: Callable[[Source, str], bytes]
) -> SourceCases:
    """`read_file` gives the bytes at a path that is written in a source."""
    columns = {name: require(table, name, "`columns`").named(name) for name in roles.columns}
    if roles.output and not settings.skip_blank_outputs:
        _require_output_in_each_source(table, roles, columns)
    reasons = _reasons_to_skip(table, roles, settings, columns)
    times = None
    if settings.time_column:
        cells = require(table, settings.time_column, "time_column").text
        times = times_of(cells, settings.timezone).read(settings.day_first)
        if settings.error_cells == "skip":
            is_lacking = times.is_null() & needs_time(table) & reasons.is_null()
            reasons = reasons.scatter(is_lacking.arg_true(), _NO_TIME)
    for name in roles.images:
        limit = 1 if roles.mode == "single" else table.height
        columns[name], reasons = with_images(columns[name], reasons, table, read_file, limit)

    keep, unused = reasons.is_null(), 0
    if roles.mode == "single" and keep.any():
        first = keep.arg_true()[0]
        keep, unused = pl.int_range(len(keep), eager=True) == first, len(keep) - first - 1
        reasons = reasons.head(first).extend_constant(None, unused + 1)

    parts = {
        part: [columns[name].where(keep) for name in roles.having(role)]
        for part, role in _ROLE_OF_PART.items()
    }
    digests = [Column(fold(each.name), each.digests()) for each in parts["input"]]
    steering = {
        setting: require(table, name, setting).where(keep).text.str.strip_chars()
        for setting, name in settings.controls.items()
    }
    ids = steering.get("id_column")
    if ids is None:
        ids = derived_ids(combined(each.values for each in digests))
        if "reviewed_id" in table.places:
            ids = with_kept_ids(ids, table.places["reviewed_id"].filter(keep))
    frame = table.places.filter(keep).with_columns(
        *(as_struct(part, fields) for part, fields in parts.items() if fields),
        *(output.named("").digests().alias("output") for output in parts["expected"]),
        as_struct("digests", digests),
        id=ids,
        **steering,
    )
    if times is not None:
        frame = frame.with_columns(time=times.filter(keep).dt.convert_time_zone(settings.timezone))
    info = CaseInfo(
        roles=roles,
        json_fields=tuple(
            each.name for fields in parts.values() for each in fields if each.is_json
        ),
        table=table.info.with_skipped(table.skipped_for(reasons, (_BLANK_OUTPUT, _ERROR_CELL))),
        unused=unused,
        conversation_columns=conversation_columns(table),
    )
    cases = with_conversations(SourceCases(frame, info), lambda: table)
    if settings.id_column:
        _check_given_ids(cases, settings.id_column)
    return cases


def _require_output_in_each_source(table: Table, roles: Roles, columns: dict[str, Column]) -> None:
    """The cases of a source that has no such column would be scored against nothing."""
    is_one_review = (
        "reviewed_split" in table.places and not table.places["reviewed_split"].has_nulls()
    )
    if len(table.info.sources) == 1 or is_one_review or roles.output is None:
        return
    output, metadata = columns[roles.output], [columns[name] for name in roles.having("metadata")]
    is_absent = output.values.is_null() & lacks_output(output, metadata)
    if table.info.ap and (mode := find(table.columns, "expectedMode")):
        # An ap file has every field of its format, even one that none of its cases fills.
        is_absent &= mode.values.is_null()
    having = set(table.places["source"].filter(~is_absent).unique())
    if having and (lacking := sorted(set(table.places["source"].unique()) - having)):
        skip = ". To leave those rows out, set " + setting("skip_blank_outputs", where="") + "."
        raise DataError(
            f"the output {roles.output!r} is not in "
            f"{listed(table.info.sources[at].name for at in lacking)}. If it has another name "
            "there, give both one name with " + setting("rename", where="") + skip
        )


def _reasons_to_skip(
    table: Table, roles: Roles, settings: CaseSettings, columns: dict[str, Column]
) -> pl.Series:
    """For each row, why it makes no case, or null."""
    blanks = [pl.lit(columns[name].blank) for name in roles.having("input")]
    reason: Any = pl.when(*blanks).then(pl.lit("it has no input"))
    if settings.skip_blank_outputs and roles.output is not None:
        metadata = [columns[name] for name in roles.having("metadata")]
        is_blank = lacks_output(columns[roles.output], metadata)
        reason = reason.when(is_blank).then(pl.lit(_BLANK_OUTPUT))
    if settings.error_cells == "skip":
        cells = [columns[name] for role in ("input", "output") for name in roles.having(role)]
        reason = reason.when(has_error(cells, roles.output)).then(pl.lit(_ERROR_CELL))
    return pl.select(reason).to_series()


def _check_given_ids(cases: SourceCases, name: str) -> None:
    ids = cases.frame["id"]
    if (ids == "").any():
        places = listed(cases.where(ids == "").places())
        raise DataError(f"`id_column` {name!r} is blank in {places}. Give every case an id.")
    if (repeated := ids.is_duplicated()).any():
        first = ids.filter(repeated)[0]
        raise DataError(
            f"`id_column` {name!r} repeats {shortened(first)!r} in "
            f"{listed(cases.where(ids == first).places())}. Give every case its own id."
        )
