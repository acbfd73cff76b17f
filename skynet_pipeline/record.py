"""The base of every value that is saved as JSON beside the data."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, populate_by_name=True, serialize_by_alias=True
    )
