"""The periods of a split in time order."""

from skynet_pipeline.spec.section import Section


class Windows(Section):
    test: str
    val: str | None = None
