import dagster as dg
import pytest

from skynet_pipeline.errors import SpecError
from skynet_pipeline.orchestration.executors import executor_from_environment


def test_by_default_no_server_is_needed(monkeypatch):
    monkeypatch.delenv("SKYNET_PIPELINE_EXECUTOR", raising=False)
    assert executor_from_environment() is dg.in_process_executor


def test_an_unknown_executor_is_refused(monkeypatch):
    monkeypatch.setenv("SKYNET_PIPELINE_EXECUTOR", "dask")
    with pytest.raises(SpecError, match="in_process or celery"):
        executor_from_environment()


@pytest.mark.parametrize(
    "unset", ["CELERY_BROKER_URL", "CELERY_RESULT_BACKEND", "SKYNET_PIPELINE_STORE"]
)
def test_celery_names_the_variable_that_it_lacks(monkeypatch, unset):
    monkeypatch.setenv("SKYNET_PIPELINE_EXECUTOR", "celery")
    for name in ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND", "SKYNET_PIPELINE_STORE"):
        monkeypatch.setenv(name, "" if name == unset else "memory://")
    with pytest.raises(SpecError, match=f"{unset} is not set"):
        executor_from_environment()
