"""The spec that a target stands for, once a command or a call has given its own settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skynet_pipeline.errors import SpecError
from skynet_pipeline.names import fold
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import BrokenSpec, lock_beside, parse_spec, read_spec, read_specs
from skynet_pipeline.spec.project import datasets_folder, spec_files
from skynet_pipeline.spec.recognising import is_spec_file
from skynet_pipeline.store.last_run import last_run_of, last_spec_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import argument, quoted

#: Keys of the spec, and those of `COLUMN_SETTINGS`. A mapping replaces only the entries it names.
Settings = dict[str, Any]
_ROLE_SETTINGS = ("input", "image", "output", "metadata", "skip")
#: Each lists columns, and becomes entries of `columns`.
COLUMN_SETTINGS = (*_ROLE_SETTINGS, "list")
#: A saved table has been through these already.
_SHAPING = ("rename", "chat", "combine", "where", "leave_out")


@dataclass(frozen=True)
class Target:
    spec: DatasetSpec
    options: RunOptions
    #: The version that `library:NAME` stands for, if no setting asks for something else.
    saved: Version | None = None
    #: Whether it is a data file that has no spec.
    is_bare: bool = False


def resolve(
    target: str,
    settings: Settings,
    store: Store,
    warn: Callable[[str], None],
    shown: Callable[[Path], str] = str,
) -> Target:
    """`target` is a spec file, a source or `library:NAME`. `shown` spells a path for a message."""
    if target.startswith(LIBRARY):
        version = store.open(target)
        # The table brings its saved roles and test source, and the seed stands for the artifact.
        last = last_spec_of(version)
        if settings and (
            unknown := last_run_of(version).spec.keys() - DatasetSpec.model_fields.keys()
        ):
            warn(f"{target} was saved with {quoted(sorted(unknown))}, which this release ignores.")
        kept = last.model_dump(exclude={"columns", "test_source", "artifact", *_SHAPING})
        spec = with_settings(kept | {"source": target, "seed": version.manifest.seed}, settings)
        return Target(
            spec, RunOptions(lock_path=_lock_of_key(spec.key)), None if settings else version
        )
    if is_spec_file(Path(target)):
        return _of_spec_file(Path(target), read_spec(Path(target)), settings, shown)
    bare = with_settings({"source": target}, settings)
    if (owner := _owner_of(bare, target, shown)) is None:
        is_named = "name" in settings
        lock_path = _lock_of_key(bare.key) if is_named else None
        return Target(bare, RunOptions(anonymous=not is_named, lock_path=lock_path), is_bare=True)
    warn(f"{target} has the spec {shown(owner[0])}, which is used.")
    return _of_spec_file(*owner, settings, shown)


def _of_spec_file(
    path: Path, written: DatasetSpec, settings: Settings, shown: Callable[[Path], str]
) -> Target:
    spec = with_settings(written.model_dump(), settings)
    is_other_dataset = spec.key.lower() != written.key.lower()
    options = RunOptions(
        spec_path=None if is_other_dataset else Path(shown(path)),
        lock_path=lock_beside(path),
        borrows_lock=is_other_dataset,
    )
    return Target(spec, options)


def spec_of_key(key: str) -> tuple[Path, DatasetSpec] | None:
    """The spec file in the datasets folder that publishes to this key."""
    for path, spec in read_specs(spec_files(datasets_folder())).items():
        if isinstance(spec, DatasetSpec) and spec.key.lower() == key.lower():
            return path, spec
    return None


def _lock_of_key(key: str) -> Path | None:
    """A dataset has one lock, whichever source is published to it."""
    found = spec_of_key(key)
    return lock_beside(found[0]) if found and found[1].lock else None


def _owner_of(
    bare: DatasetSpec, target: str, shown: Callable[[Path], str]
) -> tuple[Path, DatasetSpec] | None:
    """The spec of the dataset that a data file would publish to.

    Without its settings and its lock, the run could read or split that dataset's cases otherwise.
    """
    for path, spec in read_specs(spec_files(datasets_folder())).items():
        if isinstance(spec, BrokenSpec):
            if spec.stand_in.key.lower() == bare.key.lower():
                fix = "Fix the spec, or pass another " + argument("name") + f". {spec.error}"
                raise SpecError(f"{target} may belong to a spec that cannot be used. " + fix)
            continue
        if spec.key.lower() == bare.key.lower() and spec.source == bare.source:
            return path, spec
        if fold(target) in map(fold, (spec.name, spec.key)) and not Path(target).exists():
            raise SpecError(
                f"{target} is the name of a dataset. Name its spec, {shown(path)}, or its "
                f"latest version, {LIBRARY}{target}."
            )
    return None


def with_settings(values: dict[str, Any], settings: Settings) -> DatasetSpec:
    overrides = {key: value for key, value in settings.items() if key not in COLUMN_SETTINGS}
    for key in ("columns", "rename", "combine", "where", "leave_out", "keep"):
        if isinstance(entries := settings.get(key), Mapping):
            named = {fold(str(name)) for name in entries}
            others = {k: v for k, v in values.get(key, {}).items() if fold(k) not in named}
            overrides[key] = others | dict(entries)
    if "name" in settings and settings["name"] != values.get("name"):
        overrides.setdefault("key", None)
    if settings.keys() & COLUMN_SETTINGS:
        stated = parse_spec({"source": "-", "columns": (values | overrides).get("columns")}, "")
        overrides["columns"] = _columns(stated.model_dump()["columns"], settings)
    return parse_spec(values | overrides, "").relative_to(Path())


def _columns(stated: dict[str, dict[str, str]], settings: Settings) -> dict[str, dict[str, str]]:
    """The spec's columns, with each that a setting names moved to the end in its new role.

    An output that a setting names turns the spec's to skip.
    """
    columns = {fold(name): (name, column) for name, column in stated.items()}
    outputs = list(map(fold, settings.get("output", ())))
    for key, (name, column) in columns.items():
        if outputs and column["role"] == "output":
            columns[key] = (name, column | {"role": "skip"})
    roles: dict[str, str] = {}
    for setting in _ROLE_SETTINGS:
        role = "input" if setting == "image" else setting
        for name in settings.get(setting, ()):
            # Skipping all the outputs but the last answers the doubt about several.
            is_answer = role == "skip" and fold(name) in set(outputs) - set(outputs[-1:])
            if roles.setdefault(fold(name), role) != role and not is_answer:
                raise SpecError(
                    f"{name!r} is given as {roles[fold(name)]} and as {role}. Keep one."
                )
            _, before = columns.pop(fold(name), (name, {}))
            kind = {"type": "image"} if setting == "image" else {}
            columns[fold(name)] = (name, before | {"role": role} | kind)
    for name in settings.get("list", ()):
        spelling, before = columns.get(fold(name), (name, {"role": "input"}))
        columns[fold(name)] = (spelling, before | {"type": "list"})
    return dict(columns.values())
