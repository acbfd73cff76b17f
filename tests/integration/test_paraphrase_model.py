"""The search for paraphrases with the real model, which is downloaded if it is not cached."""

import json
import shutil

import polars as pl
import pytest

from skynet_pipeline.errors import DataError
from skynet_pipeline.paraphrases.model_files import DEFAULT_MODEL, find_model
from tests.paraphrases.searching import search

TESTS = ["Who painted the Mona Lisa?", "How can I reset my password?"]
OTHERS = ["When does the shop open?", "What should I do to reset my password?"]


def test_rewordings_of_gsm8k_are_found_behind_an_instruction(project, shared):
    def asked(questions):
        return [f"Solve this problem, and show each step. {each} Be brief." for each in questions]

    lines = (shared / "real" / "gsm8k_test.jsonl").read_bytes().splitlines()
    reworded = pl.read_csv(shared / "paraphrases" / "gsm8k_test_reworded.csv")
    train = pl.read_csv(shared / "paraphrases" / "gsm8k_train_questions.csv")["question"][:500]
    tests = asked(json.loads(lines[line - 1])["question"] for line in reworded["test_line"])
    others = asked([*reworded["question"][:200], *train])

    found = search(project, tests, others)
    assert sum(sought == len(tests) + seeker for seeker, sought, _ in found) >= 0.85 * 200
    assert sum(seeker >= 200 for seeker, _, _ in found) <= 0.02 * 200
    work = []
    assert search(project, tests, others, progress=work.append) == found
    assert work == ["looking for paraphrases"]


def test_a_cached_model_needs_no_download(project, monkeypatch):
    find_model(DEFAULT_MODEL, print)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert [row[:2] for row in search(project, TESTS, OTHERS)] == [(1, 3)]
    with pytest.raises(DataError, match="could not be downloaded"):
        search(project, TESTS, OTHERS, paraphrase_model="nobody/nothing")


def test_a_model_in_a_folder(project):
    files, folder = find_model(DEFAULT_MODEL, print), project.folder / "model"

    def refused(cause):
        with pytest.raises(DataError, match=cause):
            search(project, TESTS, OTHERS, paraphrase_model=folder)

    refused("is not a folder")
    folder.mkdir()
    refused("has no model.onnx")
    (folder / "model.onnx").write_text("no model")
    refused("has no tokenizer.json")
    shutil.copy(files.tokenizer, folder)
    refused("cannot be run")
    shutil.copy(files.network, folder / "model.onnx")
    assert [row[:2] for row in search(project, TESTS, OTHERS, paraphrase_model=folder)] == [(1, 3)]
