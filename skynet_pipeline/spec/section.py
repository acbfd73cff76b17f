"""What the spec and each of its sections have in common."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, model_validator

from skynet_pipeline.names import fold

#: A looser match suggests keys that only begin alike, such as `test_source` for `test_size`.
_LEAST_LIKENESS = 0.72
#: A key that is this near to the best match is as likely to be the one that was meant.
_NEAR_TIE = 0.12
_MOST_LISTED = 6


@dataclass(frozen=True)
class Flag:
    """Among the annotations of a key, it gives the commands a flag that overrides the key.

    The key's type says whether the flag is a switch, takes one value or may be repeated.
    """

    metavar: str
    help: str
    #: The key's own name, unless this is given.
    name: str | None = None


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True
    )
    #: The heading under which `--help` lists the flags of the keys that this class declares.
    topic: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {cls._hint(fold(str(key)))}")
        return given

    @classmethod
    def _hint(cls, unknown: str) -> str:
        likeness = {
            words: SequenceMatcher(None, unknown, name).ratio() for name, words in cls._keys()
        }
        if (best := max(likeness.values())) >= _LEAST_LIKENESS:
            least = best if best == 1 else best - _NEAR_TIE
            meant = sorted(likeness, key=lambda words: -likeness[words])
            return f"Did you mean {' or '.join(e for e in meant if likeness[e] >= least)}?"
        if len(cls.model_fields) <= _MOST_LISTED:
            return f"The keys here are {', '.join(cls.model_fields)}."
        return "Remove it, or find the right key in docs/reference.md."

    @classmethod
    def _keys(cls) -> Iterator[tuple[str, str]]:
        """Each key of this section and of those in it, with the words that say where it goes."""
        for name, field in cls.model_fields.items():
            yield name, repr(name)
            for kind in (field.annotation, *get_args(field.annotation)):
                if isinstance(kind, type) and issubclass(kind, Section):
                    yield from ((each, f"{each!r} under `{name}`") for each in kind.model_fields)
