"""The roles that the columns have in the layouts of well-known tools."""

from skynet_pipeline import ap_format
from skynet_pipeline.names import fold
from skynet_pipeline.spec import Role
from skynet_pipeline.table.assertions import may_hold_assertions
from skynet_pipeline.table.column_names import EXPECTATIONS, Kind, kind_of


def roles_of_layout(names: list[str]) -> dict[str, Role]:
    return ap_format.roles_of_layout(names) | _of_ragas(names) | _of_promptfoo(names)


def _of_ragas(names: list[str]) -> dict[str, Role]:
    """Its `response` is what a model once said, and `reference` is what is right."""
    spelled = {fold(name): name for name in names}
    if not {"user_input", "reference"} <= spelled.keys():
        return {}
    roles: dict[str, Role] = {"reference": "output", "response": "skip"}
    return {spelled[name]: role for name, role in roles.items() if name in spelled}


def _of_promptfoo(names: list[str]) -> dict[str, Role]:
    """In its CSV files, an id or a note is as likely to be for the author as for the prompt."""
    if not any(name.startswith("__") and may_hold_assertions(name) for name in names):
        return {}
    notes = (Kind.ID, Kind.NUMBER, Kind.REMARK, Kind.COMMENT, Kind.GRADE, Kind.SPLIT, Kind.STATUS)
    return roles_of_tests([name for name in names if kind_of(name) not in notes])


def roles_of_tests(names: list[str]) -> dict[str, Role]:
    """Of promptfoo's tests. A variable is an input, unless it is an answer for the checks' use."""
    checks = list(filter(may_hold_assertions, names))
    roles: dict[str, Role] = {}
    for name in names:
        if name in checks:
            roles[name] = "output" if name == checks[0] else "metadata"
        elif kind_of(name) in (*EXPECTATIONS, Kind.ANSWER, Kind.SOLUTION, Kind.REJECTED):
            roles |= {name: "skip"} if checks else {}
        elif not name.startswith("__"):
            roles[name] = "input"
    return roles
