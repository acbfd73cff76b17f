"""Publishing without Dagster, and what must hold of a store whatever has happened to it."""

from collections import defaultdict

from skynet_pipeline.pipeline.build import build
from skynet_pipeline.pipeline.exporting import export_to_store
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store import files, upkeep
from skynet_pipeline.store.library import Store
from tests.project import pairs


def spec_for(project, rows, name="qa"):
    source = project.write(f"{name}-{len(rows)}.csv", rows)
    return DatasetSpec(source=source, name=name)


def build_and_export(spec):
    """Any change is accepted, so that a test can shrink its dataset."""
    result = build(spec, Store.at(), RunOptions(accept=True))
    if result.error:
        raise result.error
    export_to_store(result.version, "ap", spec)
    return result


def publish(project, *sizes, name="qa"):
    """A version for each size, of that many cases. Gives the last."""
    return [build_and_export(spec_for(project, pairs(size), name)) for size in sizes][-1].version


def assert_whole(key="qa"):
    """Every version verifies, and no case is in two splits. Gives each version's texts."""
    dataset, homes, texts = Store.at().dataset(key), defaultdict(set), {}
    assert upkeep.verify(dataset, dataset.numbers()) == []
    for number in dataset.numbers():
        texts[number] = set()
        for split, cases in dataset.version(number).splits().items():
            for case in cases.records():
                homes[case["input"]["text"]].add(split)
                texts[number].add(case["input"]["text"])
    assert {text: splits for text, splits in homes.items() if len(splits) > 1} == {}
    return texts


def texts_of(rows):
    return {row["text"] for row in rows}


def leftovers(key="qa"):
    """The files that belong to no version."""
    dataset = Store.at().dataset(key)
    needed = {"name.json"}
    for number in range(1, max(dataset.numbers(), default=0) + 1):
        needed |= {f"versions/{number:06}.json", f"versions/{number:06}.pruned"}
        needed.add(f"data/{number:06}.published")
    exports = []
    for manifest in (dataset.version(number).manifest for number in dataset.numbers()):
        needed |= {f"data/{manifest.folder}/{name}" for name in manifest.files}
        exports.append(f"exports/{manifest.folder}/ap-")
        needed.add(f"exports/{manifest.folder}/last-run.json")
    found = set(files.files_under(dataset.folder)) - needed
    return sorted(name for name in found if not name.startswith(tuple(exports)))


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files.files_under(folder)}
