"""The result files of Inspect AI, promptfoo and DeepEval. DSPy's are plain tables."""

import io
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits

# Inspect packs its logs with Zstandard, which `zipfile` reads from Python 3.14 on.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_INSPECT_VALUES = {"C": 1, "P": 0.5, "I": 0, "N": 0, "yes": 1, "no": 0}


@dataclass(frozen=True)
class ClientRows:
    """One system's results. Each row has `id`, `prediction` and a value for each metric."""

    rows: list[dict[str, Any]]
    #: The metrics that could be the score.
    metrics: list[str]
    #: What sets this system apart, in a file that holds several.
    label: str | None = None


def client_rows(data: bytes) -> list[ClientRows]:
    """Nothing, unless one of these tools wrote the file."""
    try:
        if data.startswith(b"PK"):
            return _inspect_archive(data)
        document = _object_in(data)
        document = document.get("testRunData", document)
        if isinstance(document.get("eval"), dict):
            return _inspect(document.get("samples") or [])
        if "testCases" in document:
            return _deepeval(document["testCases"] + document.get("conversationalTestCases", []))
        if isinstance(inner := document.get("results"), dict) and "results" in inner:
            return _promptfoo(inner["results"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"it is not laid out as its tool writes results ({error!r}). Run the tool again, or "
            "write a table with the columns `id` and `score`."
        ) from None
    return []


def _object_in(data: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(document := from_json(data.removeprefix(b"\xef\xbb\xbf")), dict):
            return document
    return {}


def _inspect_archive(data: bytes) -> list[ClientRows]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A sample that was logged again is there twice, and the later one counts.
            entries = {each.filename: each for each in archive.infolist()}
            samples = [each for name, each in entries.items() if name.startswith("samples/")]
            if not samples and "header.json" not in entries:
                return []
            limits.check_bytes(sum(each.file_size for each in samples))
            return _inspect(from_json(archive.read(each)) for each in samples if not each.is_dir())
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise DataError(f"it is not a whole archive ({error}). Copy it again.") from None


def _inspect(samples: Iterable[dict[str, Any]]) -> list[ClientRows]:
    rows = []
    for sample in samples:
        row = {"id": sample["id"], "prediction": None}
        for scorer, score in (sample.get("scores") or {}).items():
            value = score["value"]
            parts = value.items() if isinstance(value, dict) else [(None, value)]
            for key, part in parts:
                number = _INSPECT_VALUES.get(part, part) if isinstance(part, str) else part
                row[f"{scorer}.{key}" if key else scorer] = number
            row["prediction"] = row["prediction"] or score.get("answer")
        rows.append(row)
    return [_with_metrics(rows)]


def _deepeval(cases: list[dict[str, Any]]) -> list[ClientRows]:
    rows = [
        {"id": case.get("name"), "prediction": case.get("actualOutput")}
        | {each["name"]: each.get("score") for each in case.get("metricsData") or ()}
        for case in cases
    ]
    metrics = _with_metrics(rows).metrics
    passes = ({"success": case.get("success")} for case in cases)
    return [ClientRows([row | more for row, more in zip(rows, passes, strict=True)], metrics)]


def _promptfoo(results: list[dict[str, Any]]) -> list[ClientRows]:
    """Each pair of a prompt and a provider is a system of its own."""
    systems: dict[int, list[dict[str, Any]]] = {}
    for each in results:
        systems.setdefault(each.get("promptIdx", 0), []).append(each)
    return [
        ClientRows(
            list(map(_promptfoo_row, own)),
            ["score"],
            _promptfoo_label(number, own[0]) if len(systems) > 1 else None,
        )
        for number, own in sorted(systems.items())
    ] or [ClientRows([], [])]


def _promptfoo_row(result: dict[str, Any]) -> dict[str, Any]:
    variables = result.get("vars") or result["testCase"]["vars"]
    case = from_json(variables["case"]["json"]) if "case" in variables else variables
    return (result.get("namedScores") or {}) | {
        "id": case.get("id"),
        "prediction": (result.get("response") or {}).get("output"),
        "score": result.get("score"),
        "success": result.get("success"),
    }


def _promptfoo_label(number: int, result: dict[str, Any]) -> str:
    provider = result.get("provider") or {}
    return f"column {number + 1}, {provider.get('label') or provider.get('id')}"


def _with_metrics(rows: list[dict[str, Any]]) -> ClientRows:
    names = dict.fromkeys(name for row in rows for name in row)
    return ClientRows(rows, [name for name in names if name not in ("id", "prediction")])
