"""What a TARGET and the flags stand for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skynet_pipeline.cli.options import ROLE_FLAGS
from skynet_pipeline.cli.output import print_warning, short_path
from skynet_pipeline.errors import SpecError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import LIBRARY, DatasetSpec
from skynet_pipeline.spec.files import (
    SUFFIXES,
    BrokenSpec,
    datasets_folder,
    parse_spec,
    read_spec,
    read_specs,
    spec_files,
)
from skynet_pipeline.store.exported import options_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version

Flags = dict[str, Any]


@dataclass(frozen=True)
class Target:
    spec: DatasetSpec
    anonymous: bool = False
    #: The version that `library:NAME` stands for, if no flag asks for something else.
    saved: Version | None = None


def given(flags: Flags) -> Flags:
    return {key: value for key, value in flags.items() if value is not None and value != ()}


def resolve(target: str, flags: Flags, store: Store) -> Target:
    flags = given(flags)
    if target.startswith(LIBRARY):
        version = store.open(target)
        # The table brings its saved roles and test source, and the seed stands for the artifact.
        kept = version.spec.model_dump(exclude={"columns", "test_source", "artifact"})
        values = kept | {"source": target, "seed": version.manifest.seed, "ap": options_of(version)}
        return Target(_with_flags(values, flags), saved=None if flags else version)
    if Path(target).suffix.lower() in SUFFIXES:
        return Target(_with_flags(read_spec(Path(target)).model_dump(), flags))
    bare = spec_of_file(target, flags)
    if (owner := _owner_of(bare, target)) is None:
        return Target(bare, anonymous="name" not in flags)
    path, spec = owner
    print_warning(f"{target} has the spec {short_path(path)}, which is used.")
    return Target(_with_flags(spec.model_dump(), flags))


def spec_of_file(file: str, flags: Flags) -> DatasetSpec:
    return _with_flags({"source": file}, given(flags))


def _owner_of(bare: DatasetSpec, target: str) -> tuple[Path, DatasetSpec] | None:
    """The spec of the dataset that a data file would publish to.

    Without its settings, `stable` above all, the run would deal that dataset's cases anew.
    """
    for path, spec in read_specs(spec_files(datasets_folder())).items():
        if isinstance(spec, BrokenSpec):
            if spec.key == bare.key.lower():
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


def _with_flags(values: dict[str, Any], flags: Flags) -> DatasetSpec:
    overrides = {key: value for key, value in flags.items() if key not in ROLE_FLAGS}
    if "name" in flags and flags["name"] != values.get("name"):
        overrides["key"] = None
    columns = _columns(values.get("columns", {}), flags)
    return parse_spec(values | overrides | {"columns": columns}, "").relative_to(Path())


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
    return dict(columns.values())
