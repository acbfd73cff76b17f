"""What users script against. Entries may be added here, but never changed or removed."""

import inspect
import re

import click
import polars as pl

import skynet_pipeline
from skynet_pipeline.cli.main import cli
from skynet_pipeline.spec import ApOptions, ExportFormat
from tests.project import REPOSITORY, pairs

SPEC_KEYS = """source name key columns fractions seed objective artifact exports sheet header_row
footer_rows separator quoting comment encoding records trim units_row uneven_rows hidden_rows
error_cells numbers leave_out keep skip_blank_outputs rename chat combine where
unlabelled min_pairs max_cases max_change fail_on stable
lock id_column stratify_by group_by split_column test_source time_column windows day_first
leakage similarity compare
paraphrases paraphrase_model grader ap schedule
variants metric require no_worse_than fail_under fail_if_worse timezone watch dagster"""
SPEC_FLAGS = """name input image output metadata skip fractions seed objective artifact export sheet
header-row footer-rows separator encoding records trim no-trim skip-blank-outputs
no-skip-blank-outputs min-pairs max-cases fail-on stable no-stable lock no-lock
id-column stratify-by group-by max-change quoting comment list rename chat combine where
unlabelled no-unlabelled split-column test-source leakage similarity compare store
paraphrases no-paraphrases
paraphrase-model units-row no-units-row uneven-rows hidden-rows error-cells numbers leave-out
keep grader time-column windows day-first no-day-first"""
COMMANDS = {
    "run": f"{SPEC_FLAGS} json resplit retire frozen accept",
    "diff": f"{SPEC_FLAGS} json markdown show-test",
    "preview": f"{SPEC_FLAGS} json show-test",
    "cases": f"{SPEC_FLAGS} split",
    "init": SPEC_FLAGS,
    "export": "format to store split sample",
    "score": "metric require no-worse-than ask ask-for marks "
    "grader details split by partial id-column score-column prediction-column fail-under "
    "out-of accept fail-if-worse markdown show-test json store",
    "report": "metric marks "
    "to grader split by partial id-column score-column prediction-column show-test store "
    "out-of accept",
    "library list": "store json",
    "library show": "store json leakage",
    "library verify": "store json",
    "library rename": "store json",
    "library delete": "store json yes",
    "library prune": "store json yes keep older-than",
    "ap template": "to",
    "ap merge": "to",
    "ap download": "to store",
}
REPORT = """dataset status version mode seed counts selects_on reports_on held_out margin_of_error
splits_path exports checks skipped error history retired changes doubts periods"""
CHECKS = """source_limits reading_notes mode_rules minimum_pairs case_limit skipped_cases
blank_outputs conflicting_outputs suspect_labels split_counts test_isolation held_out
class_coverage leakage partial_overlap artifact_leakage paraphrases
test_history large_change format_limits"""
FORMATS = "ap jsonl inspect deepeval promptfoo skynet xlsx chat"


def flags_of(command, path=""):
    if isinstance(command, click.Group):
        for name, each in command.commands.items():
            yield from flags_of(each, f"{path} {name}".strip())
    else:
        spellings = (flag for each in command.params for flag in each.opts + each.secondary_opts)
        yield path, {flag[2:] for flag in spellings if flag.startswith("--")}


def test_python_names():
    names = "Dataset DatasetComponent DatasetSpec build_definitions load split"
    assert skynet_pipeline.__all__ == dir(skynet_pipeline) == names.split()
    assert list(inspect.signature(skynet_pipeline.load).parameters) == ["name", "version", "store"]
    parameters = inspect.signature(skynet_pipeline.build_definitions).parameters
    assert list(parameters) == ["specs", "store", "executor"]
    members = "cases contract_samples flat held_out name page report score selection test train val"
    members += " version"
    assert [name for name in dir(skynet_pipeline.Dataset) if name[0] != "_"] == members.split()


def test_spec_keys():
    assert sorted(skynet_pipeline.DatasetSpec.model_fields) == sorted(SPEC_KEYS.split())
    assert list(ApOptions.model_fields) == ["question", "expected_mode", "channel_params"]
    assert list(ExportFormat.__args__) == FORMATS.split()


def test_commands_and_flags():
    assert dict(flags_of(cli)) == {name: set(flags.split()) for name, flags in COMMANDS.items()}


def test_json_keys_and_parquet_columns(project):
    rows = [row | {"by": "me"} for row in pairs(9)] + [{"text": "", "label": "a", "by": ""}]
    report = project.run(path := project.write("a.csv", rows), "--metadata=by")
    assert list(report) == REPORT.split()
    assert [each["name"] for each in report["checks"]] == CHECKS.split()
    assert list(report["checks"][0]) == ["name", "passed", "blocking", "count", "message"]
    assert list(report["skipped"][0]) == ["source", "case", "reason"]
    assert list(project.preview(path, "--metadata=by")["columns"][0]) == [
        "name",
        "role",
        "type",
        "guessed",
    ]
    assert list(project.cases("library:a")[0]) == ["id", "input", "expected", "metadata"]
    for split in ("train", "val", "test"):
        file = f"{report['splits_path']}/split={split}/{split}-00000.parquet"
        assert list(pl.read_parquet_schema(file)) == ["id", "row", "input", "expected", "metadata"]


def test_asset_keys():
    spec = skynet_pipeline.DatasetSpec(source="a.csv", exports=FORMATS.split())
    keys = skynet_pipeline.build_definitions(spec).resolve_all_asset_keys()
    steps = "source table cases train val test contract_samples"
    expected = [*steps.split(), *(f"export/{name}" for name in FORMATS.split())]
    assert {key.to_user_string() for key in keys} == {f"a/{path}" for path in expected}


def test_the_reference_names_every_key_and_check():
    named = set(re.findall(r"`(\w+)`", (REPOSITORY / "docs" / "reference.md").read_text()))
    assert {*SPEC_KEYS.split(), *REPORT.split(), *CHECKS.split()} <= named
