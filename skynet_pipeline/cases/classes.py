"""Telling class labels from free-text answers."""

import polars as pl

from skynet_pipeline.cases.model import Cases

_MOST_CLASSES, _LONGEST_LABEL = 1_000, 80
#: Of labels, few occur once. Of answers such as numbers, many do, however much others repeat.
_MOST_LONE_SHARE = 0.4


def classes_of(cases: Cases) -> pl.Series | None:
    """The `stratify_by` values, else the outputs if they are labels."""
    return cases.frame["stratify_by"] if "stratify_by" in cases.frame else labels_of(cases)


def labels_of(cases: Cases) -> pl.Series | None:
    """The outputs, if they are short and repeat as labels do."""
    output = cases.output
    return output.text if output and are_labels(output.text) else None


def are_labels(texts: pl.Series) -> bool:
    if texts.n_unique() > min(_MOST_CLASSES, len(texts) / 2):
        return False
    counts = texts.alias("label").value_counts()
    lone = int((counts["count"] == 1).sum())
    is_long = (counts["label"].str.len_chars() > _LONGEST_LABEL).sum() * 2 > counts.height
    return not (is_long or (lone > 5 and lone > _MOST_LONE_SHARE * counts.height))
