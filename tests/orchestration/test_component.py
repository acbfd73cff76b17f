import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from skynet_pipeline import load
from tests.orchestration.host import QUIET, checks
from tests.project import pairs

PYPROJECT = """
[project]
name = "shop"
version = "0"

[tool.dg]
directory_type = "project"

[tool.dg.project]
root_module = "shop"

[tool.dg.cli]
suppress_warnings = ["project_and_activated_venv_mismatch"]
"""
DEFINITIONS = """
from pathlib import Path
import dagster as dg

defs = dg.load_from_defs_folder(path_within_project=Path(__file__).parent)
"""
TYPE = "skynet_pipeline.DatasetComponent"


@pytest.fixture
def loaded(project, monkeypatch):
    """Loads a new project as `dg` does, but in this process, which has imported Dagster."""
    project.write("pyproject.toml", PYPROJECT)
    project.write("shop/__init__.py", "")
    project.write("shop/defs/__init__.py", "")
    project.write("shop/definitions.py", DEFINITIONS)
    monkeypatch.syspath_prepend(project.folder)
    yield lambda: import_module("shop.definitions").defs
    for name in [each for each in sys.modules if each.partition(".")[0] == "shop"]:
        del sys.modules[name]


@pytest.fixture
def dg(project, loaded, dagster_home):
    """Runs `dg` in that project."""

    def run(*args):
        done = subprocess.run(
            [Path(sys.executable).with_name("dg"), *args],
            env=os.environ | {"PYTHONPATH": str(project.folder)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_dg_lists_scaffolds_checks_and_launches_the_component(project, dg):
    assert TYPE in dg("list", "components", "--json")
    dg("scaffold", "defs", TYPE, "tickets", "--source", "all.csv")
    project.write("shop/defs/tickets/all.csv", pairs(40))
    dg("check", "yaml")
    dg("launch", "--assets", "*")
    assert len(load("tickets").train) == 28


def test_components_of_every_form_load_together_beside_a_broken_one(project, loaded, monkeypatch):
    def component(name, attributes):
        project.write(f"shop/defs/{name}/defs.yaml", f"type: {TYPE}\nattributes:\n  {attributes}")

    monkeypatch.setenv("CASES", "cases.csv")
    project.write("shop/defs/inline/cases.csv", pairs(40))
    component(
        "inline",
        'store: kept\n  spec:\n    source: "{{ env.CASES }}"\n    leakage: off\n'
        "    columns: {text: input, label: {role: output}}\n"
        "    fractions: {train: 0.5, val: 0.25, test: 0.25}",
    )
    project.spec("filed", source="absent.csv", schedule="@daily")
    component("folder", "spec: ../../../datasets")
    component("broken", "spec: {source: a.csv, sead: 1}")

    definitions = loaded()
    assets = {each.key.to_user_string(): each for each in definitions.resolve_all_asset_specs()}
    assert {"cases/train", "filed/train"} < set(assets)
    assert "Did you mean 'seed'?" in assets["broken/spec"].description
    assert [each.name for each in definitions.schedules] == ["filed__schedule"]

    definitions.resolve_job_def("cases__job").execute_in_process(QUIET)
    assert len(load("cases", store=project.folder / "shop/defs/inline/kept").test) == 10


def test_variants_are_relative_to_the_component(project, loaded):
    project.write("shop/defs/d/d.csv", pairs(40))
    project.write(
        "shop/defs/d/defs.yaml",
        f"type: {TYPE}\nattributes:\n  spec:\n    source: d.csv\n    variants: {{new: new.csv}}\n"
        "    require: score >= 0.9\n",
    )
    job = loaded().resolve_job_def("d__job")
    assert "gate" not in checks(job.execute_in_process(QUIET))
    cases = load("d").cases("test")
    rows = [{"id": case["id"], "prediction": case["expected"]["label"]} for case in cases]
    project.write("shop/defs/d/new.csv", rows)
    assert checks(job.execute_in_process(QUIET))["gate"].passed
    assert load("d").score().gate.passed
