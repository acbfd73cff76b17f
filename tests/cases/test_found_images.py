import base64
import json
import random
import shutil

import pytest

import skynet_pipeline as sp
from skynet_pipeline.errors import PipelineError, PipelineWarning

QUESTIONS = ("What animal is this?", "Which colour is the largest shape?", "Is it day or night?")


def picture(number):
    return b"\x89PNG\r\n\x1a\n" + random.Random(number).randbytes(60)


def uri(number):
    return "data:image/png;base64," + base64.b64encode(picture(number)).decode()


def album(project, name="image", count=40, path="img/{}.png", saved=None):
    """Three rows for each picture, of which the last names a copy of its file."""
    rows = []
    for number in range(count):
        stems = (number, number, f"copy{number * 7 + 3}")
        for stem, question in zip(stems, QUESTIONS, strict=True):
            if saved is None or number < saved:
                project.write("in/" + path.format(stem), picture(number))
            rows.append({name: path.format(stem), "question": question, "answer": f"a{number % 3}"})
    return project.write("in/a.json", rows)


def exported(project, form, pattern):
    project.cli("export", "a", "--format", form, "--to", "out")
    (path,) = (project.folder / "out").rglob(pattern)
    return [json.loads(line) for line in path.read_text().splitlines()]


def sent_pictures(project, split):
    lines = exported(project, "chat", f"*{split}*.chat.jsonl")
    parts = [part for line in lines for part in line["messages"][0]["content"]]
    assert not any(".png" in part.get("text", "") for part in parts)
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    assert len(urls) == len(lines)
    return set(urls)


def test_with_no_setting_no_test_picture_is_in_train_and_chat_sends_the_picture(project):
    project.run(album(project))
    train, val, test = (sent_pictures(project, each) for each in ("train", "val", "test"))
    assert test
    assert not test & (train | val)
    assert train | val | test == set(map(uri, range(40)))


@pytest.mark.parametrize("name", ["file", "path", "filename", "scan", "image_id", "x", "תמונה"])
@pytest.mark.parametrize("path", ["my img/{}.PNG", "img/{}"])
def test_paths_to_images_are_images_under_any_name(project, name, path):
    first = project.cases(album(project, name, 3, path))[0]
    assert first["input"] == {name: uri(0), "question": QUESTIONS[0]}


def test_an_input_that_is_named_without_a_type_is_read_as_images(project):
    flags = ("--input=image", "--output=answer")
    assert project.cases(album(project, count=3), *flags)[0]["input"] == {"image": uri(0)}


@pytest.mark.parametrize(
    ("name", "cell", "is_image"),
    [
        ("input", uri, True),
        ("input", "https://example.invalid/{}.jpg?w=3".format, True),
        ("image", "https://example.invalid/{}".format, True),
        ("input", "https://example.invalid/{}".format, False),
        ("image", "img/{}.png".format, False),
    ],
)
def test_data_uris_and_image_urls_are_images_but_other_names_are_text(
    project, name, cell, is_image
):
    rows = [{name: cell(number), "answer": f"a{number % 2}"} for number in range(40)]
    project.run(project.write("a.json", rows))
    content = exported(project, "chat", "*test*.chat.jsonl")[0]["messages"][0]["content"]
    assert ('"image_url"' in json.dumps(content)) == is_image


def test_paths_that_are_no_input_or_are_typed_as_text_stay_text(project):
    path = album(project, count=3, saved=1)
    (case, *_) = project.cases(path, "--input=question", "--output=image")
    assert "img/0.png" in json.dumps(case["expected"])
    columns = {"image": {"role": "input", "type": "text"}, "answer": "output"}
    spec = project.spec("a", source=str(path), columns=columns)
    assert project.cases(spec, "--input=question")[0]["input"]["image"] == "img/0.png"


def test_many_missing_files_are_a_doubt_whose_flags_leave_those_rows_out(project):
    path = album(project, count=4, saved=2)
    flags = project.doubts(path)["unread_images"]["options"][0]["flags"]
    cases = project.cases(path, *flags)
    assert [case["input"]["image"] for case in cases] == [uri(0)] * 3 + [uri(1)] * 3
    assert cases[0]["input"]["question"] == QUESTIONS[0]


def test_files_outside_the_sources_folder_are_a_doubt_and_are_not_read(project):
    project.write("in/keep", "")
    path = album(project, count=3, path="../img/{}.png")
    assert list(project.doubts(path)) == ["unread_images"]
    assert uri(0) not in project.cli("preview", path, "--json", code=1).output


@pytest.mark.parametrize("has_store", [True, False])
@pytest.mark.parametrize("type_", ["text", "image"])
def test_a_published_dataset_keeps_its_ids_and_splits(project, type_, has_store):
    def spec(image):
        columns = {"image": image, "question": "input", "answer": "output"}
        return project.spec("a", source=str(path), columns=columns)

    path = album(project)
    project.run(spec({"role": "input", "type": type_}))
    before = exported(project, "jsonl", "*test*.jsonl")
    shutil.rmtree(project.folder / "out")
    if not has_store:
        shutil.rmtree(project.store)
    project.run(spec("input"))
    assert exported(project, "jsonl", "*test*.jsonl") == before


def test_a_dataset_published_as_text_is_told_so_and_can_start_over_with_images(project):
    path = album(project)
    (project.folder / "in/img").rename(project.folder / "away")
    project.run(path)
    (project.folder / "away").rename(project.folder / "in/img")
    assert "'image' stays text" in json.dumps(project.preview(path))
    project.run(path, "--image=image", "--input=question", "--output=answer", "--resplit")
    project.run(path)
    assert not sent_pictures(project, "test") & sent_pictures(project, "train")


def test_python_words_the_doubt_as_arguments_that_answer_it(project):
    path = album(project, count=80, saved=40)
    with pytest.raises(PipelineError, match="image='image', input='question', output='answer'"):
        sp.split(path)
    with pytest.warns(PipelineWarning):
        sp.split(path, image="image", input="question", output="answer")
    assert sent_pictures(project, "test") < set(map(uri, range(40)))


def test_a_review_workbook_gives_back_pictures_that_are_too_long_for_a_cell(project):
    path = album(project)
    large = picture(0) + random.Random(0).randbytes(40_000)
    project.write("in/img/0.png", large)
    project.run(path)
    project.cli("export", "a", "--format=xlsx", "--to=out")
    images = [case["input"]["image"] for case in project.cases("out/a-review.xlsx")]
    assert images.count("data:image/png;base64," + base64.b64encode(large).decode()) == 2
