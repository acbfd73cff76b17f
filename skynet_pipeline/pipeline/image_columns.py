"""Finding the columns of images, in a way that a clone with only the lock agrees with."""

from skynet_pipeline.cases.found_images import stays_text, with_images_found
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.pipeline.line_breaks import known_traits
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.image_files import ImageFiles
from skynet_pipeline.table.model import Table


def with_image_columns(run: Run, table: Table, roles: Roles | None) -> Table:
    """`roles` are the previous ones. A lock has no types, so its digests show what was read."""
    found = with_images_found(table, run.spec, roles, ImageFiles(run.spec, run.store))
    known = [*table.info.suggested_types, *(roles.images if roles else ())]
    if not (names := [name for name in found.info.suggested_types if name not in known]):
        return found
    try:
        history = PreviousHistory.of(run).locked
    except PipelineError:
        # Damage is reported where the history is needed.
        return found
    if history is None:
        return found
    as_text, as_images = (known_traits(run, each, history, roles) for each in (table, found))
    return table.with_notes(stays_text(names)) if as_text > as_images else found
