"""`split`, and what a Python user does with its result."""

import datetime
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import skynet_pipeline as sp
from skynet_pipeline.errors import PipelineError, PipelineWarning
from tests.project import REPOSITORY, check, pairs, sentence

pytestmark = [
    pytest.mark.usefixtures("project"),
    pytest.mark.filterwarnings("ignore::skynet_pipeline.errors.PipelineWarning"),
]
SPLITS = ("train", "val", "test")
ROLES = {"input": "text", "output": "label"}
LIBRARIES = {
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "pandas": pd.DataFrame,
    "arrow": pa.Table.from_pylist,
    "dicts": list,
}


def split(rows, name="d", **keys):
    return sp.split(rows, name=name, **(ROLES | keys))


def homes(data):
    return {case["id"]: name for name in SPLITS for case in data.cases(name)}


def rows_of(data):
    """By their text, without their ids."""
    rows = (row for name in SPLITS for row in data.flat(name).drop("id").to_dicts())
    return {row["text"]: row for row in rows}


def refusal(call, *args, **keys):
    with pytest.raises(PipelineError) as caught:
        call(*args, **keys)
    assert not re.search(r"--[a-z]", str(caught.value))
    return str(caught.value)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_frame_is_split_as_the_command_splits_its_file(project, library):
    project.run(project.write("file.csv", pairs(60)), "--stratify-by", "label")
    data = split(LIBRARIES[library](pairs(60)), stratify_by="label")
    for name in SPLITS:
        assert data.cases(name) == project.cases("library:file", "--split", name)
        assert sp.load("d").cases(name) == data.cases(name)


def test_cases_keep_their_splits_in_any_order_and_library():
    def rows(count):
        day = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
        return [
            row | {"n": n or None, "at": day + datetime.timedelta(n), "tags": ["x", str(n)]}
            for n, row in enumerate(pairs(count))
        ]

    known, order = {}, np.random.default_rng(0)
    for step, make in enumerate(LIBRARIES.values()):
        shuffled = list(order.permutation(rows(40 + step)))
        now = homes(split(make(shuffled), input=["text", "n", "at", "tags"]))
        assert len(now) == 40 + step
        assert known.items() <= now.items()
        known = now


def test_the_same_frame_is_no_new_version_and_a_changed_one_is():
    assert [split(pairs(count)).version for count in (30, 30, 31)] == [1, 1, 2]


def test_another_frame_under_the_name_is_a_large_change(project):
    store = project.folder / "my store"
    first = split(pairs(40), store=store)
    message = refusal(split, pairs(40, start=100), store=store)
    assert "large_change" in message
    assert "`accept=True`" in message
    assert homes(eval(re.search(r"`(load.*?)`", message)[1], {"load": sp.load})) == homes(first)
    assert split(pairs(40, start=100), store=store, accept=True).version == 2


def test_calls_at_once_each_read_their_own_frame():
    frames = [pairs(30, start=100 * n) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda rows: split(rows, accept=True), frames))
    assert [set(rows_of(each)) for each in results] == [{r["text"] for r in f} for f in frames]
    assert sorted(each.version for each in results) == [1, 2, 3, 4]


def test_a_lock_keeps_the_splits_without_the_store(project, monkeypatch):
    first = homes(split(pairs(40), lock="d.lock"))
    monkeypatch.setenv("SKYNET_PIPELINE_LOCK_SECRET", (project.store / ".secrets/lock").read_text())
    assert first.items() <= homes(split(pairs(44)[::-1], lock="d.lock", store="other")).items()
    assert "without `frozen=True`" in refusal(split, pairs(46), lock="d.lock", frozen=True)


def test_a_contradiction_is_settled_as_its_message_says():
    held_out = split(pairs(60)).flat("test")["text"][0]
    pinned = [row | {"part": "train" * (row["text"] == held_out)} for row in pairs(60)]
    assert "`retire=True`" in refusal(split, pinned, split_column="part")
    assert held_out in split(pinned, split_column="part", retire=True).flat("train")["text"]
    assert split(pinned, split_column="part", resplit=True).version == 3


def test_each_option_of_a_doubt_can_be_pasted():
    rows = [row | {"label": ""} if n < 2 else row for n, row in enumerate(pairs(30))]
    options = re.findall(r"(?m)^  To .*: (\w+=.*)$", refusal(split, rows))
    sizes = {
        len(homes(eval(f"split(rows, name='d{n}', {each})", {"split": split, "rows": rows})))
        for n, each in enumerate(options)
    }
    assert sizes == {28, 30}


def test_a_doubt_about_roles_offers_arguments():
    rows = [{"x": sentence(n), "y": sentence(n + 99), "z": sentence(n + 999)} for n in range(20)]
    first = re.search(r"(?m)^  To .*: (input=.*)$", refusal(sp.split, rows, name="d"))[1]
    assert len(homes(eval(f"sp.split(rows, name='d', {first})", {"sp": sp, "rows": rows}))) == 20


def test_nothing_is_exported_unless_it_is_asked_for(project):
    def exported():
        return {each.name for each in project.store.glob("d/exports/*/*") if each.is_dir()}

    split(pairs(30))
    assert exported() == set()
    split(pairs(30), exports="jsonl")
    assert [name.partition("-")[0] for name in exported()] == ["jsonl"]


def test_paths_specs_and_a_test_frame(project):
    project.write("a.csv", pairs(20))
    project.write("b.csv", pairs(20, start=20))
    assert sp.split(Path("a.csv")).name == "a"
    assert "`name='a'`" in refusal(sp.split, project.write("sub/a.csv", pairs(21)))
    assert len(homes(sp.split(["a.csv", "b.csv"], name="both"))) == 40
    spec = project.spec("mine", source="../b.csv", fractions="0.5/0.25/0.25")
    assert len(sp.split(spec).train) == 10
    assert spec.with_suffix(".lock").exists()
    data = split("a.csv", test_source=pd.DataFrame(pairs(5, start=50)))
    assert set(data.flat("test")["text"]) == {row["text"] for row in pairs(5, start=50)}


def test_warnings_point_at_the_call():
    split(pairs(30))
    with pytest.warns(PipelineWarning) as caught:
        split(pairs(30), seed=5)
    [note] = [each for each in caught if "moves no case" in str(each.message)]
    assert "`resplit=True`" in str(note.message)
    assert note.filename == __file__


@pytest.mark.parametrize(
    ("source", "keys", "says"),
    [
        (pairs(9), {"name": None}, "needs a name"),
        (pairs(9), {"test_size": 0.2}, "Did you mean 'fractions'"),
        (pairs(9), {"inputs": "text"}, "Did you mean 'input'"),
        (pairs(9), {"input": "txet"}, "'text'"),
        (pairs(9), {"output": ["label", "text"]}, "as input and as output"),
        (pairs(9), {"output": pd.Series(["a"])}, "not their values"),
        (pairs(9), {"lock": True}, "takes a path"),
        (pairs(9), {"fractions": (0.5, 0.1, 0.1)}, "sum to 1"),
        ([], {}, "no columns"),
        (np.zeros((3, 2)), {}, "numpy.ndarray. Give a path"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "more than one column called 'a'"),
        ([{1: "a", "1": "b"}], {}, "more than one column called '1'"),
        ([{"text": object()}], {}, "column 'text' has a value that cannot be read"),
        ([{"text": "\ud83d"}], {}, "surrogate"),
    ],
)
def test_wrong_arguments_are_refused(project, source, keys, says):
    assert says in refusal(split, source, **keys)
    assert not (project.store / "d").exists()


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_spec_points_a_frame_to_split(library):
    with pytest.raises(ValueError, match=r"skynet_pipeline\.split"):
        sp.DatasetSpec(source=LIBRARIES[library](pairs(3)))


def test_dicts_keep_every_value():
    values = [1, "1", True, 2.5, [1, "a"], {"k": None}, {"other": [{}]}, 2**70, None]
    rows = [row | {"any": values[n % 9]} for n, row in enumerate(pairs(150))]
    rows[-1]["late"] = "here"
    for keys in ({"metadata": ["any", "late"]}, {"name": "unnamed"}):
        found = rows_of(split(rows, **keys))
        assert [repr(found[row["text"]]) for row in rows] == [
            repr(row | {"late": row.get("late")}) for row in rows
        ]


def test_what_pandas_holds_is_read_as_it_was_meant():
    frame = pd.DataFrame(pairs(3), index=pd.Index([7, 8, 9], name="ticket"))
    frame["label"] = frame["label"].astype("category")
    frame[0] = [1, None, 3]
    frame["share"] = np.array([0.1, np.nan, 1], "float32")
    frame["at"] = pd.to_datetime(["2026-01-02 03:04:05", None, None])
    frame["mixed"] = pd.array([np.int64(1), pd.NA, "x"], dtype=object)
    data = split(frame, id_column="ticket")
    assert set(homes(data)) == {"7", "8", "9"}
    first, second, _ = (rows_of(data)[text] for text in frame["text"])
    assert repr(list(first.values())[2:]) == repr(["a", 1, 0.1, "2026-01-02 03:04:05", 1])
    assert list(second.values())[2:] == ["b", None, None, None, None]


@pytest.mark.parametrize(
    ("change", "columns"),
    [
        (lambda frame: frame.sample(frac=1, random_state=0), ["text", "label"]),
        (lambda frame: frame.set_index("text", drop=False), ["text", "label"]),
        (lambda frame: frame.set_index(["label", "text"]), ["label", "text"]),
        (lambda frame: frame.rename(index="k{}".format), ["__index_level_0__", "text", "label"]),
        (lambda frame: frame.assign(id=5), ["text", "label", "id_2"]),
    ],
)
def test_flat_has_the_id_and_then_the_users_columns(change, columns):
    data = split(change(pd.DataFrame(pairs(20))))
    flat = data.flat("train").to_pandas()
    assert list(flat) == ["id", *columns]
    assert list(flat["id"]) == [case["id"] for case in data.cases("train")]


def test_flat_keeps_own_ids_and_lists_and_leaves_out_what_is_skipped():
    rows = [row | {"id": n, "tags": [str(n)], "secret": 1} for n, row in enumerate(pairs(30))]
    flat = split(rows, id_column="id", skip="secret").flat("train")
    assert flat.schema["tags"] == pl.List(pl.String)
    assert [row | {"secret": 1} for row in flat.to_dicts()] == [rows[n] for n in flat["id"]]


def test_numbered_columns_and_long_integers():
    numbered = pd.DataFrame(pairs(20)).set_axis([0, 1], axis=1)
    assert split(numbered, input=0, output=1, stratify_by=1).flat("val").columns == ["id", "0", "1"]
    long = pl.DataFrame(pairs(20)).with_columns(pl.Series("n", [2**70] * 20, pl.Int128))
    assert split(long, name="long").flat("val")["n"][0] == 2**70


def test_images_are_read_from_the_working_folder(project):
    project.write("a.png", (REPOSITORY / "datasets/photos/01.png").read_bytes())
    data = split([row | {"photo": "a.png"} for row in pairs(9)], image="photo")
    assert data.flat("train")["photo"][0].startswith("data:image/png")


@pytest.mark.parametrize(
    "form",
    [
        lambda ids, said: said,
        lambda ids, said: np.array(said),
        lambda ids, said: pl.Series(said),
        lambda ids, said: pd.Series(said),
        lambda ids, said: pd.Series(said, index=ids)[::-1],
        lambda ids, said: dict(zip(ids[::-1], said[::-1], strict=True)),
        lambda ids, said: pd.DataFrame({"id": ids, "prediction": said}).set_index("id"),
        lambda ids, said: pa.table({"id": ids, "prediction": said}),
    ],
)
def test_predictions_are_scored_in_the_form_they_come_in(form):
    data = split(pairs(40), fractions=(0.5, 0.25, 0.25))
    test = data.flat("test")
    said = ["zzz"] * 3 + test["label"].to_list()[3:]
    assert data.score({"nb": form(test["id"].to_list(), said)}).results[0].mean == 0.7


def test_predictions_that_could_belong_elsewhere_are_refused():
    data = split(pairs(40), fractions=(0.5, 0.25, 0.25))
    said = data.flat("val")["label"].to_list()
    assert "split='val'" in refusal(data.score, said)
    assert data.score(said, split="val").results[0].mean == 1
    assert "split='train'" in refusal(data.score, said * 2)
    assert "predict_proba" in refusal(data.score, np.zeros((10, 3)))
    assert "Sort it" in refusal(data.score, pd.Series(said)[::-1], split="val")


def test_score_names_its_own_arguments():
    data = split(pairs(40))
    test, val = (data.flat(name).rename({"label": "prediction"}) for name in ("test", "val"))
    assert "`partial=True`" in refusal(data.score, test[1:])
    assert "`split='val'`" in refusal(data.score, val)
    assert "`id_column=`" in refusal(data.score, test.drop("id"))


def test_a_notebook_shows_tables_with_no_markup_and_no_test_case():
    rows = [{"<i>": sentence(n), "label": sentence(n + 500)} for n in range(40)]
    data = split(rows, name="<b>d", input="<i>")
    test = data.flat("test")
    variants = {"<script>": test["label"], "wrong": test["<i>"]}
    shown = data._repr_html_() + data.score(variants)._repr_html_()
    tags = {"div", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", shown)) == tags
    assert f"<td>test</td><td>{len(test)}</td>" in shown
    assert f"<td>&lt;script&gt;</td><td>{len(test)}</td><td>100.0%</td>" in shown
    assert not [text for text in (*test["<i>"], *test["label"]) if text[:13] in shown]


def test_the_users_text_is_left_alone():
    typed = "use --accept and `leakage: warn` in the spec (--x) {0}"
    rows = [{"text": sentence(n), typed: "a"} for n in range(9)]
    with pytest.raises(PipelineError) as caught:
        sp.split(rows, name="d", output="text", skip=typed)
    assert str(caught.value).endswith(f"The columns are 'text', {typed!r}; name one with `input=`.")


def test_a_saved_finding_is_worded_for_whoever_reads_it(project):
    path = project.write("a.csv", pairs(40))
    sp.split(path, stable=False, seed=1)
    with pytest.warns(PipelineWarning, match="Take `stable=False` out"):
        data = sp.split(path, stable=False, seed=2)
    assert "Take `stable=False` out" in " ".join(
        data.score(data.flat("test")["label"], split="test").warnings
    )
    (shown,) = project.lines("library", "show", "a", "--json")
    assert "Take `stable: false` out" in check(shown, "test_history")["message"]


def test_a_rerun_words_the_notes_of_the_commands_run(project):
    project.write("a.csv", pairs(40))
    project.cli("run", project.spec("a", source="../a.csv"))
    spec = project.spec("a", source="../a.csv", seed=5)
    for _ in range(2):
        assert "in the spec and run once with --resplit," in project.cli("run", spec).stderr
    with pytest.warns(PipelineWarning, match="in every call, and run once with `resplit=True`,"):
        sp.split(spec)


def test_split_imports_neither_dagster_nor_pandas(project):
    code = f"""
import sys, skynet_pipeline as sp
sp.split({pairs(20)!r}, name="d").flat("train")
print([name for name in ("dagster", "click", "pandas") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"


def test_the_manuals_examples_run(project, capsys):
    project.write("intents.csv", [{"text": e["text"], "category": e["label"]} for e in pairs(90)])
    page, names = (REPOSITORY / "docs" / "python.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(code, names)
    assert "If it is meant, run once with `accept=True`." in capsys.readouterr().out
    assert [each.variant for each in names["scores"].results] == ["commonest", "first word"]
    assert names["data"].version == 2


def test_a_page_is_that_of_the_command(project):
    data = sp.split(pairs(60), name="a", input="text", output="label")
    rows = [{"id": id_, "prediction": "a"} for id_ in (*data.val["id"], *data.test["id"])]
    project.cli("report", "a", f"x={project.write('x.csv', rows).name}", "--to=command.html")
    data.page({"x": "x.csv"}).save("python.html")
    assert (project.folder / "python.html").read_bytes() == (
        project.folder / "command.html"
    ).read_bytes()
    assert not [text for text in data.flat("test")["text"] if text in data.page().html]
