"""Holding a step back until its run has published the version that it is to read.

Dagster orders a reader after the publisher only if the split that it reads is selected. An early
reader is put back in the queue as a retry, because sleeping could hold the only worker.
Dagster has no public calls for a run's log, or for the number of a step's attempts.
"""

from typing import Any

import dagster as dg

#: Together they come to about a day.
_LONGEST_WAIT_SECONDS, _MOST_WAITS = 30, 3_000


class WaitingForVersion(dg.RetryRequested):
    """Its name tells a wait from a real retry in the run's log."""


def wait_for(step: dg.OpExecutionContext, publisher: str, before: set[str], key: str) -> None:
    """Returns only if the publisher has ended. The steps `before` are those that it needs."""
    kinds = dg.DagsterEventType
    ends = {kinds.STEP_SUCCESS, kinds.STEP_FAILURE, kinds.STEP_SKIPPED}
    ended = {
        each.step_key: each.dagster_event_type
        for each in step.instance.all_logs(step.run_id, of_type=ends)
        if each.step_key
    }
    waits, retries = _waits_and_retries(step)
    if ended.get(publisher) in (kinds.STEP_SUCCESS, kinds.STEP_SKIPPED):
        if waits:
            _set_retry_number(step, retries)
        return
    # A step inside a graph has the key `GRAPH.OP`. A step that follows a failure gets no event.
    for name, end in ended.items():
        if end == kinds.STEP_FAILURE and name.partition(".")[0] in {publisher, *before}:
            raise dg.Failure(
                f"This run was to publish {key}, but {name} failed. Mend that, and re-execute.",
                allow_retries=False,
            )
    if waits >= _MOST_WAITS:
        raise dg.Failure(
            f"This step has waited a day for {publisher} to publish {key}.", allow_retries=False
        )
    step.log.info(f"This step will start again when {publisher} has published {key}.")
    seconds = min(2**waits, _LONGEST_WAIT_SECONDS)
    raise WaitingForVersion(max_retries=step.retry_number + 1, seconds_to_wait=seconds)


def _waits_and_retries(step: dg.OpExecutionContext) -> tuple[int, int]:
    key = step.get_step_execution_context().step.key
    entries = step.instance.all_logs(step.run_id, of_type=dg.DagsterEventType.STEP_UP_FOR_RETRY)
    causes = [e.get_dagster_event().step_retry_data.error for e in entries if e.step_key == key]
    waits = sum(cause.cls_name == WaitingForVersion.__name__ for cause in causes)
    return waits, len(causes) - waits


def _set_retry_number(step: dg.OpExecutionContext, retries: int) -> None:
    """Dagster counts each wait as an attempt, which would use up the step's own `RetryPolicy`."""
    context = step.get_step_execution_context()
    attempts: Any = context.get_known_state().previous_retry_attempts
    attempts[context.step.key] = retries
