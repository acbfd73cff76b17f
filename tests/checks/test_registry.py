import pkgutil
import re
import sys

import pytest

from skynet_pipeline import checks
from skynet_pipeline.checks.registry import CHECKS
from tests.project import REPOSITORY, check, pairs


def test_importing_the_package_registers_the_checks_of_every_module():
    modules = {f"{checks.__name__}.{each.name}" for each in pkgutil.iter_modules(checks.__path__)}
    assert modules <= sys.modules.keys()


@pytest.fixture
def documented_check():
    """The example of docs/contributing.md, run in the module that the page names."""
    page = (REPOSITORY / "docs" / "contributing.md").read_text()
    exec(re.search(r"(?s)```python\n(@check.*?)```", page)[1], dict(vars(checks.cases)))
    yield "short_inputs"
    del CHECKS["short_inputs"]


def test_a_new_check_takes_one_function(project, documented_check):
    from skynet_pipeline import build_definitions

    project.write("datasets/a.csv", [*pairs(20), {"text": "hi", "label": "a"}])
    project.spec("a", source="a.csv")
    assert not check(project.run(), documented_check)["passed"]
    assert check(project.lines("library", "show", "a", "--json")[0], documented_check)["count"] == 1
    assert check(project.run("--fail-on", documented_check, code=1), documented_check)["blocking"]
    declared = (
        spec.name for each in build_definitions("datasets").assets for spec in each.check_specs
    )
    assert documented_check in declared


def test_fail_on_refuses_a_name_that_is_no_check(project):
    message = project.refusal("run", project.write("a.csv", pairs(9)), "--fail-on=leaks", code=2)
    assert "Did you mean 'leakage'?" in message
    project.spec("a", source="../a.csv", fail_on=["leaks"])
    assert "a.yaml: fail_on: 'leaks' is no check" in project.refusal("run", code=2)
    project.spec("a", source="../a.csv", grader="txt")
    assert "a.yaml: grader: 'txt' is no grader" in project.refusal("run", code=2)
