"""The ap-evaluation-dataset format: the models and limits that its reader and export share."""

import json
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, field_validator
from pydantic_core import to_json

from skynet_pipeline.names import fold
from skynet_pipeline.spec import ExpectedMode, Role
from skynet_pipeline.wording import first_fault, shortened

FORMAT = "ap-evaluation-dataset"
VERSION = 1
MAX_CASES = 500
MAX_BYTES = 50_000_000
CASES_START, CASE_SEPARATOR, CASES_END = b'\n  "cases": [\n    ', b",\n    ", b"\n  ]\n}\n"

OUTPUT_FIELD = "expectedAnswers"
#: The author of a turn, by the name that chat APIs give the speaker.
AUTHORS = {"user": "USER", "assistant": "AGENT"}
#: A case that fills one of these can be judged without an expected answer.
CRITERIA_FIELDS = ("jsonSchema", "expectedToolCalls")
ROLES: dict[str, Role] = {
    **dict.fromkeys(("question", "inputFields", "history"), "input"),
    OUTPUT_FIELD: "output",
    **dict.fromkeys(("expectedMode", *CRITERIA_FIELDS), "metadata"),
}
#: In JSON's words, where pydantic would use Python's.
_CAUSES = {
    "missing": "is missing",
    "dict_type": "should be an object",
    "model_type": "should be an object",
}


class _Model(BaseModel):
    # Fields are spelled as in the file, and one that the format does not know is carried along.
    model_config = ConfigDict(strict=True, frozen=True, extra="allow", defer_build=True)


class InputField(_Model):
    key: str
    value: JsonValue


class Turn(_Model):
    role: Literal["USER", "AGENT"]
    text: str


class ToolCall(_Model):
    name: str

    @field_validator("name")
    @classmethod
    def _check_form(cls, name: str) -> str:
        collection, _, function = name.partition(".")
        if not (collection.strip() and function.strip()):
            raise ValueError("must be spelled collection.function")
        return name


class Case(_Model):
    question: str
    expectedMode: ExpectedMode = "ANSWER_TEXT"
    expectedAnswers: list[str] | None = None
    inputFields: list[InputField] | None = None
    history: list[Turn] | None = None
    jsonSchema: dict[str, JsonValue] | None = None
    expectedToolCalls: list[ToolCall] | None = None

    @field_validator("question")
    @classmethod
    def _refuse_blank(cls, question: str) -> str:
        if not question.strip():
            raise ValueError("is missing")
        return question

    @field_validator("jsonSchema")
    @classmethod
    def _check_schema(cls, schema: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if schema is not None and (fault := _schema_fault(json.dumps(schema))):
            raise ValueError(f"is not a valid JSON Schema: {fault}")
        return schema


class Channel(_Model):
    type: Literal["TEST_WIDGET"] = "TEST_WIDGET"
    params: dict[str, JsonValue] = {}


class Header(BaseModel):
    """What a file says about all of its cases."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str | None = None
    channel: Channel | None = None

    def filled_from(self, other: "Header") -> "Header":
        """The editor's rule: what is already there stays, and what is empty is filled."""
        has_name = self.name and self.name.strip()
        has_params = self.channel and self.channel.params
        return Header(
            name=self.name if has_name else other.name or self.name,
            channel=self.channel if has_params else other.channel or self.channel,
        )


def roles_of_layout(columns: list[str]) -> dict[str, Role]:
    """The roles of the columns of any table that are named as the format's fields are."""
    roles = {fold(name): role for name, role in ROLES.items()}
    return {name: roles[fold(name)] for name in columns if fold(name) in roles}


def checked_case(given: object, is_chat: bool = False) -> dict[str, Any]:
    """The case with its default mode and without null fields.

    Raises ValueError with the reason that the platform would skip the case for.
    """
    if not isinstance(given, dict):
        raise ValueError("the case is not a JSON object")
    if None in given.values():
        given = {key: value for key, value in given.items() if value is not None}
    calls = given.get("expectedToolCalls")
    if is_chat and isinstance(calls, list) and all(type(each) is dict for each in calls):
        # The format knows a call only as `collection.function`, and a chat names no collection.
        names = (str(each.get("name") or "") for each in calls)
        calls = [{"name": name if "." in name else f"functions.{name}"} for name in names]
        given = given | {"expectedToolCalls": calls}
    try:
        case = Case.model_validate(given)
    except ValidationError as error:
        raise ValueError(reason_of(error)) from None
    return {"question": case.question, "expectedMode": case.expectedMode, **given}


def reason_of(error: ValidationError) -> str:
    place, cause = first_fault(error)
    return f"{place} {_CAUSES.get(error.errors()[0]['type'], cause.removeprefix('Input '))}"


@lru_cache(maxsize=1024)
def _schema_fault(text: str) -> str | None:
    """Checked against the metaschemas that jsonschema ships, so no `$ref` is ever fetched."""
    from jsonschema import Draft7Validator, Draft202012Validator, SchemaError, validators

    schema = json.loads(text)
    if not isinstance(schema.get("$schema", ""), str):
        return "$schema is not text"
    # The format names no draft, so a schema that names none may follow either common one.
    faults = []
    for default in (Draft202012Validator, Draft7Validator):
        try:
            # Patterns are ECMA 262, which Python's own regular expressions cannot judge.
            validator: Any = validators.validator_for(schema, default)
            validator.check_schema(schema, format_checker=None)
        except SchemaError as error:
            faults.append(error.message)
        except ValueError as error:
            faults.append(str(error))
        else:
            return None
    return shortened(faults[0], 120)


def encode_case(case: dict[str, Any]) -> bytes:
    return to_json(case)


def encode_file(header: Header, cases: list[bytes]) -> bytes:
    """A file with one encoded case on each line."""
    fields: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if header.name is not None:
        fields["name"] = header.name
    if header.channel is not None:
        fields["channel"] = header.channel.model_dump()
    lines = "".join(f'\n  "{key}": {to_json(value).decode()},' for key, value in fields.items())
    return b"".join([b"{", lines.encode(), CASES_START, CASE_SEPARATOR.join(cases), CASES_END])
