"""The search and its cache, with a stand-in for the model that counts words."""

import sys
import zlib
from hashlib import sha256

import numpy as np
import pytest

from skynet_pipeline.errors import DataError
from skynet_pipeline.spec.files import read_spec
from tests.paraphrases.searching import search
from tests.project import pairs, sentence

OTHERS = [sentence(number) for number in range(30)]
TESTS = [sentence(100), " ".join(reversed(OTHERS[3].split()))]
FOUND = [(1, 5, 1.0)]


@pytest.fixture
def embedded(monkeypatch):
    texts = []

    class WordCounts:
        def __init__(self, name, progress):
            self.name = name

        def digest(self, text):
            return sha256((self.name + text).encode()).digest()

        def embed(self, text):
            texts.append(text)
            words = [zlib.crc32(word.encode()) % 512 for word in text.split()]
            counts = np.bincount(words, minlength=512)
            return (counts / np.linalg.norm(counts)).astype(np.float16)

    monkeypatch.setattr("skynet_pipeline.paraphrases.search.Model", WordCounts)
    return texts


def test_a_rerun_embeds_only_new_cases(project, embedded):
    assert search(project, TESTS, OTHERS) == FOUND
    embedded.clear()
    assert search(project, TESTS, [*OTHERS, sentence(50)]) == FOUND
    assert embedded == [sentence(50)]


def test_the_cache_drops_old_texts_and_is_rebuilt_when_damaged(project, embedded):
    path = project.store / "cases" / "vectors.bin"
    search(project, TESTS, [sentence(number) for number in range(200, 230)])
    size = path.stat().st_size
    search(project, TESTS, OTHERS)
    whole = path.read_bytes()
    assert len(whole) == size
    for damaged in (b"", whole[:-99], whole[:2000] + b"damage" + whole[2006:]):
        path.write_bytes(damaged)
        assert search(project, TESTS, OTHERS) == FOUND
        assert path.read_bytes() == whole


def test_a_preview_writes_nothing(project, embedded):
    assert search(project, TESTS, OTHERS, may_write=False) == FOUND
    assert not project.store.exists()


@pytest.mark.parametrize("bare", [0, 1])
def test_an_instruction_is_not_embedded(project, embedded, bare):
    texts = [f"Read this with care.\n{text}\nAnswer in a word." for text in TESTS + OTHERS]
    assert search(project, texts[:2], texts[2:] + [sentence(50)] * bare) == FOUND
    assert embedded[:32] == TESTS + OTHERS


def test_few_cases_and_many_copies(project, embedded):
    assert search(project, TESTS, OTHERS[3:4]) == [(1, 2, 1.0)]
    assert search(project, TESTS, []) == []
    assert search(project, TESTS, OTHERS + OTHERS[3:4] * 20) == FOUND


def test_the_library_keeps_working(project, embedded):
    project.run(project.write("cases.csv", pairs(40)))
    search(project, TESTS, OTHERS)
    project.cli("library", "verify")
    project.cli("library", "rename", "cases", "other")
    assert (project.store / "other" / "vectors.bin").exists()
    project.cli("library", "delete", "other", "--yes")
    assert not (project.store / "other").exists()


def test_a_missing_extra_names_the_fix(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(DataError, match=r'pip install "\.\[paraphrases\]"'):
        search(project, TESTS, OTHERS)


def test_a_folder_is_taken_from_the_spec_and_a_name_stays(project):
    def model(text):
        return read_spec(project.spec("a", source="a.csv", paraphrase_model=text)).paraphrase_model

    folder = project.write("datasets/models/small/model.onnx", "").parent
    assert model("models/small") == model("./models/small") == str(folder)
    assert model("models") == str(folder.parent)
    assert model("owner/name") == "owner/name"
