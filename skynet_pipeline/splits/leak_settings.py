"""What `leakage: drop` leaves out of a split, and why `leakage: prevent` can leave no test."""

from difflib import SequenceMatcher

import numpy as np

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.errors import DataError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Ints
from skynet_pipeline.splits.model import TEST
from skynet_pipeline.splits.similarity.inputs import Inputs, compared_fields
from skynet_pipeline.wording import counted, shortened

_SAMPLE_CASES, _SAMPLE_CHARACTERS = 10, 1_000


def dropped_cases(cases: SourceCases, spec: DatasetSpec, split: Ints) -> dict[int, str]:
    """The position of each train or val case that is a near-duplicate of test, with the reason."""
    if spec.leakage != "drop":
        return {}
    pairs = Inputs.of_cases(cases, spec).matches(split != TEST, split == TEST, 1).pairs
    places = cases.take(pairs["sought"]).places()
    return {
        at: f"`leakage: drop` leaves it out, as a near-duplicate of the test case in {place}"
        for at, place in zip(pairs["seeker"], places, strict=True)
    }


def emptied_test(cases: SourceCases, spec: DatasetSpec, labels: Ints) -> DataError:
    """`labels` says which unit each case is in."""
    crowd = cases.take(np.flatnonzero(labels == np.bincount(labels).argmax()))
    sample = crowd.take(np.linspace(0, len(crowd) - 1, _SAMPLE_CASES).astype(np.int64))
    fields = compared_fields(sample, spec)
    shared = max((_shared_text(each.text.to_list()) for each in fields), key=len).strip()
    return DataError(
        f"`leakage: prevent` would leave test empty, because {counted(len(crowd), 'case')} must "
        f"stay together. They share the text {shortened(shared, 200)!r}. Move such text out of "
        "the inputs, name the inputs that tell cases apart with `compare` (--compare), or raise "
        "`similarity` (--similarity)."
    )


def _shared_text(texts: list[str]) -> str:
    shared = texts[0][:_SAMPLE_CHARACTERS]
    for text in texts[1:]:
        matcher = SequenceMatcher(None, shared, text[: 2 * _SAMPLE_CHARACTERS], autojunk=False)
        start, _, size = matcher.find_longest_match()
        shared = shared[start : start + size]
    return shared
