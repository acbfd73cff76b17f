"""The estimates and comparisons that `score` gives for some variants' values."""

from skynet_pipeline.arrays import Ints
from skynet_pipeline.scoring.measures import Measure
from skynet_pipeline.scoring.measuring import Evidence, measured
from skynet_pipeline.scoring.scores import Comparison
from skynet_pipeline.scoring.statistics import Sample


def compare(samples: list[Sample], units: Ints, measure: Measure) -> list[Comparison]:
    return measured([Evidence(measure, units, samples, samples)], measure.name)[0].comparisons
