"""Which of `resplit`, `retire` and `accept` count in a run.

The Launchpad keeps its last form, so a switch that was meant for one change arrives again with
later ones. A value of a switch is therefore spent once the dataset has been materialised after it
was given. It counts again only where a run without it has asked for it, on the same inputs.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import dagster as dg

from skynet_pipeline.errors import DataError, PipelineError
from skynet_pipeline.messages import (
    Text,
    asks_for_switch,
)
from skynet_pipeline.orchestration.config import RUN_SWITCHES
from skynet_pipeline.orchestration.recorded import materializations
from skynet_pipeline.orchestration.run_notes import read_notes, write_note
from skynet_pipeline.pipeline.result import BuildResult
from skynet_pipeline.record import Record
from skynet_pipeline.sources.finding import content_digest, find_sources, read_artifact
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store

#: It finds the few runs that have a note. A re-execution inherits it, so it holds nothing itself.
_HAS_NOTE = {"skynet_pipeline/switches": "true"}


class SwitchNote(Record):
    dataset: str
    #: A digest of the settings, the sources and the artifact.
    inputs: str
    #: The event in which the test split had last been materialised, or 0.
    materialization: int
    #: The switches that counted in the run, with their values.
    used: dict[str, int]
    asked_for: tuple[str, ...]


@dataclass(frozen=True)
class Switches:
    step: dg.OpExecutionContext
    spec: DatasetSpec
    store: Store
    test_asset: dg.AssetKey
    #: The switches that are on in the run config. `true` is 1.
    given: Mapping[str, int]

    def use(self) -> set[str]:
        """The switches that count. A build can go on without the others, unless one is `resplit`.

        On the inputs that it was used for, a resplit is done already, so the run is only a retry.
        """
        if "resplit" in self._spent and self._spent["resplit"].inputs != self._inputs:
            raise DataError(self._advice("resplit") + " Nothing was published.")
        used = {name: value for name, value in self.given.items() if name not in self._spent}
        if used:
            self._write(f"This run uses {' and '.join(used)}", used, ())
        return set(used)

    def explained(self, result: BuildResult) -> BuildResult:
        """The result, with a word on each spent switch wherever the run asks for that switch."""
        findings = []
        for finding in result.findings:
            message = finding.said
            for name in self._spent:
                if finding.blocks and asks_for_switch(finding.said, name):
                    message += " But " + self._advice(name)
            findings.append(finding if message == finding.said else finding.saying(message))
        notes = (*result.notes, *map(self._advice, self._spent))
        return replace(result, findings=tuple(findings), notes=notes)

    def note_requests(self, result: BuildResult) -> None:
        """A run cannot ask for a switch that it has, or its automatic retry would answer it."""
        messages: list[Text] = [result.failure or "", *result.notes]
        asked_for = tuple(
            name
            for name in RUN_SWITCHES
            if name not in self.given and any(asks_for_switch(text, name) for text in messages)
        )
        if asked_for:
            self._write(f"This run offers {' or '.join(asked_for)}", {}, asked_for)

    @cached_property
    def _spent(self) -> dict[str, SwitchNote]:
        """Each given switch that does not count, with the note of the run that used it."""
        spent = {}
        for name, value in self.given.items():
            for note in self._earlier_notes:
                if name in note.asked_for and note.inputs == self._inputs:
                    break
                if note.used.get(name) == value:
                    if note.materialization != self._materialization:
                        spent[name] = note
                    break
        return spent

    def _advice(self, name: str) -> str:
        value = "true" if self.given[name] == 1 else self.given[name]
        unused = 1 + max(note.used.get(name, 0) for note in self._earlier_notes)
        return (
            f"`{name}: {value}` was used by an earlier run, so it does not count in this one. If "
            f"it is left over, take it out of the Launchpad. To {name} once more, write "
            f"`{name}: {unused}` there."
        )

    @cached_property
    def _earlier_notes(self) -> list[SwitchNote]:
        """The latest first."""
        return [note for note in self._all_notes() if note.dataset == self.spec.key]

    def _all_notes(self) -> Iterator[SwitchNote]:
        instance = self.step.instance
        for record in instance.get_run_records(dg.RunsFilter(tags=_HAS_NOTE)):
            yield from reversed(read_notes(instance, record.dagster_run.run_id, SwitchNote))

    @cached_property
    def _inputs(self) -> str:
        digest = sha256(self.spec.model_dump_json().encode())
        # The build reports a file that cannot be read.
        with suppress(PipelineError):
            digest.update(content_digest(find_sources(self.spec, self.store)).encode())
            digest.update(read_artifact(self.spec))
        return digest.hexdigest()

    @cached_property
    def _materialization(self) -> int:
        return max(materializations(self.step.instance, self.test_asset), default=0)

    def _write(self, text: str, used: dict[str, int], asked_for: tuple[str, ...]) -> None:
        note = SwitchNote(
            dataset=self.spec.key,
            inputs=self._inputs,
            materialization=self._materialization,
            used=used,
            asked_for=asked_for,
        )
        self.step.instance.add_run_tags(self.step.run_id, _HAS_NOTE)
        write_note(self.step, f"{text} for {self.spec.key!r}.", note)
