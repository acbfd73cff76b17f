"""What a TARGET and the flags stand for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skynet_pipeline.cli.options import COLUMN_FLAGS, MAPPING_FLAGS, ROLE_FLAGS
from skynet_pipeline.cli.output import print_warning, short_path
from skynet_pipeline.errors import SpecError
from skynet_pipeline.names import fold
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import (
    SUFFIXES,
    BrokenSpec,
    datasets_folder,
    lock_beside,
    parse_spec,
    read_spec,
    read_specs,
    spec_files,
)
from skynet_pipeline.store.last_run import last_run_of, last_spec_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import quoted

Flags = dict[str, Any]
#: A saved table has been through these already.
_SHAPING = ("rename", "chat", "where", "leave_out")


@dataclass(frozen=True)
class Target:
    spec: DatasetSpec
    options: RunOptions
    #: The version that `library:NAME` stands for, if no flag asks for something else.
    saved: Version | None = None
    #: Whether it is a data file that has no spec.
    is_bare: bool = False


def given(flags: Flags) -> Flags:
    return {key: value for key, value in flags.items() if value is not None and value != ()}


def resolve(target: str, flags: Flags, store: Store) -> Target:
    flags = given(flags)
    if target.startswith(LIBRARY):
        version = store.open(target)
        # The table brings its saved roles and test source, and the seed stands for the artifact.
        last = last_spec_of(version)
        if flags and (
            unknown := last_run_of(version).spec.keys() - DatasetSpec.model_fields.keys()
        ):
            print_warning(
                f"{target} was saved with {quoted(sorted(unknown))}, which this release ignores."
            )
        kept = last.model_dump(exclude={"columns", "test_source", "artifact", *_SHAPING})
        spec = with_flags(kept | {"source": target, "seed": version.manifest.seed}, flags)
        return Target(
            spec, RunOptions(lock_path=_lock_of_key(spec.key)), None if flags else version
        )
    if Path(target).suffix.lower() in SUFFIXES:
        return _of_spec_file(Path(target), read_spec(Path(target)), flags)
    bare = spec_of_file(target, flags)
    if (owner := _owner_of(bare, target)) is None:
        is_named = "name" in flags
        lock_path = _lock_of_key(bare.key) if is_named else None
        return Target(bare, RunOptions(anonymous=not is_named, lock_path=lock_path), is_bare=True)
    print_warning(f"{target} has the spec {short_path(owner[0])}, which is used.")
    return _of_spec_file(*owner, flags)


def _of_spec_file(path: Path, written: DatasetSpec, flags: Flags) -> Target:
    spec = with_flags(written.model_dump(), flags)
    is_other_dataset = spec.key.lower() != written.key.lower()
    options = RunOptions(
        spec_path=None if is_other_dataset else Path(short_path(path)),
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


def spec_of_file(file: str, flags: Flags) -> DatasetSpec:
    return with_flags({"source": file}, flags)


def _owner_of(bare: DatasetSpec, target: str) -> tuple[Path, DatasetSpec] | None:
    """The spec of the dataset that a data file would publish to.

    Without its settings and its lock, the run could read or split that dataset's cases otherwise.
    """
    for path, spec in read_specs(spec_files(datasets_folder())).items():
        if isinstance(spec, BrokenSpec):
            if spec.outline.key.lower() == bare.key.lower():
                raise SpecError(
                    f"{target} may belong to a spec that cannot be used. Fix the spec, or pass "
                    f"another --name. {spec.error}"
                )
            continue
        if spec.key.lower() == bare.key.lower() and spec.source == bare.source:
            return path, spec
        if fold(target) in map(fold, (spec.name, spec.key)) and not Path(target).exists():
            raise SpecError(
                f"{target} is the name of a dataset. Name its spec, {short_path(path)}, or its "
                f"latest version, {LIBRARY}{target}."
            )
    return None


def with_flags(values: dict[str, Any], flags: Flags) -> DatasetSpec:
    flags = given(flags)
    overrides = {key: value for key, value in flags.items() if key not in COLUMN_FLAGS}
    for key, form in MAPPING_FLAGS.items():
        if key in flags:
            usage = f"--{key.replace('_', '-')} {form}"
            overrides[key] = _with_assignments(values.get(key, {}), flags[key], usage)
    if "name" in flags and flags["name"] != values.get("name"):
        overrides["key"] = None
    columns = _columns(values.get("columns", {}), flags)
    return parse_spec(values | overrides | {"columns": columns}, "").relative_to(Path())


def _with_assignments(stated: dict[str, Any], texts: tuple[str, ...], form: str) -> dict[str, Any]:
    """The spec's mapping, in which the flags replace the entries that they name."""
    flagged: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name and equals):
            raise SpecError(f"{text!r} lacks a name or an equals sign. Write {form}.")
        flagged.setdefault(name, []).append(value)
    return {k: v for k, v in stated.items() if fold(k) not in map(fold, flagged)} | flagged


def _columns(stated: dict[str, dict[str, str]], flags: Flags) -> dict[str, dict[str, str]]:
    """The spec's columns, with each that a flag names moved to the end in its new role."""
    columns = {fold(name): (name, column) for name, column in stated.items()}
    flagged: dict[str, str] = {}
    for flag in ROLE_FLAGS:
        role = "input" if flag == "image" else flag
        for name in flags.get(flag, ()):
            if flagged.setdefault(fold(name), role) != role:
                raise SpecError(
                    f"{name!r} is given as {flagged[fold(name)]} and as {role}. Keep one."
                )
            _, before = columns.pop(fold(name), (name, {}))
            columns[fold(name)] = (
                name,
                before | {"role": role} | ({"type": flag} if flag == "image" else {}),
            )
    for name in flags.get("list", ()):
        spelling, before = columns.get(fold(name), (name, {"role": "input"}))
        columns[fold(name)] = (spelling, before | {"type": "list"})
    return dict(columns.values())
