from collections import Counter
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

from skynet_pipeline import load
from tests.orchestration.host import checks, failure, key, materialized, rows
from tests.project import pairs


def test_a_split_shows_its_version_seed_path_rows_and_roles(host):
    host.dataset(seed=2**62 + 1)
    shown = materialized(host.run())["d/val"].metadata
    val = load("d").val

    assert (shown["version"].value, shown["status"].value) == (1, "published")
    assert shown["seed"].value == str(2**62 + 1)
    assert pl.read_parquet(Path(shown["path"].value).read_bytes()).equals(val)
    assert shown["dagster/row_count"].value == 6
    assert [row["id"] for row in rows(shown["preview"])] == val["id"].head(5).to_list()
    columns = {each.name: each.description for each in shown["dagster/column_schema"].value.columns}
    assert (columns["input.text"], columns["expected.label"]) == ("Role: input.", "Role: output.")


def test_even_a_small_split_shows_its_class_balance(host):
    host.dataset(pairs(20))
    shown = materialized(host.run())
    for split in ("train", "val", "test"):
        labels = Counter(case["expected"]["label"] for case in load("d").cases(split))
        balance = rows(shown[f"d/{split}"].metadata["class_balance"])
        assert {row["class"]: int(row["cases"]) for row in balance} == labels


def test_column_lineage_leads_back_to_the_column_as_the_file_spells_it(host):
    host.dataset(columns={"TEXT": "input", "label": "output"})
    shown = materialized(host.run())

    def origins(path, column):
        deps = shown[path].metadata["dagster/column_lineage"].value.deps_by_column[column]
        return [(dep.asset_key, dep.column_name) for dep in deps]

    assert origins("d/train", "input.TEXT") == [(key("d/cases"), "input.TEXT")]
    assert origins("d/cases", "input.TEXT") == [(key("d/table"), "text")]


@pytest.mark.parametrize("runs", [1, 2])
def test_no_page_shows_a_test_case_or_a_case_that_leaks_one(host, runs):
    twins = [{"text": each["text"] + "!", "label": each["label"]} for each in pairs(10)]
    host.dataset(pairs(10) + twins, stratify_by="text", seed=1, leakage="warn")
    result = [host.run() for _ in range(runs)][-1]
    shown = materialized(result) | checks(result)
    assert not shown["leakage"].passed
    assert rows(shown["leakage"].metadata["rows"])[0]["test case"].startswith("row ")

    for case in load("d").cases("test"):
        for secret in (case["id"], case["input"]["text"].rstrip("!")):
            assert [path for path, page in shown.items() if secret in repr(page)] == []
    for path in ("d/table", "d/cases", "d/train"):
        assert len(rows(shown[path].metadata["preview"])) == 5
    checked = {each.asset_key.path[-1] for each in result.get_asset_check_evaluations()}
    assert not checked & {"train", "val", "contract_samples"}


def test_a_label_that_only_a_test_case_has_is_counted_but_not_named(host):
    host.dataset(cases := pairs(40))
    host.run()
    cases[load("d").test["row"][0] - 1]["label"] = "unheard-of"
    host.write(cases)
    shown = materialized(host.run())
    assert "unheard-of" not in repr(shown)
    assert sum(int(row["cases"]) for row in rows(shown["d/test"].metadata["class_balance"])) == 6


@pytest.mark.parametrize(
    ("selection", "keys"),
    [(["d/table", "d/cases"], {}), ("*", {"leakage": "off"}), ("*", {"min_pairs": 50})],
    ids=["not split", "not audited", "refused"],
)
def test_no_case_is_shown_until_it_is_known_to_be_safe(host, selection, keys):
    host.dataset(**keys)
    shown = materialized(host.run(selection, succeeds="min_pairs" not in keys))
    assert shown["d/table"].metadata["dagster/row_count"].value == 40
    assert not any(each["text"] in repr(shown) for each in pairs(40))


def test_no_copy_of_a_test_case_is_shown_when_there_are_too_many_to_list(host):
    host.dataset(pairs(2) * 40, leakage="warn")
    shown = repr(materialized(host.run()))
    assert not any(case["input"]["text"] in shown for case in load("d").cases("test"))


def test_an_unchanged_run_still_says_how_the_version_differs_from_the_one_before(host):
    host.dataset()
    host.run()
    host.write(pairs(60))
    for status, added in (("published", 3), ("unchanged", 0), ("unchanged", 0)):
        shown = materialized(result := host.run())["d/test"].metadata
        log = " ".join(each.message for each in host.instance.all_logs(result.run_id))
        assert ("publishes version 2" in log) == (status == "published")
        assert ("finds nothing new, and keeps version 2" in log) == (status == "unchanged")
        assert shown["status"].value == status
        assert shown["changes"].value.startswith("20 added since version 1; test has changed")
        assert shown["added"].value == added


def test_a_change_that_was_published_outside_dagster_is_plotted_once(host):
    host.dataset()
    host.run()
    host.write(pairs(60))
    host.project.run()
    assert [materialized(host.run())["d/test"].metadata["added"].value for _ in range(2)] == [3, 0]


def test_an_ignored_seed_is_told_on_each_split_for_as_long_as_it_is_ignored(host):
    host.dataset()
    assert "warnings" not in materialized(host.run())["d/test"].metadata
    host.dataset(seed=7)
    for _ in range(2):
        shown = materialized(host.run())
        for split in ("train", "val", "test"):
            assert "the seed 7 moves no case" in shown[f"d/{split}"].metadata["warnings"].value


def test_a_missing_source_is_named_on_its_check(host):
    host.dataset()
    host.run()
    (host.project.folder / "datasets/d.csv").unlink()
    result = host.run(succeeds=False)
    assert "d.csv" in failure(result)
    check = dg.AssetCheckKey(key("d/table"), "source_limits")
    latest = host.instance.get_latest_asset_check_evaluation_record(check)
    assert (latest.run_id, latest.status.name) == (result.run_id, "FAILED")
    assert "d.csv" in latest.evaluation.metadata["message"].value


def test_a_failed_check_shows_the_rows_at_fault_and_the_fix(host):
    host.dataset([*pairs(20), {"text": "forgotten", "label": ""}])
    shown = checks(host.run(succeeds=False))["blank_outputs"].metadata
    assert [row["place"] for row in rows(shown["rows"])] == ["row 22"]
    assert "set `skip_blank_outputs: true` in the spec" in shown["message"].value
    assert shown["count"].value == 1
    host.project.spec("d", source="d.csv", skip_blank_outputs=True)
    assert checks(host.run())["blank_outputs"].passed


def test_an_empty_split_has_its_schema_and_no_preview(host):
    host.dataset([{"task": "Write a slogan"}])
    shown = materialized(host.run())["d/test"].metadata
    assert (shown["dagster/row_count"].value, "preview" in shown) == (0, False)
    assert shown["dagster/column_schema"].value.columns[-1].name == "input.task"


def test_a_table_that_is_cut_short_says_so(host):
    host.dataset(pairs(150) * 2, leakage="warn")
    shown = checks(host.run())["leakage"].metadata
    command = shown["rows_shown"].value.split("`")[1].split()[1:]
    pairs_saved = len(host.project.lines(*command, "--json"))
    assert len(rows(shown["rows"])) == 20
    assert shown["rows_shown"].value.startswith(f"The first 20 of {pairs_saved}.")
