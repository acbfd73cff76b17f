"""`build_definitions` as a Dagster component."""

from typing import Any

import dagster as dg
from pydantic import BaseModel, Field

from skynet_pipeline.errors import SpecError
from skynet_pipeline.orchestration.factory import build_definitions, definitions_of
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.spec.files import BrokenSpec, parse_spec


class _ScaffoldParams(BaseModel):
    source: str = Field("cases.csv", description="The data file, relative to the new folder.")


class _Scaffolder(dg.Scaffolder[_ScaffoldParams]):
    @classmethod
    def get_scaffold_params(cls) -> type[_ScaffoldParams]:
        return _ScaffoldParams

    def scaffold(self, request: dg.ScaffoldRequest[_ScaffoldParams]) -> None:
        spec = {"name": request.target_path.name, "source": request.params.source}
        # This is not marked public, but it is the call that Dagster's guide to components gives.
        dg.scaffold_component(request, {"spec": spec})


@dg.scaffold_with(_Scaffolder)
class DatasetComponent(dg.Component, dg.Model, dg.Resolvable):
    """Checked train, val and test splits from a spreadsheet of evaluation cases."""

    spec: str | dict[str, Any] = Field(
        description="The keys of a spec, or the path of a spec file or of a folder of them. "
        "Paths are relative to this file."
    )
    store: str | None = Field(
        None,
        description="A folder, relative to this file, or a URL. Default: $SKYNET_PIPELINE_STORE.",
    )

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        folder, store = context.path, self.store
        if store and "://" not in store:
            store = str(folder / store)
        if isinstance(self.spec, str):
            return build_definitions(folder / self.spec, store=store)
        try:
            spec = parse_spec(self.spec, str(folder / "defs.yaml"))
        except SpecError as error:
            name = str(self.spec.get("name") or folder.name)
            broken = BrokenSpec.of(name, str(error), self.spec)
            return definitions_of([(broken, RunOptions())], store)
        # One defs.yaml can hold several components, so the lock is named after the dataset.
        options = RunOptions(lock_path=folder / f"{spec.key}.lock")
        return definitions_of([(spec.relative_to(folder), options)], store)
