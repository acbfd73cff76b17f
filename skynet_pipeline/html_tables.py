"""Tables and paragraphs for a notebook. Whatever they are given stays text."""

from collections.abc import Iterable, Sequence
from html import escape


def block(*parts: str) -> str:
    # Jupyter would take the text between two dollar signs for mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def paragraph(text: str, bold: bool = False) -> str:
    return f"<p><strong>{escape(text)}</strong></p>" if bold else f"<p>{escape(text)}</p>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(_row("td", each) for each in rows)
    return f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
