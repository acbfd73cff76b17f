"""promptfoo's tests as rows: a column for each variable, and `assert` for the checks."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.assertions import with_variables
from skynet_pipeline.wording import counted, shortened

Test = dict[str, Any]


def rows_of_tests(document: Any, settings: ReadSettings, notes: list[str]) -> list[Test] | None:
    """None for a document that is neither a configuration of promptfoo's nor a list of tests."""
    config = document if isinstance(document, dict) else {"tests": document}
    tests = _as_list(config.get("tests"))
    has_variables = any(isinstance(test, dict) and "vars" in test for test in tests)
    if set(settings.records) - {"tests"} or not (has_variables or _is_config(config)):
        return None
    if "scenarios" in config:
        raise DataError(
            "it has promptfoo's `scenarios`, which are not read. List every test under `tests`."
        )
    default = config.get("defaultTest") or {}
    rows: list[Test] = []
    for test in tests:
        for part in (test, default):
            _require_written_out(part)
        rows += _rows_of(test, default, settings, len(rows))
    notes.append("promptfoo's tests")
    if len(rows) > len(tests):
        notes.append("a case for each item of a variable's list")
    values = (value for row in rows for value in row.values() if isinstance(value, str))
    if files := sum(value.startswith("file://") for value in values):
        notes.append(f"{counted(files, 'file:// address', 'file:// addresses')} kept as text")
    return rows


def _is_config(config: dict[str, Any]) -> bool:
    return {"prompts", "tests"} <= config.keys() and bool({"providers", "targets"} & config.keys())


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _mapping(test: Test, key: str) -> dict[str, Any]:
    return value if isinstance(value := test.get(key), dict) else {}


def _require_written_out(test: Any) -> None:
    elsewhere = test.get("path") or test.get("vars") if isinstance(test, dict) else test
    if elsewhere and not isinstance(elsewhere, dict):
        raise DataError(
            f"it takes tests or variables from {shortened(str(elsewhere))!r}, and no other file is "
            "opened. Name that file as the source, or write them into this one."
        )


def _rows_of(test: Test, default: Test, settings: ReadSettings, before: int) -> Iterator[Test]:
    options = _mapping(default, "options") | _mapping(test, "options")
    variables = _mapping(default, "vars") | _mapping(test, "vars")
    assertions = _assertions(test, default, options)
    # promptfoo runs a test once for each text in a variable's list.
    spreads = not options.get("disableVarExpansion")
    choices = [
        value if spreads and _lists_texts(value) else [value] for value in variables.values()
    ]
    limits.check_records(before + math.prod(map(len, choices)), settings)
    about = {
        f"__metadata:{key}": value
        for key, value in (_mapping(default, "metadata") | _mapping(test, "metadata")).items()
    }
    if "description" in test:
        about["__description"] = test["description"]
    for values in product(*choices):
        row = dict(zip(variables, values, strict=True))
        checks = {"assert": with_variables(assertions, row)} if assertions else {}
        yield row | checks | about


def _lists_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _assertions(test: Test, default: Test, options: dict[str, Any]) -> list[Any]:
    """What applies to all of a test's assertions goes on a set of them, as promptfoo allows."""
    inherited = [] if options.get("disableDefaultAsserts") else _as_list(default.get("assert"))
    assertions = [*inherited, *_as_list(test.get("assert"))]
    shared = {
        "threshold": test.get("threshold", default.get("threshold")),
        "transform": options.get("transform"),
    }
    shared = {key: value for key, value in shared.items() if value is not None}
    if assertions and shared:
        return [{"type": "assert-set", "assert": assertions} | shared]
    return assertions
