"""Searching a few texts for paraphrases."""

import numpy as np

from skynet_pipeline.paraphrases.search import find_paraphrases
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store


def search(project, tests, others, may_write=True, progress=lambda work: None, **keys):
    """The rows that are found. The test cases come first."""
    rows = [{"text": text, "label": str(at)} for at, text in enumerate([*tests, *others])]
    columns = {"text": "input", "label": "output"}
    spec = DatasetSpec(source=project.write("cases.csv", rows), columns=columns, **keys)
    store = Store.at()
    cases = build(spec, store, RunOptions(), "cases").cases
    is_test = np.arange(len(cases)) < len(tests)
    dataset = store.dataset(spec.key)
    return find_paraphrases(cases, is_test, spec, dataset, may_write, progress).rows()
