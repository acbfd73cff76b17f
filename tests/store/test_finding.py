"""With no store named, every folder of a project uses the same one."""

import warnings
from contextlib import chdir

import pytest

import skynet_pipeline as sp
from skynet_pipeline.errors import PipelineWarning
from tests.project import pairs


def split_in(folder, rows):
    """The dataset, and whether Python said that its history is new."""
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder), warnings.catch_warnings(record=True, action="always") as caught:
        data = sp.split(rows, name="d")
    said = [str(each.message) for each in caught if each.category is PipelineWarning]
    return data, any("a new history begins" in each for each in said)


def texts(data, *splits):
    return {text for name in splits for text in data.flat(name)["text"]}


@pytest.mark.parametrize("marker", [".git/HEAD", "pyproject.toml"])
@pytest.mark.parametrize("order", [(".", "notebooks"), ("notebooks", "."), ("a/b", "notebooks")])
def test_a_call_from_another_folder_continues_the_history(project, marker, order):
    project.write(marker, "")
    project.write("notebooks/datasets/raw.csv", pairs(3))
    first, is_first_new = split_in(project.folder / order[0], pairs(60))
    second, is_second_new = split_in(project.folder / order[1], pairs(70)[::-1])
    assert (is_first_new, is_second_new, second.version) == (True, False, 2)
    assert not texts(first, "train", "val") & texts(second, "test")
    assert list(project.folder.rglob("skynet_store")) == [project.store]


def test_commands_find_the_specs_and_the_store_from_below(project):
    project.write("datasets/d.csv", pairs(30))
    project.spec("d", source="d.csv", exports=[])
    with chdir(project.write("notebooks/e.csv", pairs(30, 100)).parent):
        assert project.run()["version"] == 1
        project.cli("init", "e.csv")
        assert sp.load("d").version == 1
    assert [each["status"] for each in project.lines("run", "--json")] == ["unchanged", "published"]


def test_a_store_in_the_working_folder_wins(project):
    split_in(project.folder, pairs(30))
    (project.folder / "notebooks/skynet_store").mkdir(parents=True)
    data, is_new = split_in(project.folder / "notebooks", pairs(40))
    assert (data.version, is_new, sp.load("d").version) == (1, True, 1)


@pytest.mark.parametrize("marker", [".git/HEAD", "pyproject.toml"])
def test_the_store_of_a_folder_above_the_project_is_not_taken(project, marker):
    split_in(project.folder, pairs(30))
    project.write(f"inner/{marker}", "")
    assert split_in(project.folder / "inner/notebooks", pairs(30))[1]
    assert (project.folder / "inner/skynet_store").is_dir()


def test_a_store_in_a_folder_that_all_users_share_is_not_taken(project):
    split_in(project.folder / "tmp", pairs(30))
    (project.folder / "tmp").chmod(0o1777)
    assert split_in(project.folder / "tmp/mine", pairs(30))[1]
