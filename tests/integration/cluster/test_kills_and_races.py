import random
import signal

import pytest

from skynet_pipeline.store.library import Store
from tests.integration.cluster import runs
from tests.project import pairs
from tests.store.saved import assert_whole, leftovers, texts_of


@pytest.fixture(params=["disk", "s3"])
def store(request, project, monkeypatch):
    if request.param == "s3":
        return request.getfixturevalue("s3")
    monkeypatch.setenv("SKYNET_PIPELINE_STORE", str(project.store))
    return Store.at().root


def sample(number):
    """Samples overlap, so cases join, leave, come back and change places."""
    return random.Random(number).sample(pairs(120), 60)


def run_whole(project, number):
    source = project.write(f"{number}.csv", sample(number))
    assert runs.finish(runs.start(source)) == 0
    return runs.outcome(source)


def test_fifty_killed_runs_leave_only_whole_versions(project, store):
    run_whole(project, "first")
    _, writes = run_whole(project, "second")
    expected, dataset = assert_whole(), Store.at().dataset("qa")
    moments, committed = random.Random(7), 0
    for number in range(50):
        # Spread over all of a run's writes, less the last few, which only tidy up.
        at = int((number + moments.random()) / 50 * (writes - 3))
        source = project.write(f"{number}.csv", sample(number))
        process = runs.start(source, kill=(at, moments.uniform(0, 0.002)))
        assert runs.finish(process) == -signal.SIGKILL, number
        latest = dataset.numbers()[-1]
        assert dataset.damage(latest) == [], number
        if latest not in expected:
            expected[latest] = texts_of(sample(number))
            committed += 1
    print(f"{committed} of 50 runs were killed after their commit; a run makes {writes} writes")
    assert 0 < committed < 50
    assert assert_whole() == expected

    report, _ = run_whole(project, "last")
    assert (report["status"], report["version"]) == ("published", len(expected) + 1)
    assert leftovers() != []
    runs.prune_until_clean(project)
    assert leftovers() == []
    assert assert_whole() == expected | {report["version"]: texts_of(sample("last"))}
    project.cli("library", "verify")


def race(project, inputs):
    """Every run has written its files for version 1 before any of them may commit."""
    line = runs.PROCESSES.Barrier(len(inputs))
    sources = [project.write(f"{n}/qa.csv", rows) for n, rows in enumerate(inputs)]
    processes = [runs.start(source, line=line) for source in sources]
    assert list(map(runs.finish, processes)) == [0] * len(inputs)
    return [runs.outcome(source)[0] for source in sources]


def test_eight_racing_runs_each_publish_a_version(project, store):
    inputs = list(map(sample, range(8)))
    versions = [report["version"] for report in race(project, inputs)]
    assert sorted(versions) == list(range(1, 9))
    assert assert_whole() == dict(zip(versions, map(texts_of, inputs), strict=True))
    assert leftovers() == []


def test_racing_runs_with_the_same_input_make_one_version(project, store):
    reports = race(project, [sample(0)] * 4)
    assert sorted(report["status"] for report in reports) == ["published"] + ["unchanged"] * 3
    assert (list(assert_whole()), leftovers()) == ([1], [])
