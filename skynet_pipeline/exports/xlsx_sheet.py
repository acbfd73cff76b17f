"""A sheet whose every cell is text."""

import re
from collections.abc import Sequence
from typing import Any

from xlsxwriter.worksheet import Worksheet

from skynet_pipeline.readers.review_cells import fitted

_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class _EscapingWorksheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(data: Any) -> Any:
        """XlsxWriter's own misses an escape that overlaps another, as in `_x005F_x0041_`."""
        if not isinstance(data, str):
            return data
        return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", data)


class TextSheet:
    """Takes rows in order, under a frozen header."""

    def __init__(self, book: Any, name: str, header: Sequence[str], widths: Sequence[int]) -> None:
        self.sheet, self.rows = book.add_worksheet(name, _EscapingWorksheet), 0
        self.sheet.freeze_panes(1, 0)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        # With the text format and the quote prefix, `=1+1` and `007` stay text when they are typed.
        body = {"num_format": "@", "text_wrap": True, "valign": "top"}
        for at, width in enumerate(widths):
            self.sheet.set_column(at, at, width, book.add_format(body))
        self.style = book.add_format({"quote_prefix": True, "bold": True, "bottom": 1})
        self.add(header)
        self.style = book.add_format({"quote_prefix": True, **body})

    def add(self, cells: Sequence[str]) -> None:
        for at, text in enumerate(cells):
            if text:
                self.sheet.write_string(self.rows, at, fitted(text), self.style)
        self.rows += 1
