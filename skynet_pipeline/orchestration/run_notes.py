"""What a step writes down for the other steps of its run, and for later runs.

A note is an event in the run's log, which all its workers share and `prune` cannot reach. Its text
is for people, and its fields are in the event's metadata. Dagster has no public calls for that log.
"""

from typing import TypeVar

import dagster as dg
from dagster._core.events import EngineEventData

from skynet_pipeline.record import Record

Note = TypeVar("Note", bound=Record)


def write_note(step: dg.OpExecutionContext, text: str, note: Record) -> None:
    fields = dg.MetadataValue.json(note.model_dump(mode="json"))
    step.instance.report_engine_event(text, step.run, EngineEventData({_label(type(note)): fields}))


def read_notes(instance: dg.DagsterInstance, run_id: str, kind: type[Note]) -> list[Note]:
    """In the order in which they were written."""
    notes = []
    for entry in instance.all_logs(run_id, of_type=dg.DagsterEventType.ENGINE_EVENT):
        if fields := entry.get_dagster_event().engine_event_data.metadata.get(_label(kind)):
            notes.append(kind.model_validate(fields.value))
    return notes


def _label(kind: type[Record]) -> str:
    """The logs of earlier runs hold it, so a kind of note must keep its name."""
    return f"skynet_pipeline/{kind.__name__}"
