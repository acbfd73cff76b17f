"""Sketches and digests are stored, so the shortcuts that make them must not change them."""

import json
import struct
from collections import Counter
from hashlib import sha256

import numpy as np
import polars as pl
import pytest

from skynet_pipeline.history.sketches import GRAM_SPACE, SKETCH_GRAMS, InputTexts, sketches_of
from skynet_pipeline.table import column
from tests.project import sentence


def grams_of(text):
    multipliers = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F)
    text = f" {text} ".ljust(4)
    pieces = (zip(text[at : at + 4], multipliers, strict=True) for at in range(len(text) - 3))
    return {sum(ord(letter) * by for letter, by in piece) % 2**32 >> 14 for piece in pieces}


def test_a_sketch_takes_the_rarest_grams_of_each_input_even_where_cases_share_one():
    passages = [" ".join(sentence(f"{number} {at}") for at in range(6)) for number in range(20)]
    rows = [(sentence(f"question {number}"), passages[number % 20]) for number in range(60)]
    shares = np.random.RandomState(0).permutation(GRAM_SPACE) / GRAM_SPACE / 10

    made = sketches_of(InputTexts([pl.Series(field) for field in zip(*rows, strict=True)]), shares)

    for row, (size, sketch) in zip(rows, made.rows(), strict=True):
        ranked = [sorted(grams_of(text), key=shares.item) for text in row]
        assert size == sum(map(len, ranked))
        rarest = [gram for grams in ranked for gram in grams[: SKETCH_GRAMS // 2]]
        assert Counter(sketch) == Counter(rarest)


@pytest.mark.parametrize("piece_bytes", [1, 300, 2**22])
def test_digests_do_not_depend_on_how_much_is_hashed_at_a_time(monkeypatch, piece_bytes):
    monkeypatch.setattr(column, "_PIECE_BYTES", piece_bytes)
    texts = ["", "Київ", *(sentence(str(number)) for number in range(20))]
    cells = [text.encode() for text in texts]
    made = column.Column("text", pl.Series(texts))

    digests = [int.from_bytes(sha256(b"text\0" + cell).digest()[:8]) for cell in cells]
    assert made.digests().to_list() == digests
    lengths = struct.pack(f"<{len(cells)}q", *map(len, cells))
    whole = json.dumps(["text", False, True]).encode() + lengths + b"".join(cells)
    assert made.fingerprint() == sha256(whole).digest()
