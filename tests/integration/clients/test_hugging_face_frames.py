"""`split` on real Hugging Face datasets."""

import sysconfig

from tests.project import REPOSITORY, pairs

# The client's environment has `datasets`, and borrows this package and what it lacks from ours.
SCRIPT = f"""
import sys, warnings
sys.path += [{str(REPOSITORY)!r}, {sysconfig.get_path("purelib")!r}]
import datasets, skynet_pipeline as sp
from skynet_pipeline.errors import PipelineError

whole = datasets.Dataset.from_list({pairs(40)!r}).class_encode_column("label")
whole = whole.add_column("tags", [[0, 1]] * 39 + [[1, -1]])
whole = whole.cast_column("tags", datasets.List(datasets.ClassLabel(names=["x", "y"])))

def rows(source, name):
    data = sp.split(source, name=name, input="text", output="label")
    every = [row for split in ("train", "val", "test") for row in data.flat(split).rows()]
    return sorted(row[1:] for row in every)

some = whole.select(range(10, 40)).shuffle(seed=1).filter(lambda row: row["label"] != 0)
found = [rows(some, "plain"), rows(some.with_format("numpy"), "numpy")]
try:
    sp.split(datasets.DatasetDict(train=whole), name="dict")
except PipelineError as error:
    found.append(str(error))
splits = datasets.DatasetDict(train=whole.select(range(30)), test=whole.select(range(30, 40)))
kept = sp.split(splits["train"], test_source=splits["test"], name="k", input="text", output="label")
found.append(sorted(kept.flat("test")["text"]))
"""


def test_a_dataset_gives_the_rows_and_the_class_names_that_it_shows(client):
    plain, formatted, refusal, test = client.python(SCRIPT, then="found")
    rows = [[row["text"], row["label"], ["x", "y"]] for row in pairs(40)]
    assert plain == formatted == sorted(row for row in rows[10:] if row[1] != "a")
    assert 'test_source=splits["test"]' in refusal
    assert test == sorted(row[0] for row in rows[30:])
