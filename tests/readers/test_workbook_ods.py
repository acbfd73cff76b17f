"""OpenDocument spreadsheets, written by hand in the forms that the standard allows."""

import io
import zipfile

import pytest

from skynet_pipeline.errors import DataError, LimitError
from tests.readers.tables import read, rows
from tests.readers.test_workbook import doubt_of

NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "style")
)
HIDING = (
    '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
)


def cell(text, attributes='office:value-type="string"', before=""):
    return f"<table:table-cell {attributes}>{before}<text:p>{text}</text:p></table:table-cell>"


def typed(kind, value, shown):
    key = f"{kind}-value" if kind in ("date", "time", "boolean") else "value"
    return cell(shown, f'office:value-type="{kind}" office:{key}="{value}"')


def gap(columns):
    return f'<table:table-cell table:number-columns-repeated="{columns}"/>'


def row(*cells, attributes=""):
    content = "".join(each if each.startswith("<") else cell(each) for each in cells)
    return f"<table:table-row {attributes}>{content}</table:table-row>"


def sheet(*parts, name="S1", attributes=""):
    return f'<table:table table:name="{name}" {attributes}>{"".join(parts)}</table:table>'


def ods(*sheets):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {NAMESPACES}><office:automatic-styles>{HIDING}"
            f"</office:automatic-styles><office:body><office:spreadsheet>{''.join(sheets)}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return buffer.getvalue()


COMMENT = "<office:annotation><text:p>Check this</text:p></office:annotation>"
VALUES = {
    cell("007"): "007",
    cell('a<text:tab/>b<text:line-break/>c <text:s text:c="2"/>d'): "a\tb\nc   d",
    cell("one</text:p><text:p><text:span>t</text:span>wo &amp; 3"): "one\ntwo & 3",
    cell("plain", before=COMMENT): "plain",
    cell(
        "#N/A", 'table:formula="of:=NA()" office:value-type="string" office:string-value=""'
    ): "#N/A",
    typed("float", "4815", "4815"): "4815",
    typed("float", "3.3000000000000003", "3,3"): "3.3",
    typed("float", "0.333333333333333", "0.3333333333"): "0.333333333333333",
    typed("float", "-1200.5", "-1 200,50"): "-1200.5",
    typed("boolean", "true", "WAHR"): "TRUE",
    typed("date", "2024-01-05", "05.01.24"): "2024-01-05",
    typed("date", "2024-01-05T13:30:00", "05.01.24"): "2024-01-05 13:30:00",
    typed("time", "PT30H00M01S", "30:00"): "30:00:01",
}


def test_every_cell_is_exact():
    data = ods(sheet(row("q", "a"), *(row(f"q{n}", each) for n, each in enumerate(VALUES))))
    table = read(data, "a.ods")
    assert [a for _, a in rows(table)[1:]] == list(VALUES.values())
    assert not table.info.doubts


def test_repeated_and_merged_cells_fill_their_places():
    covered = f"<table:covered-table-cell>{COMMENT}<text:p>old</text:p></table:covered-table-cell>"
    table = read(
        ods(
            sheet(
                row(gap(1024), attributes='table:number-rows-repeated="2"'),
                row(gap(2), "q", "a", gap(16_000)),
                row(gap(2), cell("x", 'table:number-columns-repeated="2"')),
                row(gap(2), "one", cell("odd", 'table:number-rows-spanned="2"')),
                row(gap(2), "three", covered),
                row(gap(2), "again", "y", attributes='table:number-rows-repeated="2"'),
                row(gap(16_384), attributes='table:number-rows-repeated="1048000"'),
            )
        )
    )
    assert rows(table)[1:] == [["x", "x"], ["one", "odd"], ["three", "odd"], *[["again", "y"]] * 2]
    assert table.places["line"].to_list() == [4, 5, 6, 7, 8]


def test_what_is_hidden_or_formatted_is_treated_as_in_excel():
    data = ods(
        sheet(row("q", "a"), row("old", "x"), name="Old", attributes='table:style-name="off"'),
        sheet(
            '<table:table-column table:number-columns-repeated="2"/>',
            '<table:table-column table:visibility="collapse"/>',
            row("q", "a", "was"),
            row("one", typed("percentage", "0.25", "25 %"), "x"),
            row("two", "b", "x", attributes='table:visibility="collapse"'),
            row("three", "c", '<table:table-cell table:formula="of:=1+1"/>'),
        ),
    )
    table = read(data)
    assert {e.name: e.columns for e in table.info.doubts} == {
        "hidden_rows": (),
        "number_formats": ("a",),
        "uncalculated_formulas": ("was",),
    }
    assert table.info.incidental == ("was",)
    assert [e[1] for e in rows(read(data, numbers="shown", hidden_rows="skip"))[1:]] == [
        "25 %",
        "c",
    ]
    kept = read(data, numbers="stored", hidden_rows="keep")
    assert [each[1] for each in rows(kept)[1:]] == ["0.25", "b", "c"]


def test_repeats_past_a_limit_are_refused_before_they_are_expanded():
    wide = cell("x", 'table:number-columns-repeated="1000"')
    huge = sheet(row(wide, attributes='table:number-rows-repeated="999999999"'), name="Huge")
    with pytest.raises(LimitError, match="50 million"):
        read(ods(huge))
    data = ods(sheet(row("q", "a"), row("one", "x")), huge)
    first = doubt_of(read(data), "unreadable_sheet").options[0]
    assert not read(data, **first.keys).info.doubts


def test_a_damaged_file_is_refused():
    with pytest.raises(DataError, match="damaged"):
        read(ods("<table:table>"), "a.ods")
