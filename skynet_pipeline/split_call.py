"""`split`, which is the command `run` as one call in Python."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from skynet_pipeline.dataset import Dataset, errors_in_python_words
from skynet_pipeline.doubts import Doubt, setting_of
from skynet_pipeline.errors import DataError, PipelineWarning, SpecError
from skynet_pipeline.messages import (
    worded,
)
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.whole_run import outcome_of, run_dataset
from skynet_pipeline.readers.frames import FRAMES, as_polars, frame_bytes, is_instance, kind_of
from skynet_pipeline.sources.finding import FRAME, holding_frames
from skynet_pipeline.sources.targets import COLUMN_SETTINGS, Settings, resolve
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.locations import from_home
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.library import Store, StoreLocation
from skynet_pipeline.text_tables import printable
from skynet_pipeline.wording import nearest

#: What scikit-learn calls some settings. The nearest spelling would be another setting.
_OF_SCIKIT_LEARN = {
    "test_size": "fractions",
    "train_size": "fractions",
    "random_state": "seed",
    "groups": "group_by",
}
_NAMING_A_COLUMN = ("id_column", "stratify_by", "group_by", "split_column", "time_column")
_OWN_ARGUMENTS = ("store", "accept", "retire", "resplit", "frozen")


def split(
    source: object,
    *,
    name: str | None = None,
    input: str | Sequence[str] | None = None,
    output: str | Sequence[str] | None = None,
    metadata: str | Sequence[str] | None = None,
    lock: str | os.PathLike[str] | bool | None = None,
    store: StoreLocation | None = None,
    accept: bool = False,
    retire: bool = False,
    resplit: bool = False,
    frozen: bool = False,
    **keys: Any,
) -> Dataset:
    """Checks and splits the rows, and publishes them as the next version of the dataset `name`.

    `source` is a polars or pandas frame, an Arrow table, a Hugging Face dataset, a list of dicts,
    or a path or a list of paths. A case that `name` has had before keeps its split.

    `input`, `output` and `metadata` name columns, and are guessed if they are left out. `keys` are
    `image`, `list`, `skip` and any key of a spec, such as `stratify_by`, `fractions` or `combine`.
    `lock` is a file that keeps the history outside the store, which is where `load` looks.

    A refusal raises a `PipelineError` that says what to pass, which may be `accept`, `retire` or
    `resplit`. With `frozen`, a change of the lock is refused. Weak data gives a `PipelineWarning`,
    and so does the start of a new history.
    """
    notes: list[str] = []
    with errors_in_python_words():
        named = {"name": name, "input": input, "output": output, "metadata": metadata}
        settings, frames = _settings(named | keys), dict[str, bytes]()
        first, *others = _locations("source", source, frames)
        if frames and name is None:
            raise SpecError(
                "a frame needs a name, by which its cases keep their splits next time. "
                'Pass one, as in name="intents".'
            )
        if others:
            settings["source"] = [first, *others]
        if "test_source" in settings:
            settings["test_source"] = _locations("test_source", settings["test_source"], frames)
        if lock is not None:
            settings["lock"] = lock is not False

        library = Store.at(store)
        target = resolve(first, settings, library, notes.append)
        spec = target.spec
        options = replace(
            target.options, accept=accept, retire=retire, resplit=resplit, frozen=frozen
        )
        if isinstance(lock, str | os.PathLike):
            path = from_home(os.fspath(lock)).absolute()
            options = replace(options, lock_path=path, borrows_lock=False)
        elif lock and options.lock_path is None:
            raise SpecError(f'`lock` takes a path, as in lock="{spec.key}.lock".')
        if "exports" not in settings and options.spec_path is None:
            spec = spec.model_copy(update={"exports": ()})
        with holding_frames(frames):
            result = outcome_of(run_dataset(spec, library, options, lambda work: None))
        if result.error and not result.doubts:
            raise result.error
    if result.failure or result.version is None:
        raise DataError("\n".join(_refusals(result)))
    if result.history == "new":
        notes.append(_on_new_history(library, resplit))
    weak = (f"{each.name}: " + each.said for each in result.findings if not each.passed)
    for note in (*notes, *weak, *result.notes):
        warnings.warn(f"{spec.name}: {worded(note, 'python')}", PipelineWarning, stacklevel=2)
    return Dataset(result.version)


def _on_new_history(store: Store, is_resplit: bool) -> str:
    note = f"a new history begins in {store.root}."
    if is_resplit:
        return note
    return (
        f"{note} If these cases were split before, use the `name` and `store=` of that time, "
        "or cases that were trained on may now be in test."
    )


def _settings(given: dict[str, Any]) -> Settings:
    known = [*DatasetSpec.model_fields, *COLUMN_SETTINGS]
    if key := next((key for key in given if key not in known), None):
        hint = nearest(_OF_SCIKIT_LEARN.get(key, key), [*known, *_OWN_ARGUMENTS])
        raise SpecError(f"split takes no argument {key!r}.{hint}")
    settings = {key: value for key, value in given.items() if value is not None}
    for key in settings.keys() & COLUMN_SETTINGS:
        names = settings[key]
        if hasattr(names, "shape") and not is_instance(names, "pandas", "Index"):
            raise SpecError(f"`{key}` takes the names of columns, not their values.")
        is_one = isinstance(names, str) or not isinstance(names, Iterable)
        settings[key] = list(map(str, [names] if is_one else names))
    for key in settings.keys() & _NAMING_A_COLUMN:
        # pandas numbers the columns of a frame that has no header.
        settings[key] = str(settings[key]) if type(settings[key]) is int else settings[key]
    if isinstance(fractions := settings.get("fractions"), list | tuple):
        settings["fractions"] = "/".join(map(str, fractions))
    return settings


def _locations(key: str, given: object, frames: dict[str, bytes]) -> list[str]:
    """What a spec calls the sources. A frame is added to `frames`."""
    paths = given if isinstance(given, list | tuple) else [given]
    if (paths or key != "source") and all(isinstance(e, str | os.PathLike) for e in paths):
        return list(map(str, paths))
    if is_instance(given, "datasets", "DatasetDict"):
        raise SpecError(
            f"`{key}` is a DatasetDict, which has splits already. Give one of them. To keep its "
            'test as it is, call split(splits["train"], test_source=splits["test"], ...).'
        )
    with errors_prefixed_with(f"`{key}`"):
        if (frame := as_polars(given)) is None:
            raise SpecError(f"`{key}` is a {kind_of(given)}. Give a path, or {FRAMES}.")
        frames[FRAME + key] = frame_bytes(frame)
    return [FRAME + key]


def _refusals(result: BuildResult) -> Iterator[str]:
    if result.version:
        yield f"version {result.version.number} is published, but an export was refused."
    for finding in result.findings:
        yield from (printable(line) for each in finding.doubts for line in _lines_of(each))
        if finding.blocks and not finding.doubts:
            yield f"{finding.name}: {worded(finding.said, 'python')}"
    if result.error:
        yield worded(result.error.message, "python")


def _lines_of(doubt: Doubt) -> Iterator[str]:
    yield f"{doubt.name}: {doubt.message}"
    yield from doubt.shown_rows
    for each in doubt.options:
        by_role: dict[str, list[str]] = {}
        for name, role in each.keys.get("columns", {}).items():
            by_role.setdefault(setting_of(role), []).append(name)
        keys = {role: names if names[1:] else names[0] for role, names in by_role.items()}
        arguments = ", ".join(f"{k}={v!r}" for k, v in (keys | each.keys).items() if k != "columns")
        yield f"  To {each.says}: {arguments}" if arguments else f"  You can {each.says}."
