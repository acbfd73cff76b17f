"""Inspect AI's logs, as `.eval` archives or as JSON."""

import io
import math
import sys
import zlib
from collections import Counter, defaultdict
from typing import Any

from pydantic_core import from_json

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.scoring.inputs.tool_rows import ToolRows
from skynet_pipeline.wording import quoted

# Inspect packs its logs with Zstandard, which `zipfile` reads from Python 3.14 on.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# As in Inspect's `value_to_float`, the letters must be capitals and the words need not be.
_LETTERS = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
#: A run that has not ended has only the second.
_HEADERS = ("header.json", "_journal/start.json")


def log_in(data: bytes) -> dict[str, Any]:
    """The log in an archive, laid out as a JSON log is. It is empty for any other archive."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A sample that was logged again is there twice, and the later one counts.
            entries = {each.filename: each for each in archive.infolist() if not each.is_dir()}
            samples = [each for name, each in entries.items() if name.startswith("samples/")]
            header = next((entries[name] for name in _HEADERS if name in entries), None)
            if not samples and not header:
                return {}
            reductions = entries.get("reductions.json")
            limits.check_bytes(sum(e.file_size for e in (*samples, header, reductions) if e))
            log: dict[str, Any] = from_json(archive.read(header)) if header else {"eval": {}}
            return log | {
                "samples": [_needed(from_json(archive.read(each))) for each in samples],
                "reductions": reductions and from_json(archive.read(reductions)),
            }
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise DataError(f"it is not a whole archive ({error}). Copy it again.") from None


def read(log: dict[str, Any]) -> ToolRows:
    """A row for each epoch of each sample."""
    config = log["eval"].get("config") or {}
    samples = log.get("samples") or []
    failures = {
        at: "its sample ended in an error" for at, e in enumerate(samples) if e.get("error")
    }
    for at, sample in enumerate(samples):
        if sample.get("invalidation"):
            failures[at] = "its sample was invalidated"
    if log.get("status") != "success":
        epochs = Counter(each["id"] for each in samples)
        for id_ in (id_ for id_, count in epochs.items() if count < (config.get("epochs") or 1)):
            failures[len(samples)] = "the run ended before its last epoch"
            samples = [*samples, {"id": id_}]

    scores = [{} if at in failures else _scores(each) for at, each in enumerate(samples)]
    notes = []
    if (reducers := config.get("epochs_reducer")) and reducers != ["mean"]:
        reduced = _reduced(log, reducers)
        # The best of two epochs is not the best of three, so one failure spoils its whole case.
        spoiled = {str(samples[at]["id"]): why for at, why in failures.items()}
        ids = [str(each["id"]) for each in samples]
        failures = {at: spoiled[id_] for at, id_ in enumerate(ids) if id_ in spoiled}
        scores = [{} if id_ in spoiled else reduced[id_] for id_ in ids]
        notes = [f"each epoch has the score that Inspect gave its case by {quoted(reducers)}"]
    rows = [
        own
        | {
            "id": each["id"],
            "input": each.get("input"),
            "prediction": None if at in failures else _answer(each),
        }
        for at, (each, own) in enumerate(zip(samples, scores, strict=True))
    ]
    return ToolRows(rows, list(dict.fromkeys(n for own in scores for n in own)), failures, notes)


def _needed(sample: dict[str, Any]) -> dict[str, Any]:
    """A sample's transcript is most of a log, and is not kept in memory."""
    keys = ("id", "input", "error", "invalidation", "scores", "output")
    return {key: sample[key] for key in keys if key in sample}


def _reduced(log: dict[str, Any], reducers: list[str]) -> dict[str, dict[str, Any]]:
    """The scores of each id. The log has what Inspect made of them, even by a user's reducer."""
    if not log.get("reductions"):
        raise DataError(
            f"its epochs are to be reduced by {quoted(reducers)}, and the run ended before "
            "Inspect did that. Finish it with `inspect eval-retry`."
        )
    scores: dict[str, dict[str, Any]] = defaultdict(dict)
    for each in log["reductions"]:
        name = f"{each['scorer']}/{each['reducer']}" if len(reducers) > 1 else each["scorer"]
        for sample in each["samples"]:
            scores[str(sample["sample_id"])] |= _metrics(name, sample.get("value"))
    return scores


def _scores(sample: dict[str, Any]) -> dict[str, Any]:
    return {
        name: number
        for scorer, score in (sample.get("scores") or {}).items()
        for name, number in _metrics(scorer, score["value"]).items()
    }


def _metrics(scorer: str, value: Any) -> dict[str, Any]:
    """A value that is a dictionary has a metric for each key. NaN says that there is no score."""
    if isinstance(value, dict):
        return {f"{scorer}.{key}": _number(part) for key, part in value.items()}
    is_unscored = value is None or (isinstance(value, float) and math.isnan(value))
    return {} if is_unscored else {scorer: _number(value)}


def _number(value: Any) -> Any:
    return (
        _LETTERS.get(value, _WORDS.get(value.lower(), value)) if isinstance(value, str) else value
    )


def _answer(sample: dict[str, Any]) -> Any:
    answers = (each.get("answer") for each in (sample.get("scores") or {}).values())
    return next(filter(None, answers), (sample.get("output") or {}).get("completion"))
