"""Reading a dataset's cases before its build begins, while something else is starting up."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from skynet_pipeline.errors import PipelineError
from skynet_pipeline.pipeline.build import Progress, build
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.reruns import unchanged_result
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.pipeline.sources import find_sources
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store


@dataclass(frozen=True)
class ReadAhead:
    stamps: list[str] | None
    result: BuildResult | None

    @classmethod
    def of(cls, spec: DatasetSpec, store: Store, options: RunOptions, progress: Progress) -> Self:
        stamps = _stamps(spec, store)
        if stamps is None or unchanged_result(spec, store, options):
            return cls(stamps, None)
        return cls(stamps, build(spec, store, options, "cases", progress))

    def if_current(self, spec: DatasetSpec, store: Store) -> BuildResult | None:
        """None if a source has been written since."""
        return self.result if self.result and self.stamps == _stamps(spec, store) else None


def _stamps(spec: DatasetSpec, store: Store) -> list[str] | None:
    with suppress(PipelineError):
        return [each.stamp() for each in find_sources(spec, store)]
    return None
