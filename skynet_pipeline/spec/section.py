"""What the spec and each of its sections have in common."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from skynet_pipeline.names import fold
from skynet_pipeline.wording import nearest


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                hint = nearest(fold(str(key)), cls.model_fields, cutoff=0)
                raise ValueError(f"unknown key {key!r}.{hint}")
        return given
