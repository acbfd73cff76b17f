"""YAML, whose rows are found as those of JSON are, unless it holds promptfoo's tests."""

from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.json.reader import table_of_documents
from skynet_pipeline.readers.json.text import check_depth
from skynet_pipeline.readers.text import choose_encoding, open_text
from skynet_pipeline.readers.yaml.promptfoo import rows_of_tests
from skynet_pipeline.readers.yaml.text import documents
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.layouts import roles_of_tests
from skynet_pipeline.table.model import Source, Table


def read(data: bytes, source: Source, settings: ReadSettings) -> Table:
    encoding, encoding_note = choose_encoding(data, settings.encoding)
    found, notes = [], [encoding_note, "YAML"]
    for document in documents(open_text(data, encoding).read()):
        found.append(document)
        limits.check_records(len(found), settings)
    if not found:
        raise DataError("it is empty. Add a list of cases.")
    check_depth(found)
    if len(found) == 1 and (rows := rows_of_tests(found[0], settings, notes)):
        settings = settings.model_copy(update={"records": ()})
        table = table_of_documents([rows], source, settings, notes, is_lines=False)
        return table.with_info(suggested_roles=roles_of_tests(table.names))
    return table_of_documents(found, source, settings, notes, is_lines=len(found) > 1)
