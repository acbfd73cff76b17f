"""What the Dagster UI shows of an asset or a check.

Users' values go into tables and text entries, which the UI does not render as Markdown. Every
description is Markdown, so none holds a user's text unless `wording.as_code` has wrapped it.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import dagster as dg
from upath import UPath

from skynet_pipeline.cases.splits import SPLITS, SplitName
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.checks.leakage import AUDITS
from skynet_pipeline.history.changes import NO_CHANGES
from skynet_pipeline.messages import Text, worded
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.run_options import RecordedVersion
from skynet_pipeline.store.outlines import LONGEST_CELL, Outline
from skynet_pipeline.store.version import Version, split_file
from skynet_pipeline.wording import shortened

Metadata = dict[str, Any]

_MOST_ROWS = 100
#: Either text of a leaked pair gives its test case away.
_PAIR_TEXTS = ("its input", "that text")
_CASE_COLUMNS = [
    dg.TableColumn("id", "string", "Stays the same when a label is corrected or a row moves."),
    dg.TableColumn("row", "int64", "The case's position in the source, from 1."),
]


def of_finding(finding: Finding, dataset_key: str) -> Metadata:
    shown: Metadata = {
        "message": dg.MetadataValue.text(worded(finding.said, "dagster")),
        "count": dg.MetadataValue.int(finding.count),
    }
    rows, notes = finding.rows, []
    if rows and finding.all_rows > len(rows):
        notes.append(f"The first {len(rows)} of {finding.all_rows:,}.")
    if rows and finding.name in (each.name for each in AUDITS):
        rows = tuple({name: row[name] for name in row if name not in _PAIR_TEXTS} for row in rows)
        command = f"skynet-pipeline library show {dataset_key} --leakage"
        notes.append(f"`{command}` lists all, with their texts.")
    if notes:
        shown["rows_shown"] = dg.MetadataValue.text(" ".join(notes))
    return shown | ({"rows": _text_table(rows)} if rows else {})


def of_asset(
    name: str,
    outline: Outline,
    result: BuildResult,
    key: Callable[[str], dg.AssetKey],
    recorded: RecordedVersion | None,
) -> Metadata:
    """For the table, the cases or a split. Dagster had the `recorded` version before this run."""
    shown = of_outline(outline)
    if name == "cases":
        deps = {
            each.name: [dg.TableColumnDep(key("table"), each.origin or "")]
            for each in outline.columns
        }
        return shown | _lineage(deps)
    if name not in SPLITS or (version := result.version) is None:
        return shown
    return (
        of_version(version)
        | {"status": result.status}
        | _of_notes(result.notes)
        | _of_period(version, name)
        | _of_changes(version, name, recorded)
        | of_path(version.folder / split_file(name))
        | ({"lock_digest": result.lock.digest} if result.lock else {})
        | shown
        | lineage_from_cases(outline, key("cases"))
    )


def _of_notes(notes: Iterable[Text]) -> Metadata:
    text = "\n".join(worded(note, "dagster") for note in notes)
    return {"warnings": dg.MetadataValue.text(text)} if text else {}


def _of_period(version: Version, split: SplitName) -> Metadata:
    period = version.manifest.periods.get(split)
    return {"period": dg.MetadataValue.text(period.phrase)} if period else {}


def _of_changes(version: Version, split: SplitName, recorded: RecordedVersion | None) -> Metadata:
    """How the version differs from the one before it, whether or not this run published it."""
    if (change := version.manifest.change) is None:
        return {}
    sentence = dg.MetadataValue.text(change.counts.sentence(change.since))
    # The UI plots these numbers over time, so only a version's first materialisation has them.
    is_plotted = recorded is not None and recorded.folder == version.manifest.folder
    counts = NO_CHANGES if is_plotted else change.counts
    return {"changes": sentence} | counts.of_split(split).model_dump()


def of_sources(locations: list[str]) -> Metadata:
    listing = _text_table({"source": each} for each in locations[:_MOST_ROWS])
    return {"files": len(locations), "sources": listing}


def of_outline(outline: Outline) -> Metadata:
    schema = [
        dg.TableColumn(each.name, each.type, each.role and f"Role: {each.role}.")
        for each in outline.columns
    ]
    shown: Metadata = {
        "dagster/row_count": outline.rows,
        "dagster/column_schema": dg.TableSchema(_CASE_COLUMNS + schema if outline.mode else schema),
    }
    if outline.mode:
        shown["mode"] = outline.mode
    if outline.preview:
        shown["preview"] = _text_table(outline.preview)
    if outline.classes:
        shown["class_balance"] = _text_table(
            {"class": name, "cases": count, "share": f"{count / outline.rows:.1%}"}
            for name, count in outline.classes
        )
    return shown


def lineage_from_cases(outline: Outline, *upstreams: dg.AssetKey) -> Metadata:
    names = ["id", "row", *(each.name for each in outline.columns)]
    return _lineage({name: [dg.TableColumnDep(key, name) for key in upstreams] for name in names})


def of_version(version: Version) -> Metadata:
    # As text, because the UI plots every number, and JavaScript would round a 63-bit seed.
    return {"version": version.number, "seed": dg.MetadataValue.text(str(version.manifest.seed))}


def of_path(path: UPath) -> Metadata:
    return {"path": dg.MetadataValue.path(str(path))}


def _lineage(deps: Mapping[str, list[dg.TableColumnDep]]) -> Metadata:
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)}


def _text_table(rows: Iterable[Mapping[str, object]]) -> dg.MetadataValue[Any]:
    texts = [
        {key: shortened(str(value), LONGEST_CELL) for key, value in row.items()} for row in rows
    ]
    schema = dg.TableSchema([dg.TableColumn(name) for name in (texts[0] if texts else ())])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in texts], schema)
