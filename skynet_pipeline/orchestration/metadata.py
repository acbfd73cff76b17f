"""What the Dagster UI shows of an asset or a check.

Users' values go into tables and text entries, which the UI does not render as Markdown.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import dagster as dg

from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.splits import classes_of
from skynet_pipeline.readers.column import Column
from skynet_pipeline.readers.table import Table
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import shortened

Metadata = dict[str, Any]

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _MOST_CLASSES = 5, 20, 100


def plain(text: str) -> str:
    """For descriptions, which are always Markdown: punctuation that could act is escaped."""
    return re.sub(r"([\\`*_\[\]<>#|~&!$])", r"\\\1", " ".join(text.split()))


def check_result(finding: Finding, asset: dg.AssetKey) -> dg.AssetCheckResult:
    metadata: Metadata = {"count": finding.count, "message": dg.MetadataValue.text(finding.message)}
    if finding.rows:
        metadata["rows"] = text_table(finding.rows)
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=finding.name,
        passed=finding.passed,
        severity=dg.AssetCheckSeverity.ERROR if finding.blocking else dg.AssetCheckSeverity.WARN,
        description=plain(finding.message),
        metadata=metadata,
    )


def of_table(table: Table) -> Metadata:
    columns = [dg.TableColumn(each.name, _type_of(each)) for each in table.columns]
    return {
        "dagster/row_count": table.height,
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": _preview({each.name: each for each in table.columns}),
    }


def of_cases(cases: Cases, upstream: dg.AssetKey, flat_upstream: bool = False) -> Metadata:
    """Made of these cases alone, so that no test case shows on another split."""
    fields = {f"{part}.{each.name}": each for part in PARTS for each in cases.fields(part)}
    roles = cases.roles.columns
    schema = [
        dg.TableColumn("id", "string", "Stays the same when a label is corrected or a row moves."),
        dg.TableColumn("row", "int", "The case's position in the source, from 1."),
        *(
            dg.TableColumn(
                name,
                "image" if roles[each.name].type == "image" else _type_of(each),
                f"Role: {roles[each.name].role}.",
            )
            for name, each in fields.items()
        ),
    ]
    lineage = {
        name: [dg.TableColumnDep(upstream, each.name if flat_upstream else name)]
        for name, each in fields.items()
    }
    metadata: Metadata = {
        "dagster/row_count": len(cases),
        "dagster/column_schema": dg.TableSchema(schema),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
        "mode": cases.mode,
    }
    if len(cases):
        metadata["preview"] = _preview({"id": Column("id", cases.frame["id"])} | fields)
    if len(cases) and (classes := classes_of(cases)) is not None:
        counts = (
            classes.alias("class").value_counts().sort("count", "class", descending=[True, False])
        )
        metadata["class_balance"] = text_table(
            {"class": name, "cases": count, "share": f"{count / len(cases):.1%}"}
            for name, count in counts.head(_MOST_CLASSES).iter_rows()
        )
    return metadata


def of_version(version: Version) -> Metadata:
    # As text, because the UI plots every number, and JavaScript would round a 63-bit seed.
    return {"version": version.number, "seed": dg.MetadataValue.text(str(version.manifest.seed))}


def _type_of(column: Column) -> str:
    return "json" if column.is_json else str(column.values.dtype).lower()


def _preview(columns: Mapping[str, Column]) -> dg.MetadataValue[Any]:
    firsts = {
        name: Column(name, each.values.head(_PREVIEW_ROWS), each.is_json).text
        for name, each in list(columns.items())[:_PREVIEW_COLUMNS]
    }
    return text_table(
        dict(zip(firsts, row, strict=True)) for row in zip(*firsts.values(), strict=True)
    )


def text_table(rows: Iterable[Mapping[str, object]]) -> dg.MetadataValue[Any]:
    texts = [{key: shortened(str(value), 200) for key, value in row.items()} for row in rows]
    schema = dg.TableSchema([dg.TableColumn(name) for name in (texts[0] if texts else ())])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in texts], schema)
