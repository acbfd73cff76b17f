"""Columns of images whose type no one has given, known by a sample of their cells."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol

from skynet_pipeline.cases.images import image_value
from skynet_pipeline.cases.roles import Roles, assign_roles
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import ANSWERS, Kind, kind_of, words_of
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import quoted

#: `unusable` is an image file that is there, but may not or cannot be embedded.
_Form = Literal["embedded", "url", "unusable", "text"]
_SAMPLE_SIZE = 50
#: The share of images that makes a column certain, and the share that raises a doubt.
_NEARLY_ALL, _SOME = 0.9, 0.1
_EXTENSION = r"\.(png|jpe?g|gif|webp|bmp|tiff?|avif|heic)"
_FILE_NAME = re.compile(rf"(?i).*{_EXTENSION}")
_IMAGE_URL = re.compile(rf"(?i)https?://[^\s/]+/[^\s?#]*{_EXTENSION}([?#]\S*)?")
_URL = re.compile(r"(?i)https?://\S+")
_PATH = re.compile(r"\S+[/\\]\S+")
_IMAGE_WORDS = {"image", "img", "photo", "picture", "screenshot"}


class Files(Protocol):
    """The files that the cells of a source name."""

    def read(self, source: Source, cell: str) -> bytes: ...

    def exists(self, source: Source, cell: str) -> bool: ...


@dataclass(frozen=True)
class _Sample:
    column: Column
    #: By position in the table.
    forms: dict[int, _Form]

    def share(self, *forms: _Form) -> float:
        return sum(form in forms for form in self.forms.values()) / max(len(self.forms), 1)

    @property
    def is_certain(self) -> bool:
        return self.share("embedded", "url") >= _NEARLY_ALL

    @property
    def has_files(self) -> bool:
        return self.share("embedded", "unusable") >= _SOME


def with_images_found(
    table: Table, settings: CaseSettings, previous: Roles | None, files: Files
) -> Table:
    """The table, with the type `image` suggested for each input that holds images.

    A column stays what it was in the previous version, since the cases' ids depend on it.
    """
    before = {fold(name): each for name, each in previous.columns.items()} if previous else {}
    named = set(map(fold, settings.columns))
    published, samples = [], []
    for column in _open_columns(table, settings):
        was = before.get(fold(column.name))
        if was is None or (was.role == "skip" and fold(column.name) in named):
            samples.append(_sample(table, column, files))
        elif was.role == "input" and was.type == "image":
            published.append(column.name)
        elif was.role == "input" and _sample(table, column, files).is_certain:
            table = table.with_notes(stays_text([column.name]))
    samples = [each for each in samples if each.is_certain or each.has_files]
    if not samples:
        return _with_image_types(table, published)

    # Pictures beside the cases are for the model to see. A link may be a mere avatar.
    shown = [e.column.name for e in samples if e.has_files and not _names_an_answer(e.column.name)]
    try:
        roles = assign_roles(_with_image_types(table, published + shown), settings, previous)
    except DataError:
        # The stage that makes the cases says why no roles fit.
        return table
    inputs = set(map(fold, roles.having("input")))
    samples = [each for each in samples if fold(each.column.name) in inputs]
    for each in samples:
        if each.is_certain:
            table = table.with_notes(f"{each.column.name!r} holds images")
        else:
            table = table.with_doubts(*unread_images(table, each, roles))
    return _with_image_types(table, published + [each.column.name for each in samples])


def stays_text(names: list[str]) -> str:
    return f"{quoted(names)} stays text, as it was published (`type: image` reads its images)"


@doubt("Some cells of an input lead to image files, and many cannot be read as images.")
def unread_images(table: Table, sample: _Sample, roles: Roles) -> Doubt:
    name = sample.column.name
    options = [
        option("put PNG, JPEG, GIF or WebP files at those paths, under the source's folder"),
        option(f"keep the cells as text, by giving {name!r} `type: text` in a spec"),
    ]
    if sample.share("embedded", "url"):
        # Naming one input ends the guessing, so the option names every role.
        columns = {
            each: roles.columns[each].model_dump()
            if each in roles.images
            else roles.columns[each].role
            for each in roles.used
        }
        options.insert(0, option("leave out the rows that have no image", columns=columns))
    unread = (at for at, form in sample.forms.items() if form in ("unusable", "text"))
    return asking(
        f"{name!r} names image files, but many of its cells lead to no PNG, JPEG, GIF or WebP file "
        "under the source's folder.",
        options,
        ({"place": table.place_at(at), name: sample.column.text[at]} for at in unread),
        [name],
    )


def _open_columns(table: Table, settings: CaseSettings) -> list[Column]:
    """The columns of text that may be inputs, and whose type nothing has settled."""
    settled = set(map(fold, (*table.info.roles, *table.info.suggested_types)))
    stated = {fold(name): each for name, each in settings.columns.items()}
    are_inputs_named = any(each.role == "input" for each in stated.values())

    def is_open(name: str) -> bool:
        if name in stated:
            return stated[name].role == "input" and not stated[name].has_type
        return not are_inputs_named

    columns = (each for each in table.columns if each.is_text and fold(each.name) not in settled)
    return [each for each in columns if is_open(fold(each.name))]


def _sample(table: Table, column: Column, files: Files) -> _Sample:
    """Cells from all over the column. Few files are asked for, as each may cost a request."""
    filled = (~column.blank).arg_true()
    positions = filled.gather_every(len(filled) // _SAMPLE_SIZE + 1).to_list()
    is_named_image = not _IMAGE_WORDS.isdisjoint(words_of(column.name))
    forms: dict[int, _Form] = {}
    for at in positions:
        cell, source = column.text[at].strip(), table.info.sources[table.places["source"][at]]
        if _URL.fullmatch(cell):
            forms[at] = "url" if is_named_image or _IMAGE_URL.fullmatch(cell) else "text"
        elif cell[:11].lower() == "data:image/" or _FILE_NAME.fullmatch(cell):
            forms[at] = _form_of_file(cell, source, files)
        elif _PATH.fullmatch(cell) and "text" not in forms.values():
            # A file needs no extension, but most such cells are dates or the like.
            forms[at] = _form_of_file(cell, source, files)
        else:
            forms[at] = "text"
    return _Sample(column, forms)


def _form_of_file(cell: str, source: Source, files: Files) -> _Form:
    with suppress(DataError):
        image_value(cell, partial(files.read, source))
        return "embedded"
    return "unusable" if _FILE_NAME.fullmatch(cell) and files.exists(source, cell) else "text"


def _names_an_answer(name: str) -> bool:
    return kind_of(name) in (*ANSWERS, Kind.MENTION)


def _with_image_types(table: Table, names: list[str]) -> Table:
    types = table.info.suggested_types | dict.fromkeys(names, "image")
    return table.with_info(suggested_types=types) if names else table
