"""Real replies, whose marks and verdicts are compared with people's."""

from collections import Counter

from benchmarks.judged import counts_of, questions_in


def test_marks_and_verdicts_on_trivia_are_those_that_people_give(shared, tmp_path):
    counts = Counter()
    for name in ("evouna_tq", "evouna_nq"):
        counts += counts_of(questions_in(shared / "judged" / f"{name}.jsonl"), tmp_path / name)
    assert counts["contradicted"] == 0
    assert counts["named"] >= 0.75 * counts["real"] > 0
    assert counts["settled"] >= 0.8 * counts["replies"]
    assert counts["agreed"] >= 0.93 * counts["settled"]
