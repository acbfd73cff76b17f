"""One way to give the columns their roles, and how it is offered to the user."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count

from skynet_pipeline.cases.shaping.paths import reach
from skynet_pipeline.doubts import Option, option
from skynet_pipeline.spec import Role
from skynet_pipeline.table.column import find
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import quoted

_SHOWN_ROWS, _SHOWN_COLUMNS = 3, 8


@dataclass(frozen=True)
class Reading:
    """The columns that it does not name are skipped, unless the spec names them."""

    inputs: tuple[str, ...] = ()
    output: str | None = None
    metadata: tuple[str, ...] = ()
    #: Whether it makes a case of every row with no output, though the spec does not ask for that.
    unlabelled: bool = False
    #: The columns that are combined into `output`, if that is no column of the table.
    parts: tuple[str, ...] = ()

    @property
    def roles(self) -> dict[str, Role]:
        roles: dict[str, Role] = dict.fromkeys(self.inputs, "input")
        if self.output:
            roles[self.output] = "output"
        return roles | dict.fromkeys(self.metadata, "metadata")

    def as_option(self, ending: str = "") -> Option:
        says = f"give the model {quoted(self.inputs)}"
        if self.unlabelled:
            return option(f"{says} and expect nothing{ending}", columns=self.roles, unlabelled=True)
        if self.parts:
            says += f" and expect {quoted(self.parts)} together"
            return option(says, combine={self.output: list(self.parts)}, columns=self.roles)
        says += f" and expect {self.output!r}" if self.output else ""
        return option(says + ending, columns=self.roles)


def name_for_combined(table: Table) -> str:
    names = chain(["answer"], (f"answer_{number}" for number in count(2)))
    return next(name for name in names if find(table.columns, name) is None)


def first_rows(table: Table, names: Iterable[str]) -> Iterator[dict[str, str]]:
    """Values to show beside a doubt about these columns."""
    found = [reach(table.columns, name) for name in list(names)[:_SHOWN_COLUMNS]]
    columns = [each.head(_SHOWN_ROWS) for each in found if each]
    for at in range(min(_SHOWN_ROWS, table.height)):
        cells = {f"column {each.name}": f"{each.name}: {each.text[at]}" for each in columns}
        yield {"place": table.place_at(at), **cells}
