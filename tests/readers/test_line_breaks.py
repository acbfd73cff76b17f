"""git changes the line breaks inside a CSV file's cells. The cases and their ids stay."""

from hashlib import sha256

import pytest

from tests.history.team import Checkout
from tests.project import csv_text, sentence

SPEC = "datasets/d.yaml"


def rows_with(*breaks, count=30):
    ends = [breaks[n % len(breaks)] for n in range(count)]
    return [
        {"the\ntext": sentence(n) + end + sentence(n + 100), "label": f"{'abc'[n % 3]}{end}x"}
        for n, end in enumerate(ends)
    ]


def ids_of(rows):
    digests = (sha256(b"the text\0" + row["the\ntext"].encode()).hexdigest() for row in rows)
    return [f"{digest[:16]}-1" for digest in digests]


def cloned(author, folder, autocrlf):
    author.commit()
    author.git("clone", "--config", f"core.autocrlf={autocrlf}", ".", folder)
    return Checkout(folder)


def split_ids(checkout):
    return [
        [case["id"] for case in checkout.cases("library:d", "--split", split)]
        for split in ("train", "val", "test")
    ]


@pytest.mark.parametrize("authors_autocrlf", ["true", "false"])
@pytest.mark.parametrize(
    ("row_end", "in_cells"), [("\n", "\n"), ("\r\n", "\r\n"), ("\r\n", "\n"), ("\n", "\r\n")]
)
def test_every_clone_has_the_same_cases(project, tmp_path, row_end, in_cells, authors_autocrlf):
    text = csv_text(rows_with(in_cells), lineterminator=row_end)
    author = Checkout.new(tmp_path / "author", text)
    author.git("config", "core.autocrlf", authors_autocrlf)
    author.run()
    assert [case["id"] for case in author.cases("library:d")] == ids_of(rows_with("\n"))
    for autocrlf in ("true", "false"):
        clone = cloned(author, tmp_path / autocrlf, autocrlf)
        clone.run("--frozen")
        assert clone.cases("library:d") == author.cases("library:d")
        assert split_ids(clone) == split_ids(author)


def test_a_tsv_cell_is_read_with_lf_and_a_json_value_as_it_is(project):
    rows = [{"q": "one\r\ntwo\rthree", "a": "x"}]
    tsv = project.write("a.tsv", csv_text(rows, delimiter="\t"))
    assert project.cases(tsv)[0]["input"] == {"q": "one\ntwo\rthree"}
    assert project.cases(project.write("a.json", rows))[0]["input"] == {"q": rows[0]["q"]}


def with_history_of(rows, folder):
    """JSON keeps CRLF in a cell, and so gives the history that earlier releases made of a CSV."""
    author = Checkout.new(folder, rows, source="d.json")
    author.write("datasets/d.json", rows)
    author.git("add", "datasets")
    author.run()
    author.configure()
    return author


@pytest.mark.parametrize(
    ("breaks", "authors_autocrlf"),
    [(["\r\n"], "true"), (["\r\n"], "false"), (["\r\n", "\n", "\n"], "false")],
)
def test_a_history_made_with_crlf_keeps_its_ids(project, tmp_path, breaks, authors_autocrlf):
    rows = rows_with(*breaks)
    author = with_history_of(rows, tmp_path / "author")
    author.git("config", "core.autocrlf", authors_autocrlf)
    before = split_ids(author)
    clones = [cloned(author, tmp_path / each, each) for each in ("true", "false")]
    for checkout in (author, *clones):
        assert checkout.run("--frozen")["changes"]["edited"] == 0
        assert split_ids(checkout) == before
        assert [case["id"] for case in checkout.cases("library:d")] == ids_of(rows)


def test_such_a_history_grows_and_scores_from_a_file_with_lf(project, tmp_path):
    author = with_history_of(rows_with("\r\n"), tmp_path / "author")
    author.lock.unlink()
    author.save(csv_text(rows_with("\n", count=33), lineterminator="\n"))
    changes = author.run()["changes"]
    assert [changes[kind] for kind in ("added", "edited", "relabelled", "moved")] == [3, 0, 0, 0]
    pairs = zip(ids_of(rows_with("\r\n", count=33)), rows_with("\n", count=33), strict=True)
    author.write("r.csv", [{"id": id_, "prediction": row["label"]} for id_, row in pairs])
    assert author.lines("score", "d", "r.csv", "--json")[0]["results"][0]["mean"] == 1
