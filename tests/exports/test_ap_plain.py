"""Plain ap cases go through polars. They must come out as they would one by one."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skynet_pipeline import ap_format
from skynet_pipeline.exports import ap
from skynet_pipeline.exports.ap_plain import count_plain, encode_plain
from skynet_pipeline.exports.model import File
from skynet_pipeline.pipeline.exporting import export_input_of
from skynet_pipeline.readers.ap import parse
from skynet_pipeline.store.library import Store

PIECES = [*map(chr, range(0x21)), *'"\\/{}:,aé😀\x7f\x85\xa0\u2028\u3000\ufeff', "\\n", '{"v":']
TEXTS = [f"{a}{b}" for a in PIECES for b in ("", "x", " ")]


def exported(project, *args):
    report = project.run(*args)
    return [Path(each).read_bytes() for each in report["exports"]["ap"]], report["checks"]


def are_plain(store):
    """Whether polars writes each split."""
    version = Store.at(store).open("a")
    dataset = export_input_of(version, version.spec)
    columns = dataset.sample_columns(shows_metadata=True)
    return [bool(encode_plain(e, columns, ap_format.MAX_BYTES)) for e in dataset.splits.values()]


@pytest.mark.parametrize(
    "answers",
    [[*TEXTS, '["a", "b"]', "[]", "1.50"], [0, -1, 2**63 - 1, None], [True, False, None]],
    ids=["text", "whole numbers", "true and false"],
)
def test_the_files_are_those_that_the_models_would_write(project, answers):
    others = [*TEXTS, "", None, None]
    rows = [
        {
            "q": f"{text}{n}{text}",
            'a "b"': others[n % len(others)],
            "c": [None, 7][n % 2],
            "expectedMode": "ANSWER_TEXT",
            "label": answers[n % len(answers)],
        }
        for n, text in enumerate(TEXTS * 2)
    ]
    roles = ("--input=q", '--input=a "b"', "--input=c", "--output=label", "--seed=1")
    arguments = (project.write("a.json", rows), *roles, "--leakage=off", "--no-skip-blank-outputs")
    by_polars = exported(project, *arguments, "--skip=expectedMode")
    assert are_plain(project.store) == [True] * 3
    # A column that states the mode, even the default one, sends each case through the models.
    files, checks = exported(project, *arguments, "--metadata=expectedMode", "--store=other")
    assert are_plain("other") == [False] * 3
    assert by_polars == (files, checks)
    counts = [len(parse(json.loads(each), len(each), "a.json").cases) for each in files]
    assert [ap.count_cases(File("a.json", each)) for each in files] == counts
    assert sum(counts) == len(rows)


texts = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
cases = st.fixed_dictionaries(
    {"question": texts, "expectedMode": st.sampled_from(["ANSWER_TEXT", "INSTRUCTION", "other"])},
    optional={
        "expectedAnswers": st.lists(texts, max_size=1),
        "inputFields": st.lists(st.fixed_dictionaries({"key": texts, "value": texts}), max_size=2),
    },
)


@settings(max_examples=600)
@given(st.lists(cases, min_size=1, max_size=2), st.integers(0, 300), st.sampled_from(["", *PIECES]))
def test_what_the_pattern_proves_valid_the_models_accept(cases, at, slip):
    lines = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in cases)
    text = ap_format.CASE_SEPARATOR.decode().join(lines)
    for each in (text, text[:at] + slip + text[at:], text[:at] + slip + text[at + 1 :]):
        if (count := count_plain(each.encode())) is not None:
            assert count == len([ap_format.checked_case(case) for case in json.loads(f"[{each}]")])
