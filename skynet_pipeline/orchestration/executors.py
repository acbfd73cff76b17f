"""Where the steps of a run are executed: in its own process, or on Celery workers."""

import os

import dagster as dg

from skynet_pipeline.errors import SpecError

_CHOICE = "SKYNET_PIPELINE_EXECUTOR"
# Celery's own names, so that the workers read the same two variables.
_BROKER, _BACKEND = "CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"


def executor_from_environment() -> dg.ExecutorDefinition:
    match os.environ.get(_CHOICE) or "in_process":
        case "in_process":
            return dg.in_process_executor
        case "celery":
            return _celery()
        case other:
            raise SpecError(f"{_CHOICE} is {other!r}. Set it to in_process or celery.")


def _celery() -> dg.ExecutorDefinition:
    # With the default store, each worker would begin a history on its own disk.
    for name in (_BROKER, _BACKEND, "SKYNET_PIPELINE_STORE"):
        if not os.environ.get(name):
            raise SpecError(f"{_CHOICE} is celery, but {name} is not set. Set it on every machine.")
    try:
        from dagster_celery import celery_executor
    except ImportError:
        raise SpecError(f"{_CHOICE} is celery. Install the `celery` extra.") from None
    # By name, because the URLs may hold passwords and Dagster shows its config in the UI.
    executor: dg.ExecutorDefinition = celery_executor.configured(
        {"broker": {"env": _BROKER}, "backend": {"env": _BACKEND}}
    )
    return executor
