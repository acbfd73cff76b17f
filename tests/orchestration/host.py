"""A Dagster project that holds the `project` fixture's datasets."""

from dataclasses import dataclass

import dagster as dg

from skynet_pipeline import build_definitions
from tests.project import Project, pairs

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def key(path):
    return dg.AssetKey.from_user_string(path)


def materialized(result):
    """Each materialisation of a run, by its asset."""
    events = result.get_asset_materialization_events()
    return {each.asset_key.to_user_string(): each.materialization for each in events}


def checks(result):
    return {each.check_name: each for each in result.get_asset_check_evaluations()}


def failure(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.error.to_string()


def rows(metadata_value):
    return [dict(record.data) for record in metadata_value.value.records]


@dataclass
class Host:
    project: Project
    instance: dg.DagsterInstance

    def dataset(self, cases=None, **keys):
        """The dataset `d`."""
        self.write(pairs(40) if cases is None else cases)
        self.project.spec("d", **({"source": "d.csv"} | keys))

    def write(self, cases):
        return self.project.write("datasets/d.csv", cases)

    def definitions(self, *assets, **own):
        datasets = build_definitions(self.project.folder / "datasets")
        return dg.Definitions.merge(datasets, dg.Definitions(assets, **own))

    def run(self, selection="*", *assets, config=None, succeeds=True, **own):
        job = dg.define_asset_job("chosen", selection)
        definitions = self.definitions(*assets, jobs=[job], **own)
        ops = {"ops": {"d__splits": {"config": config}}} if config else {}
        result = definitions.resolve_job_def("chosen").execute_in_process(
            QUIET | ops, self.instance, raise_on_error=False
        )
        assert result.success == succeeds, [
            each.step_failure_data.error.to_string() for each in result.get_step_failure_events()
        ]
        return result

    def is_in_sync(self, asset, parent):
        """The UI compares these two tags."""
        own, parents = (
            self.instance.get_latest_materialization_event(key(each)).asset_materialization.tags
            for each in (asset, parent)
        )
        return own[f"dagster/input_data_version/{parent}"] == parents["dagster/data_version"]

    @property
    def versions(self):
        return len(list(self.project.store.glob("d/versions/*.json")))

    @property
    def leftovers(self):
        """Data that a run left beside its note of the version."""
        return [path for path in self.project.store.glob("d/runs/*") if path.is_dir()]
