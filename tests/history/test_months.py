"""The first days of each life of the `months` benchmark."""

import pytest

from benchmarks.months import LIVES, Oracle, Row

DAYS = 8


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("name", LIVES)
def test_daily_edits_neither_stop_a_run_nor_leak_into_test(project, name):
    outcome = LIVES[name].lived(DAYS, project.folder)
    assert outcome.faults == []
    assert outcome.day == DAYS


def test_the_oracle_sees_each_kind_of_move():
    oracle = Oracle()
    oracle.see(0, [Row("a", "My card?", "x"), Row("b", "A fee", "x")], [Row("c", "A loan", "x")])
    oracle.see(1, [Row("c", "A loan", "x")], [Row("b", "A fez", "x"), Row("d", "my  card", "x")])
    assert oracle.retired == {"c"}
    assert oracle.ids_that_entered_test == {"b": 1}
    assert oracle.trained_texts_in_test == {"my  card": 1}
