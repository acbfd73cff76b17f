"""A doubt: a second reading of a file that is plausible, and would change its cases.

Whatever a reader or the roles decide is one of three things. What is certain is done, and noted.
A doubt stops the run until a key of the spec answers it. A set that is right but weak gets advice
from a check.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, ParamSpec, Self

from skynet_pipeline.errors import DataError
from skynet_pipeline.record import Record
from skynet_pipeline.wording import shortened

P = ParamSpec("P")
_MOST_ROWS, _LONGEST_CELL = 5, 80


class Option(Record):
    """One reading."""

    says: str
    #: The keys of the spec that choose it. There are none where the file itself must be mended.
    keys: dict[str, Any]


class Doubt(Record):
    name: str
    message: str
    #: The likeliest is first, and is the reading that `preview` shows.
    options: tuple[Option, ...]
    #: The first rows at issue. Each has its `place`, and values that show what is in doubt.
    rows: tuple[dict[str, str], ...] = ()
    #: If it names any columns, the doubt stands only where one of them is used.
    columns: tuple[str, ...] = ()

    def without_cells(self) -> Self:
        rows = tuple(dict(islice(row.items(), 1)) for row in self.rows)
        return self.model_copy(update={"rows": rows})

    @property
    def shown_rows(self) -> list[str]:
        return [
            f"    {place}: {' | '.join(cells)}" if cells else f"    {place}"
            for place, *cells in map(dict.values, self.rows)
        ]


class DoubtError(DataError):
    """For a doubt that leaves no reading to go on with."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(doubt.message)
        self.doubt = doubt


def option(says: str, **keys: Any) -> Option:
    """`says` completes "To …", as in `leave those rows out`."""
    return Option(says=says, keys=keys)


def setting_of(column: str | Mapping[str, str]) -> str:
    """The flag or argument for an entry of `columns`, which is a role or an input of images."""
    return column if isinstance(column, str) else column["type"]


def asking(
    message: str,
    options: Iterable[Option],
    rows: Iterable[Mapping[str, object]] = (),
    columns: Iterable[str] = (),
) -> Doubt:
    """The message names no key or flag, since each place words the options in its own way."""
    shown = tuple(
        {key: shortened(str(value), _LONGEST_CELL) for key, value in row.items()}
        for row in islice(rows, _MOST_ROWS)
    )
    return Doubt(
        name="", message=message, options=tuple(options), rows=shown, columns=tuple(columns)
    )


@dataclass(frozen=True)
class DoubtKind(Generic[P]):
    name: str
    description: str
    find: Callable[P, Doubt | None]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> tuple[Doubt, ...]:
        """The doubt, or nothing."""
        found = self.find(*args, **kwargs)
        return (found.model_copy(update={"name": self.name}),) if found else ()


DOUBTS: dict[str, DoubtKind[...]] = {}


def doubt(description: str) -> Callable[[Callable[P, Doubt | None]], DoubtKind[P]]:
    """Declares a function as the doubt of that name. It gives None where there is no doubt."""

    def register(find: Callable[P, Doubt | None]) -> DoubtKind[P]:
        DOUBTS[find.__name__] = kind = DoubtKind(find.__name__, description, find)
        return kind

    return register
