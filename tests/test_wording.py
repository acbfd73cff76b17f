"""Advice, in the words of the command line, Python and Dagster."""

import ast
import pickle
import re

import pytest

from skynet_pipeline.checks.finding import Finding, failed
from skynet_pipeline.errors import DataError
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.wording import argument, command, setting, spec_key, switch, worded
from tests.project import REPOSITORY

PACKAGE = REPOSITORY / "skynet_pipeline"
MAKERS = {"Advice", "argument", "command", "setting", "spec_key", "switch"}


def wordings(text):
    return [str(text), worded(text, "python"), worded(text, "dagster")]


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        (switch("accept"), ["--accept", "`accept=True`", "`accept: true` in the Launchpad"]),
        (argument("id_column"), ["--id-column", "`id_column=`", "--id-column"]),
        (argument("split", "val"), ["--split val", "`split='val'`", "--split val"]),
        (spec_key("stable", False), ["`stable: false`", "`stable=False`", "`stable: false`"]),
        (setting("sheet", where=""), ["`sheet` (--sheet)", "`sheet`", "`sheet`"]),
        (
            setting("leakage", "warn"),
            [
                "`leakage: warn` in the spec (--leakage warn)",
                "`leakage='warn'`",
                "`leakage: warn` in the spec",
            ],
        ),
        (command("library"), ["`library`", "`skynet-pipeline library`", "`library`"]),
    ],
)
def test_advice_keeps_its_wordings_in_an_error_and_in_a_saved_finding(advice, expected):
    typed = "'use --accept in the spec' {0} (--x)"
    with pytest.raises(DataError) as caught, errors_prefixed_with("a.csv"):
        raise DataError(f"{typed}: " + advice + ".")
    finding = failed(pickle.loads(pickle.dumps(caught.value)).message)
    saved = Finding.model_validate_json(finding.model_dump_json())
    assert wordings(saved.message) == [f"a.csv: {typed}: {each}." for each in expected]


def test_a_finding_that_was_saved_without_wordings_reads_the_same_everywhere():
    saved = Finding(name="a", passed=False, blocking=False, count=1, message="Add cases.")
    assert "wordings" not in saved.model_dump()
    assert wordings(saved.message) == ["Add cases."] * 3


def modules():
    # These serve only a command, or Dagster, or build the arguments of git and `diff`.
    elsewhere = "cli/|orchestration/|export_folder|repository|comparing|^wording"
    for path in PACKAGE.rglob("*.py"):
        if not re.search(elsewhere, path.relative_to(PACKAGE).as_posix()):
            yield list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def calls(names, nodes):
    return [e for e in nodes if isinstance(e, ast.Call) and getattr(e.func, "id", "") in names]


def texts_in(nodes):
    """Each string but the docstrings, with X for what an f-string fills in."""
    passed_over = [each.value for each in nodes if isinstance(each, ast.Expr)]
    passed_over += [part for e in nodes if isinstance(e, ast.JoinedStr) for part in e.values]
    for each in calls({"Advice"}, nodes):
        passed_over += each.args if "python" in [e.arg for e in each.keywords] else []
    passed_over += [text for each in calls({"command"}, nodes) for text in each.args]
    for node in set(nodes) - set(passed_over):
        if isinstance(node, ast.JoinedStr):
            yield "".join(e.value if isinstance(e, ast.Constant) else "X" for e in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_only_advice_names_a_flag():
    assert sum(len(calls(MAKERS, nodes)) for nodes in modules()) > 30
    # A whole command for the shell keeps its flags.
    texts = (
        re.sub(r"`(skynet-pipeline|git) [^`]*`", "", e) for m in modules() for e in texts_in(m)
    )
    assert [text for text in texts if re.search(r"(^|[ (])--[a-z]", text)] == []


def names_of_advice(nodes):
    return {
        target.id
        for each in nodes
        if isinstance(each, ast.Assign) and calls(MAKERS, ast.walk(each.value))
        for target in each.targets
        if isinstance(target, ast.Name)
    }


def test_no_f_string_drops_the_wordings_of_advice():
    for module, *_ in modules():
        for statement in module.body:
            nodes = list(ast.walk(statement))
            filled = [e.value for e in nodes if isinstance(e, ast.FormattedValue)]
            names = {"RESPLIT", *names_of_advice([*module.body, *nodes])}
            assert not calls({*MAKERS, "one_of", "retiring"}, filled)
            assert not names & {each.id for each in filled if isinstance(each, ast.Name)}
