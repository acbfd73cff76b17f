"""Plain ap cases go through polars. They must come out as they would one by one."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skynet_pipeline import ap_format
from skynet_pipeline.exports import ap
from skynet_pipeline.exports.ap_plain import count_plain, encode_plain

PIECES = [*map(chr, range(0x21)), *'"\\/{}:,aé😀\x7f\x85\xa0\u2028\u3000\ufeff', "\\n", '{"v":']
TEXTS = [f"{a}{b}" for a in PIECES for b in ("", "x", " ")]


def exported(project, *args):
    report = project.run(*args)
    return [Path(each).read_bytes() for each in report["exports"]["ap"]], report["checks"]


@pytest.mark.parametrize(
    "answers",
    [[*TEXTS, '["a", "b"]', "[]", "1.50"], [0, -1, 2**63 - 1, None], [True, False, None]],
    ids=["text", "whole numbers", "true and false"],
)
def test_the_files_are_those_that_the_models_would_write(project, monkeypatch, answers):
    others = [*TEXTS, "", None, None]
    rows = [
        {
            "q": f"{text}{n}{text}",
            'a "b"': others[n % len(others)],
            "c": [None, 7][n % 2],
            "label": answers[n % len(answers)],
        }
        for n, text in enumerate(TEXTS * 2)
    ]
    roles = ("--input=q", '--input=a "b"', "--input=c", "--output=label")
    arguments = (project.write("a.json", rows), *roles, "--leakage=off", "--no-skip-blank-outputs")
    quick = []

    def noted(*args):
        quick.append(encode_plain(*args))
        return quick[-1]

    monkeypatch.setattr(ap, "encode_plain", noted)
    by_polars = exported(project, *arguments)
    assert len(quick) == 3
    assert all(quick)
    monkeypatch.setattr(ap, "encode_plain", lambda *args: None)
    monkeypatch.setattr(ap, "count_plain", lambda cases: None)
    assert by_polars == exported(project, *arguments, "--store=other")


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
