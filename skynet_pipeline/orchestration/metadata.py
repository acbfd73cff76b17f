"""What the Dagster UI shows of an asset or a check.

Users' values go into tables and text entries, which the UI does not render as Markdown. Every
description is Markdown, so none holds a user's text unless `wording.as_code` has wrapped it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import dagster as dg
import polars as pl
from upath import UPath

from skynet_pipeline.cases.classes import classes_of
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.leakage import AUDITS
from skynet_pipeline.checks.registry import CHECKS, Stage
from skynet_pipeline.names import fold
from skynet_pipeline.orchestration.launchpad_words import in_launchpad_words
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.readers.column import Column
from skynet_pipeline.readers.table import Table
from skynet_pipeline.splits.model import SplitName, fingerprint
from skynet_pipeline.store.version import Version, split_file
from skynet_pipeline.wording import shortened

Metadata = dict[str, Any]

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _MOST_ROWS, _LONGEST_CELL = 5, 20, 100, 200


def of_finding(finding: Finding) -> Metadata:
    shown: Metadata = {
        "message": dg.MetadataValue.text(in_launchpad_words(finding.message)),
        "count": dg.MetadataValue.int(finding.count),
    }
    if finding.rows and finding.all_rows > len(finding.rows):
        rest = " `skynet-pipeline library show NAME --leakage` lists all." * (
            finding.name in (each.name for each in AUDITS)
        )
        shown["rows_shown"] = dg.MetadataValue.text(
            f"The first {len(finding.rows)} of {finding.all_rows:,}.{rest}"
        )
    return shown | ({"rows": _text_table(finding.rows)} if finding.rows else {})


def of_stage(
    stage: Stage, result: BuildResult, key: Callable[[str], dg.AssetKey]
) -> Iterator[tuple[str, str, Metadata]]:
    """The path, data version and metadata of each asset that the stage made."""
    blocked = {CHECKS[each.name].stage for each in result.findings if each.blocks}
    table, cases, version = result.table, result.cases, result.version
    if table is None or "table" in blocked:
        return
    if stage == "table":
        yield "table", table.fingerprint, _of_table(table)
    if cases is None or stage == "table":
        return
    # Classes are found among all the cases, because too few labels repeat in a small split.
    classes = classes_of(cases)
    if stage == "cases" and stage not in blocked:
        lineage = _lineage_from_table(cases, table, key("table"))
        yield "cases", fingerprint(cases), of_cases(cases) | lineage | _class_balance(classes)
    if stage == "splits" and version:
        lock = {"lock_digest": result.lock.digest} if result.lock else {}
        for name, split in version.splits().items():
            is_here = cases.frame["row"].is_in(split.frame["row"].implode())
            shown = (
                of_version(version)
                | {"status": result.status}
                | _of_changes(result, name)
                | of_path(version.folder / split_file(name))
            )
            shown |= lock | of_cases(split) | lineage_from_cases(split, key("cases"))
            shown |= _class_balance(None if classes is None else classes.filter(is_here))
            yield name, version.manifest.content[name], shown


def _of_changes(result: BuildResult, split: SplitName) -> Metadata:
    """The split's own counts are numbers, which the UI plots over time."""
    if (changes := result.changes) is None:
        return {}
    sentence = dg.MetadataValue.text(changes.sentence(result.since))
    return {"changes": sentence} | changes.of_split(split).model_dump()


def of_sources(locations: list[str]) -> Metadata:
    listing = _text_table({"source": each} for each in locations[:_MOST_ROWS])
    return {"files": len(locations), "sources": listing}


def _of_table(table: Table) -> Metadata:
    columns = [dg.TableColumn(each.name, _type_of(each)) for each in table.columns]
    return {
        "dagster/row_count": table.height,
        "dagster/column_schema": dg.TableSchema(columns),
    } | _preview({each.name: each for each in table.columns})


def of_cases(cases: Cases) -> Metadata:
    """Made of these cases alone, so that no test case shows on another split."""
    fields, roles = _fields(cases), cases.roles.columns
    schema = [
        dg.TableColumn("id", "string", "Stays the same when a label is corrected or a row moves."),
        dg.TableColumn("row", "int64", "The case's position in the source, from 1."),
        *(
            dg.TableColumn(
                name,
                "image" if roles[each.name].type == "image" else _type_of(each),
                f"Role: {roles[each.name].role}.",
            )
            for name, each in fields.items()
        ),
    ]
    return {
        "dagster/row_count": len(cases),
        "dagster/column_schema": dg.TableSchema(schema),
        "mode": cases.mode,
    } | _preview({"id": Column("id", cases.frame["id"])} | fields)


def _lineage_from_table(cases: Cases, table: Table, table_key: dg.AssetKey) -> Metadata:
    # A field is spelled as the spec names it, which may not be as the file does.
    in_table = {fold(name): name for name in table.names}
    return _lineage(
        {
            name: [dg.TableColumnDep(table_key, in_table[fold(each.name)])]
            for name, each in _fields(cases).items()
        }
    )


def lineage_from_cases(cases: Cases, *upstreams: dg.AssetKey) -> Metadata:
    names = ["id", "row", *_fields(cases)]
    return _lineage({name: [dg.TableColumnDep(key, name) for key in upstreams] for name in names})


def _class_balance(classes: pl.Series | None) -> Metadata:
    if classes is None or classes.is_empty():
        return {}
    counts = classes.alias("class").value_counts().sort("count", "class", descending=[True, False])
    rows = (
        {"class": name, "cases": count, "share": f"{count / len(classes):.1%}"}
        for name, count in counts.head(_MOST_ROWS).iter_rows()
    )
    return {"class_balance": _text_table(rows)}


def of_version(version: Version) -> Metadata:
    # As text, because the UI plots every number, and JavaScript would round a 63-bit seed.
    return {"version": version.number, "seed": dg.MetadataValue.text(str(version.manifest.seed))}


def of_path(path: UPath) -> Metadata:
    return {"path": dg.MetadataValue.path(str(path))}


def _fields(cases: Cases) -> dict[str, Column]:
    return {f"{part}.{each.name}": each for part in PARTS for each in cases.fields(part)}


def _lineage(deps: Mapping[str, list[dg.TableColumnDep]]) -> Metadata:
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)}


def _type_of(column: Column) -> str:
    return "json" if column.is_json else str(column.values.dtype).lower()


def _preview(columns: Mapping[str, Column]) -> Metadata:
    firsts = {
        name: each.head(_PREVIEW_ROWS).text
        for name, each in list(columns.items())[:_PREVIEW_COLUMNS]
    }
    rows = [dict(zip(firsts, row, strict=True)) for row in zip(*firsts.values(), strict=True)]
    return {"preview": _text_table(rows)} if rows else {}


def _text_table(rows: Iterable[Mapping[str, object]]) -> dg.MetadataValue[Any]:
    texts = [
        {key: shortened(str(value), _LONGEST_CELL) for key, value in row.items()} for row in rows
    ]
    schema = dg.TableSchema([dg.TableColumn(name) for name in (texts[0] if texts else ())])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in texts], schema)
