"""Messages are written for the command line. This puts their remedies in the words of Python."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from skynet_pipeline.doubts import Doubt
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.text_tables import printable

_SWITCHES = ("resplit", "retire", "accept", "frozen", "partial", "show_test")
_OF_SCORE = ("split", "by", "id_column", "score_column", "prediction_column")
_ARGUMENTS = {*DatasetSpec.model_fields, *_SWITCHES, *_OF_SCORE, "input", "output", "store"}
_PHRASES = {
    " in the spec": "",
    "put it in the spec and": "pass it in every call, and",
    "under `columns` (--input)": "with `input=`",
    "Only a stable spec file has one": "Give its path with `lock=`, and leave `stable` on",
    "`library ": "`skynet-pipeline library ",
}
_PARTS = re.compile(
    "|".join(
        [
            r"See it with `skynet-pipeline diff library:(?P<key>\S+)@(?P<version>\d+)(?P<rest>.*?)`"
            r"(?=\. If)|(?P<look>Compare the data with its last commit)",
            # The user's own text stays as it is, and so does a whole command for the shell.
            r"""(?P<kept>(?<!\w)'[^'\n]*'(?!\w)|"[^"\n]*"|`skynet-pipeline [^`]*`)""",
            f"(?P<phrase>{'|'.join(map(re.escape, _PHRASES))})(?P<command>(?<=`library )[^`]*`)?",
            # Flags in brackets only repeat the keys before them.
            r" \(--[a-z-]+(?: [a-z]+)?(?:, --[a-z-]+)*\)",
            r"`(?P<setting>[a-z_]+): (?P<value>[^`]+)`",
            r"(?<![\w-])--(?P<flag>[a-z][a-z-]*)(?: (?P<given>(?:train|val|test)\b|'[^']*'))?",
        ]
    )
)


def in_python_words(message: str) -> str:
    return _PARTS.sub(_reworded, message)


@contextmanager
def errors_in_python_words() -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        error.args = (in_python_words(str(error)),)
        raise


def doubt_in_python_words(doubt: Doubt) -> str:
    lines = [f"{doubt.name}: {in_python_words(doubt.message)}"]
    for row in doubt.rows:
        place, *values = row.values()
        lines.append(f"    {place}" + f": {' | '.join(values)}" * bool(values))
    for each in doubt.options:
        arguments = ", ".join(f"{key}={value!r}" for key, value in _arguments(each.keys).items())
        lines.append(f"  To {each.says}: {arguments}" if arguments else f"  You can {each.says}.")
    return "\n".join(map(printable, lines))


def _arguments(keys: Mapping[str, Any]) -> dict[str, Any]:
    by_role: dict[str, list[str]] = {}
    for name, role in keys.get("columns", {}).items():
        by_role.setdefault(role, []).append(name)
    roles = {role: names if names[1:] else names[0] for role, names in by_role.items()}
    return roles | {key: value for key, value in keys.items() if key != "columns"}


def _reworded(part: re.Match[str]) -> str:
    if part["key"]:
        words = shlex.split(part["rest"])
        store = f", store={words[-1]!r}" if words[-2:-1] == ["--store"] else ""
        return f"Compare it with `load({part['key']!r}, version={part['version']}{store})`"
    if part["look"]:
        return "Compare the data with what was split before"
    if part["phrase"]:
        return _PHRASES[part["phrase"]] + (part["command"] or "")
    if part["setting"] in DatasetSpec.model_fields:
        return f"`{part['setting']}={_literal(part['value'])}`"
    if (name := (part["flag"] or "").replace("-", "_")) in _ARGUMENTS:
        if name in _SWITCHES:
            return f"`{name}=True`" + (f" {part['given']}" if part["given"] else "")
        return f"`{name}={_literal(part['given'] or '')}`"
    return part[0] if part["kept"] or part["setting"] or part["flag"] else ""


def _literal(value: str) -> str:
    """A value of a spec file or a flag, as Python spells it."""
    if value in ("true", "false"):
        return value.title()
    return value if re.fullmatch(r"|[\d.]+|['\"].*", value) else repr(value)
