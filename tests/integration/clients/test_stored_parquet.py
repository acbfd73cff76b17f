import pytest

from tests.project import pairs

HUGGING_FACE = {"train": "train", "val": "validation", "test": "test"}


def at(report, code):
    return f"splits_path = {report['splits_path']!r}\n{code}"


@pytest.fixture
def without_test(project):
    project.write("few.csv", pairs(4))
    report = project.run("few.csv")
    assert report["counts"] == {"train": 3, "val": 1, "test": 0}
    return report


def test_hugging_face_finds_the_three_splits(client, quiz):
    code, _ = client.documented("Hugging Face datasets")
    seen = client.python(at(quiz.report, code), then="{k: list(v) for k, v in splits.items()}")
    counts = {HUGGING_FACE[split]: count for split, count in quiz.report["counts"].items()}
    assert {split: len(rows) for split, rows in seen.items()} == counts
    assert [{key: row[key] for key in quiz.cases[0]} for row in seen["test"]] == quiz.cases


def test_hugging_face_loads_a_dataset_with_an_empty_split(client, without_test):
    _, code = client.documented("Hugging Face datasets")
    seen = client.python(at(without_test, code), then="len(train), len(val)")
    assert seen == [3, 1]


def test_duckdb_finds_the_three_splits(client, quiz):
    [code] = client.documented("DuckDB")
    counts, rows = client.python(
        at(quiz.report, code),
        then="""counts, cases.filter("split = 'test'").select("id, input, expected").fetchall()""",
    )
    assert dict(counts) == quiz.report["counts"]
    assert rows == [list(case.values()) for case in quiz.cases]


def test_duckdb_reads_a_dataset_with_an_empty_split(client, without_test):
    [code] = client.documented("DuckDB")
    assert dict(client.python(at(without_test, code), then="counts")) == {"train": 3, "val": 1}
