"""What a review workbook's cells cannot say. The export writes it to a very hidden sheet."""

import base64
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from skynet_pipeline import ap_format
from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.review.cells import Kind
from skynet_pipeline.record import Record
from skynet_pipeline.spec import ColumnSpec

SPLITS = ("train", "val", "test")
RECORD_SHEET, FINDINGS_SHEET, LEAKS_SHEET = "skynet-pipeline", "findings", "leaks"
#: The sheets that hold no cases.
OTHER_SHEETS = (RECORD_SHEET, FINDINGS_SHEET, LEAKS_SHEET)
_FIRST_CELL = "review workbook, format 1"
_CHUNK = 30_000


class ReviewColumn(Record):
    name: str
    #: None for a column that is not shown, whose values are all in the record.
    header: str | None
    spec: ColumnSpec
    kind: Kind
    #: What an empty cell stands for.
    blank: str | None


class ReviewCase(NamedTuple):
    id: str
    row: int
    #: Tells the row that was written from an edited copy of it.
    checksum: int
    #: The values that their cells may not give back exactly, by the position of their column.
    exact: dict[int, Any]


class ReviewSheet(Record):
    name: str
    split: str
    cases: list[ReviewCase]


class ReviewRecord(Record):
    dataset: str
    case_header: str
    id_header: str
    notes_header: str
    columns: list[ReviewColumn]
    sheets: list[ReviewSheet]
    #: Whether --split or --sample left cases out.
    is_partial: bool
    is_unlabelled: bool
    #: Whether the test split came from a `test_source`.
    holds_test_source: bool
    #: What the spec's `sheet` named in the source that the cases came from.
    source_sheets: tuple[str, ...]
    ap: ap_format.Header | None
    chat: str | None

    def cells(self) -> list[str]:
        """In base64, which no spreadsheet program changes when it saves."""
        # A search for repeats finds none in an image, and takes several times as long.
        has_images = any(each.spec.type == "image" for each in self.columns)
        strategy = zlib.Z_HUFFMAN_ONLY if has_images else zlib.Z_DEFAULT_STRATEGY
        packer = zlib.compressobj(strategy=strategy)
        packed = packer.compress(self.model_dump_json().encode()) + packer.flush()
        text = base64.b64encode(packed).decode()
        return [_FIRST_CELL, *(text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK))]

    @classmethod
    def of_cells(cls, cells: Iterable[str]) -> Self:
        try:
            first, *chunks = cells
            if first != _FIRST_CELL:
                raise ValueError
            packed = base64.b64decode("".join(chunks))
            data = zlib.decompressobj().decompress(packed, limits.MAX_BYTES)
            return cls.model_validate_json(data)
        except (ValueError, zlib.error):
            raise DataError(
                f"its hidden sheet {RECORD_SHEET!r} was changed, or a newer release wrote it. "
                "Export the workbook again, and paste the corrected rows into that one."
            ) from None
