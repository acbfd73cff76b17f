"""The test of a reply against a JSON schema."""

import json
import math
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

from skynet_pipeline.scoring.graders.model import (
    BLANK,
    Expected,
    Mark,
    Reply,
    right,
    unjudged,
    unsure,
    wrong,
)
from skynet_pipeline.scoring.graders.patterns import in_python_syntax
from skynet_pipeline.scoring.graders.structures import NO_JSON, loose_values_in, values_in
from skynet_pipeline.wording import shortened

#: JSON Schema applies each of these to one type only, and lets every other type through.
_KEYWORDS = {
    "object": ("required", "properties", "patternProperties", "additionalProperties"),
    "array": ("items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "string": ("pattern", "minLength", "maxLength", "format"),
}
_TYPES = (*_KEYWORDS, "boolean", "null")
#: The keywords that hold data, and those that hold schemas under names of the user's own.
_DATA = ("const", "enum", "default", "examples")
_NAMED = ("properties", "$defs", "definitions", "dependentSchemas", "dependencies")


def follows_schema(expected: Expected, reply: Reply) -> Mark:
    from jsonschema.exceptions import SchemaError, UnknownType, best_match
    from referencing.exceptions import Unresolvable

    if not reply.text.strip():
        return BLANK
    found = values_in(reply.value)
    value = found[0] if len(found) == 1 else reply.text
    try:
        validator, types = _validator(json.dumps(expected.schema))
        fault = best_match(validator.iter_errors(value))
    except Unresolvable:
        return unjudged("its schema has a `$ref` to another document, which is never fetched")
    except (SchemaError, UnknownType, re.error, RecursionError):
        return unjudged("its schema cannot be applied")
    is_of_type = not types or any(validator.is_type(value, name) for name in types)
    if fault is None and is_of_type:
        return right("it follows the schema")
    if len(found) != 1:
        for other in found or loose_values_in(reply.text):
            if (
                isinstance(other, dict | list)
                and follows_schema(expected, Reply(other, reply.text)).score
            ):
                return unsure(
                    "it has a value that follows the schema, but beside another or not as JSON"
                )
        return NO_JSON
    if fault is None:
        return wrong(f"it is no {' or '.join(types)}, which the schema describes")
    return wrong(f"it breaks the schema at {fault.json_path}: {shortened(fault.message, 100)}")


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> tuple[Any, list[str]]:
    """The validator, and the types that the schema describes."""
    from jsonschema import Draft7Validator, Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(schema_text)
    # The ap format names no draft, so a schema that names none may follow either common one.
    is_new = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema)
    draft: Any = validators.validator_for(
        schema, Draft202012Validator if is_new else Draft7Validator
    )
    draft.check_schema(schema, format_checker=None)
    # A `$ref` to a schema that names its draft would bring back the library's own `multipleOf`.
    schema.pop("$schema", None)
    extend: Any = validators.extend
    kind = extend(draft, {"multipleOf": _multiple_of})
    # An empty registry has no way to retrieve a document.
    validator = kind(_with_python_patterns(schema), registry=Registry())
    return validator, sorted(_described_types(schema, schema))


def _multiple_of(validator: Any, step: float, value: Any, _: Any) -> Iterator[Exception]:
    """It divides the numbers as written. As binary fractions, 19.99 / 0.01 is not whole."""
    from jsonschema import ValidationError

    if not validator.is_type(value, "number"):
        return
    if abs(value) == math.inf or Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step!r}")


def _described_types(schema: Any, root: dict[str, Any]) -> set[str]:
    """A schema with `required` and no `type` is meant for an object, though prose satisfies it."""
    if not isinstance(schema, dict):
        return set()
    if schema.keys() & {"type", "enum", "const"}:
        # The validator enforces these itself.
        return set(_TYPES)
    types = {name for name, keywords in _KEYWORDS.items() if schema.keys() & set(keywords)}
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    if schema.get("$ref", "").startswith("#/"):
        target: Any = root
        for key in schema["$ref"].split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        parts.append(target)
    return types.union(*(_described_types(part, root) for part in parts))


def _with_python_patterns(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_with_python_patterns, schema))
    if not isinstance(schema, dict):
        return schema
    respelled: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "pattern" and isinstance(value, str):
            respelled[key] = in_python_syntax(value)
        elif key == "patternProperties" and isinstance(value, dict):
            respelled[key] = {
                in_python_syntax(name): _with_python_patterns(part) for name, part in value.items()
            }
        elif key in _NAMED and isinstance(value, dict):
            respelled[key] = {name: _with_python_patterns(part) for name, part in value.items()}
        else:
            respelled[key] = value if key in _DATA else _with_python_patterns(value)
    return respelled
