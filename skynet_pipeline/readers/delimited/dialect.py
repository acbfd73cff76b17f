"""Lines of text to rows of cells.

The parser is the standard library's, in strict mode. polars cannot read a stray quote, a row with
an extra cell or CR line ends, and pyarrow lets an unclosed quote swallow the rest of the file.
So polars gets only the files that `well_formed` has proved to have none of these.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import islice
from typing import Any

from skynet_pipeline.readers import limits
from skynet_pipeline.spec import Quoting

SAMPLE_ROWS = 200
#: The usual separators, and their names.
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
#: Gives a file's lines from the first, each time that it is called.
Lines = Callable[[], Iterable[str]]


def _own_csv_module() -> Any:
    """The limit on a cell's size belongs to the module, and the host's must stay as it is."""
    spec: Any = find_spec("_csv")
    spec.loader.exec_module(module := module_from_spec(spec))
    module.field_size_limit(limits.MAX_BYTES - 1)
    return module


csv = _own_csv_module()
_PARSER_OPTIONS: dict[Quoting, dict[str, Any]] = {
    "double": {},
    "single": {"quotechar": "'"},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE, "quotechar": None},
}


@dataclass(frozen=True)
class Dialect:
    """How a file is written."""

    separator: str
    quoting: Quoting = "double"
    comment: str | None = None
    #: Whether the file is typed `a, b`, where a quote after the space still opens a cell.
    is_padded: bool = False

    @property
    def is_ambiguous(self) -> bool:
        """Whether the separator is a character that the quoting needs."""
        return self.separator in _PARSER_OPTIONS[self.quoting].values()

    def rows(
        self, lines: Iterable[str], strict: bool = True, comment_rows: list[int] | None = None
    ) -> Iterator[list[str]]:
        """A comment line gives an empty row, and its number is added to `comment_rows`."""
        if self.comment is None:
            return self._parsed(lines, strict)
        found = [] if comment_rows is None else comment_rows
        return self._parsed_around_comments(lines, strict, self.comment, found)

    def sample(self, lines: Iterable[str]) -> list[list[str]]:
        """The first rows that are not blank, whatever is wrong with their quotes."""
        rows = self.rows(lines, strict=False)
        return list(islice((row for row in rows if "".join(row).strip()), SAMPLE_ROWS))

    def without_spaces_after_quotes(self, text: str) -> str:
        """The text, with `"a" ,b` as `"a",b`. Whatever is inside the quotes stays as it is."""
        if self.quoting != "double" or self.separator == " ":
            return text
        ends = rf"{re.escape(self.separator)}\r\n"
        padding = " *" if self.is_padded else ""
        return re.sub(rf'(?<![^{ends}])({padding}"(?:[^"]++|"")*+") *+(?![^{ends}])', r"\1", text)

    def _parsed(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        if self.quoting == "backslash":
            # The parser drops every backslash, so one that escapes nothing is doubled first.
            backslash = re.compile(rf'(\\["\\{re.escape(self.separator)}])|\\')
            lines = (backslash.sub(lambda found: found[1] or "\\\\", line) for line in lines)
        rows: Iterator[list[str]] = csv.reader(
            lines,
            delimiter=self.separator,
            strict=strict,
            skipinitialspace=self.is_padded,
            **_PARSER_OPTIONS[self.quoting],
        )
        return rows

    def _parsed_around_comments(
        self, lines: Iterable[str], strict: bool, comment: str, comment_rows: list[int]
    ) -> Iterator[list[str]]:
        rows_read, starts_row = 0, True

        # The parser asks for one line at a time, so a line that it asks for before it has
        # finished a row is inside a quoted cell.
        def blanked() -> Iterator[str]:
            nonlocal starts_row
            for line in lines:
                is_comment = starts_row and line.startswith(comment)
                starts_row = False
                if is_comment:
                    comment_rows.append(rows_read + 1)
                yield "\n" if is_comment else line

        for row in self._parsed(blanked(), strict):
            rows_read, starts_row = rows_read + 1, True
            yield row
